//! Genes and programs that differ between groups, with donors and not cells as the replicates.

mod binomial;
mod contrast;
mod prior;
mod quasi;
mod student;
mod sums;

use ndarray::ArrayView2;
use qdiff_core::{Matrix, Monitor};

use self::contrast::Contrast;
pub use self::{
    contrast::Replication,
    sums::{Sum, Sums},
};
use crate::{
    Comparison, Error, Groups, Marker, Markers, Result, benjamini_hochberg,
    error::check_same,
    markers::{Design, PSEUDOCOUNT, Scale, has_negative, usage_matrix},
};

/// Beyond this, sums of counts are not whole numbers in an `f64`.
const MAX_SUM: f32 = 1e15;

/// Finds the genes or programs that differ between [`Groups`], on sums over each replicate's cells.
///
/// Cells of one donor share its quirks, so a test that counts them as independent finds hundreds of
/// genes between any two sets of donors. Here each replicate gives one sum to each side that it has
/// cells on, and a difference is judged by how much those sums vary.
///
/// A comparison is **paired** if at least two replicates, and at least half of those of the smaller
/// side, are on both sides. Each then is its own control, and the others are left out. Otherwise
/// all sums count as independent. A comparison with fewer than two on a side is not tested.
///
/// ```
/// use ndarray::Array2;
/// use qdiff_core::Matrix;
/// use qdiff_stats::{Groups, ReplicateTest};
///
/// // Six donors of 20 cells. Gene 0 triples in the odd ones, and gene 1 in donor 1 alone.
/// let count = |(cell, gene): (usize, usize)| match (cell / 20, gene) {
///     (1 | 3 | 5, 0) | (1, 1) => 30.0,
///     (donor, _) => (8 + (donor * gene + gene / 5) % 5) as f32,
/// };
/// let counts = Matrix::from_dense(Array2::from_shape_fn((120, 40), count).view())?;
/// let donors: Vec<_> = (0..120).map(|cell| Some(cell / 20)).collect();
/// let treated: Vec<_> = (0..120).map(|cell| Some(cell / 20 % 2)).collect();
///
/// let groups = Groups::new(&treated).between(1, 0);
/// let found = ReplicateTest::default().genes(&counts, groups, &donors)?;
/// let genes: Vec<_> = found.markers.comparisons[0].significant(0.05).map(|it| it.feature).collect();
/// assert_eq!((genes, found.tested[0].replicates), (vec![0], [3, 3]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct ReplicateTest {
    min_cells: usize,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// The result of a [`ReplicateTest`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct ReplicateMarkers {
    /// The tests. A marker's `auc` and means are over replicates, those of genes in counts per
    /// 10,000. Its shares are over the cells that took part.
    pub markers: Markers,
    /// The design of each comparison in `markers`.
    pub tested: Vec<Replication>,
    /// The comparisons that had too few replicates.
    pub untested: Vec<Replication>,
    /// The sums, also those of too few cells.
    pub sums: Sums,
}

/// What a test finds for one feature.
#[derive(Clone, Copy)]
struct Verdict {
    t: f64,
    log_p: f64,
    log2_fold_change: Option<f64>,
    /// If not, it has no share in the false discovery rate.
    is_tested: bool,
}

/// What a test finds for one comparison.
struct Verdicts {
    of_features: Vec<Verdict>,
    /// What each sum is divided by, to be comparable with the others.
    units: Vec<f64>,
}

impl Default for ReplicateTest {
    fn default() -> Self {
        Self { min_cells: 10, monitor: Monitor::default() }
    }
}

impl ReplicateTest {
    /// Sets the cells that a replicate needs on a side in order to count. The default is 10.
    pub fn min_cells(self, min_cells: usize) -> Self {
        Self { min_cells, ..self }
    }

    /// Sets the hook for progress and cancellation.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Tests raw `counts` by a negative binomial quasi-likelihood test with moderated variances
    /// (Lund, Nettleton, McCarthy and Smyth 2012). A cell whose replicate is `None` takes no part.
    ///
    /// ```text
    /// ln μ = ln size + a + b [in the group]    with one `a` for each replicate if paired
    /// variance = σ² (μ + φ μ²)
    /// t² = (deviance without b - deviance D) / s²      s² = (d₀ s₀² + D) / (d₀ + d)
    /// ```
    ///
    /// `t` has `d₀ + d` degrees of freedom, of which `d` are the gene's own. A sum's size is its
    /// total, corrected by the median ratio of its genes to their mean shares. One `φ` is fitted to
    /// the most abundant genes. Unlike in the paper, both `s₀²` and `d₀` are fitted by maximum
    /// likelihood among genes of like abundance, and `s²` is never below Poisson noise.
    ///
    /// A gene with fewer than 20 counts in all, or fewer than one for each sum, is not tested: its
    /// p-value and rate are 1. It takes one pass over the non-zeros, and then time and memory in
    /// proportion to sums by genes.
    ///
    /// # Errors
    /// If there is not one label for each cell, a value is not a count, no comparison has two
    /// replicates on each side, the sums would not fit in memory, or the job is cancelled.
    pub fn genes(
        &self,
        counts: &Matrix,
        groups: Groups<'_>,
        replicates: &[Option<u32>],
    ) -> Result<ReplicateMarkers> {
        if has_negative(counts) {
            return Err(Error::NotCounts);
        }
        self.run(counts, groups, replicates, |contrast| {
            let are_counts = contrast.values.iter().all(|&sum| sum <= MAX_SUM);
            are_counts.then(|| quasi::test(contrast)).ok_or(Error::NotCounts)
        })
    }

