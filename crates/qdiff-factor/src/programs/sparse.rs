//! Products of the expression matrix with tall, narrow ones, straight from its rows.

use std::ops::Range;

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use ndarray::{Array2, ArrayView2};
use qdiff_core::{Error, Matrix, Result, linalg::Operator};
use rayon::prelude::*;

use super::block::{Block, LANES, Lanes};

/// Beyond this, sums in single precision could overflow; below its reciprocal, vanish.
const LARGEST_VALUE: f32 = 1e25;

/// The most parts into which a transposed product is cut.
const MAX_PARTS: usize = 64;

/// A part adds up its own sum for every gene, so it must hold this many values for each.
const VALUES_PER_GENE: usize = 32;

/// A matrix divided by [`unit`](Self::unit), which keeps all sums far from overflow.
pub(crate) struct Sparse<'a> {
    pub(crate) matrix: &'a Matrix,
    /// The largest magnitude, rounded down to a power of two so that dividing by it is exact.
    pub(crate) unit: f32,
}

impl<'a> Sparse<'a> {
    pub(crate) fn signed(matrix: &'a Matrix) -> Result<Self> {
        Self::new(matrix, -LARGEST_VALUE, "a number from -1e25 to 1e25")
    }

    pub(super) fn non_negative(matrix: &'a Matrix) -> Result<Self> {
        Self::new(matrix, 0.0, "a number from 0 to 1e25: NMF cannot take centred or scaled values")
    }

    fn new(matrix: &'a Matrix, least: f32, expected: &'static str) -> Result<Self> {
        let is_refused = |value: f32| !(least..=LARGEST_VALUE).contains(&value);
        // Magnitudes are ordered as their bits are, and integers keep this in vector code.
        let key = |&value: &f32| if is_refused(value) { u32::MAX } else { value.abs().to_bits() };
        let of_chunk =
            |chunk: &[f32]| dispatch!(Level::new(), _ => chunk.iter().map(key).fold(0, u32::max));
        let largest = matrix.values().par_chunks(1 << 16).map(of_chunk).max().unwrap_or(0);
        let is_tiny = largest < LARGEST_VALUE.recip().to_bits();
        if largest == u32::MAX || is_tiny {
            let expected = if is_tiny { "a largest value of 1e-25 or more" } else { expected };
            for (cell, row) in matrix.rows().enumerate() {
                if let Some((gene, value)) = row.iter().find(|entry| key(&entry.1) == largest) {
                    return Err(Error::Value { cell, gene, value, expected });
                }
            }
        }
        let unit = f32::from_bits(largest & f32::INFINITY.to_bits()).max(f32::MIN_POSITIVE);
        Ok(Self { matrix, unit })
    }

    /// The sum of the squares of all values.
    pub(super) fn squared_norm(&self) -> f64 {
        let of_chunk = |chunk: &[f32]| {
            let mut sums = [0.0; LANES];
            dispatch!(Level::new(), _ => for group in chunk.chunks(LANES) {
                sums.iter_mut().zip(group).for_each(|(sum, &it)| *sum += f64::from(it).powi(2));
            });
            sums.iter().sum::<f64>()
        };
        let parts: Vec<f64> = self.matrix.values().par_chunks(1 << 16).map(of_chunk).collect();
        parts.iter().sum::<f64>() / f64::from(self.unit).powi(2)
    }

    /// Multiplies the matrix by `genes`, into `cells`.
    pub(super) fn multiply(&self, genes: &Block, cells: &mut Block) {
        let scale = self.unit.recip();
        for (genes, cells) in genes.panels.iter().zip(&mut cells.panels) {
            let tasks = cells[..self.matrix.n_cells()].par_chunks_mut(LANES).enumerate();
            tasks.for_each(|(task, sums)| {
                let sums = sums.iter_mut().zip(task * LANES..);
                dispatch!(Level::new(), simd => for (sum, cell) in sums {
                    let row = self.matrix.row(cell);
                    sum.store(gather(simd, row.genes, row.values, genes) * scale);
                });
            });
        }
    }

    /// Multiplies the transposed matrix by `cells`, into `genes`.
    pub(super) fn multiply_transposed(&self, cells: &Block, genes: &mut Block) {
        let worthwhile = self.matrix.n_nonzero() / (VALUES_PER_GENE * genes.n_rows).max(1 << 16);
        let n_parts = worthwhile.clamp(1, MAX_PARTS).next_power_of_two();
        for (cells, genes) in cells.panels.iter().zip(&mut genes.panels) {
            genes.fill(Lanes::default());
            self.scatter(0..self.matrix.n_cells(), n_parts, cells, genes);
        }
        genes.scale_columns(&vec![self.unit.recip(); genes.n_columns]);
    }

    /// Adds the share of some cells to `sums`, in a tree whose shape the threads do not affect.
    fn scatter(&self, range: Range<usize>, n_parts: usize, cells: &[Lanes], sums: &mut [Lanes]) {
        if n_parts == 1 {
            return dispatch!(Level::new(), simd => for cell in range {
                let factor = cells[cell].load(simd);
                for (gene, value) in self.matrix.row(cell).iter() {
                    let sum = &mut sums[gene];
                    sum.store(factor.mul_add(value, sum.load(simd)));
                }
            });
        }
        let (middle, n_rows) = (range.start.midpoint(range.end), sums.len());
        let ((), rest) = rayon::join(
            || self.scatter(range.start..middle, n_parts / 2, cells, sums),
            || {
                let mut rest = vec![Lanes::default(); n_rows];
                self.scatter(middle..range.end, n_parts / 2, cells, &mut rest);
                rest
            },
        );
        dispatch!(Level::new(), simd => for (sum, rest) in sums.iter_mut().zip(&rest) {
            sum.store(sum.load(simd) + rest.load(simd));
        });
    }
}

impl Operator for Sparse<'_> {
    fn n_rows(&self) -> usize {
        self.matrix.n_cells()
    }

    fn apply(&self, columns: ArrayView2<'_, f32>) -> Array2<f32> {
        let mut cells = Block::zeros(self.matrix.n_cells(), columns.ncols());
        self.multiply(&Block::from_array(columns), &mut cells);
        cells.to_array()
    }

    fn apply_transposed(&self, columns: ArrayView2<'_, f32>) -> Array2<f32> {
        let mut genes = Block::zeros(self.matrix.n_genes(), columns.ncols());
        self.multiply_transposed(&Block::from_array(columns), &mut genes);
        genes.to_array()
    }
}

/// The weighted sum of some rows of a panel.
#[inline(always)]
pub(super) fn gather<S: Simd>(
    simd: S,
    rows: &[u32],
    weights: &[f32],
    panel: &[Lanes],
) -> f32x16<S> {
    // Four sums hide the latency of an addition.
    let mut sums = [f32x16::splat(simd, 0.0); 4];
    let (rows, weights) = (rows.as_chunks::<4>(), weights.as_chunks::<4>());
    for (rows, weights) in rows.0.iter().zip(weights.0) {
        for (sum, (&row, &weight)) in sums.iter_mut().zip(rows.iter().zip(weights)) {
            *sum = panel[row as usize].load(simd).mul_add(weight, *sum);
        }
    }
    for (&row, &weight) in rows.1.iter().zip(weights.1) {
        sums[0] = panel[row as usize].load(simd).mul_add(weight, sums[0]);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// The rows without any value.
pub(crate) fn empty_rows(matrix: &Matrix) -> Vec<u32> {
    (0..).zip(matrix.rows()).filter(|(_, row)| row.is_empty()).map(|(cell, _)| cell).collect()
}
