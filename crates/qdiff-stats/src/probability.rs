//! Probabilities that may be too small for an `f64`.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use statrs::function::erf::erfc;

/// A probability, held above zero, and its logarithm, which has no floor.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Probability {
    pub(crate) value: f64,
    pub(crate) log: f64,
}

impl Probability {
    pub(crate) fn from_log(log: f64) -> Self {
        Self { value: log.exp().max(f64::MIN_POSITIVE), log }
    }

    /// The chance that a standard normal variable is as far from 0 as `z`.
    pub(crate) fn normal_tails(z: f64) -> Self {
        // `erfc` underflows at 27. From here on, this many terms of Laplace's continued fraction
        // are exact to rounding.
        const FAR: f64 = 20.0;
        const TERMS: u8 = 8;
        let x = z.abs() * FRAC_1_SQRT_2;
        if x < FAR {
            let value = erfc(x);
            return Self { value, log: value.ln() };
        }
        let fraction = (1..=TERMS).rev().fold(x, |below, term| x + 0.5 * f64::from(term) / below);
        Self::from_log(-x * x - (fraction * PI.sqrt()).ln())
    }
}

/// An integer that orders as `value` does, and is quicker to compare.
pub(crate) fn order_key(value: f64) -> u64 {
    // Adding zero turns -0 into 0.
    let bits = (value + 0.0).to_bits();
    if value < 0.0 { !bits } else { bits | 1 << 63 }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn normal_tails_match_scipy() {
        for line in include_str!("../tests/data/normal_tails.txt").lines() {
            let (z, log_p) = line.split_once(' ').unwrap();
            let found = Probability::normal_tails(z.parse().unwrap()).log;
            assert_abs_diff_eq!(found, log_p.parse().unwrap(), epsilon = 3e-10);
        }
    }
}
