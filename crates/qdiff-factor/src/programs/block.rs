//! Tall, narrow matrices laid out for vector instructions.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use ndarray::{Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

/// The columns of one panel.
pub(super) const LANES: usize = 16;

/// The rows of one task. Sums go over whole bands, so they do not depend on the threads.
pub(super) const BAND: usize = 16 * LANES;

/// One row of a panel: a cache line, and one AVX-512 register.
#[derive(Debug, Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Lanes(pub(super) [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub(super) fn store<S: Simd>(&mut self, vector: f32x16<S>) {
        vector.store_array(&mut self.0);
    }
}

/// A matrix cut into panels of [`LANES`] columns. Rows and columns are padded with zeros to a
/// multiple of that.
#[derive(Debug, Clone)]
pub(super) struct Block {
    pub(super) n_rows: usize,
    pub(super) n_columns: usize,
    pub(super) panels: Vec<Vec<Lanes>>,
}

impl Block {
    pub(super) fn zeros(n_rows: usize, n_columns: usize) -> Self {
        let panel = |_| vec![Lanes::default(); n_rows.next_multiple_of(LANES)];
        Self { n_rows, n_columns, panels: (0..n_columns.div_ceil(LANES)).map(panel).collect() }
    }

    pub(super) fn from_array(array: ArrayView2<'_, f32>) -> Self {
        let mut block = Self::zeros(array.nrows(), array.ncols());
        for (panel, part) in block.panels.iter_mut().zip(array.axis_chunks_iter(Axis(1), LANES)) {
            for (lanes, row) in panel.iter_mut().zip(part.rows()) {
                lanes.0.iter_mut().zip(row).for_each(|(lane, &value)| *lane = value);
            }
        }
        block
    }

    pub(super) fn to_array(&self) -> Array2<f32> {
        let mut values = Vec::with_capacity(self.n_rows * self.n_columns);
        for row in 0..self.n_rows {
            for (panel, first) in self.panels.iter().zip((0..).step_by(LANES)) {
                values.extend_from_slice(&panel[row].0[..LANES.min(self.n_columns - first)]);
            }
        }
        Array2::from_shape_vec((self.n_rows, self.n_columns), values).expect("one per entry")
    }

    /// Each band's rows in every panel.
    pub(super) fn bands_mut(&mut self) -> Vec<Vec<&mut [Lanes]>> {
        let n_bands = self.n_rows.div_ceil(BAND);
        let mut panels: Vec<_> = self.panels.iter_mut().map(|it| it.chunks_mut(BAND)).collect();
        (0..n_bands).map(|_| panels.iter_mut().filter_map(Iterator::next).collect()).collect()
    }

    /// Becomes `now + momentum (now - self)`, or 0 where that is negative.
    pub(super) fn extrapolate_through(&mut self, now: &Self, momentum: f32) {
        for (before, now) in self.panels.iter_mut().zip(&now.panels) {
            let bands = before.par_chunks_mut(BAND).zip(now.par_chunks(BAND));
            bands.with_min_len(8).for_each(|(before, now)| {
                dispatch!(Level::new(), simd => for (before, now) in before.iter_mut().zip(now) {
                    let now = now.load(simd);
                    before.store((now - before.load(simd)).mul_add(momentum, now).max(0.0));
                });
            });
        }
    }

    pub(super) fn scale_columns(&mut self, factors: &[f32]) {
        for (panel, factors) in self.panels.iter_mut().zip(factors.chunks(LANES)) {
            let mut padded = Lanes::default();
            padded.0[..factors.len()].copy_from_slice(factors);
            panel.par_chunks_mut(BAND).with_min_len(8).for_each(|band| {
                dispatch!(Level::new(), simd => for row in band {
                    row.store(row.load(simd) * padded.load(simd));
                });
            });
        }
    }

    /// The sum of the products of all entries.
    pub(super) fn dot(&self, other: &Self) -> f64 {
        let of_band = |(a, b): (&[Lanes], &[Lanes])| {
            let mut sums = [0.0; LANES];
            dispatch!(Level::new(), _ => for (a, b) in a.iter().zip(b) {
                for (sum, (&a, &b)) in sums.iter_mut().zip(a.0.iter().zip(&b.0)) {
                    *sum += f64::from(a) * f64::from(b);
                }
            });
            sums.iter().sum::<f64>()
        };
        let of_panel = |(a, b): (&Vec<Lanes>, &Vec<Lanes>)| -> Vec<f64> {
            a.par_chunks(BAND).zip(b.par_chunks(BAND)).with_min_len(8).map(of_band).collect()
        };
        self.panels.iter().zip(&other.panels).flat_map(of_panel).sum()
    }

    /// The dot products of all pairs of columns.
    pub(super) fn gram(&self) -> Array2<f64> {
        let padded = self.panels.len() * LANES;
        let mut gram = Array2::zeros((padded, padded));
        for (i, a) in self.panels.iter().enumerate() {
            for (j, b) in self.panels.iter().enumerate().skip(i) {
                let bands = a.par_chunks(BAND).zip(b.par_chunks(BAND)).with_min_len(4);
                let of_band = |(a, b)| dispatch!(Level::new(), simd => outer_products(simd, a, b));
                let mut sum = [[0.0; LANES]; LANES];
                for part in bands.map(of_band).collect::<Vec<_>>() {
                    sum.iter_mut().zip(&part).for_each(|(sum, part)| accumulate(sum, part));
                }
                for (at, &value) in sum.as_flattened().iter().enumerate() {
                    let (row, column) = (i * LANES + at / LANES, j * LANES + at % LANES);
                    (gram[[row, column]], gram[[column, row]]) = (value, value);
                }
            }
        }
        gram.slice_move(s![..self.n_columns, ..self.n_columns])
    }
}

pub(super) fn accumulate(sums: &mut [f64; LANES], part: &Lanes) {
    sums.iter_mut().zip(part.0).for_each(|(sum, part)| *sum += f64::from(part));
}

#[inline(always)]
fn outer_products<S: Simd>(simd: S, a: &[Lanes], b: &[Lanes]) -> [Lanes; LANES] {
    let mut sums = [f32x16::splat(simd, 0.0); LANES];
    for (a, b) in a.iter().zip(b) {
        let b = b.load(simd);
        for (sum, &a) in sums.iter_mut().zip(&a.0) {
            *sum = b.mul_add(a, *sum);
        }
    }
    sums.map(|sum| Lanes(sum.to_array()))
}
