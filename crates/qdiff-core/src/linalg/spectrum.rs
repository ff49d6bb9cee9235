//! All eigenvalues of a symmetric matrix, without its vectors.

// `fearless_simd` compiles a function for an instruction set by inlining it into the dispatcher.
#![allow(clippy::inline_always)]

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::ArrayView2;

use crate::{Error, Monitor, Result, error::check_same, memory};

/// Rows are padded to a multiple of the widest vector.
const PADDING: usize = 16;

/// In a matrix whose largest entry is 1, a column this short is zero within rounding.
const NEGLIGIBLE: f64 = 1e-12;

/// An eigenvalue takes about two sweeps. The cap only rules out a hang.
const MAX_SWEEPS: usize = 64;

/// The eigenvalues of a symmetric matrix, descending. Only its lower triangle is read.
///
/// Householder reflections make the matrix tridiagonal in `4n³/3` single-precision operations on
/// one thread, and QL sweeps finish. Errors are about 10⁻⁶ of the largest eigenvalue. The monitor
/// advances by one step a row.
///
/// # Errors
/// If the matrix is not square or not finite, a copy does not fit in memory, or the monitor cancels.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{Monitor, linalg::symmetric_eigenvalues};
///
/// let matrix = array![[2.0, 1.0], [1.0, 2.0]];
/// let values = symmetric_eigenvalues(matrix.view(), &Monitor::default())?;
/// assert!((values[0] - 3.0).abs() < 1e-5 && (values[1] - 1.0).abs() < 1e-5);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
pub fn symmetric_eigenvalues(matrix: ArrayView2<'_, f32>, monitor: &Monitor) -> Result<Vec<f64>> {
    let n = matrix.nrows();
    check_same("columns", matrix.ncols(), n)?;
    memory::ensure(matrix.len() as u64, 2, "finding eigenvalues", "use a smaller matrix")?;
    let lower = |row: usize| {
        let mut entries = vec![0.0; (row + 1).next_multiple_of(PADDING)];
        entries[..=row].iter_mut().zip(matrix.row(row)).for_each(|(to, &from)| *to = from);
        entries
    };
    let mut rows: Vec<Vec<f32>> = (0..n).map(lower).collect();
    let largest = rows.iter().flatten().map(|it| it.abs().to_bits()).max().unwrap_or(0);
    let scale = f32::from_bits(largest.max(f32::MIN_POSITIVE.to_bits()));
    if !scale.is_finite() {
        let (name, expected) = ("an entry of the matrix", "a finite number");
        return Err(Error::Setting { name, value: scale.into(), expected });
    }
    rows.iter_mut().flatten().for_each(|entry| *entry /= scale);

    let (diagonal, beside) = dispatch!(Level::new(), simd => tridiagonalize(simd, rows, monitor))?;
    let mut values = tridiagonal_eigenvalues(diagonal, beside);
    values.sort_by(|a, b| b.total_cmp(a));
    Ok(values.into_iter().map(|value| value * f64::from(scale)).collect())
}

/// The diagonal and the entries beside it, followed by a zero. Rows are eliminated from the last.
///
/// A reflection subtracts `v w' + w v'`. That is put off until the next reflection needs its product
/// with the matrix, so that each step passes over the triangle once.
#[inline(always)]
fn tridiagonalize<S: Simd>(
    simd: S,
    mut rows: Vec<Vec<f32>>,
    monitor: &Monitor,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let (mut diagonal, mut beside) = (Vec::new(), Vec::new());
    let width = rows.len().next_multiple_of(PADDING);
    let (mut v, mut w) = (vec![0.0; width], vec![0.0; width]);
    while let Some(mut next) = rows.pop() {
        let last = rows.len();
        for at in 0..=last {
            next[at] -= v[last] * w[at] + w[last] * v[at];
        }
        diagonal.push(f64::from(next[last]));
        beside.push(make_reflector(&mut next[..last]));
        next[last..].fill(0.0);

        let mut product = vec![0.0; next.len()];
        for (at, row) in rows.iter_mut().enumerate() {
            update_and_multiply(simd, (at, row), (&v, &w), &next, &mut product);
        }
        let overlap: f64 = product.iter().zip(&next).map(|(&a, &b)| f64::from(a * b)).sum();
        for (entry, direction) in product.iter_mut().zip(&next) {
            *entry -= overlap as f32 / 2.0 * direction;
        }
        (v, w) = (next, product);
        monitor.advance(1)?;
    }
    Ok((diagonal, beside))
}

