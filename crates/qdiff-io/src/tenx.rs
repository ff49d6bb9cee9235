//! The outputs of 10x Genomics' Cell Ranger.

pub(crate) mod folder;
pub(crate) mod h5;
mod mtx;
pub(crate) mod space_ranger;

use std::{collections::BTreeMap, path::Path};

use crate::{Error, Metadata, Note, Result, error::list, read::Contents, sparse::SparseRows};

const GENE_EXPRESSION: &str = "Gene Expression";

/// The features of a matrix: genes, and perhaps antibodies, guides or peaks.
#[derive(Default)]
struct Features {
    names: Vec<String>,
    ids: Option<Vec<String>>,
    /// Absent before Cell Ranger 3, when all were genes.
    kinds: Option<Vec<String>>,
}

/// Checks the matrix and leaves out the features that are not genes.
fn assemble(
    path: &Path,
    rows: SparseRows,
    barcodes: Vec<String>,
    Features { names, ids, kinds }: Features,
) -> Result<Contents> {
    let mut metadata = Metadata::new(barcodes, names);
    metadata.gene_ids = ids;
    let mut matrix = rows.into_matrix(path, &metadata)?;

    if let Some(kinds) = kinds {
        let is_gene = |feature: usize| kinds[feature].eq_ignore_ascii_case(GENE_EXPRESSION);
        let mut left_out = BTreeMap::new();
        for feature in (0..kinds.len()).filter(|&feature| !is_gene(feature)) {
            *left_out.entry(kinds[feature].clone()).or_default() += 1;
        }
        if !(0..kinds.len()).any(is_gene) {
            let kinds = list(&left_out.into_keys().take(5).collect::<Vec<_>>());
            let problem = format!("no feature has the type {GENE_EXPRESSION}; found {kinds}");
            return Err(Error::unsupported(path, problem));
        }
        matrix.retain_genes(is_gene);
        for labels in std::iter::once(&mut metadata.gene_names).chain(&mut metadata.gene_ids) {
            let mut keep = (0..).map(is_gene);
            labels.retain(|_| keep.next() == Some(true));
        }
        let note = |(kind, count)| Note::FeaturesLeftOut { kind, count };
        metadata.notes.extend(left_out.into_iter().map(note));
    }
    Ok(Contents::new(matrix, metadata))
}
