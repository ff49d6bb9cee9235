//! The genes that stand for a program.

use ndarray::{ArrayView2, Axis};
use qdiff_core::memory;

use crate::{Error, Result};

/// How a program's genes are ranked, so that the best can stand for it. A gene without weight is
/// never chosen.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum GeneChoice {
    /// By `p ln(p / q)`, where `p` is the gene's share of the program's weight and `q` its mean
    /// share over all programs: its part in their Kullback-Leibler divergence.
    ///
    /// Only genes with `p > q` are chosen. Ribosomal and other abundant genes, which are heavy in
    /// every program, then do not make every program look enriched. A lone program has nothing to
    /// differ from, and is ranked by weight.
    #[default]
    Distinctive,
    /// By weight.
    Heaviest,
}

impl GeneChoice {
    /// Up to `count` genes for each row of `weights`, the best first.
    pub(super) fn choose<T: Copy + Into<f64>>(
        self,
        weights: ArrayView2<'_, T>,
        count: usize,
    ) -> Result<Vec<Vec<u32>>> {
        // Less than this above the mean share is rounding, as between copies of one program.
        const LEAST_RATIO: f64 = 1.0 + 1e-6;
        memory::ensure(weights.len() as u64, 8, "a copy of the weights", "test fewer programs")?;
        let mut shares = weights.mapv(Into::into);
        let invalid = shares.indexed_iter().find(|(_, it)| !(0.0..f64::INFINITY).contains(*it));
        if let Some(((program, gene), &value)) = invalid {
            return Err(Error::Weight { program, gene, value });
        }
        let mut n_filled = 0.0;
        for mut program in shares.rows_mut() {
            let heaviest = program.fold(0.0, |most, &weight| weight.max(most));
            if heaviest > 0.0 {
                // In two steps, so that the sum cannot overflow.
                program /= heaviest;
                program /= program.sum();
                n_filled += 1.0;
            }
        }
        let summed = shares.sum_axis(Axis(0));
        let score = |(&share, &summed): (&f64, &f64)| {
            if self == Self::Heaviest || n_filled < 2.0 {
                return share;
            }
            let ratio = n_filled * share / summed;
            if ratio > LEAST_RATIO { share * ratio.ln() } else { 0.0 }
        };
        let programs = shares.rows().into_iter();
        Ok(programs.map(|shares| best(shares.iter().zip(&summed).map(score), count)).collect())
    }
}

/// The positions of the `count` highest positive scores, the earlier first among equals.
fn best(scores: impl Iterator<Item = f64>, count: usize) -> Vec<u32> {
    let mut scored: Vec<_> = scores.zip(0..).filter(|&(score, _)| score > 0.0).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(count).map(|(_, gene)| gene).collect()
}
