//! Matching the genes of two data sets.

use std::collections::HashMap;

use crate::{Result, error::check_same};

/// What the columns of a matrix are called.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Genes {
    /// A symbol or an Ensembl id for each gene. Names may repeat.
    pub names: Vec<String>,
    /// An id for each gene, where the source has them beside the names.
    pub ids: Option<Vec<String>>,
}

impl Genes {
    /// Genes that have only names.
    pub fn new(names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { names: names.into_iter().map(Into::into).collect(), ids: None }
    }

    /// Checks that there is a name, and any id, for each of `n_genes`.
    ///
    /// # Errors
    /// If there is not.
    pub fn check(&self, n_genes: usize) -> Result<()> {
        check_same("gene names", self.names.len(), n_genes)?;
        self.ids.iter().try_for_each(|ids| check_same("gene ids", ids.len(), n_genes))
    }

    fn name(&self, gene: usize) -> &str {
        without_version(&self.names[gene])
    }

    /// The id, or else the name, which may be one.
    fn id(&self, gene: usize) -> &str {
        let id = self.ids.as_ref().map(|ids| &ids[gene]).filter(|id| !id.is_empty());
        without_version(id.unwrap_or(&self.names[gene]))
    }

    /// For each of these genes, the columns of `other` that measure it.
    ///
    /// Ids decide where they agree. A symbol then matches only the columns that no id has claimed.
    ///
    /// # Panics
    /// If either has fewer ids than names.
    pub fn find_in(&self, other: &Self) -> Vec<Vec<usize>> {
        let (genes, columns) = (0..self.names.len(), 0..other.names.len());
        let by_id = index(columns.clone().map(|column| (other.id(column), column)));
        let find =
            |index: &HashMap<_, Vec<usize>>, key| index.get(key).cloned().unwrap_or_default();
        let mut matches: Vec<_> = genes.map(|gene| find(&by_id, self.id(gene))).collect();

        let mut is_free = vec![true; columns.len()];
        matches.iter().flatten().for_each(|&column| is_free[column] = false);
        let by_name = index(columns.filter(|&it| is_free[it]).map(|it| (other.name(it), it)));
        for (gene, found) in matches.iter_mut().enumerate().filter(|it| it.1.is_empty()) {
            *found = find(&by_name, self.name(gene));
        }
        matches
    }

    /// As [`find_in`](Self::find_in), one to one: repeated names pair up in order.
    pub fn pair_with(&self, other: &Self) -> Vec<Option<usize>> {
        let mut is_taken = vec![false; other.names.len()];
        let take_one = |matches: Vec<usize>| {
            matches.into_iter().find(|&it| !std::mem::replace(&mut is_taken[it], true))
        };
        self.find_in(other).into_iter().map(take_one).collect()
    }
}

fn index<'a>(keys: impl Iterator<Item = (&'a str, usize)>) -> HashMap<&'a str, Vec<usize>> {
    let mut index = HashMap::<_, Vec<_>>::new();
    for (key, column) in keys.filter(|(key, _)| !key.is_empty()) {
        index.entry(key).or_default().push(column);
    }
    index
}

/// Only an Ensembl id has a version: `RP11-34P13.7` and `RP11-34P13.8` are different genes.
fn without_version(name: &str) -> &str {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let is_ensembl = |stem: &str| {
        let number = stem.trim_start_matches(|it: char| it.is_ascii_uppercase());
        stem.starts_with("ENS") && is_number(number)
    };
    match name.split_once('.') {
        Some((stem, version)) if is_ensembl(stem) && is_number(version) => stem,
        _ => name,
    }
}
