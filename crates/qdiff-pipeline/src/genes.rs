//! Matching the genes of two data sets.

use qdiff_factor::projection::Genes;
use qdiff_io::Metadata;

use crate::{Error, Result};

pub(crate) fn genes_of(metadata: &Metadata) -> Genes {
    let ids = metadata.gene_ids.clone().filter(|ids| ids.len() == metadata.gene_names.len());
    Genes { names: metadata.gene_names.clone(), ids }
}

/// The columns of the genes that both have, in the order of `a`. Repeated names match in order.
pub(crate) fn shared_genes(a: &Metadata, b: &Metadata) -> Result<(Vec<u32>, Vec<u32>)> {
    let mut is_taken = vec![false; b.gene_names.len()];
    let take_one = |(gene, matches): (u32, Vec<usize>)| {
        let partner =
            matches.into_iter().find(|&it| !std::mem::replace(&mut is_taken[it], true))?;
        Some((gene, partner as u32))
    };
    let matches = genes_of(a).find_in(&genes_of(b));
    let (of_a, of_b): (Vec<u32>, Vec<u32>) = (0..).zip(matches).filter_map(take_one).unzip();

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
