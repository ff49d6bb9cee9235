//! Metric multidimensional scaling, by majorisation with momentum.

// `fearless_simd` compiles a function for an instruction set by inlining it into the dispatcher.
#![allow(clippy::inline_always)]

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::{Array2, ArrayView2, s};
use qdiff_core::{Monitor, Result};
use rayon::prelude::*;

/// Rows are padded to a multiple of the widest vector.
const PADDING: usize = 16;

/// Sammon's weights level off below this share of the mean distance.
const SOFTENING: f32 = 0.05;

/// The fit has converged when `WINDOW` iterations lower the squared error by less than this share.
const TOLERANCE: f64 = 5e-4;
const WINDOW: usize = 5;

/// How metric scaling weighs the squared error of each distance `d`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Stress {
    /// By `1 / (d + c)`, where `c` is a twentieth of the mean distance: Sammon's mapping, softened.
    ///
    /// The floor on chances makes all far pairs about equally far, so their distances say little.
    /// Weighing them less keeps near branches from being pressed onto one another.
    #[default]
    Sammon,
    /// All alike, as published.
    Raw,
}

pub(super) struct Scaled {
    pub(super) coordinates: Array2<f32>,
    pub(super) stress: f64,
    pub(super) iterations: usize,
    pub(super) converged: bool,
}

/// Moves the points from `start` until their distances fit `distances` no better.
pub(super) fn metric_scaling(
    distances: &Array2<f32>,
    start: ArrayView2<'_, f32>,
    stress: Stress,
    max_iterations: usize,
    monitor: &Monitor,
) -> Result<Scaled> {
    let (n, dimensions) = start.dim();
    let mean = distances.mean().unwrap_or(0.0);
    if mean == 0.0 {
        let coordinates = Array2::zeros(start.dim());
        return Ok(Scaled { coordinates, stress: 0.0, iterations: 0, converged: true });
    }
    monitor.begin("Scaling", 0);
    let target = Target::new(distances, mean, stress);
    let mut points = Array2::zeros((dimensions, n.next_multiple_of(PADDING)));
    points.slice_mut(s![.., ..n]).assign(&(&start.t() / mean));

    let (mut ahead, mut errors) = (points.clone(), Vec::new());
    let (mut run, mut converged) = (0.0, false);
    while errors.len() < max_iterations && !converged {
        let (error, improved) = target.improve(&ahead);
        // Momentum can overshoot. Without it the error cannot rise.
        run = if errors.last().is_some_and(|&last| error > last) { 0.0 } else { run + 1.0 };
        ahead = &improved + (&improved - &points) * (run / (run + 3.0));
        points = improved;
        let earlier = errors.len().checked_sub(WINDOW).map(|at| errors[at]);
        let negligible = TOLERANCE * error + 1e-10 * target.total;
        converged = earlier.is_some_and(|earlier: f64| (earlier - error).abs() <= negligible);
        errors.push(error);
        monitor.advance(1)?;
    }
    Ok(Scaled {
        coordinates: Array2::from_shape_fn((n, dimensions), |(at, axis)| points[[axis, at]] * mean),
        stress: (target.improve(&points).0 / target.total).sqrt(),
        iterations: errors.len(),
        converged,
    })
}

struct Target {
    rows: Vec<Row>,
    /// The weighted sum of the squared distances.
    total: f64,
}

/// One point's distances, in units of the mean, and their weights. Padding has no weight.
struct Row {
    distances: Vec<f32>,
    weights: Vec<f32>,
    total_weight: f32,
}

impl Target {
    fn new(distances: &Array2<f32>, mean: f32, stress: Stress) -> Self {
        let weight = |distance: &f32| match stress {
            Stress::Sammon => (distance + SOFTENING).recip(),
            Stress::Raw => 1.0,
        };
        let row = |point| {
            let mut distances = (&distances.row(point) / mean).to_vec();
            let mut weights: Vec<f32> = distances.iter().map(weight).collect();
            let squares: f32 = distances.iter().zip(&weights).map(|(d, w)| w * d * d).sum();
            distances.resize(distances.len().next_multiple_of(PADDING), 0.0);
            weights.resize(distances.len(), 0.0);
            (Row { total_weight: weights.iter().sum(), distances, weights }, f64::from(squares))
        };
        let (rows, squares): (_, Vec<f64>) =
            (0..distances.nrows()).into_par_iter().map(row).unzip();
        Self { rows, total: squares.iter().sum() }
    }

    /// The weighted squared error of `points`, which has a row per axis, and points with no more.
    ///
    /// Each point moves down its gradient, divided by its total weight. The weights, with their
    /// diagonal, are positive semi-definite, so that step minimises a bound on the error. For equal
    /// weights it is the Guttman transform of SMACOF.
    fn improve(&self, points: &Array2<f32>) -> (f64, Array2<f32>) {
        let axes: Vec<Vec<f32>> = points.rows().into_iter().map(|axis| axis.to_vec()).collect();
        let (level, mut improved) = (Level::new(), points.clone());
        let columns: Vec<_> = improved.columns_mut().into_iter().zip(&self.rows).collect();
        let tasks = columns.into_par_iter().with_min_len(64).enumerate();
        let errors = tasks.map_init(
            || vec![0.0; points.ncols()],
            |pulls, (at, (mut point, row))| {
                dispatch!(level, simd => {
                    let error = row.pulls(simd, &axes, at, pulls);
                    for (coordinate, axis) in point.iter_mut().zip(&axes) {
                        *coordinate -= gradient(simd, axis, at, pulls) / row.total_weight;
                    }
                    f64::from(error)
                })
            },
        );
        (errors.collect::<Vec<_>>().iter().sum(), improved)
    }
}

impl Row {
    /// Writes `weight * (1 - distance / length)` for each other point, and returns the row's error.
    #[inline(always)]
    fn pulls<S: Simd>(&self, simd: S, axes: &[Vec<f32>], at: usize, pulls: &mut [f32]) -> f32 {
        let lanes = S::f32s::LEN;
        // The squared lengths start above zero, so that coinciding points divide to something finite.
        pulls.fill(1e-14);
        for axis in axes {
            let own = S::f32s::splat(simd, axis[at]);
            for (square, others) in pulls.chunks_exact_mut(lanes).zip(axis.chunks_exact(lanes)) {
                let offset = own - S::f32s::from_slice(simd, others);
                offset.mul_add(offset, S::f32s::from_slice(simd, square)).store_slice(square);
            }
        }
        let mut error = S::f32s::splat(simd, 0.0);
        let targets = self.distances.chunks_exact(lanes).zip(self.weights.chunks_exact(lanes));
        for (pull, (distance, weight)) in pulls.chunks_exact_mut(lanes).zip(targets) {
            let length = S::f32s::from_slice(simd, pull).sqrt();
            let excess = length - S::f32s::from_slice(simd, distance);
            let weighted = excess * S::f32s::from_slice(simd, weight);
            error = weighted.mul_add(excess, error);
            (weighted / length).store_slice(pull);
        }
        error.reduce_sum()
    }
}

#[inline(always)]
fn gradient<S: Simd>(simd: S, axis: &[f32], at: usize, pulls: &[f32]) -> f32 {
    let (own, mut sum) = (S::f32s::splat(simd, axis[at]), S::f32s::splat(simd, 0.0));
    for (others, pull) in axis.chunks_exact(S::f32s::LEN).zip(pulls.chunks_exact(S::f32s::LEN)) {
        let offset = own - S::f32s::from_slice(simd, others);
        sum = offset.mul_add(S::f32s::from_slice(simd, pull), sum);
    }
    sum.reduce_sum()
}
