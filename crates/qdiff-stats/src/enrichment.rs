//! Gene sets that are over-represented in lists of genes.

mod choice;
mod results;
mod sets;

use std::ops::RangeInclusive;

use ndarray::ArrayView2;
use qdiff_core::{Monitor, memory};
use rayon::prelude::*;

pub use self::{
    choice::GeneChoice,
    results::{EnrichedList, EnrichedSet, Enrichment},
    sets::GeneSets,
};
use crate::{
    Error, Result, benjamini_hochberg_log, error::check_same, hypergeometric::Hypergeometric,
    probability::Probability,
};

/// Tests whether lists of genes hold more of each of some [`GeneSets`] than chance would give.
///
/// Of `N` measured genes, let `K` be in a set, `n` in a list and `k` in both. The p-value is that
/// of Fisher's one-sided exact test, or SciPy's `hypergeom.sf(k - 1, N, K, n)`:
///
/// ```text
/// p = Σ C(K, i) C(N - K, n - i) / C(N, n), over i >= k
/// ```
///
/// The false discovery rate spans all pairs of a list and a set, as in the q-diffusion paper. Each
/// list takes time in proportion to the total size of the sets.
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct EnrichmentTest {
    set_sizes: RangeInclusive<usize>,
    choice: GeneChoice,
    genes_per_program: Option<usize>,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

impl Default for EnrichmentTest {
    fn default() -> Self {
        Self {
            set_sizes: 3..=usize::MAX,
            choice: GeneChoice::default(),
            genes_per_program: None,
            monitor: Monitor::default(),
        }
    }
}

impl EnrichmentTest {
    /// Sets how many measured genes a set must have to be tested. The default is 3 or more.
    pub fn set_sizes(self, set_sizes: RangeInclusive<usize>) -> Self {
        Self { set_sizes, ..self }
    }

    /// Sets which genes stand for a program. The default is [`GeneChoice::Distinctive`].
    pub fn choice(self, choice: GeneChoice) -> Self {
        Self { choice, ..self }
    }

    /// Sets the most genes that stand for a program. The default is 100, or a tenth of the measured
    /// genes if that is fewer.
    pub fn genes_per_program(self, count: usize) -> Self {
        Self { genes_per_program: Some(count), ..self }
    }

    /// Sets the hook for progress and cancellation.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Tests one list of gene names. Those that were not measured are left out, and reported.
    ///
    /// # Errors
    /// If there are names but none was measured, and as [`lists`](Self::lists).
    ///
    /// ```
    /// use qdiff_stats::{EnrichmentTest, GeneSets};
    ///
    /// let measured = ["Isg15", "Mx1", "Ifit1", "Cd3e", "Cd4", "Lck"];
    /// let sets = GeneSets::new(&measured, &[["CD3E", "CD4", "LCK"], ["ISG15", "MX1", "IFIT1"]])?;
    /// let found = EnrichmentTest::default().genes(&sets, &["mx1", "ifit1", "isg15", "oas2"])?;
    ///
    /// let list = &found.lists[0];
    /// assert_eq!(list.unmatched, ["oas2"]);
    /// assert_eq!(list.sets[0].set, 1);
    /// assert!((list.sets[0].p_value - 1.0 / 20.0).abs() < 1e-12);
    /// # Ok::<(), qdiff_stats::Error>(())
    /// ```
    pub fn genes(&self, sets: &GeneSets, names: &[impl AsRef<str>]) -> Result<Enrichment> {
        let (genes, unmatched) = sets.find(names)?;
        let mut found = self.lists(sets, &[genes])?;
        found.lists[0].unmatched = unmatched;
        Ok(found)
    }

    /// Tests lists of positions among the measured genes, such as each cluster's markers.
    ///
    /// # Errors
    /// If a gene is out of range, no set is of a size to be tested, the results would not fit in
    /// memory, or the job is cancelled.
    ///
    /// ```
    /// use qdiff_stats::{EnrichmentTest, GeneSets};
    ///
    /// let sets = GeneSets::new(&["A", "B", "C", "D", "E"], &[["A", "B", "C"]])?;
    /// let found = EnrichmentTest::default().lists(&sets, &[vec![2, 0], vec![4]])?;
    /// assert_eq!(found.lists[0].sets[0].overlap, [0, 2]);
    /// assert_eq!(found.lists[1].sets[0].p_value, 1.0);
    /// # Ok::<(), qdiff_stats::Error>(())
    /// ```
    pub fn lists(&self, sets: &GeneSets, lists: &[impl AsRef<[u32]>]) -> Result<Enrichment> {
        let tested = sets.of_size(&self.set_sizes)?;
        let pairs = (lists.len() as u64).saturating_mul(tested.len() as u64);
        // The false discovery rate takes four numbers for each pair.
        let bytes = (size_of::<EnrichedSet>() + 4 * size_of::<f64>()) as u64;
        memory::ensure(pairs, bytes, "the enrichment test", "test fewer lists or gene sets")?;
        let lists = lists.iter().map(|list| sets.distinct(list.as_ref()));
        let lists = lists.collect::<Result<Vec<_>>>()?;

        self.monitor.begin("testing gene sets", lists.len() as u64);
        let test = |genes| {
            self.monitor.advance(1)?;
            Ok(test_list(sets, &tested, genes))
        };
        let mut lists = lists.into_par_iter().map(test).collect::<Result<Vec<_>>>()?;

        let log_p: Vec<_> = lists.iter().flat_map(|list| &list.sets).map(|it| it.log_p).collect();
        let pairs = lists.iter_mut().flat_map(|list| &mut list.sets);
        for (pair, log_fdr) in pairs.zip(benjamini_hochberg_log(&log_p)?) {
            pair.fdr = Probability::from_log(log_fdr).value;
        }
        Ok(Enrichment { lists, n_background: sets.n_background(), n_sets_tested: tested.len() })
    }

    /// Tests the genes that stand for each row of an array of programs by measured genes.
    ///
    /// # Errors
    /// If there is not one column for each measured gene, a weight is negative or not finite, the
    /// genes per program are 0, and as [`lists`](Self::lists).
    ///
    /// ```
    /// use ndarray::array;
    /// use qdiff_stats::{EnrichmentTest, GeneSets};
    ///
    /// let measured = ["MALAT1", "ISG15", "MX1", "IFIT1", "CD3E", "CD4", "LCK"];
    /// let sets = GeneSets::new(&measured, &[["CD3E", "CD4", "LCK"], ["ISG15", "MX1", "IFIT1"]])?;
    /// let weights = array![[9., 3., 2., 1., 0., 0., 0.], [9., 0., 0., 0., 2., 2., 2.]];
    /// let found = EnrichmentTest::default().genes_per_program(3).programs(&sets, weights.view())?;
    ///
    /// // The heaviest gene is common to both programs, and stands for neither.
    /// assert_eq!(found.lists[0].genes, [1, 2, 3]);
    /// assert_eq!((found.lists[0].sets[0].set, found.lists[1].sets[0].set), (1, 0));
    /// assert_eq!(found.n_enriched(0.1), 2);
    /// # Ok::<(), qdiff_stats::Error>(())
    /// ```
    pub fn programs<T: Copy + Into<f64> + Sync>(
        &self,
        sets: &GeneSets,
        weights: ArrayView2<'_, T>,
    ) -> Result<Enrichment> {
        check_same("genes in the weights", weights.ncols(), sets.n_measured())?;
        let count = self.genes_per_program.unwrap_or(sets.n_background().div_ceil(10).min(100));
        if count == 0 {
            let name = "genes_per_program";
            return Err(Error::Setting { name, value: 0.0, expected: "1 or more" });
        }
        self.lists(sets, &self.choice.choose(weights, count)?)
    }
}

/// Tests a list of distinct genes, which leaves the false discovery rates to be filled in.
fn test_list(sets: &GeneSets, tested: &[usize], genes: Vec<u32>) -> EnrichedList {
    let mut is_listed = vec![false; sets.n_measured()];
    for &gene in &genes {
        is_listed[gene as usize] = true;
    }
    let test = |&set: &usize| {
        let members = sets.members(set);
        let overlap: Vec<_> =
            members.iter().copied().filter(|&it| is_listed[it as usize]).collect();
        let total = sets.n_background();
        let null = Hypergeometric { total, marked: members.len(), drawn: genes.len() };
        let log_p = null.log_at_least(overlap.len());
        EnrichedSet {
            set,
            set_size: members.len(),
            fold_enrichment: overlap.len() as f64 / null.mean().max(f64::MIN_POSITIVE),
            overlap,
            p_value: Probability::from_log(log_p).value,
            log_p,
            fdr: 1.0,
        }
    };
    let mut sets: Vec<_> = tested.iter().map(test).collect();
    sets.sort_by(|a, b| a.log_p.total_cmp(&b.log_p));
    EnrichedList { genes, unmatched: Vec::new(), sets }
}