/// Turns `x` into the `v` for which `I - v v'` maps it onto the last axis, and returns its length.
fn make_reflector(x: &mut [f32]) -> f64 {
    let length = x.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>().sqrt();
    if length < NEGLIGIBLE {
        x.fill(0.0);
        return 0.0;
    }
    let last = x.len() - 1;
    let pivot = f64::from(x[last]);
    x[last] = (pivot + length.copysign(pivot)) as f32;
    let scale = (length * (length + pivot.abs())).sqrt().recip() as f32;
    for entry in x {
        // Products of tiny entries would be subnormal, and slow.
        *entry = if (*entry * scale).abs() < NEGLIGIBLE as f32 { 0.0 } else { *entry * scale };
    }
    length
}

/// Subtracts `v w' + w v'` from one row of the triangle, and adds its part of the matrix times `x`.
#[inline(always)]
fn update_and_multiply<S: Simd>(
    simd: S,
    (at, row): (usize, &mut [f32]),
    (v, w): (&[f32], &[f32]),
    x: &[f32],
    product: &mut [f32],
) {
    let lanes = S::f32s::LEN;
    let (own_v, own_w) = (S::f32s::splat(simd, -v[at]), S::f32s::splat(simd, -w[at]));
    let (own_x, zero) = (S::f32s::splat(simd, x[at]), S::f32s::splat(simd, 0.0));
    let mut columns = S::f32s::from_fn(simd, |lane| lane as f32);
    let (mut sum, diagonal) = (zero, S::f32s::splat(simd, at as f32));
    let outputs = row.chunks_exact_mut(lanes).zip(product.chunks_exact_mut(lanes));
    let inputs = v.chunks_exact(lanes).zip(w.chunks_exact(lanes)).zip(x.chunks_exact(lanes));
    for ((row, product), ((v, w), x)) in outputs.zip(inputs) {
        let entries = S::f32s::from_slice(simd, w).mul_add(own_v, S::f32s::from_slice(simd, row));
        let entries = S::f32s::from_slice(simd, v).mul_add(own_w, entries);
        entries.store_slice(row);
        let below = columns.simd_lt(diagonal).select(entries, zero);
        sum = below.mul_add(S::f32s::from_slice(simd, x), sum);
        below.mul_add(own_x, S::f32s::from_slice(simd, product)).store_slice(product);
        columns += lanes as f32;
    }
    product[at] += sum.reduce_sum() + row[at] * x[at];
}

/// The QL algorithm with implicit Wilkinson shifts.
fn tridiagonal_eigenvalues(mut diagonal: Vec<f64>, mut beside: Vec<f64>) -> Vec<f64> {
    let tolerance = f64::from(f32::EPSILON) / 8.0;
    for first in 0..diagonal.len() {
        for _ in 0..MAX_SWEEPS {
            let block = beside[first..].iter().take_while(|it| it.abs() > tolerance).count();
            if block == 0 {
                break;
            }
            let last = first + block;
            let gap = (diagonal[first + 1] - diagonal[first]) / (2.0 * beside[first]);
            let shift = diagonal[first] - beside[first] / (gap + gap.hypot(1.0).copysign(gap));
            let (mut sine, mut cosine, mut moved) = (1.0, 1.0, 0.0);
            let mut pivot = diagonal[last] - shift;
            for at in (first..last).rev() {
                let (bulge, kept) = (sine * beside[at], cosine * beside[at]);
                let radius = (bulge * bulge + pivot * pivot).sqrt();
                beside[at + 1] = radius;
                (sine, cosine) =
                    if radius > 0.0 { (bulge / radius, pivot / radius) } else { (0.0, 1.0) };
                let below = diagonal[at + 1] - moved;
                let mixed = (diagonal[at] - below) * sine + 2.0 * cosine * kept;
                moved = sine * mixed;
                diagonal[at + 1] = below + moved;
                pivot = cosine * mixed - kept;
            }
            diagonal[first] -= moved;
            (beside[first], beside[last]) = (pivot, 0.0);
        }
    }
    diagonal
}
