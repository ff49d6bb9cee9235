//! What a screen finds.

use std::collections::HashSet;

use crate::{Estimate, Withheld};

/// Which effect is compared, and between whom.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Direction {
    /// The marker's effect, between the control arm and the treated arm.
    Marker,
    /// The treatment's effect, between the marker's low group and its high group.
    Drug,
}

impl Direction {
    pub(super) const BOTH: [Self; 2] = [Self::Marker, Self::Drug];
}

/// The result of [`EffectTest::screen`](crate::EffectTest::screen).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Effects {
    /// Two for each marker, by ascending p-value. Those that could not be tested come last.
    pub contrasts: Vec<Contrast>,
}

/// One effect, compared between two sides.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Contrast {
    /// The position of the marker in the input.
    pub marker: usize,
    /// The effect and the sides.
    pub direction: Direction,
    /// The control arm and the treated arm, or the low group and the high group.
    pub sides: [Side; 2],
    /// The test, or why a side has no estimate.
    pub difference: Result<Difference, Withheld>,
}

/// The model of one side of a [`Contrast`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Side {
    /// The patients in the model.
    pub n_patients: usize,
    /// Their events.
    pub n_events: usize,
    /// The effect of the marker, or that of the treatment against the control.
    pub estimate: Result<Estimate, Withheld>,
}

/// How the second side's effect differs from the first's.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Difference {
    /// `b₂ - b₁`, the logarithm of the ratio of the hazard ratios, with its z and p-value.
    pub estimate: Estimate,
    /// The Benjamini-Hochberg false discovery rate, over all contrasts tested with this one.
    pub fdr: f64,
}

impl Contrast {
    pub(super) fn untested(marker: usize, direction: Direction, reason: Withheld) -> Self {
        let side = Side { n_patients: 0, n_events: 0, estimate: Err(reason) };
        Self { marker, direction, sides: [side; 2], difference: Err(reason) }
    }

    /// Orders as the p-value does in reverse, and does not underflow.
    pub(super) fn strength(&self) -> f64 {
        self.difference.map_or(-1.0, |it| it.estimate.z().abs())
    }
}

impl Effects {
    /// The markers with a false discovery rate of at most `max_fdr` in either direction, the
    /// strongest first.
    pub fn discoveries(&self, max_fdr: f64) -> Vec<usize> {
        let mut seen = HashSet::new();
        let is_found = |it: &&Contrast| it.difference.is_ok_and(|it| it.fdr <= max_fdr);
        let markers = self.contrasts.iter().filter(is_found).map(|it| it.marker);
        markers.filter(|&marker| seen.insert(marker)).collect()
    }
}