    /// Tests each replicate's mean usage of each program, by Student's test of the differences if
    /// paired and by Welch's if not: SciPy's `ttest_rel`, and `ttest_ind` with `equal_var=False`.
    ///
    /// Fold changes are those of [`MarkerTest::programs`](crate::MarkerTest::programs). A program
    /// that does not vary between replicates at all is not tested.
    ///
    /// # Errors
    /// As [`genes`](Self::genes), and if a usage is not finite.
    ///
    /// ```
    /// use ndarray::array;
    /// use qdiff_stats::{Groups, ReplicateTest};
    ///
    /// // Three donors differ widely, but each uses the program a little more when treated.
    /// let usages = array![[1.0], [2.0], [10.0], [11.1], [20.0], [20.9]];
    /// let (treated, donors) = ([0, 1, 0, 1, 0, 1].map(Some), [0, 0, 1, 1, 2, 2].map(Some));
    /// let test = ReplicateTest::default().min_cells(1);
    /// let found = test.programs(usages.view(), Groups::new(&treated).between(1, 0), &donors)?;
    /// assert!(found.tested[0].is_paired && found.markers.comparisons[0].markers[0].p_value < 0.01);
    /// # Ok::<(), qdiff_stats::Error>(())
    /// ```
    pub fn programs<T: Copy + Into<f64> + Sync>(
        &self,
        usages: ArrayView2<'_, T>,
        groups: Groups<'_>,
        replicates: &[Option<u32>],
    ) -> Result<ReplicateMarkers> {
        let usages = usage_matrix(usages)?;
        let is_signed = has_negative(&usages);
        let fold_change = |means: [f64; 2]| {
            let overall = f64::midpoint(means[0], means[1]);
            (!is_signed).then(|| Scale::Linear.log2_fold_change(means, overall, PSEUDOCOUNT))
        };
        let mut found =
            self.run(&usages, groups, replicates, |it| Ok(student::test(it, fold_change)))?;
        found.markers.fold_changes_withheld = is_signed;
        Ok(found)
    }

    fn run(
        &self,
        matrix: &Matrix,
        groups: Groups<'_>,
        replicates: &[Option<u32>],
        test: impl Fn(&Contrast) -> Result<Verdicts>,
    ) -> Result<ReplicateMarkers> {
        check_same("replicate labels", replicates.len(), matrix.n_cells())?;
        let Design { pools, skipped_levels, mut n_unlabelled } = groups.design(matrix.n_cells())?;
        let cells = pools.iter().flat_map(|pool| &pool.cells);
        n_unlabelled += cells.filter(|it| replicates[it.0 as usize].is_none()).count();
        let sums = Sums::of(matrix, &pools, replicates, &self.monitor)?;

        let n_comparisons = pools.iter().map(|pool| pool.tested.len() as u64).sum();
        self.monitor.begin("testing replicates", n_comparisons);
        let (mut comparisons, mut tested, mut untested) = (Vec::new(), Vec::new(), Vec::new());
        for pool in &pools {
            for &group in &pool.tested {
                let contrast = Contrast::new(&sums, pool.level, group, self.min_cells);
                if contrast.replication.fewest() < 2 {
                    untested.push(contrast.replication);
                } else {
                    comparisons.push(compare(&contrast, &test(&contrast)?, pool.reference)?);
                    tested.push(contrast.replication);
                }
                self.monitor.advance(1)?;
            }
        }
        if comparisons.is_empty() {
            let best = untested.iter().rev().max_by_key(|it| it.fewest());
            let most = best.map_or([0, 0], |it| it.replicates);
            return Err(Error::TooFewReplicates { most, min_cells: self.min_cells });
        }
        let markers =
            Markers { comparisons, skipped_levels, n_unlabelled, fold_changes_withheld: false };
        Ok(ReplicateMarkers { markers, tested, untested, sums })
    }
}

/// Ranks the verdicts, and gives those that were tested their false discovery rates.
fn compare(contrast: &Contrast, verdicts: &Verdicts, reference: Option<u32>) -> Result<Comparison> {
    let mut markers = contrast.describe(verdicts);
    let is_tested = |marker: &Marker| verdicts.of_features[marker.feature as usize].is_tested;
    let p_values: Vec<_> = markers.iter().filter(|it| is_tested(it)).map(|it| it.p_value).collect();
    let rates = benjamini_hochberg(&p_values)?;
    markers.iter_mut().filter(|it| is_tested(it)).zip(rates).for_each(|(it, fdr)| it.fdr = fdr);
    markers.sort_by_cached_key(Marker::rank);
    let Replication { level, group, .. } = contrast.replication;
    let [n_cells, n_reference] = contrast.cells_per_side();
    Ok(Comparison { level, group, reference, n_cells, n_reference, markers })
}
