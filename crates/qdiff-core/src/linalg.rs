//! Linear algebra that several methods share. Results do not depend on the number of threads.

mod spectrum;

use nalgebra::DMatrix;
use ndarray::{Array1, Array2, ArrayView2, Axis, linalg::general_mat_mul, s};
use rand::RngExt as _;
use rayon::prelude::*;

pub use self::spectrum::symmetric_eigenvalues;
use crate::random::Generator;

/// The rows of a product that one task computes.
const BAND: usize = 256;

/// Extra vectors that speed up the convergence of the last wanted ones.
const OVERSAMPLING: usize = 10;

const ITERATIONS: usize = 5;

/// A matrix that is known only by its products, so that it may be sparse or implicit.
pub trait Operator {
    /// The number of rows.
    fn n_rows(&self) -> usize;

    /// The matrix times `columns`.
    fn apply(&self, columns: ArrayView2<'_, f32>) -> Array2<f32>;

    /// The transposed matrix times `columns`.
    fn apply_transposed(&self, columns: ArrayView2<'_, f32>) -> Array2<f32>;
}

impl Operator for ArrayView2<'_, f32> {
    fn n_rows(&self) -> usize {
        self.nrows()
    }

    fn apply(&self, columns: ArrayView2<'_, f32>) -> Array2<f32> {
        product(self.view(), columns)
    }

    fn apply_transposed(&self, columns: ArrayView2<'_, f32>) -> Array2<f32> {
        product(self.t(), columns)
    }
}

/// The leading part of a singular value decomposition.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Svd {
    /// The singular values, descending.
    pub values: Array1<f32>,
    /// The right singular vectors, as columns. The matrix times these is the left ones times the
    /// values.
    pub right: Array2<f32>,
}

/// The matrix product, in parallel.
///
/// # Panics
/// If the shapes do not match, as ndarray's `dot` does.
pub fn product(a: ArrayView2<'_, f32>, b: ArrayView2<'_, f32>) -> Array2<f32> {
    let mut result = Array2::zeros((a.nrows(), b.ncols()));
    let bands = a.axis_chunks_iter(Axis(0), BAND).zip(result.axis_chunks_iter_mut(Axis(0), BAND));
    let bands: Vec<_> = bands.collect();
    bands.into_par_iter().for_each(|(a, mut band)| general_mat_mul(1.0, &a, &b, 0.0, &mut band));
    result
}

/// Up to `rank` of the largest singular values, and their vectors.
///
/// Block power iteration finds repeated values as readily as others. Values that are lost in
/// rounding are left out.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{linalg::truncated_svd, random::generator};
///
/// let svd = truncated_svd(&array![[3.0, 0.0], [4.0, 0.0]].view(), 2, &mut generator(0, 0));
/// assert!(svd.values.len() == 1 && (svd.values[0] - 5.0).abs() < 1e-5);
/// ```
pub fn truncated_svd(matrix: &impl Operator, rank: usize, random: &mut Generator) -> Svd {
    let shape = (matrix.n_rows(), rank + OVERSAMPLING);
    let mut left = Array2::from_shape_simple_fn(shape, || random.random_range(-1.0..1.0));
    for _ in 0..ITERATIONS {
        let right = orthogonalize(&matrix.apply_transposed(left.view())).1;
        left = orthogonalize(&matrix.apply(right.view())).1;
    }
    let (values, right) = orthogonalize(&matrix.apply_transposed(left.view()));
    let rank = rank.min(values.len());
    Svd {
        values: values.slice(s![..rank]).to_owned(),
        right: right.slice(s![.., ..rank]).to_owned(),
    }
}

/// The singular values and left vectors of a tall matrix, through its Gram matrix.
fn orthogonalize(tall: &Array2<f32>) -> (Array1<f32>, Array2<f32>) {
    let tall = tall.mapv(f64::from);
    let (squares, vectors) = eigen(&tall.t().dot(&tall), 1e-10);
    let values = squares.sqrt();
    (values.mapv(|it| it as f32), tall.dot(&(vectors / &values)).mapv(|it| it as f32))
}

/// The least-squares solution `b` of `x b = y`, and the shortest such where `x` lacks full rank.
pub(crate) fn least_squares(x: &Array2<f32>, y: &Array2<f32>) -> Array2<f32> {
    let (x, y) = (x.mapv(f64::from), y.mapv(f64::from));
    let (values, vectors) = eigen(&x.t().dot(&x), 1e-6);
    (&vectors / &values).dot(&vectors.t()).dot(&x.t().dot(&y)).mapv(|it| it as f32)
}

/// The eigenvalues of a Gram matrix above `cutoff` times the largest, descending, and their vectors.
fn eigen(gram: &Array2<f64>, cutoff: f64) -> (Array1<f64>, Array2<f64>) {
    let n = gram.nrows();
    if gram.iter().all(|&entry| entry == 0.0) {
        return (Array1::zeros(0), Array2::zeros((n, 0)));
    }
    let eigen = DMatrix::from_fn(n, n, |row, column| gram[[row, column]]).symmetric_eigen();
    let (values, least) = (&eigen.eigenvalues, cutoff * eigen.eigenvalues.max());
    let mut kept: Vec<usize> = (0..n).filter(|&at| values[at] > least).collect();
    kept.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    let vector = |(row, column): (usize, usize)| eigen.eigenvectors[(row, kept[column])];
    (kept.iter().map(|&at| values[at]).collect(), Array2::from_shape_fn((n, kept.len()), vector))
}
