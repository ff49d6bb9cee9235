//! Matching the genes of two data sets.

use qdiff_io::Metadata;

use crate::{Error, Result};

/// The columns of the genes that both have, in the order of `a`. Repeated names match in order.
pub(crate) fn shared_genes(a: &Metadata, b: &Metadata) -> Result<(Vec<u32>, Vec<u32>)> {
    let partners = (0..).zip(a.genes().pair_with(&b.genes()));
    let (of_a, of_b): (Vec<u32>, Vec<u32>) =
        partners.filter_map(|(gene, partner)| Some((gene, partner? as u32))).unzip();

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
