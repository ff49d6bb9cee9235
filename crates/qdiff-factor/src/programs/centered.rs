//! Each gene's mean and spread, and the matrix less its means without a dense copy.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use qdiff_core::{Matrix, Result, linalg::Operator};

use super::sparse::{Sparse, empty_rows};

/// Per gene, over the cells that are not empty.
pub(crate) struct Moments {
    pub(crate) n_cells: usize,
    pub(crate) means: Array1<f64>,
    pub(crate) deviations: Array1<f64>,
    /// The share of cells in which the gene is not zero.
    pub(crate) detection: Array1<f64>,
}

impl Moments {
    pub(crate) fn new(matrix: &Matrix) -> Self {
        let mut sums = vec![[0.0; 3]; matrix.n_genes()];
        for (&gene, &value) in matrix.genes().iter().zip(matrix.values()) {
            let (sums, value) = (&mut sums[gene as usize], f64::from(value));
            *sums = [sums[0] + 1.0, sums[1] + value, sums[2] + value * value];
        }
        let n_cells = matrix.rows().filter(|row| !row.is_empty()).count();
        let moment = |power: usize| -> Array1<f64> {
            sums.iter().map(|sums| sums[power] / n_cells.max(1) as f64).collect()
        };
        let means = moment(1);
        // A spread this far below the mean is what rounding leaves of a constant.
        let deviation = |(square, mean): (&f64, &f64)| {
            let variance = square - mean * mean;
            if variance > 1e-9 * square { variance.sqrt() } else { 0.0 }
        };
        let deviations = moment(2).iter().zip(&means).map(deviation).collect();
        Self { n_cells, means, deviations, detection: moment(0) }
    }
}

/// A [`Sparse`] matrix less each gene's mean. Empty cells stay zero, as if they were not there.
pub(crate) struct Centered<'a> {
    pub(crate) sparse: Sparse<'a>,
    pub(crate) moments: Moments,
    pub(crate) empty_cells: Vec<u32>,
    /// In the unit of `sparse`.
    means: Array1<f32>,
}

impl<'a> Centered<'a> {
    pub(crate) fn new(matrix: &'a Matrix) -> Result<Self> {
        let (sparse, moments) = (Sparse::signed(matrix)?, Moments::new(matrix));
        let means = moments.means.mapv(|mean| mean as f32 / sparse.unit);
        Ok(Self { sparse, moments, empty_cells: empty_rows(matrix), means })
    }

    pub(crate) fn clear_empty_cells<T: Clone + Default>(&self, cells: &mut Array2<T>) {
        self.empty_cells.iter().for_each(|&cell| cells.row_mut(cell as usize).fill(T::default()));
    }
}

impl Operator for Centered<'_> {
    fn n_rows(&self) -> usize {
        self.sparse.n_rows()
    }

    fn apply(&self, columns: ArrayView2<'_, f32>) -> Array2<f32> {
        let mut cells = self.sparse.apply(columns) - self.means.dot(&columns);
        self.clear_empty_cells(&mut cells);
        cells
    }

    fn apply_transposed(&self, columns: ArrayView2<'_, f32>) -> Array2<f32> {
        let mut cells = columns.to_owned();
        self.clear_empty_cells(&mut cells);
        let (mut genes, totals) = (self.sparse.apply_transposed(columns), cells.sum_axis(Axis(0)));
        for (mut gene, &mean) in genes.rows_mut().into_iter().zip(&self.means) {
            gene.scaled_add(-mean, &totals);
        }
        genes
    }
}
