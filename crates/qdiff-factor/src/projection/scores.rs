//! The result of a projection, and how much of each score the samples could supply.

use ndarray::{Array1, Array2, ArrayView1};

use super::{Baseline, Kind, Parts, alignment::Alignment};
use crate::programs::fitted::heaviest;

/// The genes that give a score its meaning.
const TOP_GENES: usize = 20;

/// How much of one program or axis the samples' genes cover.
///
/// A gene counts by its squared weight; on an axis, times its variance in the reference.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Coverage {
    /// The share of all weight that was matched, from 0 to 1.
    pub weight: f64,
    /// The same among the 20 heaviest genes, whose loss a long tail of light ones can hide.
    pub top_genes: f64,
}

impl Coverage {
    pub(super) fn of_all(parts: &Parts, alignment: &Alignment<'_>) -> Vec<Self> {
        let of_score = |weights: ArrayView1<'_, f32>| {
            let importance = |(&weight, &deviation): (&f32, &f32)| match parts.kind {
                Kind::Programs => f64::from(weight).powi(2),
                Kind::Linear => (f64::from(weight) * f64::from(deviation)).powi(2),
            };
            let all: Array1<f64> = weights.iter().zip(&parts.deviations).map(importance).collect();
            let ranked = heaviest(all.view(), usize::MAX);
            let share = |count: usize| {
                let (mut matched, mut total) = (0.0, 0.0);
                for &(gene, importance) in ranked.iter().take(count) {
                    matched += if alignment.is_matched(gene as usize) { importance } else { 0.0 };
                    total += importance;
                }
                if total > 0.0 { matched / total } else { 0.0 }
            };
            Self { weight: share(usize::MAX), top_genes: share(TOP_GENES) }
        };
        parts.weights.rows().into_iter().map(of_score).collect()
    }

    pub(super) fn reaches(self, least: f64) -> bool {
        self.weight > 0.0 && self.weight.min(self.top_genes) >= least
    }
}

/// The scores of new samples, and how far to trust them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Projection {
    /// Samples by the scores in [`reported`](Self::reported).
    pub scores: Array2<f32>,
    /// The program or axis behind each column of `scores`, ascending. The others were withheld.
    pub reported: Vec<usize>,
    /// For every program or axis of the model, withheld or not.
    pub coverage: Vec<Coverage>,
    /// The number of the model's genes that the samples supplied.
    pub matched_genes: usize,
    /// The baseline in effect; never [`Baseline::Auto`].
    pub baseline: Baseline,
    /// The samples without any gene. Their scores are zero.
    pub empty_samples: Vec<u32>,
    /// Whether the usages settled, which programs that are nearly alike on the matched genes can
    /// prevent. Always true for a linear map.
    pub converged: bool,
}

impl Projection {
    /// Every sample's score on one of the model's programs or axes, unless that was withheld.
    pub fn score(&self, index: usize) -> Option<ArrayView1<'_, f32>> {
        self.reported.binary_search(&index).ok().map(|column| self.scores.column(column))
    }
}
