//! From the user's files to one data set.

use std::path::{Path, PathBuf};

use qdiff_io::{Dataset, Note, ReadSettings, Sample, read, read_sample_sheet, read_samples};

use crate::{
    Error, Quality, Result, condition,
    words::{count, first_few},
};

/// What to read: one input or several, the user's annotations, and which cells and genes to use.
///
/// Whatever is left out keeps its row in an output h5ad, with missing values for results.
///
/// ```
/// use qdiff_pipeline::{Destination, Quality, Study};
/// # let folder = tempfile::tempdir()?;
/// # let [a, b] = ["a.h5ad", "b.h5ad"].map(|name| folder.path().join(name));
/// # for path in [&a, &b] {
/// #     let cells = qdiff_sim::CellSimulator::new(100, 1000).types(2).simulate()?;
/// #     Destination::file(path)?.save_simulated(cells)?;
/// # }
///
/// let study = Study::new([a, b]).select("label=type_0");
/// let cells = study.quality(Quality::default().min_genes(20)).read()?;
/// assert_eq!(cells.matrix.n_cells(), 100);
/// assert_eq!(cells.metadata.column("sample")?.to_categorical().1, ["a", "b"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Study {
    samples: Vec<Sample>,
    sheet: Option<PathBuf>,
    settings: ReadSettings,
    annotations: Vec<PathBuf>,
    conditions: Vec<String>,
    quality: Quality,
}

impl Study {
    /// These inputs. Several are joined as by [`read_samples`], and named by their paths.
    pub fn new(inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        Self {
            samples: Sample::named_by_path(inputs),
            sheet: None,
            settings: ReadSettings::default(),
            annotations: Vec::new(),
            conditions: Vec::new(),
            quality: Quality::default(),
        }
    }

    /// The inputs that a sample sheet lists.
    ///
    /// # Errors
    /// As [`read_sample_sheet`].
    pub fn from_sheet(sheet: impl Into<PathBuf>) -> Result<Self> {
        let sheet = sheet.into();
        Ok(Self { samples: read_sample_sheet(&sheet)?, sheet: Some(sheet), ..Self::new([""; 0]) })
    }

    /// Sets how each input is read.
    pub fn settings(self, settings: ReadSettings) -> Self {
        Self { settings, ..self }
    }

    /// [Joins](qdiff_io::Metadata::join) a table to the cells, after those that were given before.
    pub fn annotate(mut self, table: impl Into<PathBuf>) -> Self {
        self.annotations.push(table.into());
        self
    }

    /// Uses only the cells that meet this condition, such as `type=B,T`, `type!=B` or `age>60`,
    /// and those that were given before. A cell without a value does not meet it.
    pub fn select(mut self, condition: impl Into<String>) -> Self {
        self.conditions.push(condition.into());
        self
    }

    /// Sets the filters of quality control.
    pub fn quality(self, quality: Quality) -> Self {
        Self { quality, ..self }
    }

    /// The input, if there is just one, which an output h5ad would hold whole.
    pub fn only_input(&self) -> Option<&Path> {
        if let ([only], None) = (&self.samples[..], &self.sheet) { Some(&only.path) } else { None }
    }

    /// The names of the inputs, as a heading.
    pub fn title(&self) -> String {
        first_few(self.samples.iter().map(|sample| sample.name.clone()), 4)
    }

    /// Every file and folder that is read.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let inputs = self.samples.iter().map(|sample| &sample.path);
        self.sheet.iter().chain(inputs).chain(&self.annotations).map(PathBuf::as_path)
    }

    /// Reads the cells, and adds `qdiff_n_counts`, `qdiff_n_genes` and `qdiff_mito_share` to their
    /// columns, as far as those can be measured.
    ///
    /// # Errors
    /// As [`read`], [`read_samples`] and [`Metadata::join`](qdiff_io::Metadata::join); or if the
    /// input is an unfiltered droplet matrix, or no cell is left.
    pub fn read(&self) -> Result<Dataset> {
        self.quality.check()?;
        let mut dataset = match self.only_input() {
            Some(path) => read(path, &self.settings)?,
            None => read_samples(&self.samples, &self.settings)?,
        };
        self.annotations.iter().try_for_each(|table| dataset.metadata.join(table))?;
        let verdicts = self.quality.judge(&mut dataset)?;
        let rows = self.apply_conditions(&mut dataset)?;
        verdicts.apply(&mut dataset, &rows)?;
        self.quality.exclude(&mut dataset)?;
        Ok(dataset)
    }

    /// Gives the positions that the remaining cells had.
    fn apply_conditions(&self, dataset: &mut Dataset) -> Result<Vec<usize>> {
        let n_cells = dataset.matrix.n_cells();
        let mut is_selected = vec![true; n_cells];
        for condition in &self.conditions {
            let meets = condition::evaluate(condition, &dataset.metadata)?;
            is_selected.iter_mut().zip(meets).for_each(|(is, meets)| *is &= meets == Some(true));
        }
        let rows: Vec<_> = (0..n_cells).filter(|&cell| is_selected[cell]).collect();
        if !self.conditions.is_empty() {
            let all = self.conditions.join(" and ");
            if rows.is_empty() {
                return Err(Error::Data(format!("no cell has {all}")));
            }
            let words = format!("selected {} of {} with {all}", rows.len(), count(n_cells, "cell"));
            dataset.metadata.notes.push(Note::Remark(words));
            dataset.retain_cells(|cell| is_selected[cell]);
        }
        Ok(rows)
    }
}
