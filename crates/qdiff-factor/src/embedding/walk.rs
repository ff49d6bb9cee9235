//! One step of a random walk, as a sparse matrix.

// `fearless_simd` compiles a function for an instruction set by inlining it into the dispatcher.
#![allow(clippy::inline_always)]

use fearless_simd::{Level, dispatch};
use ndarray::Array2;
use qdiff_core::AffinityGraph;
use rayon::prelude::*;

/// Chances below this count as zero: they are far under the floor of the potential, and their
/// products would be subnormal, and slow.
pub(super) const NEGLIGIBLE: f32 = 1e-18;

/// For each place, the places that a step leads to, and their chances.
pub(super) struct Walk(Vec<Vec<(u32, f32)>>);

/// A cell's edges, and the edge of weight 1 to itself that the graph leaves out.
pub(super) fn with_self_edge(
    graph: &AffinityGraph,
    cell: usize,
) -> impl Iterator<Item = (u32, f64)> + Clone {
    graph.neighbors(cell).chain([(cell as u32, 1.0)]).map(|(to, weight)| (to, weight.into()))
}

impl Walk {
    /// The walk that follows each place's weights in proportion.
    pub(super) fn new<Row: Iterator<Item = (u32, f64)> + Clone>(
        n_places: usize,
        weights_of: impl Fn(usize) -> Row + Sync,
    ) -> Self {
        let chances = |place| {
            let weights = weights_of(place);
            let total: f64 = weights.clone().map(|it| it.1).sum();
            let chances = weights.map(|(to, weight)| (to, (weight / total) as f32));
            chances.filter(|it| it.1 > NEGLIGIBLE).collect()
        };
        Self((0..n_places).into_par_iter().map(chances).collect())
    }

    pub(super) fn on(graph: &AffinityGraph) -> Self {
        Self::new(graph.n_cells(), |cell| with_self_edge(graph, cell))
    }

    pub(super) fn n_places(&self) -> usize {
        self.0.len()
    }

    pub(super) fn n_entries(&self) -> usize {
        self.0.iter().map(Vec::len).sum()
    }

    pub(super) fn steps_from(&self, place: usize) -> &[(u32, f32)] {
        &self.0[place]
    }

    /// The mean of the rows of `values` at the places that are a step from each.
    pub(super) fn average(&self, values: &Array2<f32>) -> Array2<f32> {
        let mut means = Array2::zeros((self.n_places(), values.ncols()));
        let rows: Vec<_> = means.rows_mut().into_iter().collect();
        rows.into_par_iter().zip(&self.0).for_each(|(mut mean, steps)| {
            for &(to, chance) in steps {
                mean.scaled_add(chance, &values.row(to as usize));
            }
        });
        means
    }

    /// The chances of being at each of `N` places from `first` on, `time` steps after each place.
    pub(super) fn arrivals<const N: usize>(&self, first: usize, time: usize) -> Vec<[f32; N]> {
        let at_start = |place| std::array::from_fn(|lane| f32::from(place == first + lane));
        let mut chances: Vec<[f32; N]> = (0..self.n_places()).map(at_start).collect();
        let mut next = chances.clone();
        for _ in 0..time {
            dispatch!(Level::new(), _ => self.advance(&chances, &mut next));
            std::mem::swap(&mut chances, &mut next);
        }
        chances
    }

    #[inline(always)]
    fn advance<const N: usize>(&self, chances: &[[f32; N]], next: &mut [[f32; N]]) {
        for (next, steps) in next.iter_mut().zip(&self.0) {
            let mut sums = [0.0; N];
            for &(to, chance) in steps {
                for (sum, from_there) in sums.iter_mut().zip(&chances[to as usize]) {
                    *sum += chance * from_there;
                }
            }
            for (next, sum) in next.iter_mut().zip(sums) {
                *next = if sum > NEGLIGIBLE { sum } else { 0.0 };
            }
        }
    }
}
