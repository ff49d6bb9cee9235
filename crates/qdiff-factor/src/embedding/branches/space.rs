//! The coordinates in which branches are measured.

use ndarray::{Array1, Array2, Axis};
use qdiff_core::AffinityGraph;
use rayon::prelude::*;

use crate::embedding::{nearest::squared_distance, walk::Walk};

/// An axis counts for as much of itself as would outlast this many steps along edges.
const DAMPING_STEPS: i32 = 6;

/// The steps of the walk over which strides are averaged.
const STRIDE_STEPS: usize = 2;

pub(super) struct Space {
    pub(super) points: Array2<f32>,
    /// The mean length of the edges around each cell.
    pub(super) strides: Vec<f32>,
}

impl Space {
    /// Scales each axis by its noise, which is how much it changes along an edge.
    ///
    /// Potentials are dominated by which cells are out of reach, which sibling branches share, so
    /// unscaled they seem to part late. Axes that are mostly noise are damped, not blown up.
    pub(super) fn new(graph: &AffinityGraph, coordinates: &Array2<f32>) -> Self {
        let n = graph.n_cells();
        let scale = |axis: usize| {
            let values = coordinates.column(axis).mapv(f64::from);
            let change = |(a, b, _): (u32, u32, f32)| values[a as usize] - values[b as usize];
            let noise = graph.edges().map(|edge| change(edge).powi(2)).sum::<f64>();
            let noise = noise / graph.n_edges() as f64;
            let correlation = 1.0 - noise / (2.0 * values.var(0.0));
            let scale = (correlation.max(0.0).powi(DAMPING_STEPS) / noise.sqrt()) as f32;
            if scale.is_finite() { scale } else { 0.0 }
        };
        let scales: Vec<f32> = (0..coordinates.ncols()).into_par_iter().map(scale).collect();
        let points = coordinates * &Array1::from(scales);

        let stride = |cell: usize| {
            let length =
                |to: u32| squared_distance(points.row(cell), points.row(to as usize)).sqrt();
            let edges = graph.neighbors(cell).map(|(to, weight)| (length(to), f64::from(weight)));
            let (total, weight) = edges.fold((0.0, 0.0), |sums, (length, weight)| {
                (sums.0 + weight * length, sums.1 + weight)
            });
            (total / weight) as f32
        };
        let strides = Array1::from((0..n).into_par_iter().map(stride).collect::<Vec<_>>());
        let walk = Walk::on(graph);
        let strides =
            (0..STRIDE_STEPS).fold(strides.insert_axis(Axis(1)), |it, _| walk.average(&it));
        Self { points, strides: strides.into_iter().collect() }
    }
}
