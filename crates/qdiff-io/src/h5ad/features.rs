//! What the columns of `var` say, by convention, about the features.

use super::Frame;
use crate::{Dataset, Metadata, Result, read::note_left_out};

/// The most usual first.
pub(super) const ID_COLUMNS: [&str; 4] = ["gene_ids", "gene_id", "ensembl_id", "ensembl_ids"];
const SYMBOL_COLUMNS: [&str; 6] =
    ["feature_name", "gene_symbols", "gene_symbol", "gene_names", "gene_name", "symbol"];

/// Finds the genes' ids, or their symbols if they are named by id.
pub(super) fn identify(var: &Frame<'_>, metadata: &mut Metadata) -> Result<()> {
    let names = &metadata.gene_names;
    metadata.gene_ids = texts(var, &ID_COLUMNS, names.len())?;
    let is_id = |name: &&String| name.starts_with("ENS") && name.len() >= 15;
    if 2 * names.iter().filter(is_id).count() > names.len() {
        metadata.gene_symbols = texts(var, &SYMBOL_COLUMNS, names.len())?;
    }
    Ok(())
}

/// Sets aside antibodies, peaks and the like, in a file that also has genes.
pub(super) fn keep_genes(var: &Frame<'_>, dataset: &mut Dataset) -> Result<()> {
    let kinds = texts(var, &["feature_types"], dataset.matrix.n_genes())?.unwrap_or_default();
    let is_gene =
        |kind: &str| ["Gene Expression", "GEX"].iter().any(|it| it.eq_ignore_ascii_case(kind));
    if kinds.iter().any(|kind| is_gene(kind)) {
        let is_kept = |kind: &str| kind.is_empty() || is_gene(kind);
        let others = kinds.iter().map(String::as_str).filter(|kind| !is_kept(kind));
        note_left_out(others, &mut dataset.metadata);
        dataset.retain_genes(|feature| is_kept(&kinds[feature]));
    }
    Ok(())
}

fn texts(var: &Frame<'_>, names: &[&str], len: usize) -> Result<Option<Vec<String>>> {
    let name = names.iter().find(|name| var.columns().iter().any(|it| it == *name));
    name.map(|name| Ok(var.column(name, len)?.into_texts())).transpose()
}
