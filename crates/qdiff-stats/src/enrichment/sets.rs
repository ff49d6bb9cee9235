//! Matching names to the measured genes.

use std::{
    collections::{HashMap, HashSet},
    ops::RangeInclusive,
};

use crate::{Error, Result, error::check_len};

/// Gene sets cut down to the measured genes, which are the background of an
/// [`EnrichmentTest`](crate::EnrichmentTest).
///
/// Names match whatever their letter case, so human sets serve for mouse genes of the same symbol.
/// A name that was measured more than once counts as one gene, at its first position.
#[derive(Debug, Clone)]
pub struct GeneSets {
    position_of_name: HashMap<String, u32>,
    /// For each measured gene, the first of its name.
    first_of_name: Vec<u32>,
    /// The first measured name, for messages.
    example: String,
    members: Vec<Vec<u32>>,
}

impl GeneSets {
    /// Matches each set's names to the `measured` names, in time linear in both. The sets that
    /// `qdiff_io::read_gene_sets` returns can be passed as they are.
    ///
    /// # Errors
    /// If no set holds any measured gene, as when one side has symbols and the other Ensembl ids.
    ///
    /// ```
    /// let sets = qdiff_stats::GeneSets::new(&["Cd3e", "Lyz2", "LYZ2"], &[["CD3E", "CD4"]])?;
    /// assert_eq!(sets.n_background(), 2);
    /// # Ok::<(), qdiff_stats::Error>(())
    /// ```
    pub fn new<Name: AsRef<str>>(
        measured: &[impl AsRef<str>],
        sets: &[impl AsRef<[Name]>],
    ) -> Result<Self> {
        let mut position_of_name = HashMap::with_capacity(measured.len());
        let positions = measured.iter().zip(0..check_len(measured.len())?);
        let first_of_name = positions
            .map(|(name, at)| *position_of_name.entry(fold_case(name.as_ref())).or_insert(at))
            .collect();
        let example = measured.first().map_or("", AsRef::as_ref).into();
        let mut matched = Self { position_of_name, first_of_name, example, members: Vec::new() };
        for set in sets {
            let names = set.as_ref().iter();
            let mut genes: Vec<_> = names.filter_map(|it| matched.position(it.as_ref())).collect();
            genes.sort_unstable();
            genes.dedup();
            matched.members.push(genes);
        }
        if matched.members.iter().all(Vec::is_empty) {
            let first = sets.iter().find_map(|set| set.as_ref().first());
            return Err(matched.no_match("the gene sets", first.map_or("", AsRef::as_ref)));
        }
        Ok(matched)
    }

    /// The number of distinct measured genes.
    pub fn n_background(&self) -> usize {
        self.position_of_name.len()
    }

    pub(super) fn n_measured(&self) -> usize {
        self.first_of_name.len()
    }

    pub(super) fn members(&self, set: usize) -> &[u32] {
        &self.members[set]
    }

    /// The sets with an allowed number of measured genes; at least one.
    pub(super) fn of_size(&self, allowed: &RangeInclusive<usize>) -> Result<Vec<usize>> {
        let sizes = self.members.iter().map(Vec::len);
        let fitting = sizes.clone().enumerate().filter(|(_, size)| allowed.contains(size));
        let sets: Vec<_> = fitting.map(|(set, _)| set).collect();
        if sets.is_empty() {
            let (smallest, largest) = (sizes.clone().min().unwrap_or(0), sizes.max().unwrap_or(0));
            return Err(Error::NoSetToTest { smallest, largest });
        }
        Ok(sets)
    }

    /// The positions of the names that were measured, and the other names.
    pub(super) fn find(&self, names: &[impl AsRef<str>]) -> Result<(Vec<u32>, Vec<String>)> {
        let (mut genes, mut unmatched) = (Vec::new(), Vec::<String>::new());
        for name in names.iter().map(AsRef::as_ref) {
            match self.position(name) {
                Some(gene) => genes.push(gene),
                None => unmatched.push(name.into()),
            }
        }
        match unmatched.first() {
            Some(name) if genes.is_empty() => Err(self.no_match("the list", name)),
            _ => Ok((genes, unmatched)),
        }
    }

    /// The genes in the same order, with each name once.
    pub(super) fn distinct(&self, genes: &[u32]) -> Result<Vec<u32>> {
        let n_genes = self.n_measured();
        if let Some(&index) = genes.iter().find(|&&gene| gene as usize >= n_genes) {
            return Err(Error::GeneOutOfRange { index, n_genes });
        }
        let mut seen = HashSet::new();
        let firsts = genes.iter().map(|&gene| self.first_of_name[gene as usize]);
        Ok(firsts.filter(|&gene| seen.insert(gene)).collect())
    }

    fn position(&self, name: &str) -> Option<u32> {
        self.position_of_name.get(&fold_case(name)).copied()
    }

    fn no_match(&self, source_of_names: &'static str, example: &str) -> Error {
        let (example, measured) = (example.into(), self.example.clone());
        Error::NoGeneMatches { source_of_names, example, measured }
    }
}

fn fold_case(name: &str) -> String {
    name.trim().to_uppercase()
}
