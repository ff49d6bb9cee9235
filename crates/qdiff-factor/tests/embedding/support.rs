//! Inputs and measures that the tests share.

use std::ops::Range;

use ndarray::Array2;
use qdiff_core::{AffinityGraph, Expression, Kernel, Matrix, Normalization};

pub(crate) type Edge = (u32, u32, f32);

pub(crate) fn graph(n_cells: usize, edges: impl IntoIterator<Item = Edge>) -> AffinityGraph {
    AffinityGraph::from_edges(n_cells, edges.into_iter().collect::<Vec<_>>()).unwrap()
}

pub(crate) fn graph_of_counts(counts: Matrix) -> AffinityGraph {
    let expression = Expression::from_counts(counts, Normalization::default()).unwrap();
    Kernel::default().graph(&expression).unwrap().affinities
}

/// Links each of the cells to the next `reach`.
pub(crate) fn band(cells: Range<u32>, reach: u32) -> impl Iterator<Item = Edge> {
    let end = cells.end;
    cells.flat_map(move |a| (a + 1..end.min(a + 1 + reach)).map(move |b| (a, b, 1.0)))
}

/// The noisy fork that the `phate` package was given.
pub(crate) fn fork() -> AffinityGraph {
    let edge = |line| {
        let fields = numbers(line);
        (fields[0] as u32, fields[1] as u32, fields[2])
    };
    graph(180, include_str!("../data/phate.edges").lines().map(edge))
}

pub(crate) fn numbers(text: &str) -> Vec<f32> {
    text.split_whitespace().map(|field| field.parse().unwrap()).collect()
}

pub(crate) fn distance<T: Copy + Into<f64>>(points: &Array2<T>, a: usize, b: usize) -> f64 {
    let pairs = points.row(a).into_iter().zip(points.row(b));
    pairs.map(|(&x, &y)| (x.into() - y.into()).powi(2)).sum::<f64>().sqrt()
}

/// The distance of each pair of rows.
pub(crate) fn distances<T: Copy + Into<f64>>(points: &Array2<T>) -> Vec<f64> {
    (0..points.nrows()).flat_map(|a| (0..a).map(move |b| distance(points, a, b))).collect()
}

/// The correlation of the distances in two embeddings.
pub(crate) fn agreement(a: &Array2<f32>, b: &Array2<f32>) -> f64 {
    let [a, b] = [a, b].map(|points| {
        let distances = ndarray::Array1::from(distances(points));
        &distances - distances.mean().unwrap()
    });
    a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt()
}
