//! From a standardised gain to a p-value, through the pooled permutations of like genes.

use rayon::prelude::*;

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

pub(super) struct Null {
    descending: Vec<f32>,
    /// The number of values in the tail, and their mean excess over the next.
    tail: usize,
    excess: f64,
}

impl Null {
    pub(super) fn new(mut values: Vec<f32>) -> Self {
        values.par_sort_unstable_by(|a, b| b.total_cmp(a));
        let tail = (values.len() / 50).min(LONGEST_TAIL);
        let excess: f64 = values[..tail].iter().map(|&it| f64::from(it - values[tail])).sum();
        // No tail is taken to be lighter than a normal one, whatever ties the pool has.
        Self { descending: values, tail, excess: (excess / tail as f64).max(0.2) }
    }

    /// The share of the pool at or above `statistic`, continued by an exponential tail.
    pub(super) fn log_p(&self, statistic: f64) -> f64 {
        let above = self.descending.partition_point(|&value| value >= statistic as f32);
        let ln_share =
            |count: usize| ((count + 1) as f64 / (self.descending.len() + 1) as f64).ln();
        match self.descending.get(self.tail) {
            Some(&start) if above <= self.tail => {
                ln_share(self.tail) - (statistic - f64::from(start)) / self.excess
            }
            _ => ln_share(above),
        }
    }
}
