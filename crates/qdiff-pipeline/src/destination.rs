use std::{
    io,
    path::{Path, PathBuf},
};

use qdiff_io::{Annotations, Base, Dataset, Metadata, Output, is_read_with, write_matrix_table};

use crate::{Error, Frame, Outcome, Result, Study, Table};

/// Where results go: an h5ad that also holds the input, or the main table of the last step.
///
/// Make it before the work, so that a target that cannot be written is found at once. A file
/// appears whole or not at all.
#[derive(Debug)]
pub struct Destination(Target);

#[derive(Debug)]
enum Target {
    Stdout,
    Table { path: PathBuf, output: Output, delimiter: u8 },
    H5ad { path: PathBuf, output: Output },
}

impl Destination {
    /// A CSV table on standard output.
    pub fn stdout() -> Self {
        Self(Target::Stdout)
    }

    /// A file whose name ends in `.h5ad`, `.csv` or `.tsv`.
    ///
    /// # Errors
    /// If it has another ending, or cannot be written.
    pub fn file(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(Self(match extension.to_str() {
            Some("h5ad") => Target::H5ad { output: Output::create(&path)?, path },
            Some("csv") => Target::Table { output: Output::create(&path)?, path, delimiter: b',' },
            Some("tsv") => Target::Table { output: Output::create(&path)?, path, delimiter: b'\t' },
            _ => {
                let problem = "expected a name that ends in .h5ad, .csv or .tsv";
                return Err(Error::Destination { path, problem });
            }
        }))
    }

    /// Whether this takes all results, and not one table.
    pub fn is_h5ad(&self) -> bool {
        matches!(self.0, Target::H5ad { .. })
    }

    /// Checks that saving would not replace a file that is read, and that the output does not hold.
    ///
    /// # Errors
    /// If the target is that file, or one that is read with it.
    pub fn spare(&self, input: impl AsRef<Path>) -> Result<()> {
        let (Target::Table { path, .. } | Target::H5ad { path, .. }) = &self.0 else {
            return Ok(());
        };
        if is_read_with(input, path) {
            let problem = "it is an input, and would be lost; choose another name";
            return Err(Error::Destination { path: path.clone(), problem });
        }
        Ok(())
    }

    /// As [`spare`](Self::spare), for all that a study reads. An h5ad may replace a single input,
    /// since it holds all of that.
    ///
    /// # Errors
    /// If the target is any other of its files.
    pub fn spare_study(&self, study: &Study) -> Result<()> {
        let held = study.only_input().filter(|_| self.is_h5ad());
        study.paths().filter(|&path| Some(path) != held).try_for_each(|path| self.spare(path))
    }

    /// Saves the input with all `outcomes`, or the table of the last of them.
    ///
    /// # Errors
    /// If writing fails, or the input came from no file and the target is an h5ad.
    pub fn save(self, input: &Metadata, outcomes: &[&dyn Outcome]) -> Result<()> {
        let mut annotations = Annotations::default();
        if self.is_h5ad() {
            for outcome in outcomes {
                outcome.annotate(&mut annotations);
            }
        }
        self.write(Base::Input(input), &annotations, |writer, delimiter| {
            outcomes
                .last()
                .map_or(Ok(()), |it| it.write_table(input, Table::new(writer, delimiter)))
        })
    }

    /// Saves a table that is no step's main one.
    ///
    /// # Errors
    /// If writing fails, or the target is an h5ad.
    pub fn save_frame(self, frame: &Frame) -> Result<()> {
        if let Target::H5ad { path, .. } = self.0 {
            return Err(Error::Destination {
                path,
                problem: "expected a name that ends in .csv or .tsv",
            });
        }
        let nothing = Metadata::new(Vec::new(), Vec::new());
        self.write(Base::Input(&nothing), &Annotations::default(), |writer, delimiter| {
            frame.write(Table::new(writer, delimiter))
        })
    }

    /// Saves a data set that is in memory. A table holds its values alone, a cell to a row.
    ///
    /// # Errors
    /// If writing fails.
    pub fn save_dataset(self, dataset: &Dataset, annotations: &Annotations<'_>) -> Result<()> {
        self.write(Base::Matrix(dataset), annotations, |writer, delimiter| {
            Ok(write_matrix_table(writer, dataset, delimiter).map(drop)?)
        })
    }

    fn write(
        self,
        base: Base<'_>,
        annotations: &Annotations<'_>,
        table: impl FnOnce(&mut dyn io::Write, u8) -> Result<()>,
    ) -> Result<()> {
        match self.0 {
            Target::Stdout => table(&mut io::stdout().lock(), b','),
            Target::Table { mut output, delimiter, .. } => {
                table(&mut output, delimiter)?;
                Ok(output.commit()?)
            }
            Target::H5ad { output, .. } => Ok(output.write_h5ad(base, annotations)?),
        }
    }
}
