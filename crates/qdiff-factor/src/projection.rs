//! Scoring other samples, single-cell or bulk, on fitted programs or on an embedding.
//!
//! A [`Model`] comes from [`Model::from_programs`] or [`LinearMap::fit`], and can be stored. A
//! [`Projector`] applies it to samples that may have other genes, in another order.

mod alignment;
mod bytes;
mod linear;
mod model;
mod scores;

use ndarray::{Array2, Axis};
pub use qdiff_core::Genes;
use qdiff_core::{Expression, Monitor};

use self::alignment::Alignment;
pub use self::{
    linear::{LinearFit, LinearMap},
    model::{Kind, Model, Parts},
    scores::{Coverage, Projection},
};
use crate::Error;
use crate::programs::{descent, ensure_factors_fit, require, sparse::empty_rows};

/// How a gene's level in the samples relates to its level in the model's reference.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Baseline {
    /// `Cohort` if, on the matched genes, the samples have under a third of the reference's share
    /// of zeros, or if negative values meet programs. Otherwise `Shared`.
    #[default]
    Auto,
    /// The values are comparable as they are, as between two single-cell experiments. Each sample
    /// is scored on its own. Counts that were scaled to another total than the reference's are
    /// rescaled.
    Shared,
    /// For bulk samples. Each gene is standardised over the samples, then given the mean and
    /// standard deviation that it has in the reference.
    ///
    /// This removes each gene's or probe's own offset and gain, and the base of the logarithm. It
    /// does not normalise arrays against each other. Scores then compare samples within the
    /// cohort, and say nothing of absolute levels. A gene that does not vary counts as unmatched.
    Cohort,
}

/// Applies a [`Model`] to new samples.
///
/// Genes are matched by Ensembl id, without its version, and then by symbol, where case matters.
/// Several columns for one gene, such as probes, are averaged. Programs are fitted to the matched
/// genes alone, by non-negative least squares and without a graph. In a linear map a missing gene
/// stands at the reference's mean, which draws scores towards the centre.
///
/// Time is in proportion to the samples' non-zeros times the number of scores. Unlike Marmarelis
/// et al. (2024), this aligns each gene's [`Baseline`] and withholds scores of poor [`Coverage`].
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{Expression, Matrix};
/// use qdiff_factor::{programs::{Method, Nmf}, projection::{Baseline, Genes, Model, Projector}};
///
/// let cells = Expression::from_log(Matrix::from_dense(array![[3.0, 0.0], [0.0, 2.0]].view())?);
/// let programs = Nmf::default().fit(&cells, Method::Plain)?;
/// let model = Model::from_programs(&programs, &cells, Genes::new(["CD3E", "LYZ"]))?;
///
/// let sample = Expression::from_log(Matrix::from_dense(array![[1.0, 5.0]].view())?);
/// let projector = Projector::default().baseline(Baseline::Shared);
/// let projection = projector.project(&model, &sample, &Genes::new(["ACTB", "CD3E"]))?;
/// assert!((projection.scores[[0, 0]] - 5.0).abs() < 1e-4);
/// assert!(projection.score(1).is_none(), "LYZ was not measured");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Projector {
    baseline: Baseline,
    min_coverage: f64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

impl Default for Projector {
    fn default() -> Self {
        Self { baseline: Baseline::Auto, min_coverage: 0.5, monitor: Monitor::default() }
    }
}

impl Projector {
    /// Sets how gene levels are made comparable.
    pub fn baseline(self, baseline: Baseline) -> Self {
        Self { baseline, ..self }
    }

    /// Withholds a score if either share of its [`Coverage`] is below this. The default is 0.5.
    /// A score without any matched weight is always withheld.
    pub fn min_coverage(self, min_coverage: f64) -> Self {
        Self { min_coverage, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Scores `samples`, whose columns are `genes`. Pass counts through
    /// [`Expression::from_counts`], and log-scale arrays through [`Expression::from_log`].
    ///
    /// # Errors
    /// If there is not one name per gene, no gene matches, a cohort has under three samples, a
    /// value or setting is out of range, the job does not fit in memory, or the monitor cancels.
    pub fn project(
        &self,
        model: &Model,
        samples: &Expression,
        genes: &Genes,
    ) -> Result<Projection, Error> {
        let (parts, least) = (model.parts(), self.min_coverage);
        require((0.0..=1.0).contains(&least), "the least coverage", least, "0 to 1")?;
        let advice = "project fewer samples at a time";
        ensure_factors_fit(samples.matrix(), parts.weights.nrows(), "the projection", advice)?;
        self.monitor.begin("Projecting samples", 0);
        let alignment = Alignment::new(parts, samples, genes, self.baseline)?;
        let matched: Vec<usize> =
            (0..parts.weights.ncols()).filter(|&gene| alignment.is_matched(gene)).collect();

        let (mut products, empty_samples) = (alignment.products()?, empty_rows(samples.matrix()));
        for &sample in &empty_samples {
            products.row_mut(sample as usize).fill(0.0);
        }
        check_finite(&products)?;
        self.monitor.advance(1)?;
        let (scores, converged) = match parts.kind {
            Kind::Linear => (products, true),
            // Withheld programs take part, or the others would be credited with their genes.
            Kind::Programs => {
                let programs = parts.weights.select(Axis(1), &matched).mapv(f64::from);
                descent::solve(&programs.dot(&programs.t()), &products, &self.monitor)?
            }
        };
        check_finite(&scores)?;

        let coverage = Coverage::of_all(parts, &alignment);
        let reported: Vec<_> =
            (0..coverage.len()).filter(|&it| coverage[it].reaches(least)).collect();
        let shape = (scores.nrows(), reported.len());
        Ok(Projection {
            scores: Array2::from_shape_fn(shape, |(sample, at)| scores[[sample, reported[at]]]),
            reported,
            coverage,
            matched_genes: matched.len(),
            baseline: if alignment.cohort.is_some() { Baseline::Cohort } else { Baseline::Shared },
            empty_samples,
            converged,
        })
    }
}

fn check_finite(scores: &Array2<f32>) -> Result<(), Error> {
    let stray = scores.rows().into_iter().position(|row| row.iter().any(|it| !it.is_finite()));
    stray.map_or(Ok(()), |sample| Err(Error::Overflow { sample }))
}
