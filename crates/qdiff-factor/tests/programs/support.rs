//! Inputs, and the objectives written out naively.

use std::fmt::{Debug, Display};

use ndarray::{Array2, ArrayView2, Axis};
use proptest::test_runner::{Config, RngSeed};
use qdiff_core::{AffinityGraph, Expression, Matrix, Monitor, Progress, random::generator};
use qdiff_factor::{
    programs::{Method, Nmf, Programs},
    projection::{Genes, Model},
};
use rand::RngExt as _;

pub(crate) fn cases(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub(crate) fn expression(values: &Array2<f32>) -> Expression {
    Expression::from_log(Matrix::from_dense(values.view()).unwrap())
}

pub(crate) fn genes(count: usize) -> Genes {
    Genes::new((0..count).map(|gene| format!("G{gene}")))
}

/// A share `density` of the values are from 0.5 to 2, and the others 0.
pub(crate) fn random(shape: (usize, usize), density: f64, seed: u64) -> Array2<f32> {
    let mut random = generator(seed, 0);
    Array2::from_shape_simple_fn(shape, || {
        if random.random_bool(density) { random.random_range(0.5..2.0) } else { 0.0 }
    })
}

/// Usages, and unit-length programs of which each has ten genes to itself and shares twenty.
pub(crate) fn planted(n_cells: usize, rank: usize) -> (Array2<f32>, Array2<f32>) {
    let mut programs = random((rank, 10 * rank + 20), 1.0, 1);
    for ((program, gene), weight) in programs.indexed_iter_mut() {
        *weight *= if gene >= 10 * rank { 0.2 } else { f32::from(gene / 10 == program) };
    }
    let lengths = programs.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
    (random((n_cells, rank), 0.3, 2), programs / lengths)
}

/// Each cell is linked to the next three, less strongly the further they are.
pub(crate) fn ring(n_cells: usize, scale: f32) -> AffinityGraph {
    let n = n_cells as u32;
    let links = |cell| (1..4).map(move |step| (cell, (cell + step) % n, scale / step as f32));
    AffinityGraph::from_edges(n_cells, (0..n).flat_map(links)).unwrap()
}

pub(crate) fn wide(values: &Array2<f32>) -> Array2<f64> {
    values.mapv(f64::from)
}

pub(crate) fn residuals(values: &Array2<f32>, fit: &Programs) -> Array2<f64> {
    wide(&fit.usages).dot(&wide(&fit.weights)) - wide(values)
}

/// `(Deg - A) / d`, dense.
pub(crate) fn laplacian(graph: &AffinityGraph) -> Array2<f64> {
    let weights = wide(&graph.as_sprs().to_dense());
    let degrees = weights.sum_axis(Axis(1));
    (Array2::from_diag(&degrees) - weights) / degrees.mean().unwrap()
}

/// For each row of `wanted`, the largest cosine with a row of `found`. Rows have unit length.
pub(crate) fn best_cosines(wanted: &Array2<f32>, found: &Array2<f32>) -> Vec<f32> {
    wanted.dot(&found.t()).map_axis(Axis(1), |row| row.fold(0.0_f32, |a, &b| a.max(b))).to_vec()
}

pub(crate) fn programs_model(cells: &Array2<f32>, rank: usize) -> (Programs, Model) {
    let cells = expression(cells);
    let fit = Nmf::default().rank(rank).tolerance(0.0).fit(&cells, Method::Plain).unwrap();
    let model = Model::from_programs(&fit, &cells, genes(cells.n_genes())).unwrap();
    (fit, model)
}

pub(crate) fn stop() -> Monitor {
    struct Stop;
    impl Progress for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    Monitor::new(Stop)
}

#[track_caller]
pub(crate) fn assert_close(found: ArrayView2<'_, f32>, wanted: ArrayView2<'_, f32>, slack: f32) {
    assert_eq!(found.dim(), wanted.dim());
    for ((at, found), wanted) in found.indexed_iter().zip(wanted) {
        assert!((found - wanted).abs() <= slack, "{found} is not {wanted} at {at:?}");
    }
}

#[track_caller]
pub(crate) fn assert_refused(result: Result<impl Debug, impl Display>, words: &str) {
    let message = result.map_err(|error| error.to_string()).unwrap_err();
    assert!(message.contains(words), "{message:?} lacks {words:?}");
}
