//! Restating new samples in the genes, and on the scale, of a model's reference.

use std::borrow::Cow;

use ndarray::{Array1, Array2, Axis};
use qdiff_core::{Expression, Matrix, linalg::Operator as _};
use rayon::prelude::*;

use super::{Baseline, Error, Genes, Kind, Parts};
use crate::programs::{centered::Moments, sparse::Sparse};

/// With two samples every standardised value is ±1.
const LEAST_COHORT: usize = 3;

/// Samples that leave less than this fraction of the reference's zeros are taken for bulk.
const BULK_ZEROS: f64 = 1.0 / 3.0;

/// Each of the model's genes as a function of the samples' columns.
pub(super) struct Alignment<'a> {
    parts: &'a Parts,
    matrix: Cow<'a, Matrix>,
    /// The columns that measure each gene, to be averaged.
    pub(super) columns: Vec<Vec<usize>>,
    /// The samples' statistics, if they are to be standardised.
    pub(super) cohort: Option<Moments>,
}

impl<'a> Alignment<'a> {
    pub(super) fn new(
        parts: &'a Parts,
        samples: &'a Expression,
        genes: &Genes,
        baseline: Baseline,
    ) -> Result<Self, Error> {
        genes.check(samples.n_genes())?;
        let mut columns = parts.genes.find_in(genes);
        if columns.iter().all(Vec::is_empty) {
            let first = |genes: &Genes| genes.names.first().cloned().unwrap_or_default();
            return Err(Error::NoSharedGenes { model: first(&parts.genes), samples: first(genes) });
        }

        let matrix = at_total(samples, parts.total)?;
        let cohort = (baseline != Baseline::Shared).then(|| Moments::new(&matrix)).filter(|it| {
            baseline == Baseline::Cohort || looks_like_bulk(parts, &matrix, it, &columns)
        });
        if let Some(cohort) = &cohort {
            if cohort.n_cells < LEAST_COHORT {
                return Err(Error::SmallCohort { samples: cohort.n_cells });
            }
            for columns in &mut columns {
                columns.retain(|&column| cohort.deviations[column] > 0.0);
            }
        }
        Ok(Self { parts, matrix, columns, cohort })
    }

    pub(super) fn is_matched(&self, gene: usize) -> bool {
        !self.columns[gene].is_empty()
    }

    /// The dot product of each restated sample with each row of weights, over the matched genes.
    /// For a linear map the reference's means are taken off first, and the centres added after.
    pub(super) fn products(&self) -> Result<Array2<f32>, Error> {
        let (parts, sparse) = (self.parts, Sparse::signed(&self.matrix)?);
        let mut slopes = Array2::<f32>::zeros((self.matrix.n_genes(), parts.weights.nrows()));
        let mut offsets = Array1::<f64>::zeros(parts.weights.nrows());
        offsets.iter_mut().zip(&parts.centers).for_each(|(it, &center)| *it = f64::from(center));
        for (gene, weights) in parts.weights.axis_iter(Axis(1)).enumerate() {
            let share = (self.columns[gene].len() as f64).recip();
            let origin = if parts.kind == Kind::Linear { parts.means[gene] } else { 0.0 };
            for &column in &self.columns[gene] {
                let (gain, shift) = self.restatement(gene, column);
                slopes.row_mut(column).scaled_add((share * gain) as f32, &weights);
                let shift = share * (shift - f64::from(origin));
                offsets.zip_mut_with(&weights, |it, &weight| *it += shift * f64::from(weight));
            }
        }
        let mut products = sparse.apply(slopes.view());
        let unit = f64::from(sparse.unit);
        products.zip_mut_with(&offsets, |it, offset| *it = (f64::from(*it) * unit + offset) as f32);
        Ok(products)
    }

    /// The gain and the shift that put a column on a gene's scale.
    fn restatement(&self, gene: usize, column: usize) -> (f64, f64) {
        let Some(cohort) = &self.cohort else { return (1.0, 0.0) };
        let gain = f64::from(self.parts.deviations[gene]) / cohort.deviations[column];
        (gain, f64::from(self.parts.means[gene]) - gain * cohort.means[column])
    }
}

/// The samples as if their counts had been scaled to `total`, where both totals are known.
fn at_total(samples: &Expression, total: Option<f64>) -> Result<Cow<'_, Matrix>, Error> {
    let matrix = samples.matrix();
    let ratio = total.zip(samples.evident_total()).map_or(1.0, |(wanted, used)| wanted / used);
    if (ratio - 1.0).abs() < 1e-6 {
        return Ok(Cow::Borrowed(matrix));
    }
    let (job, advice) = ("rescaling the samples", "normalise them to the model's total");
    qdiff_core::memory::ensure(matrix.n_nonzero() as u64, 8, job, advice)?;
    let rescale = |&value: &f32| (f64::from(value).exp_m1() * ratio).ln_1p() as f32;
    let values = matrix.values().par_iter().map(rescale).collect();
    let (offsets, genes) = (matrix.offsets().to_vec(), matrix.genes().to_vec());
    Ok(Cow::Owned(Matrix::from_csr(matrix.n_genes(), offsets, genes, values)?))
}

fn looks_like_bulk(
    parts: &Parts,
    matrix: &Matrix,
    samples: &Moments,
    columns: &[Vec<usize>],
) -> bool {
    let (mut own_zeros, mut reference_zeros) = (0.0, 0.0);
    for (columns, &detection) in columns.iter().zip(&parts.detection) {
        for &column in columns {
            own_zeros += 1.0 - samples.detection[column];
            reference_zeros += 1.0 - f64::from(detection);
        }
    }
    let is_log_ratio =
        || parts.kind == Kind::Programs && matrix.values().iter().any(|&it| it < 0.0);
    own_zeros < BULK_ZEROS * reference_zeros || is_log_ratio()
}
