//! The outputs of 10x Genomics' Cell Ranger.

pub(crate) mod folder;
pub(crate) mod h5;
mod mtx;

use std::path::Path;

use crate::{Error, Metadata, Result, error::list, read::Contents, sparse::SparseRows};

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
    let mut contents = Contents::new(rows.into_matrix(path, &metadata)?, metadata);
    if let Some(mut kinds) = kinds {
        let is_gene = |kind: &str| kind.eq_ignore_ascii_case(GENE_EXPRESSION);
        if !kinds.iter().any(|kind| is_gene(kind)) {
            kinds.dedup();
            kinds.truncate(5);
            let problem =
                format!("no feature has the type {GENE_EXPRESSION}; found {}", list(&kinds));
            return Err(Error::unsupported(path, problem));
        }
        contents.leave_out(|feature| Some(&*kinds[feature]).filter(|kind| !is_gene(kind)));
    }
    Ok(contents)
}
