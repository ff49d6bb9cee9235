//! Fold changes.

use std::f64::consts::LOG2_E;

/// What the values are.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Scale {
    /// `ln(1 + x)`.
    Log,
    /// Amounts in no particular unit.
    Linear,
}

impl Scale {
    /// The log fold change between the means of two sides. `overall` is the mean of both together.
    pub(crate) fn log2_fold_change(self, means: [f64; 2], overall: f64, pseudocount: f64) -> f64 {
        // Beyond this, `exp` swamps the pseudocount, and then overflows.
        const LARGE: f64 = 40.0;
        let amount = |mean: f64| match self {
            // `exp_m1` is slower, and the pseudocount hides the digits that it would save.
            Self::Log => mean.min(LARGE).exp() - 1.0 + pseudocount,
            Self::Linear => mean / overall.max(f64::MIN_POSITIVE) + pseudocount,
        };
        let beyond = |mean: f64| match self {
            Self::Log => (mean - LARGE).max(0.0),
            Self::Linear => 0.0,
        };
        let [group, reference] = means;
        ((amount(group) / amount(reference)).ln() + beyond(group) - beyond(reference)) * LOG2_E
    }
}
