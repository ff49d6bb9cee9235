//! Probabilities that may be too small for an `f64`.

use std::f64::consts::{FRAC_1_SQRT_2, PI};

use statrs::function::erf::erfc;

/// The probability with this logarithm, held above zero.
pub(crate) fn from_log(log_p: f64) -> f64 {
    log_p.exp().max(f64::MIN_POSITIVE)
}

/// The logarithm of the chance that a standard normal variable is as far from 0 as `z`.
pub(crate) fn log_normal_tails(z: f64) -> f64 {
    // `erfc` underflows at 27. From here on, this many terms of Laplace's continued fraction are
    // exact to rounding.
    const FAR: f64 = 10.0;
    const TERMS: u8 = 12;
    let x = z.abs() * FRAC_1_SQRT_2;
    if x < FAR {
        return erfc(x).ln();
    }
    let fraction = (1..=TERMS).rev().fold(x, |below, term| x + 0.5 * f64::from(term) / below);
    -x * x - (fraction * PI.sqrt()).ln()
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    #[test]
    fn normal_tails_match_scipy() {
        for line in include_str!("../tests/data/normal_tails.txt").lines() {
            let (z, log_p) = line.split_once(' ').unwrap();
            let found = log_normal_tails(z.parse().unwrap());
            assert_abs_diff_eq!(found, log_p.parse().unwrap(), epsilon = 3e-10);
        }
    }
}
