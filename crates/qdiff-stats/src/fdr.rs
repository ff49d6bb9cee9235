//! The false discovery rate.

use crate::{Error, Result};

/// Adjusts p-values so that those at or below a level have at most that false discovery rate
/// (Benjamini and Hochberg 1995).
///
/// With the `m` p-values in ascending order, the `i`-th becomes the least `m p(j) / j` for `j >= i`.
/// The result is in the order of the input, and matches SciPy's `false_discovery_control`. It takes
/// `O(m log m)` time.
///
/// # Errors
/// If a p-value is not from 0 to 1.
///
/// ```
/// let fdr = qdiff_stats::benjamini_hochberg(&[0.5, 0.01, 0.02, 1.0])?;
/// assert_eq!(fdr[1..], [0.04, 0.04, 1.0]);
/// # Ok::<(), qdiff_stats::Error>(())
/// ```
pub fn benjamini_hochberg(p_values: &[f64]) -> Result<Vec<f64>> {
    check(p_values, "a p-value from 0 to 1", |p| (0.0..=1.0).contains(&p))?;
    Ok(step_up(p_values, |p, factor| p * factor))
}

/// [`benjamini_hochberg`] from and to natural logarithms, for p-values too small for an `f64`.
///
/// # Errors
/// If a logarithm is above 0, or NaN.
///
/// ```
/// let log_fdr = qdiff_stats::benjamini_hochberg_log(&[-2000.0, -0.5])?;
/// assert_eq!(log_fdr, [-2000.0 + 2f64.ln(), -0.5]);
/// # Ok::<(), qdiff_stats::Error>(())
/// ```
pub fn benjamini_hochberg_log(log_p_values: &[f64]) -> Result<Vec<f64>> {
    check(log_p_values, "the logarithm of a p-value, 0 or less", |log_p| log_p <= 0.0)?;
    Ok(step_up(log_p_values, |log_p, factor| log_p + factor.ln()))
}

fn check(values: &[f64], expected: &'static str, is_valid: impl Fn(f64) -> bool) -> Result<()> {
    match values.iter().position(|&value| !is_valid(value)) {
        Some(index) => Err(Error::PValue { index, value: values[index], expected }),
        None => Ok(()),
    }
}

/// The largest value is multiplied by 1 and bounds the others, so none needs a cap.
fn step_up(values: &[f64], multiply: impl Fn(f64, f64) -> f64) -> Vec<f64> {
    let mut ascending: Vec<_> = values.iter().copied().zip(0..).collect();
    ascending.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut adjusted = vec![0.0; values.len()];
    let mut least = f64::INFINITY;
    for (below, &(value, index)) in ascending.iter().enumerate().rev() {
        least = least.min(multiply(value, values.len() as f64 / (below + 1) as f64));
        adjusted[index] = least;
    }
    adjusted
}
