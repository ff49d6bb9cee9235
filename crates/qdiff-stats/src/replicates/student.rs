//! Student's distribution, and the tests of mean usages that rest on it.

use statrs::function::beta::{checked_beta_reg, ln_beta};

use super::{
    Verdict, Verdicts,
    contrast::{Contrast, mean},
};

impl Verdict {
    /// The two-sided test of a `t` with these degrees of freedom, which are above 0.
    pub(super) fn of(t: f64, freedom: f64, log2_fold_change: Option<f64>) -> Self {
        let (a, x) = (freedom / 2.0, freedom / (freedom + t * t));
        // The leading term of the continued fraction takes over well before `beta_reg` gives 0.
        let far = a * x.ln() - 0.5 * (-x).ln_1p() - a.ln() - ln_beta(a, 0.5);
        let log_p = if x < 1e-12 || far < -600.0 {
            far
        } else {
            checked_beta_reg(a, 0.5, x).map_or(0.0, f64::ln)
        };
        Self { t, log_p: log_p.min(0.0), log2_fold_change, is_tested: true }
    }

    pub(super) fn untested(log2_fold_change: Option<f64>) -> Self {
        Self { t: 0.0, log_p: 0.0, log2_fold_change, is_tested: false }
    }
}

/// Tests each replicate's mean over its cells.
pub(super) fn test(contrast: &Contrast, fold_change: impl Fn([f64; 2]) -> Option<f64>) -> Verdicts {
    let units: Vec<f64> = contrast.n_cells.iter().map(|&cells| cells as f64).collect();
    let verdict = |feature| {
        let values = contrast.scaled(feature, &units);
        let sides @ [group, reference] = contrast.sides(&values);
        let (variance, freedom) = if contrast.replication.is_paired {
            let differences: Vec<f64> = group.iter().zip(reference).map(|(a, b)| a - b).collect();
            variance_of_mean(&differences)
        } else {
            let [(a, of_a), (b, of_b)] = sides.map(variance_of_mean);
            (a + b, ((a / (a + b)).powi(2) / of_a + (b / (a + b)).powi(2) / of_b).recip())
        };
        let means = sides.map(mean);
        // The sums are `f32`, so a smaller spread is their rounding.
        let rounding = f64::from(f32::EPSILON) * (means[0].abs() + means[1].abs());
        if variance.sqrt() > rounding {
            Verdict::of((means[0] - means[1]) / variance.sqrt(), freedom, fold_change(means))
        } else {
            Verdict::untested(fold_change(means))
        }
    };
    Verdicts { of_features: (0..contrast.values.nrows()).map(verdict).collect(), units }
}

/// With its degrees of freedom.
fn variance_of_mean(values: &[f64]) -> (f64, f64) {
    let (center, n) = (mean(values), values.len() as f64);
    (values.iter().map(|it| (it - center).powi(2)).sum::<f64>() / (n * (n - 1.0)), n - 1.0)
}

#[cfg(test)]
mod tests {
    use std::f64::consts::FRAC_2_PI;

    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn tails_match_the_closed_forms() {
        for t in [0.5, 30.0, 1e5, 1e7, 1e100] {
            let cauchy = FRAC_2_PI * f64::atan(1.0 / t);
            let root = (2.0 + t * t).sqrt();
            for (freedom, p) in [(1.0, cauchy), (2.0, 2.0 / (root * (root + t)))] {
                assert_relative_eq!(Verdict::of(t, freedom, None).log_p, p.ln(), epsilon = 1e-8);
            }
        }
        assert_eq!(Verdict::of(0.0, 5.0, None).log_p, 0.0);
    }
}
