//! Estimates and tests.

use std::f64::consts::FRAC_1_SQRT_2;

use statrs::{
    distribution::{ContinuousCDF, Normal},
    function::{erf::erfc, gamma::checked_gamma_ur},
};

use crate::{Result, error::require};

/// A log hazard ratio, with its Wald test and interval.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimate {
    /// The natural logarithm of the hazard ratio.
    pub coef: f64,
    /// Its standard error, which is above 0.
    pub se: f64,
    /// The confidence interval of the hazard ratio.
    pub interval: [f64; 2],
}

impl Estimate {
    pub(crate) fn new(coef: f64, se: f64, critical: f64) -> Self {
        Self { coef, se, interval: [-critical, critical].map(|z| (coef + z * se).exp()) }
    }

    /// The factor by which one more unit multiplies the hazard.
    pub fn hazard_ratio(&self) -> f64 {
        self.coef.exp()
    }

    /// The coefficient in standard errors.
    pub fn z(&self) -> f64 {
        self.coef / self.se
    }

    /// The two-sided p-value, never less than [`f64::MIN_POSITIVE`].
    pub fn p_value(&self) -> f64 {
        erfc(self.z().abs() * FRAC_1_SQRT_2).max(f64::MIN_POSITIVE)
    }
}

/// Why there is no [`Estimate`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Withheld {
    /// The column does not vary among those at risk together.
    #[error("constant")]
    Constant,
    /// The column is a combination of earlier ones, and the model was fitted without it.
    #[error("collinear with earlier terms")]
    Collinear,
    /// The likelihood keeps rising as the coefficient grows.
    #[error("infinite: a group has no events, or the term separates early from late events")]
    Infinite,
    /// One side of a [`Contrast`](crate::Contrast) has fewer than five events.
    #[error("fewer than 5 events")]
    FewEvents,
    /// On one side of a [`Contrast`](crate::Contrast), nearly all patients have one value.
    #[error("fewer than 5 patients differ from the rest")]
    Rare,
    /// No patient has a value of the marker.
    #[error("no values")]
    Missing,
    /// The marker failed the [screen on its zeros](crate::EffectTest::screen_zeros).
    #[error("share of zeros outside 5% to 95%")]
    Zeros,
}

/// A test whose statistic is chi-squared if the null hypothesis holds.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ChiSquare {
    /// The statistic.
    pub statistic: f64,
    /// Its degrees of freedom, which a ridge makes fractional.
    pub df: f64,
    /// The p-value: 1 if there is nothing to test, and never less than [`f64::MIN_POSITIVE`].
    pub p_value: f64,
}

impl ChiSquare {
    pub(crate) fn new(statistic: f64, df: f64) -> Self {
        let statistic = statistic.max(0.0);
        let tail = checked_gamma_ur(df / 2.0, statistic / 2.0).unwrap_or(1.0);
        Self { statistic, df, p_value: tail.clamp(f64::MIN_POSITIVE, 1.0) }
    }
}

/// The half-width, in standard errors, of an interval at that level.
pub(crate) fn critical_value(confidence: f64) -> Result<f64> {
    let is_level = confidence > 0.0 && confidence < 1.0;
    require(is_level, "the confidence level", confidence, "a number between 0 and 1")?;
    Ok(-Normal::standard().inverse_cdf((1.0 - confidence) / 2.0))
}
