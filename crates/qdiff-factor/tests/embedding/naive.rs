//! The formulas, written out densely in double precision.

use nalgebra::DMatrix;
use ndarray::{Array2, Axis};
use qdiff_core::AffinityGraph;

use crate::support::distance;

fn affinities(graph: &AffinityGraph) -> Array2<f64> {
    let mut matrix = Array2::eye(graph.n_cells());
    for (a, b, weight) in graph.edges() {
        matrix[[a as usize, b as usize]] = weight.into();
        matrix[[b as usize, a as usize]] = weight.into();
    }
    matrix
}

pub(crate) fn potentials(graph: &AffinityGraph, time: usize) -> Array2<f64> {
    let affinities = affinities(graph);
    let step = &affinities / &affinities.sum_axis(Axis(1)).insert_axis(Axis(1));
    (1..time).fold(step.clone(), |power, _| power.dot(&step)).mapv(|chance| -(chance + 1e-7).ln())
}

/// Descending.
pub(crate) fn eigenvalues(n: usize, entry: impl Fn(usize, usize) -> f64) -> Vec<f64> {
    let mut values = DMatrix::from_fn(n, n, entry).symmetric_eigenvalues().as_slice().to_vec();
    values.sort_by(|a, b| b.total_cmp(a));
    values
}

pub(crate) fn entropy(graph: &AffinityGraph, time: i32) -> f64 {
    let affinities = affinities(graph);
    let degrees = affinities.sum_axis(Axis(1));
    let entry = |a, b| affinities[[a, b]] / f64::sqrt(degrees[a] * degrees[b]);
    let values = eigenvalues(graph.n_cells(), entry);
    let powers = values.iter().map(|value| value.abs().powi(time)).filter(|&power| power > 1e-300);
    let total: f64 = powers.clone().sum();
    powers.map(|power| -power / total * (power / total).ln()).sum()
}

/// The `k` nearest others and their distances.
pub(crate) fn nearest(points: &Array2<f32>, cell: usize, k: usize) -> Vec<(usize, f64)> {
    let others = (0..points.nrows()).filter(|&other| other != cell);
    let mut others: Vec<_> = others.map(|other| (other, distance(points, cell, other))).collect();
    others.sort_by(|a, b| a.1.total_cmp(&b.1));
    others.truncate(k);
    others
}

pub(crate) fn local_dimension(points: &Array2<f32>, k: usize) -> Vec<f64> {
    let lists: Vec<_> = (0..points.nrows()).map(|cell| nearest(points, cell, k)).collect();
    let estimate = |cell: usize| {
        let logs = lists[cell].iter().map(|near| (lists[cell][k - 1].1 / near.1).ln());
        (k - 1) as f64 / logs.sum::<f64>()
    };
    let median = |cell: usize| {
        let around = lists[cell].iter().map(|near| near.0).chain([cell]);
        let mut estimates: Vec<f64> = around.map(estimate).collect();
        estimates.sort_by(f64::total_cmp);
        estimates[k / 2]
    };
    (0..points.nrows()).map(median).collect()
}
