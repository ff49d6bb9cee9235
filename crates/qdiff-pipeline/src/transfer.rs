use ndarray::Array2;
use qdiff_core::{Expression, Grid, Kernel, Matrix, Normalization, Transferred};
use qdiff_io::{Annotations, Column, Dataset, Metadata, Scale};

use crate::{
    Error, Frame, Outcome, Result, Table,
    genes::shared_genes,
    record::{Record, key_or, path_of},
    words::count,
};

/// A label counts as unsure below this confidence.
const UNSURE: f64 = 0.5;

/// Maps new cells onto the graph of a reference, and gives them its labels.
///
/// The graph is built on the genes that both have, matched by Ensembl id or by symbol. Counts are
/// normalised over those genes alone. A log-normalisation is undone first, on the assumption that it
/// was `ln(1 + x)`; two inputs of which one has negative values are taken as they are.
#[derive(Debug, Clone)]
#[must_use]
pub struct TransferStep {
    kernel: Kernel,
    grid: Option<Grid>,
    labels: String,
    normalization: Normalization,
    key: Option<String>,
}

/// A label for every new cell.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TransferOutcome {
    /// Each new cell's position in [`names`](Self::names), and the share of its neighbours' weight
    /// that has this label. An empty cell, or one whose neighbours have no label, gets `None`.
    pub labels: Vec<Option<Transferred>>,
    /// The reference's labels.
    pub names: Vec<String>,
    /// The new cells in the reference's coordinates.
    pub coordinates: Array2<f32>,
    /// The number of genes in both.
    pub shared_genes: usize,
    column: String,
    path: String,
    record: Record,
}

impl TransferStep {
    /// Transfers this column of the reference's `obs`, on the graph that `kernel` builds.
    pub fn new(kernel: Kernel, labels: impl Into<String>) -> Self {
        Self {
            kernel,
            grid: None,
            labels: labels.into(),
            normalization: Normalization::default(),
            key: None,
        }
    }

    /// First chooses `q` and the inner bandwidth among these, with [`Kernel::tune`].
    pub fn tune(self, grid: Grid) -> Self {
        Self { grid: Some(grid), ..self }
    }

    /// Sets how the reference's counts are normalised. The new cells get the same total.
    pub fn normalization(self, normalization: Normalization) -> Self {
        Self { normalization, ..self }
    }

    /// Stores the labels in this column of `obs`. The default is `qdiff_label`.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Labels the `new` cells.
    ///
    /// # Errors
    /// If the reference lacks the column, the two share too few genes, or as [`Kernel::map`].
    pub fn run(&self, reference: &Dataset, new: &Dataset) -> Result<TransferOutcome> {
        let column = key_or(self.key.as_deref(), "qdiff_label")?;
        let (labels, names) = reference.metadata.column(&self.labels)?.to_categorical();
        let (of_reference, of_new) = shared_genes(&reference.metadata, &new.metadata)?;
        let is_signed = |it: &&Dataset| it.matrix.values().iter().any(|&value| value < 0.0);
        let are_logs = [reference, new].iter().all(|it| it.scale == Scale::Log);
        let are_scores = are_logs && [reference, new].iter().any(is_signed);
        let prepare = |dataset: &Dataset, genes: &[u32], normalization| -> Result<Expression> {
            let matrix = dataset.matrix.select_genes(genes)?;
            Ok(match dataset.scale {
                _ if are_scores => Expression::from_log(matrix),
                Scale::Log => Expression::from_counts(undo_log(&matrix)?, normalization)?,
                Scale::Counts => Expression::from_counts(matrix, normalization)?,
            })
        };
        let old = prepare(reference, &of_reference, self.normalization)?;
        let added =
            prepare(new, &of_new, old.total().map_or(self.normalization, Normalization::Total))?;

        let kernel = match &self.grid {
            Some(grid) => self.kernel.tune(&old, grid)?.kernel,
            None => self.kernel.clone(),
        };
        let mapping = kernel.map(&kernel.graph(&old)?, &old, &added)?;
        let settings = Record::of_kernel(&kernel.settings()).with("labels", &*self.labels);
        Ok(TransferOutcome {
            labels: mapping.transfer(&labels)?,
            names,
            coordinates: mapping.coordinates,
            shared_genes: of_new.len(),
            column,
            path: path_of("transfer", self.key.as_deref()),
            record: Record::of_step(settings.with_some("total", old.total()))
                .with("shared_genes", of_new.len() as i64),
        })
    }
}

fn undo_log(logs: &Matrix) -> Result<Matrix> {
    if logs.values().iter().any(|&value| value < 0.0) {
        let problem = "one input holds counts, and the other negative values, which cannot be put on one scale; choose a layer of counts";
        return Err(Error::Data(problem.into()));
    }
    let values = logs.values().iter().map(|value| value.exp_m1()).collect();
    Ok(Matrix::from_csr(logs.n_genes(), logs.offsets().into(), logs.genes().into(), values)?)
}

impl Outcome for TransferOutcome {
    fn summary(&self) -> Vec<String> {
        let labelled = self.labels.iter().flatten();
        let (sure, all) =
            (labelled.clone().filter(|it| it.confidence >= UNSURE).count(), labelled.count());
        vec![
            format!(
                "Labelled {}, on {}",
                count(all, "cell"),
                count(self.shared_genes, "shared gene")
            ),
            format!(
                "{} with confidence below {UNSURE}, and {} without a label",
                count(all - sure, "cell"),
                self.labels.len() - all
            ),
        ]
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        let codes = self.labels.iter().map(|it| it.map(|it| it.label)).collect();
        let confidences = self.labels.iter().map(|it| it.map_or(0.0, |it| it.confidence)).collect();
        annotations
            .obs(&self.column, Column::Categorical { codes, categories: self.names.clone() })
            .obs(format!("{}_confidence", self.column), Column::Float(confidences))
            .obsm("X_qdiff_mapped", self.coordinates.view())
            .uns(&self.path, self.record.clone().into());
    }

    fn write_table(&self, names: &Metadata, table: Table<'_>) -> Result<()> {
        let labels =
            self.labels.iter().map(|it| it.map_or("", |it| &self.names[it.label as usize]));
        let confidences = self.labels.iter().map(|it| it.map_or(0.0, |it| it.confidence as f32));
        let frame = Frame::default().texts("label", labels).floats("confidence", confidences);
        frame.write_per_cell("cell", names, table)
    }
}
