//! What an enrichment test finds.

/// The result of an [`EnrichmentTest`](crate::EnrichmentTest).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Enrichment {
    /// One entry for each list or program, in the order given.
    pub lists: Vec<EnrichedList>,
    /// The number of distinct measured genes.
    pub n_background: usize,
    /// The number of gene sets within the limits on size.
    pub n_sets_tested: usize,
}

/// The tests of one list or program.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EnrichedList {
    /// The distinct genes that were tested, as positions among the measured genes. They are in the
    /// order given, or for a program the best first.
    pub genes: Vec<u32>,
    /// The names in the list that were not measured.
    pub unmatched: Vec<String>,
    /// Every tested set, by ascending p-value.
    pub sets: Vec<EnrichedSet>,
}

/// One gene set in one list.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct EnrichedSet {
    /// The position of the set among those given to [`GeneSets::new`](crate::GeneSets::new).
    pub set: usize,
    /// The number of its genes that were measured.
    pub set_size: usize,
    /// The genes in both the set and the list, ascending.
    pub overlap: Vec<u32>,
    /// The size of the overlap over the size that chance would give; 0 without overlap.
    pub fold_enrichment: f64,
    /// The chance of an overlap at least as large; never less than [`f64::MIN_POSITIVE`].
    pub p_value: f64,
    /// The natural logarithm of the p-value, which has no floor.
    pub log_p: f64,
    /// The Benjamini-Hochberg false discovery rate over all lists and sets together.
    pub fdr: f64,
}

impl Enrichment {
    /// The number of lists with a set at a false discovery rate of at most `max_fdr`. The
    /// q-diffusion paper's Fig. 6b counts programs so, at 0.1.
    pub fn n_enriched(&self, max_fdr: f64) -> usize {
        self.lists.iter().filter(|list| list.sets.iter().any(|set| set.fdr <= max_fdr)).count()
    }
}
