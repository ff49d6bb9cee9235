//! A Cholesky factor that passes over dependent columns, which nalgebra's cannot.

use nalgebra::{DMatrix, DVector};

/// A column with less than this share of its variance left depends on those before it.
pub(crate) const DEPENDENT: f64 = 1e-10;

/// Of a symmetric matrix without its dependent columns, whose unknowns are held at zero.
pub(crate) struct Cholesky {
    upper: DMatrix<f64>,
}

impl Cholesky {
    /// Leaves out each column whose pivot is not above its `floor`.
    pub(crate) fn with_floors(matrix: &DMatrix<f64>, floor: impl Fn(usize) -> f64) -> Self {
        let n = matrix.nrows();
        let mut upper = DMatrix::zeros(n, n);
        for j in 0..n {
            let (earlier, rest) = upper.as_mut_slice().split_at_mut(j * n);
            let column = &mut rest[..=j];
            for (i, above) in earlier.chunks_exact(n).enumerate().filter(|(i, it)| it[*i] > 0.0) {
                column[i] = (matrix[(i, j)] - dot(&above[..i], column)) / above[i];
            }
            let pivot = matrix[(j, j)] - dot(&column[..j], column);
            if pivot > floor(j).max(0.0) {
                column[j] = pivot.sqrt();
            } else {
                column.fill(0.0);
            }
        }
        Self { upper }
    }

    pub(crate) fn new(matrix: &DMatrix<f64>) -> Self {
        Self::with_floors(matrix, |j| DEPENDENT * matrix[(j, j)])
    }

    pub(crate) fn keeps(&self, column: usize) -> bool {
        self.upper[(column, column)] > 0.0
    }

    fn kept(&self) -> impl DoubleEndedIterator<Item = (usize, &[f64])> {
        let columns = self.upper.as_slice().chunks_exact(self.upper.nrows().max(1));
        columns.enumerate().filter(|&(j, column)| column[j] > 0.0)
    }

    pub(crate) fn rank(&self) -> usize {
        self.kept().count()
    }

    pub(crate) fn solve(&self, right: &DVector<f64>) -> DVector<f64> {
        let mut solution = vec![0.0; right.len()];
        for (j, column) in self.kept() {
            solution[j] = (right[j] - dot(&column[..j], &solution)) / column[j];
        }
        for (j, column) in self.kept().rev() {
            let value = solution[j] / column[j];
            solution[j] = value;
            solution.iter_mut().zip(&column[..j]).for_each(|(it, above)| *it -= value * above);
        }
        solution.into()
    }

    /// `v' A⁻¹ v`.
    pub(crate) fn quadratic(&self, vector: &DVector<f64>) -> f64 {
        self.solve(vector).dot(vector)
    }

    pub(crate) fn inverse(&self) -> DMatrix<f64> {
        let mut inverse = DMatrix::identity(self.upper.nrows(), self.upper.nrows());
        for mut column in inverse.column_iter_mut() {
            let solved = self.solve(&column.clone_owned());
            column.copy_from(&solved);
        }
        inverse
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
