use rayon::prelude::*;

use crate::{Matrix, Result, error::check_positive, order::quantile};

/// The total to which each cell's counts are scaled before the logarithm is taken.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Normalization {
    /// A fixed total. The default is 10,000.
    Total(f64),
    /// The median total of the cells that are not empty, which suits small gene panels.
    MedianTotal,
}

impl Default for Normalization {
    fn default() -> Self {
        Self::Total(10_000.0)
    }
}

/// A matrix of cells by genes on the logarithmic scale, which is what the kernel takes.
///
/// Having a type for it means that counts cannot reach the kernel by accident, and that nothing
/// is logged twice.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{Expression, Matrix, Normalization};
///
/// let counts = Matrix::from_dense(array![[1.0, 3.0], [20.0, 60.0]].view())?;
/// let expression = Expression::from_counts(counts, Normalization::Total(4.0))?;
/// assert_eq!(expression.matrix().row(1).values, [2f32.ln(), 4f32.ln()]);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Expression {
    matrix: Matrix,
    total: Option<f64>,
}

impl Expression {
    /// Turns counts into `ln(1 + total * count / cell total)`, in place. Empty cells stay empty.
    ///
    /// This matches scanpy's `normalize_total` followed by `log1p`. Counts need not be whole.
    ///
    /// # Errors
    /// If a count is negative, or the total is not a positive, finite number.
    pub fn from_counts(mut counts: Matrix, normalization: Normalization) -> Result<Self> {
        counts.check_values("a count, 0 or more", |value| value >= 0.0)?;
        let total = match normalization {
            Normalization::Total(total) => check_positive("the normalisation total", total)?,
            Normalization::MedianTotal => {
                let filled = counts.par_rows().filter(|row| !row.is_empty());
                quantile(&mut filled.map(super::matrix::Row::total).collect::<Vec<_>>(), 0.5)
                    .unwrap_or(1.0)
            }
        };
        counts.transform_rows(|values| log_normalize(values, total));
        Ok(Self { matrix: counts, total: Some(total) })
    }

    /// Takes values that are on a logarithmic scale already, as they are. They may be negative.
    pub fn from_log(matrix: Matrix) -> Self {
        Self { matrix, total: None }
    }

    /// The values.
    pub fn matrix(&self) -> &Matrix {
        &self.matrix
    }

    /// Gives up the values.
    pub fn into_matrix(self) -> Matrix {
        self.matrix
    }

    /// The total to which counts were scaled, if that was done here. Pass it on to put new cells
    /// on the same scale.
    pub fn total(&self) -> Option<f64> {
        self.total
    }

    /// As [`total`](Self::total), or else the total that logarithms show: that to which a sample of
    /// the cells all sum, within 1%, once `ln(1 + x)` is undone.
    pub fn evident_total(&self) -> Option<f64> {
        self.total.or_else(|| {
            let rows =
                self.matrix.rows().step_by(self.n_cells() / 100 + 1).filter(|it| !it.is_empty());
            let sum =
                |row: crate::Row<'_>| row.values.iter().map(|&it| f64::from(it).exp_m1()).sum();
            let sums: Vec<f64> = rows.map(sum).collect();
            let mean = sums.iter().sum::<f64>() / sums.len() as f64;
            let agree = sums.len() >= 5 && sums.iter().all(|sum| (sum - mean).abs() < 0.01 * mean);
            (agree && self.matrix.values().iter().all(|&it| it >= 0.0)).then_some(mean)
        })
    }

    /// The number of cells.
    pub fn n_cells(&self) -> usize {
        self.matrix.n_cells()
    }

    /// The number of genes.
    pub fn n_genes(&self) -> usize {
        self.matrix.n_genes()
    }

    /// A copy that holds the given cells, in the given order.
    ///
    /// # Errors
    /// If a cell is out of range.
    pub fn select_cells(&self, cells: &[u32]) -> Result<Self> {
        Ok(Self { matrix: self.matrix.select_cells(cells)?, total: self.total })
    }
}

fn log_normalize(counts: &mut [f32], total: f64) {
    let cell_total: f64 = counts.iter().map(|&count| f64::from(count)).sum();
    let log = |count: f32| (f64::from(count) / cell_total * total).ln_1p() as f32;
    // Nearly all counts are small whole numbers, so a few logarithms serve the whole cell.
    let small: [f32; 16] = std::array::from_fn(|count| log(count as f32));
    for count in counts {
        let whole = *count as u8;
        *count = match small.get(usize::from(whole)) {
            Some(&value) if f32::from(whole) == *count => value,
            _ => log(*count),
        };
    }
}
