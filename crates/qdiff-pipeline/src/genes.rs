//! Matching the genes of two data sets.

use std::collections::{HashMap, VecDeque};

use qdiff_io::Metadata;

use crate::{Error, Result};

/// The columns of the genes that both have, in the order of `a`.
///
/// Ids go first, since symbols change and repeat. A repeated symbol is matched in order.
pub(crate) fn shared_genes(a: &Metadata, b: &Metadata) -> Result<(Vec<u32>, Vec<u32>)> {
    let mut partners = vec![None; a.gene_names.len()];
    let mut is_taken = vec![false; b.gene_names.len()];
    for (of_a, of_b) in lists(a).flat_map(|of_a| lists(b).map(move |of_b| (of_a, of_b))) {
        let mut free: HashMap<String, VecDeque<usize>> = HashMap::new();
        for (gene, name) in of_b.iter().enumerate().filter(|&(gene, _)| !is_taken[gene]) {
            free.entry(key(name)).or_default().push_back(gene);
        }
        for (partner, name) in partners.iter_mut().zip(of_a).filter(|it| it.0.is_none()) {
            *partner = free.get_mut(&key(name)).and_then(VecDeque::pop_front);
            if let Some(gene) = *partner {
                is_taken[gene] = true;
            }
        }
    }

    let pairs = (0..).zip(partners).filter_map(|(gene, partner)| Some((gene, partner? as u32)));
    let (of_a, of_b): (Vec<u32>, Vec<u32>) = pairs.unzip();
    let needed = a.gene_names.len().min(b.gene_names.len()).div_ceil(10).max(1);
    if of_a.len() < needed {
        let example = |it: &Metadata| it.gene_names.first().cloned().unwrap_or_default();
        return Err(Error::TooFewGenes {
            shared: of_a.len(),
            needed,
            examples: (example(a), example(b)),
        });
    }
    Ok((of_a, of_b))
}

fn lists(metadata: &Metadata) -> impl Iterator<Item = &Vec<String>> {
    metadata.gene_ids.iter().chain([&metadata.gene_names])
}

/// A name without its letter case or, for an Ensembl id, its version.
fn key(name: &str) -> String {
    let name = name.to_uppercase();
    match name.split_once('.') {
        Some((id, _)) if id.starts_with("ENS") => id.into(),
        _ => name,
    }
}
