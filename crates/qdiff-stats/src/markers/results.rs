//! What a marker test finds.

use ndarray::Array2;
use qdiff_core::memory;
use rayon::prelude::*;

use crate::{Result, jaccard::index_of_sizes, probability::order_key};

/// The result of a [`MarkerTest`](crate::MarkerTest).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Markers {
    /// The comparisons, by ascending level and then group. There is at least one.
    pub comparisons: Vec<Comparison>,
    /// The levels that had no two groups to compare.
    pub skipped_levels: Vec<u32>,
    /// The cells left out because their group or level is missing.
    pub n_unlabelled: usize,
    /// Whether there are no fold changes, because the input has negative values.
    pub fold_changes_withheld: bool,
}

/// One group of cells against its reference.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Comparison {
    /// The level that both sides belong to, if cells were compared within levels.
    pub level: Option<u32>,
    /// The code of the group.
    pub group: u32,
    /// The code of the reference, or `None` for all other groups together.
    pub reference: Option<u32>,
    /// The cells in the group.
    pub n_cells: usize,
    /// The cells in the reference.
    pub n_reference: usize,
    /// Every gene or program, up or down, by ascending p-value, then by the size of the statistic.
    pub markers: Vec<Marker>,
}

/// One gene or program in one [`Comparison`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Marker {
    /// The column of the gene or program in the input.
    pub feature: u32,
    /// The rank-sum test's `z` or a test of replicates' `t`, positive if the group is higher; or
    /// the earth mover's distance.
    pub statistic: f64,
    /// The two-sided p-value: 1 for a constant, and never less than [`f64::MIN_POSITIVE`].
    pub p_value: f64,
    /// The natural logarithm of the p-value, which has no floor.
    pub log_p: f64,
    /// The Benjamini-Hochberg false discovery rate over this comparison's features, by default
    /// [guarded against rare genes](crate::MarkerTest::guard_rare).
    pub fdr: f64,
    /// The base-2 logarithm of the group's fold change over the reference, unless withheld.
    pub log2_fold_change: Option<f32>,
    /// The chance that a cell of the group is above one of the reference, with ties as a half.
    pub auc: f32,
    /// The mean of the group's values, on the scale of the input.
    pub mean: f32,
    /// The mean of the reference's values.
    pub reference_mean: f32,
    /// The share of the group's cells with a value above zero.
    pub share: f32,
    /// The share of the reference's cells with a value above zero.
    pub reference_share: f32,
    pub(crate) is_up: bool,
}

impl Marker {
    /// Whether the group's cells tend to rank above the reference's, or its replicates are higher.
    pub fn is_up(&self) -> bool {
        self.is_up
    }

    /// A key that sorts by p-value. The size of the statistic breaks ties, and then the feature,
    /// which takes the lowest 32 bits.
    pub(crate) fn rank(&self) -> u128 {
        let size = (self.statistic as f32).abs().to_bits();
        u128::from(order_key(self.log_p)) << 64 | u128::from(!size) << 32 | u128::from(self.feature)
    }
}

impl Comparison {
    /// The markers with a false discovery rate of at most `max_fdr`, up or down, in order.
    pub fn significant(&self, max_fdr: f64) -> impl Iterator<Item = &Marker> {
        self.markers.iter().filter(move |marker| marker.fdr <= max_fdr)
    }
}

impl Markers {
    /// The [Jaccard index](crate::jaccard) of each two comparisons' significant features, as in the
    /// q-diffusion paper's Fig. 6a. A comparison that has none scores 0, even with itself.
    ///
    /// Each pair takes a step per 64 features.
    ///
    /// # Errors
    /// If the array would not fit in memory.
    ///
    /// ```
    /// use ndarray::{Array2, array};
    /// use qdiff_stats::{Groups, MarkerTest};
    ///
    /// let condition: Vec<_> = (0..80).map(|cell| Some(cell % 2)).collect();
    /// let cell_type: Vec<_> = (0..80).map(|cell| Some(cell / 40)).collect();
    /// // Both cell types respond with program 0, and the first with program 1 too.
    /// let usage = |(cell, program)| f32::from(cell % 2 == 1 && (program == 0 || cell < 40));
    /// let usages = Array2::from_shape_fn((80, 2), usage);
    ///
    /// let groups = Groups::new(&condition).between(1, 0).within(&cell_type);
    /// let found = MarkerTest::default().programs(usages.view(), groups)?;
    /// assert_eq!(found.overlap(0.05)?, array![[1.0, 0.5], [0.5, 1.0]]);
    /// # Ok::<(), qdiff_stats::Error>(())
    /// ```
    pub fn overlap(&self, max_fdr: f64) -> Result<Array2<f64>> {
        let n = self.comparisons.len();
        memory::ensure((n as u64).saturating_pow(2), 8, "the overlaps", "compare fewer groups")?;
        let sets: Vec<_> = self.comparisons.iter().map(|it| Bits::of(it, max_fdr)).collect();
        let index = |pair: usize| sets[pair / n].jaccard(&sets[pair % n]);
        let indices = (0..n * n).into_par_iter().map(index).collect::<Vec<_>>();
        Ok(Array2::from_shape_vec((n, n), indices).unwrap_or_default())
    }
}

/// A set of features.
#[derive(Default)]
struct Bits {
    words: Vec<u64>,
    len: usize,
}

impl Bits {
    fn of(comparison: &Comparison, max_fdr: f64) -> Self {
        let mut set = Self::default();
        for marker in comparison.significant(max_fdr) {
            let word = marker.feature as usize / 64;
            set.words.resize(set.words.len().max(word + 1), 0);
            set.words[word] |= 1 << (marker.feature % 64);
            set.len += 1;
        }
        set
    }

    fn jaccard(&self, other: &Self) -> f64 {
        let shared = self.words.iter().zip(&other.words).map(|(a, b)| (a & b).count_ones());
        index_of_sizes(self.len, other.len, shared.sum::<u32>() as usize)
    }
}
