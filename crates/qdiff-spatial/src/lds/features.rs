//! Features of cells, such that the distance between two sets' mean features is their MMD.
//!
//! They are the kernel's leading eigenfunctions, by Nyström's method. Each is scaled to the variance
//! `λ / (λ + mean λ)` in place of its eigenvalue `λ`, which makes the MMD the regularised kernel
//! Fisher discriminant of Harchaoui, Bach and Moulines (2007).

use ndarray::{Array1, Array2, ArrayView2, Axis};
use qdiff_core::{
    Monitor,
    linalg::{Svd, product, truncated_svd},
    q,
    random::Generator,
};
use qdiff_graph::KMeans;
use rand::Rng as _;

use super::dense::{draw, for_rows, squared_distances};
use crate::{Result, tissue::median};

const DIMENSIONS: usize = 30;

/// The points at which the kernel is evaluated. They are centres by k-means, weighted by their
/// cells: as many random cells would leave enough chance in the features to change the domains.
const ANCHORS: usize = 256;

/// Lloyd's iterations for the anchors, which need only cover the cells.
const ITERATIONS: usize = 4;

/// The most cells that the eigenfunctions are fitted on, and that are held at once.
const FITTED: usize = 8192;

/// A squared distance below this share of the largest is a rounded 0.
const ROUNDING: f64 = 1e-5;

/// Cells by features, each of mean 0. There are no features if the cells are all alike.
pub(super) fn embed(
    coordinates: &Array2<f32>,
    q: f64,
    random: &mut Generator,
    monitor: &Monitor,
) -> Result<Array2<f32>> {
    let Some(centre) = coordinates.mean_axis(Axis(0)) else { return Ok(coordinates.clone()) };
    let coordinates = coordinates - &centre;
    monitor.begin("Embedding cells", coordinates.nrows() as u64);
    let bandwidth = bandwidth(&draw(coordinates.view(), 2 * ANCHORS, random));
    let sampled = draw(coordinates.view(), FITTED, random);
    let kmeans = KMeans::new(ANCHORS).max_iterations(ITERATIONS).seed(random.next_u64());
    let anchors = kmeans.monitor(monitor).fit(sampled.view())?.centers;
    let weights: Array1<f32> = anchors.sizes.iter().map(|&size| (size as f32).sqrt()).collect();
    let affinities = |cells: ArrayView2<'_, f32>| {
        let mut block = squared_distances(cells, anchors.places.view());
        for_rows(&mut block, |_, mut row| {
            row.zip_mut_with(&weights, |it, weight| {
                *it = weight * q::exp(q, -f64::from(*it) / bandwidth) as f32;
            });
        });
        block
    };

    let mut fitted = affinities(sampled.view());
    let n_fitted = fitted.nrows() as f32;
    let means =
        fitted.mapv(f64::from).sum_axis(Axis(0)).mapv(|it| (it / f64::from(n_fitted)) as f32);
    fitted -= &means;
    let Svd { values, right, .. } = truncated_svd(&fitted.view(), DIMENSIONS, random);
    let ridge = values.sum() / DIMENSIONS as f32;
    let axes = right * values.mapv(|value| (n_fitted / (value * (value + ridge))).sqrt());
    if fitted.nrows() == coordinates.nrows() {
        return Ok(product(fitted.view(), axes.view()));
    }

    let mut features = Array2::zeros((coordinates.nrows(), axes.ncols()));
    let bands = coordinates.axis_chunks_iter(Axis(0), FITTED);
    for (cells, mut band) in bands.zip(features.axis_chunks_iter_mut(Axis(0), FITTED)) {
        band.assign(&product((affinities(cells) - &means).view(), axes.view()));
        monitor.advance(cells.nrows() as u64)?;
    }
    // The means were those of a sample.
    let offsets = features.mean_axis(Axis(0));
    Ok(offsets.iter().fold(features, |features, offsets| features - offsets))
}

/// The median squared distance between cells that differ.
fn bandwidth(cells: &Array2<f32>) -> f64 {
    let separations = squared_distances(cells.view(), cells.view()).mapv(f64::from);
    let least = ROUNDING * separations.fold(0.0, |most, &it| it.max(most));
    let mut separations: Vec<f64> = separations.into_iter().filter(|&it| it > least).collect();
    // Coordinates are in units of a typical separation, which serves if these cells coincide.
    median(&mut separations).unwrap_or(1.0)
}

/// The features less their regression on a quadratic in `depths`.
///
/// Shallow cells are noisier, which a kernel sees. Depth is spatial and often technical, so it must
/// not be the evidence for a domain. It may still help to draw one, since types differ in it too.
pub(super) fn beyond_depth(features: &Array2<f32>, depths: &Array1<f64>) -> Array2<f32> {
    let depths = depths - depths.mean().unwrap_or(0.0);
    let (mut left, mut basis) = (features.clone(), Vec::<Array1<f64>>::new());
    for power in 0..=2 {
        let term = depths.mapv(|depth| depth.powi(power));
        let term = basis.iter().fold(term, |term, axis| &term - axis * axis.dot(&term));
        let length = term.dot(&term).sqrt();
        if length > ROUNDING {
            let axis = term.mapv(|it| (it / length) as f32).insert_axis(Axis(1));
            left -= &axis.dot(&axis.t().dot(features));
            basis.push(term / length);
        }
    }
    left
}
