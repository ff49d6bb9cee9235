//! Genes and programs that differ between groups of cells.

mod column;
mod columns;
mod earth_mover;
mod effect;
mod groups;
mod permutation;
mod rank_sum;
mod results;
mod run;

use ndarray::ArrayView2;
use qdiff_core::{Expression, Matrix, Monitor, memory, random::DEFAULT_SEED};

pub(crate) use self::{
    effect::Scale,
    groups::{Design, Pool},
    run::has_negative,
};
pub use self::{
    groups::Groups,
    results::{Comparison, Marker, Markers},
};
use crate::{Error, Result};

/// What is added to both sides of a fold change, unless the caller says otherwise.
pub(crate) const PSEUDOCOUNT: f64 = 0.01;

/// What a [`MarkerTest`] measures. Both tests are two-sided.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Statistic {
    /// The Wilcoxon rank-sum test (Mann and Whitney 1947), which finds shifts up or down.
    ///
    /// For `a` cells against `b`, with `n = a + b`, and runs of `t` equal values:
    ///
    /// ```text
    /// U = the group's sum of ranks - a (a + 1) / 2
    /// z = (U - a b / 2) / sqrt(a b / 12 * (n + 1 - Σ (t³ - t) / (n (n - 1))))
    /// ```
    ///
    /// The statistic is `z`, and the p-value its normal tails, as in scanpy's `wilcoxon` with
    /// `tie_correct=True` and SciPy's asymptotic `mannwhitneyu` with `use_continuity=False`.
    #[default]
    RankSum,
    /// The earth mover's distance `∫ |F(x) - G(x)| dx` between the two distributions, as in SciPy's
    /// `wasserstein_distance`. It also finds changes of spread and shape.
    ///
    /// Labels are shuffled until 20 shuffles have reached the observed distance, which after `l`
    /// gives `p = 20 / l` (Besag and Clifford 1991). If only `g` have when the
    /// [`permutations`](MarkerTest::permutations) run out, `p = (g + 1) / (l + 1)`.
    ///
    /// Where Freedman's inequality (1975) proves that the p-value over all possible shuffles is
    /// less than the permutations could show, that upper bound is reported and nothing is shuffled.
    /// So strong markers cost little, keep their order, and reach any false discovery rate.
    EarthMover,
}

