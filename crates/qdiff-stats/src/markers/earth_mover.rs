//! The earth mover's distance of a sample from the rest of its pool, in time that depends only on
//! the sample's non-zero values.
//!
//! Let the sample be `s` of `n` cells. Its *work* is `s` times its distance from the whole pool.
//! The rest has the same work, and the distance between the two is `work * n / (s (n - s))`. The
//! distance from the pool is the area between two quantile functions, and as the pool's never
//! changes, it is integrated once.

use super::column::Column;

/// The quantile function of a pool, over positions from 0 to the number of cells.
#[derive(Default)]
pub(super) struct Quantiles {
    /// Each non-zero value and the sum of those before it; last, a zero and the sum of all.
    steps: Vec<(f64, f64)>,
    n_negative: usize,
    n_zero: usize,
    range: f64,
    variance: f64,
    /// `∫ sqrt(F (1 - F)) dx`, with `F` the distribution function.
    spread: f64,
    /// The sum of the absolute values.
    magnitude: f64,
}

impl Quantiles {
    pub(super) fn fill(&mut self, column: &Column) {
        (self.n_negative, self.n_zero) = (column.n_negative(), column.n_zero());
        let values = column.entries().iter().map(|entry| entry.value());
        let mut sum = 0.0;
        self.steps.clear();
        for value in values.clone().chain([0.0]) {
            self.steps.push((value, sum));
            sum += value;
        }

        let n = column.n_cells() as f64;
        let negative = values.clone().take(self.n_negative).map(|value| (value, 1.0));
        let zeros = (self.n_zero > 0).then_some((0.0, self.n_zero as f64));
        let positive = values.skip(self.n_negative).map(|value| (value, 1.0));
        (self.range, self.variance, self.spread, self.magnitude) = (0.0, 0.0, 0.0, 0.0);
        let (mut previous, mut below) = (None, 0.0);
        for (value, cells) in negative.chain(zeros).chain(positive) {
            let gap = value - previous.unwrap_or(value);
            self.range += gap;
            self.spread += gap * f64::sqrt(below * (n - below)) / n;
            self.variance += cells * (value - sum / n).powi(2) / n;
            self.magnitude += value.abs();
            (previous, below) = (Some(value), below + cells);
        }
    }

    pub(super) fn n_nonzero(&self) -> usize {
        self.steps.len() - 1
    }

    pub(super) fn n_cells(&self) -> usize {
        self.n_nonzero() + self.n_zero
    }

    /// The work of `size` cells, whose non-zero values are the `members` of the sorted column.
    pub(super) fn work(&self, members: &[u32], size: usize) -> f64 {
        if self.range == 0.0 {
            return 0.0;
        }
        let width = self.n_cells() as f64 / size as f64;
        let (mut placed, mut low, mut to_low, mut area) = (0.0, 0.0, 0.0, 0.0);
        // The next `cells` of the sample hold `value`, which the pool reaches at `position`.
        let mut place = |cells: f64, value: f64, position: usize| {
            placed += cells;
            let high = placed * width;
            let crossing = (position as f64).max(low).min(high);
            let to_high = self.integral(high);
            area += value * (2.0 * crossing - low - high)
                + (to_low + to_high - 2.0 * self.integral(crossing));
            (low, to_low) = (high, to_high);
        };
        let (negative, positive) =
            members.split_at(members.partition_point(|&at| (at as usize) < self.n_negative));
        for &at in negative {
            place(1.0, self.steps[at as usize].0, at as usize);
        }
        place((size - members.len()) as f64, 0.0, self.n_negative);
        for &at in positive {
            place(1.0, self.steps[at as usize].0, at as usize + self.n_zero);
        }
        area.max(0.0) / width
    }

    /// The integral of the quantile function from 0 to `position`.
    fn integral(&self, position: f64) -> f64 {
        let stored = (position - self.n_zero as f64).max(position.min(self.n_negative as f64));
        let whole = stored as u32;
        let (value, before) = self.steps[whole as usize];
        before + (stored - f64::from(whole)) * value
    }

    /// How far rounding can part the work of two samples of `size` that are in truth equal.
    pub(super) fn tolerance(&self, size: usize) -> f64 {
        let terms = size.min(self.n_nonzero()) + 1;
        16.0 * f64::EPSILON * terms as f64 * self.magnitude
    }

    /// An upper bound on the log of the chance that `size` random cells, at most half the pool, have
    /// this much work.
    ///
    /// Draw the `s` cells one by one. Exchanging draw `i` for another cell that is left changes the
    /// work by at most the difference of their values, and only if that cell is not drawn later,
    /// which has the chance `(n - s) / (n - i)`. The cells that are left have at most
    /// `n / (n - i + 1)` times the pool's variance. So the expected work is a martingale with steps
    /// within the range and a known total variance, and Freedman's inequality applies. Its start is
    /// bounded by Jensen's inequality.
    pub(super) fn log_p_bound(&self, work: f64, size: usize) -> f64 {
        let (n, s) = (self.n_cells() as f64, size as f64);
        let excess = work - self.tolerance(size) - self.spread * (s * (n - s) / (n - 1.0)).sqrt();
        if excess <= 0.0 {
            return 0.0;
        }
        // The sum over draws of 1 / ((n - i)² (n - i + 1)) is at most this, which telescopes, times
        // (n - s + 2) / (n - s).
        let draws = 0.5 * (1.0 / ((n - s) * (n - s + 1.0)) - 1.0 / (n * (n + 1.0)));
        let variance = self.variance * n * (n - s) * (n - s + 2.0) * draws;
        let ratio = self.range * excess / variance;
        (variance / self.range.powi(2) * (ratio - (1.0 + ratio) * ratio.ln_1p())).min(0.0)
    }
}
