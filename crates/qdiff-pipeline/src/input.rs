use std::path::Path;

use qdiff_core::{Expression, Matrix, Normalization, Row};
use qdiff_io::{Dataset, Metadata, ReadSettings, Scale};
use rayon::prelude::*;

use crate::{
    Error, Result, Study, fingerprint,
    record::Record,
    words::{count, grouped},
};

/// A data set on the logarithmic scale, ready for any step.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Input {
    /// The values. Counts were normalised in place, so there is one copy of the matrix.
    pub expression: Expression,
    /// The names, and the way to whatever else the file holds.
    pub metadata: Metadata,
    /// A hash of the values as they were read.
    fingerprint: String,
    /// Each cell's total as it was read.
    totals: Vec<f64>,
}

impl Input {
    /// Reads a file or a 10x folder, and normalises it if it holds counts. [`Study`] can do more.
    ///
    /// # Errors
    /// As [`Study::read`] and [`new`](Self::new).
    pub fn read(
        path: impl AsRef<Path>,
        settings: &ReadSettings,
        normalization: Normalization,
    ) -> Result<Self> {
        Self::new(Study::new([path.as_ref()]).settings(settings.clone()).read()?, normalization)
    }

    /// Takes over a data set, and normalises it if it holds counts.
    ///
    /// # Errors
    /// If it has no cells or no genes, its names do not match its shape, or the normalisation is
    /// out of range.
    pub fn new(dataset: Dataset, normalization: Normalization) -> Result<Self> {
        let Dataset { matrix, scale, metadata } = dataset;
        let shape = (matrix.n_cells(), matrix.n_genes());
        let described =
            || format!("the input has {} and {}", count(shape.0, "cell"), count(shape.1, "gene"));
        if shape.0 == 0 || shape.1 == 0 {
            return Err(Error::Data(format!("{}; expected at least one of each", described())));
        }
        if shape != (metadata.cell_names.len(), metadata.gene_names.len()) {
            return Err(Error::Data(format!("{}; expected a name for each", described())));
        }
        let fingerprint = fingerprint::of_matrix(&matrix);
        let totals = matrix.par_rows().map(Row::total).collect();
        let expression = match scale {
            Scale::Counts => Expression::from_counts(matrix, normalization)?,
            Scale::Log => Expression::from_log(matrix),
        };
        Ok(Self { expression, metadata, fingerprint, totals })
    }

    /// What was read, a line for each fact.
    pub fn summary(&self) -> Vec<String> {
        let scale = match self.expression.total() {
            Some(total) => {
                format!("counts, scaled to {} per cell and logged", grouped(total.round() as usize))
            }
            None => "log-normalised values, used as they are".into(),
        };
        describe(self.expression.matrix(), &scale, &self.metadata)
    }

    /// The counts, if counts were read. They are made anew by undoing the normalisation.
    pub(crate) fn counts(&self) -> Option<qdiff_core::Result<Matrix>> {
        let (logs, target) = (self.expression.matrix(), self.expression.total()?);
        let values = logs.par_rows().zip(&self.totals).flat_map_iter(|(row, total)| {
            row.values.iter().map(move |&log| {
                let count = f64::from(log).exp_m1() * total / target;
                // Counts that were fractions, as estimated ones are, stay fractions.
                let is_whole = (count - count.round()).abs() <= 1e-5 * count;
                (if is_whole { count.round() } else { count }) as f32
            })
        });
        let (offsets, genes) = (logs.offsets().into(), logs.genes().into());
        Some(Matrix::from_csr(logs.n_genes(), offsets, genes, values.collect()))
    }

    /// What a stored result must match to be of these values.
    pub(crate) fn record(&self) -> Record {
        let total = self.expression.total();
        let scale = if total.is_some() { "counts" } else { "log" };
        Record::default()
            .with("fingerprint", &*self.fingerprint)
            .with("scale", scale)
            .with_some("total", total)
    }
}

/// What was read, a line for each fact. `scale` says what the values are.
pub fn describe(matrix: &Matrix, scale: &str, metadata: &Metadata) -> Vec<String> {
    let shape = format!(
        "Read {} x {}, {} per cell",
        count(matrix.n_cells(), "cell"),
        count(matrix.n_genes(), "gene"),
        count(matrix.n_nonzero() / matrix.n_cells().max(1), "non-zero"),
    );
    [shape, scale.into()]
        .into_iter()
        .chain(metadata.notes.iter().map(ToString::to_string))
        .collect()
}
