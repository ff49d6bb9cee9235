//! The cells of each domain as a Gaussian, with one covariance for all domains.

use nalgebra::{Cholesky, DMatrix, Dyn};
use ndarray::{Array1, Array2, Axis};
use qdiff_core::linalg::product;

/// The share of the features' mean variance that keeps their covariance invertible.
const RIDGE: f64 = 1e-3;

/// Cells' features, ready to be fitted under many labellings.
pub(super) struct Gaussians<'a> {
    features: &'a Array2<f32>,
    scatter: Array2<f32>,
}

impl<'a> Gaussians<'a> {
    pub(super) fn new(features: &'a Array2<f32>) -> Self {
        Self { features, scatter: features.t().dot(features) }
    }

    /// Cells by domains: log-likelihoods, up to a constant for each cell.
    pub(super) fn discriminants(&self, beliefs: &Array2<f32>) -> Option<Array2<f32>> {
        let (means, covariance) = self.fit(beliefs)?;
        let slopes = covariance.solve(&convert(&means));
        let slopes = Array2::from_shape_fn(means.dim(), |at| slopes[at] as f32);
        let offsets: Array1<f32> = (&slopes * &means).sum_axis(Axis(0)) / 2.0;
        Some(product(self.features.view(), slopes.view()) - offsets)
    }

    /// The log-likelihood that these domains gain over a single one.
    pub(super) fn gain(&self, labels: &[u32]) -> Option<f64> {
        let [one, all] = [Array2::ones((labels.len(), 1)), indicators(labels)]
            .map(|beliefs| self.fit(&beliefs).map(|it| it.1.ln_determinant()));
        Some((one? - all?) * labels.len() as f64 / 2.0)
    }

    /// The means, as features by domains, and the covariance.
    fn fit(&self, beliefs: &Array2<f32>) -> Option<(Array2<f32>, Cholesky<f64, Dyn>)> {
        let sums = self.features.t().dot(beliefs);
        let means = &sums / &beliefs.sum_axis(Axis(0)).mapv(|size| size.max(1e-6));
        let within = (&self.scatter - sums.dot(&means.t())) / self.features.nrows() as f32;
        let ridge = RIDGE * f64::from(self.scatter.diag().sum()) / self.features.len() as f64;
        let covariance =
            convert(&within) + DMatrix::identity(within.nrows(), within.nrows()) * ridge;
        Some((means, covariance.cholesky()?))
    }
}

/// Cells by domains: 1 where the cell is in the domain.
pub(super) fn indicators(labels: &[u32]) -> Array2<f32> {
    let n_domains = labels.iter().max().map_or(0, |&last| last as usize + 1);
    let is_in = |(cell, domain): (usize, usize)| f32::from(labels[cell] as usize == domain);
    Array2::from_shape_fn((labels.len(), n_domains), is_in)
}

fn convert(matrix: &Array2<f32>) -> DMatrix<f64> {
    DMatrix::from_fn(matrix.nrows(), matrix.ncols(), |i, j| matrix[[i, j]].into())
}
