//! Separations of single pairs in double precision. Here the vector lanes are genes.

use fearless_simd::{Level, dispatch};

use crate::Row;

const LANES: usize = 16;

/// Computes `S(x, y) - S(0, y)` over the plan's unit, for one `y` at a time.
pub(super) struct Anchor {
    level: Level,
    scale: f64,
    /// The most factors that a product can take, or `None` for a sum of squares.
    run: Option<usize>,
    /// `y`, dense.
    values: Vec<f32>,
}

impl Anchor {
    /// Starts with an empty `y`. Each factor may take up to `bits` bits.
    pub(super) fn new(level: Level, n_genes: usize, scale: f64, bits: Option<f64>) -> Self {
        let run = bits.map(|bits| (1020.0 / bits.max(1.0)) as usize);
        Self { level, scale, run, values: vec![0.0; n_genes] }
    }

    /// Makes `row` the `y` while `work` runs.
    pub(super) fn holding<T>(&mut self, row: Row<'_>, work: impl FnOnce(&Self) -> T) -> T {
        row.iter().for_each(|(gene, value)| self.values[gene] = value);
        let result = work(self);
        row.iter().for_each(|(gene, _)| self.values[gene] = 0.0);
        result
    }

    pub(super) fn correction(&self, x: Row<'_>) -> f64 {
        let ys = &self.values[..];
        self.sum(x, |gene, value| (value, ys[gene]))
    }

    /// `S(x, 0)` over the plan's unit.
    pub(super) fn base(&self, x: Row<'_>) -> f64 {
        self.sum(x, |_, value| (value, 0.0))
    }

    /// As [`base`](Self::base), with each gene's value multiplied by its weight.
    pub(super) fn weighted_base(&self, x: Row<'_>, weights: &[f32]) -> f64 {
        self.sum(x, |gene, value| (value * weights[gene], 0.0))
    }

    fn sum(&self, row: Row<'_>, operands: impl Operands) -> f64 {
        let scale = self.scale;
        let Some(run) = self.run else {
            return dispatch!(self.level, _ => squares(row, operands, scale));
        };
        let runs = row.genes.chunks(run * LANES).zip(row.values.chunks(run * LANES));
        let runs = runs.map(|(genes, values)| Row { genes, values });
        runs.map(|run| dispatch!(self.level, _ => ln_ratio(run, operands, scale))).sum()
    }
}

/// From a gene and its value to `x` and `y`. Looking `y` up amid the arithmetic hides the wait.
trait Operands: Fn(usize, f32) -> (f32, f32) + Copy {}
impl<F: Fn(usize, f32) -> (f32, f32) + Copy> Operands for F {}

/// Calls `step` with the lane, `x - y` and `y` of each gene, scaled, in a loop that vectorises.
#[inline(always)]
fn for_each_lane(
    row: Row<'_>,
    operands: impl Operands,
    scale: f64,
    mut step: impl FnMut(usize, f64, f64),
) {
    let (genes, last_genes) = row.genes.as_chunks::<LANES>();
    let (values, last_values) = row.values.as_chunks::<LANES>();
    for (genes, values) in genes.iter().zip(values) {
        step_lanes((genes, values), operands, scale, &mut step);
    }
    step_lanes((last_genes, last_values), operands, scale, &mut step);
}

#[inline(always)]
fn step_lanes(
    (genes, values): (&[u32], &[f32]),
    operands: impl Operands,
    scale: f64,
    step: &mut impl FnMut(usize, f64, f64),
) {
    let (mut xs, mut ys) = ([0.0; LANES], [0.0; LANES]);
    for lane in 0..genes.len() {
        (xs[lane], ys[lane]) = operands(genes[lane] as usize, values[lane]);
    }
    for lane in 0..LANES {
        let (x, y) = (f64::from(xs[lane]), f64::from(ys[lane]));
        step(lane, (x - y) * scale, y * scale);
    }
}

#[inline(always)]
fn squares(row: Row<'_>, operands: impl Operands, scale: f64) -> f64 {
    let mut sums = [0.0; LANES];
    for_each_lane(row, operands, scale, |lane, difference, y| {
        sums[lane] += difference * difference - y * y;
    });
    sums.iter().sum()
}

#[inline(always)]
fn ln_ratio(row: Row<'_>, operands: impl Operands, scale: f64) -> f64 {
    let (mut numerators, mut denominators) = ([1.0; LANES], [1.0; LANES]);
    for_each_lane(row, operands, scale, |lane, difference, y| {
        numerators[lane] *= 1.0 + difference * difference;
        denominators[lane] *= 1.0 + y * y;
    });
    // With the exponents taken out, one logarithm serves all lanes.
    let (one, digit_bits) = (1f64.to_bits(), f64::MANTISSA_DIGITS - 1);
    let (mut exponent, mut digits) = (0, 1.0);
    for lane in 0..LANES {
        let bits = (numerators[lane] / denominators[lane]).to_bits();
        exponent += (bits >> digit_bits) as i64 - (one >> digit_bits) as i64;
        digits *= f64::from_bits(bits & ((1 << digit_bits) - 1) | one);
    }
    exponent as f64 * std::f64::consts::LN_2 + digits.ln()
}
