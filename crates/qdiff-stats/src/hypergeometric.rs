//! The number of marked items among those drawn without replacement.

use std::f64::consts::TAU;

use statrs::function::factorial::ln_factorial;

/// A term below this share of a sum does not change it.
const NEGLIGIBLE: f64 = f64::EPSILON / 16.0;

/// `drawn` of `total` items are drawn, and `marked` of them are marked. Neither exceeds `total`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Hypergeometric {
    pub(crate) total: usize,
    pub(crate) marked: usize,
    pub(crate) drawn: usize,
}

impl Hypergeometric {
    pub(crate) fn mean(self) -> f64 {
        self.drawn as f64 * self.marked as f64 / self.total as f64
    }

    fn min(self) -> usize {
        (self.drawn + self.marked).saturating_sub(self.total)
    }

    pub(crate) fn max(self) -> usize {
        self.drawn.min(self.marked)
    }

    /// `ln P(X >= hits)`, for `hits` up to the greatest possible.
    pub(crate) fn log_at_least(self, hits: usize) -> f64 {
        if hits <= self.min() {
            0.0
        } else if hits as f64 > self.mean() {
            self.log_falling_tail(hits)
        } else {
            (-self.unmarked().log_falling_tail(self.drawn - hits + 1).exp()).ln_1p()
        }
    }

    /// The least outcome that is not negligible, and numbers in proportion to its probability and
    /// to those of the outcomes after it.
    pub(crate) fn weights(self) -> (usize, Vec<f64>) {
        let middle = (self.mean().round() as usize).clamp(self.min(), self.max());
        let mut weights: Vec<_> = self.unmarked().ratios_from(self.drawn - middle).collect();
        let first = middle + 1 - weights.len();
        weights.reverse();
        weights.extend(self.ratios_from(middle).skip(1));
        (first, weights)
    }

    /// The distribution of the other items drawn.
    fn unmarked(self) -> Self {
        Self { marked: self.total - self.marked, ..self }
    }

    fn log_falling_tail(self, hits: usize) -> f64 {
        let Self { total, marked, drawn } = self;
        let ways = ln_choose(marked, hits) + ln_choose(total - marked, drawn - hits);
        (ways - ln_choose(total, drawn) + self.ratios_from(hits).sum::<f64>().ln()).min(0.0)
    }

    /// `P(X = k) / P(X = start)` for `k` from `start` on, while it is not negligible.
    fn ratios_from(self, start: usize) -> impl Iterator<Item = f64> {
        let Self { total, marked, drawn } = self;
        let later = (start..self.max()).scan(1.0, move |ratio, hits| {
            *ratio *= (marked - hits) as f64 * (drawn - hits) as f64
                / ((hits + 1) as f64 * (total + hits + 1 - marked - drawn) as f64);
            (*ratio > NEGLIGIBLE).then_some(*ratio)
        });
        std::iter::once(1.0).chain(later)
    }
}

/// `ln C(n, k)` by Stirling's formula and its error (Loader 2000). A difference of log factorials
/// would lose six digits at the size of a genome.
fn ln_choose(n: usize, k: usize) -> f64 {
    let k = k.min(n - k);
    if k == 0 {
        return 0.0;
    }
    let error = stirling_error(n) - stirling_error(k) - stirling_error(n - k);
    let (n, k) = (n as f64, k as f64);
    k * (n / k).ln() - (n - k) * (-k / n).ln_1p() + 0.5 * (n / (TAU * k * (n - k))).ln() + error
}

/// `ln n!` less Stirling's approximation of it.
fn stirling_error(n: usize) -> f64 {
    const SERIES_FROM: usize = 32;
    let x = n as f64;
    if n < SERIES_FROM {
        return ln_factorial(n as u64) - (x * x.ln() - x + 0.5 * (TAU * x).ln());
    }
    let square = x * x;
    (1.0 / 12.0 - (1.0 / 360.0 - 1.0 / 1260.0 / square) / square) / x
}
