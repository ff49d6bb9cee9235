use crate::Matrix;

/// Drops cells with few genes or counts, and then genes that few of the remaining cells have.
///
/// The default drops only empty cells and undetected genes. The steps match scanpy's
/// `filter_cells` and `filter_genes`.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{Filter, Matrix};
///
/// let counts = array![[1.0, 2.0, 0.0], [0.0, 0.0, 9.0], [3.0, 1.0, 1.0]];
/// let kept = Filter::default().min_genes(2).min_cells(2).apply(Matrix::from_dense(counts.view())?);
/// assert_eq!((kept.cells, kept.genes), (vec![0, 2], vec![0, 1]));
/// assert_eq!(kept.matrix.to_dense()?, array![[1.0, 2.0], [3.0, 1.0]]);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Filter {
    genes_per_cell: usize,
    counts_per_cell: Option<u64>,
    cells_per_gene: usize,
}

/// What a [`Filter`] kept.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Filtered {
    /// The kept cells by the kept genes.
    pub matrix: Matrix,
    /// The row that each kept cell had in the input.
    pub cells: Vec<u32>,
    /// The column that each kept gene had in the input.
    pub genes: Vec<u32>,
}

impl Default for Filter {
    fn default() -> Self {
        Self { genes_per_cell: 1, counts_per_cell: None, cells_per_gene: 1 }
    }
}

impl Filter {
    /// Keeps the cells in which at least this many genes are detected.
    pub fn min_genes(self, genes: usize) -> Self {
        Self { genes_per_cell: genes, ..self }
    }

    /// Keeps the cells whose counts add up to at least this.
    pub fn min_counts(self, counts: u64) -> Self {
        Self { counts_per_cell: Some(counts), ..self }
    }

    /// Keeps the genes that are detected in at least this many of the kept cells.
    pub fn min_cells(self, cells: usize) -> Self {
        Self { cells_per_gene: cells, ..self }
    }

    /// Filters a matrix in place.
    pub fn apply(&self, mut matrix: Matrix) -> Filtered {
        let has_counts = |total| self.counts_per_cell.is_none_or(|least| total >= least as f64);
        let cells: Vec<bool> = matrix
            .rows()
            .map(|row| row.len() >= self.genes_per_cell && has_counts(row.total()))
            .collect();
        matrix.retain_cells(|cell| cells[cell]);

        let detected = matrix.cells_per_gene().into_iter();
        let genes: Vec<bool> = detected.map(|n| n as usize >= self.cells_per_gene).collect();
        matrix.retain_genes(|gene| genes[gene]);
        Filtered { matrix, cells: positions(&cells), genes: positions(&genes) }
    }
}

fn positions(kept: &[bool]) -> Vec<u32> {
    (0..).zip(kept).filter_map(|(position, &kept)| kept.then_some(position)).collect()
}
