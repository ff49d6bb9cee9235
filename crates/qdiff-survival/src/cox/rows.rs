//! Tall, narrow matrices laid out for vector instructions.

use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use nalgebra::DMatrix;
use rayon::prelude::*;

pub(super) const LANES: usize = 8;
/// The rows of one task. Sums go over whole bands, so they do not depend on the threads.
pub(super) const BAND: usize = 1 << 14;
/// The rows that stay in the first-level cache while all their products are taken.
const BLOCK: usize = 96;

/// Eight columns of one row.
pub(super) type Lanes = [f64; LANES];

/// A matrix whose rows are padded with zeros to whole vectors.
pub(super) struct Rows {
    pub(super) lanes: Vec<Lanes>,
    /// The vectors in a row; at least one.
    pub(super) stride: usize,
    pub(super) n_columns: usize,
}

impl Rows {
    pub(super) fn zeros(n_rows: usize, n_columns: usize) -> Self {
        let stride = n_columns.div_ceil(LANES).max(1);
        Self { lanes: vec![[0.0; LANES]; n_rows * stride], stride, n_columns }
    }

    #[inline]
    pub(super) fn row(&self, row: usize) -> &[Lanes] {
        &self.lanes[row * self.stride..][..self.stride]
    }

    #[inline]
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [Lanes] {
        &mut self.lanes[row * self.stride..][..self.stride]
    }

    /// Writes the product of each row with `vector`.
    pub(super) fn multiply(&self, vector: &[f64], products: &mut [f64]) {
        let mut padded = vec![[0.0; LANES]; self.stride];
        padded.as_flattened_mut()[..vector.len()].copy_from_slice(vector);
        let of_band = |(rows, products): (&[Lanes], &mut [f64])| {
            dispatch!(Level::new(), simd => {
                for (row, product) in rows.chunks_exact(self.stride).zip(products) {
                    let mut sum = f64x8::splat(simd, 0.0);
                    for (a, b) in row.iter().zip(&padded) {
                        sum = load(simd, a).mul_add(load(simd, b), sum);
                    }
                    *product = Lanes::from(sum).iter().sum();
                }
            });
        };
        if products.len() <= BAND {
            return of_band((&self.lanes, products));
        }
        let bands = self.lanes.par_chunks(BAND * self.stride);
        bands.zip(products.par_chunks_mut(BAND)).for_each(of_band);
    }

    /// `Σ w x x'` over the rows `x`.
    pub(super) fn gram(&self, weights: &[f64]) -> DMatrix<f64> {
        if weights.len() <= BAND {
            return self.gram_of_band(&self.lanes, weights);
        }
        let bands = self.lanes.par_chunks(BAND * self.stride).zip(weights.par_chunks(BAND));
        let parts: Vec<_> = bands.map(|(rows, weights)| self.gram_of_band(rows, weights)).collect();
        parts.into_iter().sum()
    }

    fn gram_of_band(&self, rows: &[Lanes], weights: &[f64]) -> DMatrix<f64> {
        let stride = self.stride;
        let mut tiles = vec![[[0.0; LANES]; LANES]; stride * stride];
        dispatch!(Level::new(), simd => {
            for (rows, weights) in rows.chunks(BLOCK * stride).zip(weights.chunks(BLOCK)) {
                for i in 0..stride {
                    for j in i..stride {
                        let pairs = rows.chunks_exact(stride).map(|row| (&row[i], &row[j]));
                        add_products(simd, pairs, weights, &mut tiles[i * stride + j]);
                    }
                }
            }
        });
        DMatrix::from_fn(self.n_columns, self.n_columns, |i, j| {
            let (i, j) = (i.min(j), i.max(j));
            tiles[i / LANES * stride + j / LANES][i % LANES][j % LANES]
        })
    }
}

#[expect(clippy::inline_always, reason = "it must take on its caller's instruction set")]
#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, lanes: &Lanes) -> f64x8<S> {
    f64x8::from_slice(simd, lanes)
}

/// Adds the weighted outer product of each pair to a tile, which stays in registers meanwhile.
#[expect(clippy::inline_always, reason = "it must take on its caller's instruction set")]
#[inline(always)]
fn add_products<'a, S: Simd>(
    simd: S,
    pairs: impl Iterator<Item = (&'a Lanes, &'a Lanes)>,
    weights: &[f64],
    tile: &mut [Lanes; LANES],
) {
    let mut sums = [f64x8::splat(simd, 0.0); LANES];
    for ((left, right), &weight) in pairs.zip(weights) {
        let right = load(simd, right) * weight;
        for (sum, &left) in sums.iter_mut().zip(left) {
            *sum = right.mul_add(left, *sum);
        }
    }
    for (total, sum) in tile.iter_mut().zip(sums) {
        *total = (load(simd, total) + sum).into();
    }
}
