use qdiff_core::Matrix;

use crate::{Metadata, Result, Scale, annotations::check_shape};

/// An expression matrix with its names.
#[derive(Debug, Clone)]
pub struct Dataset {
    /// Cells by genes, with the file's values rounded to `f32`.
    pub matrix: Matrix,
    /// What the values are.
    pub scale: Scale,
    /// The names, and access to whatever else the file holds.
    pub metadata: Metadata,
}

impl Dataset {
    /// Checks that there is a name for each cell and gene.
    pub(crate) fn check(&self) -> Result<()> {
        let Metadata { cell_names, gene_names, gene_ids, .. } = &self.metadata;
        let shape = [self.matrix.n_cells(), self.matrix.n_genes()];
        check_shape("the matrix", &shape, &[cell_names.len(), gene_names.len()])?;
        gene_ids.iter().try_for_each(|ids| check_shape("the gene ids", &[ids.len()], &shape[1..]))
    }
}
