//! From a standardised gain to a p-value, through the pooled permutations of like genes.

use rayon::prelude::*;

use super::gain::{Statistics, VIEWS};

/// The number of pools. Each spans a factor of two in the cells detected.
pub(super) const POOLS: usize = 6;

/// The fewest permutations in a pool.
pub(super) const SMALLEST_POOL: usize = 2048;

/// The fitted tail takes over from the top 2% of a pool, or from this many if that is fewer.
const LONGEST_TAIL: usize = 250;

/// The pool of a gene. Its null is the more skewed the fewer pairs of detections are neighbours
/// by chance, and those go as `detected² / cells`.
pub(super) fn pool_of(detected: u32, n_cells: usize) -> usize {
    let octave = (f64::from(detected) / (n_cells as f64).sqrt()).log2() + 3.0;
    (octave as usize).min(POOLS - 1)
}

/// An exponential fitted to the highest values.
#[derive(Clone, Copy)]
struct Tail {
    start: f32,
    mean_excess: f32,
}

impl Tail {
    /// Fits the top `count` of `values`, of which there are more.
    fn new(values: &mut [f32], count: usize, least_excess: f32) -> Self {
        let (top, &mut start, _) = values.select_nth_unstable_by(count, |a, b| b.total_cmp(a));
        // Sorted, so that the sum does not depend on the order of the genes.
        top.sort_unstable_by(f32::total_cmp);
        let excess: f64 = top.iter().map(|&value| f64::from(value - start)).sum();
        Self { start, mean_excess: ((excess / count as f64) as f32).max(least_excess) }
    }

    /// The logarithm of how much rarer `value` is than the start of the tail.
    fn rarity(self, value: f32) -> f32 {
        (value - self.start) / self.mean_excess
    }
}

pub(super) struct Null {
    /// Puts the views, whose tails differ, on one scale.
    views: [Tail; VIEWS.len()],
    /// The best view of each permutation.
    descending: Vec<f32>,
    tail: Tail,
    in_tail: usize,
}

impl Null {
    /// `None` for an empty pool.
    pub(super) fn new(pool: Vec<Statistics>) -> Option<Self> {
        pool.first()?;
        let top = pool.len() / 50;
        // No tail is taken to be much lighter than a normal one, whatever ties the pool has.
        let views = std::array::from_fn(|view| {
            Tail::new(&mut pool.iter().map(|it| it[view]).collect::<Vec<_>>(), top, 0.3)
        });
        let mut descending: Vec<f32> = pool.iter().map(|&it| best_view(&views, it)).collect();
        let in_tail = top.min(LONGEST_TAIL);
        let tail = Tail::new(&mut descending, in_tail, 0.6);
        descending.par_sort_unstable_by(|a, b| b.total_cmp(a));
        Some(Self { views, descending, tail, in_tail })
    }

    /// The logarithm of the share of the pool that does as well, continued by the fitted tail.
    pub(super) fn log_p(&self, observed: Statistics) -> f64 {
        let best = best_view(&self.views, observed);
        let above = self.descending.partition_point(|&value| value >= best).max(self.in_tail);
        let share = (above + 1) as f64 / (self.descending.len() + 1) as f64;
        share.ln() - f64::from(self.tail.rarity(best).max(0.0))
    }
}

fn best_view(tails: &[Tail; VIEWS.len()], statistics: Statistics) -> f32 {
    let lead = |view: usize| tails[view].rarity(statistics[view]) - VIEWS[view].handicap;
    (0..VIEWS.len()).map(lead).fold(f32::MIN, f32::max)
}
