use ndarray::Array2;
use rayon::prelude::*;

use crate::{
    Expression, Result, Row,
    error::{check_index, check_len, check_same},
    memory,
};

/// Borrowed cells over one list of genes: what a [`Backend`](crate::Backend) works on.
///
/// Selecting or joining cells copies no values.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{Cells, Expression, Matrix};
///
/// let expression = Expression::from_log(Matrix::from_dense(array![[1.0], [2.0]].view())?);
/// let cells = Cells::from(&expression);
/// assert_eq!(cells.join(&cells.select(&[1])?)?.rows()[2].values, [2.0]);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Cells<'a> {
    rows: Vec<Row<'a>>,
    n_genes: usize,
}

impl<'a> From<&'a Expression> for Cells<'a> {
    fn from(expression: &'a Expression) -> Self {
        Self { rows: expression.matrix().rows().collect(), n_genes: expression.n_genes() }
    }
}

impl<'a> Cells<'a> {
    /// The cells, in order.
    pub fn rows(&self) -> &[Row<'a>] {
        &self.rows
    }

    /// The number of cells.
    pub fn n_cells(&self) -> usize {
        self.rows.len()
    }

    /// The number of genes.
    pub fn n_genes(&self) -> usize {
        self.n_genes
    }

    /// The number of non-zero values.
    pub fn n_nonzero(&self) -> usize {
        self.rows.iter().map(|row| row.len()).sum()
    }

    /// The given cells, in the given order.
    ///
    /// # Errors
    /// If a cell is out of range.
    pub fn select(&self, cells: &[u32]) -> Result<Self> {
        check_len("cell", cells.len())?;
        self.check(cells.iter().copied())?;
        let rows = cells.iter().map(|&cell| self.rows[cell as usize]).collect();
        Ok(Self { rows, n_genes: self.n_genes })
    }

    /// These cells, followed by `other`.
    ///
    /// # Errors
    /// If the two differ in their number of genes.
    pub fn join(&self, other: &Self) -> Result<Self> {
        check_same("genes", other.n_genes, self.n_genes)?;
        check_len("cell", self.n_cells() + other.n_cells())?;
        Ok(Self { rows: [&self.rows[..], &other.rows].concat(), n_genes: self.n_genes })
    }

    /// The largest value minus the smallest, counting zero among the values.
    pub fn span(&self) -> f64 {
        // Finite floats of one sign order as their bits do, and integer maxima vectorise.
        let extremes = |row: &Row<'_>| {
            let bits = row.values.iter().map(|value| value.to_bits());
            bits.fold((0, 0), |(high, low), bits| (high.max(bits as i32), bits.max(low)))
        };
        let wider = |a: (i32, u32), b: (i32, u32)| (a.0.max(b.0), a.1.max(b.1));
        let (high, low) = self.rows.par_iter().map(extremes).reduce(|| (0, 0), wider);
        f64::from(f32::from_bits(high as u32)) - f64::from(f32::from_bits(low).min(0.0))
    }

    /// The cells' positions, from the fewest non-zeros to the most.
    pub fn sparsest_first(&self) -> Vec<u32> {
        let mut order: Vec<u32> = (0..self.rows.len() as u32).collect();
        order.sort_by_key(|&cell| self.rows[cell as usize].len());
        order
    }

    /// The zeros that [`Pairwise::block`](crate::Pairwise::block) fills in.
    ///
    /// # Errors
    /// If a cell is out of range, or the block does not fit in memory.
    pub fn blank_block(&self, rows: &[u32], columns: &[u32]) -> Result<Array2<f64>> {
        self.check(rows.iter().chain(columns).copied())?;
        let size = rows.len() as u64 * columns.len() as u64;
        let advice = "ask for fewer cells, or for the sparse graph";
        memory::ensure(size, 8, "a dense block of cells by cells", advice)?;
        Ok(Array2::zeros((rows.len(), columns.len())))
    }

    /// The cells that are not empty, and their positions.
    pub(crate) fn filled(&self) -> (Self, Vec<u32>) {
        let numbered = self.rows.iter().copied().zip(0..);
        let (rows, positions) = numbered.filter(|(row, _)| !row.is_empty()).unzip();
        (Self { rows, n_genes: self.n_genes }, positions)
    }

    /// Checks that these are positions of cells.
    ///
    /// # Errors
    /// If one is out of range.
    pub fn check(&self, cells: impl IntoIterator<Item = u32>) -> Result<()> {
        let last = cells.into_iter().max();
        last.map_or(Ok(()), |cell| check_index("cell", cell as usize, self.n_cells()))
    }
}
