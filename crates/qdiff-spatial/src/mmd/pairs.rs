//! The discrepancies of all pairs of sets, from one pass over the pairs of cells.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};
use qdiff_core::{Expression, Metric, memory};
use rayon::prelude::*;

use super::{Estimator, Mmd};
use crate::Result;

/// Sets are compared with all later ones in bands of at least this many cells.
const BAND: usize = 256;

/// Affinities summed over ordered pairs of different cells.
pub(super) struct Sums {
    pub(super) within: [f64; 2],
    /// In both directions.
    pub(super) across: f64,
}

impl Sums {
    pub(super) fn square(&self, sizes: [usize; 2], estimator: Estimator) -> f64 {
        let sizes = sizes.map(|size| size as f64);
        let mean = |set: usize| match (estimator, sizes[set]) {
            (Estimator::Biased, size) => (self.within[set] + size) / (size * size),
            (Estimator::Unbiased, size) => self.within[set] / (size * (size - 1.0)),
        };
        mean(0) + mean(1) - self.across / (sizes[0] * sizes[1])
    }
}

impl Mmd {
    /// The squared discrepancies, with zeros on the diagonal.
    pub(super) fn squares(&self, expression: &Expression, sets: &[&[u32]]) -> Result<Array2<f64>> {
        self.check_sizes(sets)?;
        let (cells, n_sets) = (sets.concat(), sets.len());
        let mut starts = vec![0];
        for set in sets {
            starts.push(starts[starts.len() - 1] + set.len());
        }
        let (bands, n) = (bands(&starts), cells.len() as u64);
        let entries = |band: &Range<usize>| {
            (starts[band.end] - starts[band.start]) as u64 * (n - starts[band.start] as u64)
        };
        let kept: u64 = sets.iter().map(|set| (set.len() as u64).pow(2)).sum();
        let held = kept + bands.iter().map(entries).max().unwrap_or(0) + (n_sets as u64).pow(2);
        memory::ensure(held, 8, "comparing the sets of cells", "use fewer or smaller sets")?;

        let metric = self.kernel.metric(expression)?;
        let separations = self.kernel.separation_blocks(expression, metric)?;
        self.monitor.begin("Comparing all pairs of cells", bands.iter().map(entries).sum());
        let mut squares = Array2::zeros((n_sets, n_sets));
        let mut within = vec![Array2::zeros((0, 0)); n_sets];
        // Going backwards, the separations within every later set are at hand.
        for band in bands.into_iter().rev() {
            let first = starts[band.start];
            let block = separations(&cells[first..starts[band.end]], &cells[first..])?;
            let span = |set: usize| starts[set] - first..starts[set + 1] - first;
            for set in band.clone() {
                within[set] = block.slice(s![span(set), span(set)]).to_owned();
            }
            let pairs: Vec<_> = band.flat_map(|a| (a + 1..n_sets).map(move |b| (a, b))).collect();
            let square = |&(a, b): &(usize, usize)| {
                let across = block.slice(s![span(a), span(b)]);
                let from_a = self.sum_rows(metric, within[a].view(), across);
                let from_b = self.sum_rows(metric, within[b].view(), across.t());
                Sums { within: [from_a.0, from_b.0], across: from_a.1 + from_b.1 }
                    .square([sets[a].len(), sets[b].len()], self.estimator)
            };
            let found: Vec<f64> = pairs.par_iter().map(square).collect();
            for ((a, b), square) in pairs.into_iter().zip(found) {
                (squares[[a, b]], squares[[b, a]]) = (square, square);
            }
        }
        Ok(squares)
    }

    /// The affinities of one set's cells to each other, and to the cells of another set.
    fn sum_rows(
        &self,
        metric: Metric,
        within: ArrayView2<'_, f64>,
        across: ArrayView2<'_, f64>,
    ) -> (f64, f64) {
        let (mut sums, mut row) = ((0.0, 0.0), Vec::new());
        for (cell, (own, other)) in within.outer_iter().zip(across.outer_iter()).enumerate() {
            row.clear();
            row.extend(own);
            row.swap_remove(cell);
            row.extend(other);
            self.kernel.weigh(metric, &mut row);
            let (own, other) = row.split_at(own.len() - 1);
            sums.0 += own.iter().sum::<f64>();
            sums.1 += other.iter().sum::<f64>();
        }
        sums
    }
}

/// Runs of sets, from where each set's cells start and the last one's end.
fn bands(starts: &[usize]) -> Vec<Range<usize>> {
    let (mut bands, mut first) = (Vec::new(), 0);
    for end in 1..starts.len() {
        if starts[end] - starts[first] >= BAND || end + 1 == starts.len() {
            bands.push(first..end);
            first = end;
        }
    }
    bands
}
