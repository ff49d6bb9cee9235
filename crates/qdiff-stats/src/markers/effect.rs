//! Fold changes.

use std::f64::consts::LOG2_E;

/// What the values are.
#[derive(Debug, Clone, Copy)]
pub(super) enum Scale {
    /// `ln(1 + x)`.
    Log,
    /// Amounts in no particular unit.
    Linear,
}

impl Scale {
    /// The log fold change between the means of two sides. `overall` is the mean of both together.
    pub(super) fn log2_fold_change(self, means: [f64; 2], overall: f64, pseudocount: f64) -> f64 {
        // Beyond this, `exp` swamps the pseudocount and then overflows.
        const LARGE: f64 = 40.0;
        let [group, reference] = means.map(|mean| match self {
            Self::Log if mean > LARGE => mean,
            Self::Log => (mean.exp_m1() + pseudocount).ln(),
            Self::Linear if overall == 0.0 => 0.0,
            Self::Linear => (mean / overall + pseudocount).ln(),
        });
        (group - reference) * LOG2_E
    }
}
