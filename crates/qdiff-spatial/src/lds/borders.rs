//! Redrawing the borders that rexels blur, by mean-field inference in a Potts model.

use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayViewMut1, Axis};
use qdiff_core::{Monitor, linalg::product};

use super::{
    dense::{for_rows, largest},
    neighborhoods::Neighborhoods,
};
use crate::Result;

const ITERATIONS: usize = 10;

/// The log-odds in favour of a domain that all of a cell's neighbours are in.
const COUPLING: f32 = 10.0;

/// Any domain holds stray cells that look like another's. This floor on the likelihood caps a
/// cell's own evidence at log-odds of 4, so that it decides only near a border.
const STRAYS: f32 = 0.02;

/// The share of the features' mean variance that keeps their covariance invertible.
const RIDGE: f64 = 1e-3;

/// Each cell's new domain. One that would vanish keeps the cells that it had.
pub(super) fn redraw(
    labels: &[u32],
    features: &Array2<f32>,
    neighbors: &Neighborhoods,
    monitor: &Monitor,
) -> Result<Vec<u32>> {
    let n_domains = labels.iter().max().map_or(0, |&last| last as usize + 1);
    let is_in = |(cell, domain): (usize, usize)| f32::from(labels[cell] as usize == domain);
    let mut beliefs = Array2::from_shape_fn((labels.len(), n_domains), is_in);
    let scatter = features.t().dot(features);

    monitor.begin("Redrawing borders", ITERATIONS as u64);
    for _ in 0..ITERATIONS {
        let Some(mut evidence) = discriminants(features, &scatter, &beliefs) else { break };
        let support = neighbors.average(&beliefs);
        for_rows(&mut evidence, |cell, mut row| {
            softmax(row.view_mut());
            row.zip_mut_with(&support.row(cell), |own, support| {
                *own = (*own + STRAYS) * (COUPLING * support).exp();
            });
            // Half steps keep neighbours from swapping domains back and forth.
            let total = row.sum();
            row.zip_mut_with(&beliefs.row(cell), |new, old| *new = old.midpoint(*new / total));
        });
        beliefs = evidence;
        monitor.advance(1)?;
    }

    let mut redrawn: Vec<u32> =
        beliefs.outer_iter().map(|row| largest(row.iter().copied()) as u32).collect();
    // A domain that is given back may empty another. Each is given back at most once.
    while let Some(lost) =
        (0..n_domains as u32).find(|it| labels.contains(it) && !redrawn.contains(it))
    {
        redrawn.iter_mut().zip(labels).filter(|it| *it.1 == lost).for_each(|it| *it.0 = lost);
    }
    Ok(redrawn)
}

/// Cells by domains: log-likelihoods under Gaussians that share their covariance, up to a constant.
fn discriminants(
    features: &Array2<f32>,
    scatter: &Array2<f32>,
    beliefs: &Array2<f32>,
) -> Option<Array2<f32>> {
    let sums = features.t().dot(beliefs);
    let means = &sums / &beliefs.sum_axis(Axis(0)).mapv(|size| size.max(1e-6));
    let within = (scatter - sums.dot(&means.t())) / features.nrows() as f32;

    let convert =
        |it: &Array2<f32>| DMatrix::from_fn(it.nrows(), it.ncols(), |i, j| it[[i, j]].into());
    let ridge = RIDGE * f64::from(scatter.diag().sum()) / features.len() as f64;
    let covariance: DMatrix<f64> =
        convert(&within) + DMatrix::identity(within.nrows(), within.nrows()) * ridge;
    let slopes = covariance.cholesky()?.solve(&convert(&means));
    let slopes = Array2::from_shape_fn(means.dim(), |at| slopes[at] as f32);
    let offsets: Array1<f32> = (&slopes * &means).sum_axis(Axis(0)) / 2.0;
    Some(product(features.view(), slopes.view()) - offsets)
}

fn softmax(mut row: ArrayViewMut1<'_, f32>) {
    let highest = row.fold(f32::NEG_INFINITY, |highest, &it| highest.max(it));
    row.mapv_inplace(|it| (it - highest).max(-30.0).exp());
    row /= row.sum();
}