/// Finds the genes or programs that differ between [`Groups`] of cells.
///
/// Cells are taken to be independent. To compare conditions across donors, use
/// [`ReplicateTest`](crate::ReplicateTest). One seed gives one answer at any thread count.
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct MarkerTest {
    statistic: Statistic,
    guard_rare: bool,
    pseudocount: f64,
    permutations: u32,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

impl Default for MarkerTest {
    fn default() -> Self {
        Self {
            statistic: Statistic::default(),
            guard_rare: true,
            pseudocount: PSEUDOCOUNT,
            permutations: 999,
            seed: DEFAULT_SEED,
            monitor: Monitor::default(),
        }
    }
}

impl MarkerTest {
    /// Sets the test. The default is [`Statistic::RankSum`].
    pub fn statistic(self, statistic: Statistic) -> Self {
        Self { statistic, ..self }
    }

    /// Sets whether the rank-sum test's [`fdr`](Marker::fdr) is guarded against rare genes, as it
    /// is by default.
    ///
    /// The normal approximation fails for them. A gene seen in one cell of 4,000 has `p = 3e-45` in
    /// that cell's group of 20, though it falls there once in 200 shuffles. With the guard, a
    /// p-value below 0.1 enters the false discovery rate as no less than the hypergeometric chance
    /// of as many expressing cells as the rank sum amounts to. Without it, the rate is scanpy's
    /// `pvals_adj`. The p-values that are reported are the same either way.
    pub fn guard_rare(self, guard_rare: bool) -> Self {
        Self { guard_rare, ..self }
    }

    /// Sets what is added to both sides of a fold change, from `1e-9` to 1.
    ///
    /// The default, 0.01, keeps a gene that one side lacks near a log fold change of 10 or less.
    /// scanpy's `1e-9` takes it to 30.
    pub fn pseudocount(self, pseudocount: f64) -> Self {
        Self { pseudocount, ..self }
    }

    /// Sets the most shuffles for one test of [`Statistic::EarthMover`]. The default is 999. More
    /// sharpen the p-values below 0.02, and add no work for the others.
    pub fn permutations(self, permutations: u32) -> Self {
        Self { permutations, ..self }
    }

    /// Sets the seed of the shuffles.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook for progress and cancellation.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Tests every gene, as scanpy's `rank_genes_groups` does. [`Statistic`] has the formulas, and
    /// the [crate's page](crate) an example.
    ///
    /// With `m` and `r` the mean log expression of the group and of its reference, and `c` the
    /// pseudocount, the fold change is `(exp(m) - 1 + c) / (exp(r) - 1 + c)`. If any value is
    /// negative, as after z-scoring, that has no meaning and is withheld; the tests still hold.
    ///
    /// Each gene's non-zero values are sorted once for all groups, so the rank-sum test takes time
    /// in proportion to the non-zero values plus the results. A shuffle takes time in proportion to
    /// the expressing cells of the smaller side. A sixteenth of a large matrix is copied at a time.
    ///
    /// # Errors
    /// If there is not one label for each cell, no two groups can be compared, a setting is out of
    /// range, the results would not fit in memory, or the job is cancelled.
    pub fn genes(&self, expression: &Expression, groups: Groups<'_>) -> Result<Markers> {
        self.run(expression.matrix(), Scale::Log, groups)
    }

    /// Tests every program in an array of cells by programs, which is rounded to `f32`.
    ///
    /// Two conditions [`within`](Groups::within) each cell type give the differentially expressed
    /// meta-genes (DEMGs) of the q-diffusion paper.
    ///
    /// It works as [`genes`](Self::genes) does, but usages are not logarithms and have no unit. So
    /// the fold change is `(m + c u) / (r + c u)`, with `u` the mean over both sides.
    ///
    /// # Errors
    /// As [`genes`](Self::genes), and if a usage is not finite.
    ///
    /// ```
    /// use ndarray::Array2;
    /// use qdiff_stats::{Groups, MarkerTest, Statistic};
    ///
    /// let condition: Vec<_> = (0..200).map(|cell| Some(cell % 2)).collect();
    /// let cell_type: Vec<_> = (0..200).map(|cell| Some(cell / 100)).collect();
    /// // Program 1 responds in the first cell type alone.
    /// let responds = |cell, program| program == 1 && cell % 2 == 1 && cell < 100;
    /// let usage = |(cell, program)| if responds(cell, program) { 4.0 } else { 1.0 };
    /// let usages = Array2::from_shape_fn((200, 2), usage);
    ///
    /// let groups = Groups::new(&condition).between(1, 0).within(&cell_type);
    /// let test = MarkerTest::default().statistic(Statistic::EarthMover);
    /// let found = test.programs(usages.view(), groups)?;
    /// let responding = |level: usize| -> Vec<_> {
    ///     let programs = found.comparisons[level].significant(0.05);
    ///     programs.map(|it| (it.feature, it.statistic)).collect()
    /// };
    /// assert_eq!(responding(0), [(1, 3.0)]);
    /// assert_eq!(responding(1), []);
    /// # Ok::<(), qdiff_stats::Error>(())
    /// ```
    pub fn programs<T: Copy + Into<f64> + Sync>(
        &self,
        usages: ArrayView2<'_, T>,
        groups: Groups<'_>,
    ) -> Result<Markers> {
        self.run(&usage_matrix(usages)?, Scale::Linear, groups)
    }

    fn check(&self) -> Result<()> {
        let refuse = |name, value, expected| Err(Error::Setting { name, value, expected });
        if !(1e-9..=1.0).contains(&self.pseudocount) {
            return refuse("pseudocount", self.pseudocount, "a number from 1e-9 to 1");
        }
        if self.permutations == 0 {
            return refuse("permutations", 0.0, "1 or more");
        }
        Ok(())
    }
}

pub(crate) fn usage_matrix<T: Copy + Into<f64> + Sync>(
    usages: ArrayView2<'_, T>,
) -> Result<Matrix> {
    memory::ensure(usages.len() as u64, 8, "a copy of the usages", "test fewer programs")?;
    Matrix::from_dense(usages).map_err(|error| match error {
        qdiff_core::Error::Value { cell, gene: program, .. } => {
            Error::Usage { cell, program, value: usages[[cell, program]].into() }
        }
        _ => Error::TooManyItems(usages.nrows().max(usages.ncols())),
    })
}
