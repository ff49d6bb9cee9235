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
    gathered: Vec<f32>,
}

impl Anchor {
    /// Starts with an empty `y`. Each factor may take up to `bits` bits.
    pub(super) fn new(level: Level, n_genes: usize, scale: f64, bits: Option<f64>) -> Self {
        let run = bits.map(|bits| (1020.0 / bits.max(1.0)) as usize);
        Self { level, scale, run, values: vec![0.0; n_genes], gathered: Vec::new() }
    }

    /// Makes `row` the `y` while `work` runs.
    pub(super) fn holding<T>(&mut self, row: Row<'_>, work: impl FnOnce(&mut Self) -> T) -> T {
        row.iter().for_each(|(gene, value)| self.values[gene] = value);
        let result = work(self);
        row.iter().for_each(|(gene, _)| self.values[gene] = 0.0);
        result
    }

    pub(super) fn correction(&mut self, x: Row<'_>) -> f64 {
        let values = &self.values[..];
        self.gathered.clear();
        self.gathered.extend(x.genes.iter().map(|&gene| values[gene as usize]));
        self.sum(x.values, &self.gathered)
    }

    /// `S(x, 0)` over the plan's unit.
    pub(super) fn base(&self, x: Row<'_>) -> f64 {
        // No `y` is held, so any stretch of it will do for zeros.
        self.sum(x.values, &self.values[..x.len()])
    }

    /// As [`base`](Self::base), with each gene's value multiplied by its weight.
    pub(super) fn weighted_base(&mut self, x: Row<'_>, weights: &[f32]) -> f64 {
        self.gathered.clear();
        self.gathered.extend(x.iter().map(|(gene, value)| value * weights[gene]));
        self.sum(&self.gathered, &self.values[..x.len()])
    }

    fn sum(&self, xs: &[f32], ys: &[f32]) -> f64 {
        let scale = self.scale;
        let Some(run) = self.run else { return dispatch!(self.level, _ => squares(xs, ys, scale)) };
        let runs = xs.chunks(run * LANES).zip(ys.chunks(run * LANES));
        runs.map(|(xs, ys)| dispatch!(self.level, _ => ln_ratio(xs, ys, scale))).sum()
    }
}

/// Calls `step` with the lane, `x - y` and `y` of each gene, scaled, in a loop that vectorises.
#[inline(always)]
fn for_each_lane(xs: &[f32], ys: &[f32], scale: f64, mut step: impl FnMut(usize, f64, f64)) {
    let ((xs, last_xs), (ys, last_ys)) = (xs.as_chunks::<LANES>(), ys.as_chunks::<LANES>());
    let padded = |last: &[f32]| {
        let mut lanes = [0.0; LANES];
        lanes[..last.len()].copy_from_slice(last);
        lanes
    };
    let last = (padded(last_xs), padded(last_ys));
    for (xs, ys) in [(xs, ys), (&[last.0][..], &[last.1][..])] {
        for (xs, ys) in xs.iter().zip(ys) {
            for lane in 0..LANES {
                let (x, y) = (f64::from(xs[lane]), f64::from(ys[lane]));
                step(lane, (x - y) * scale, y * scale);
            }
        }
    }
}

#[inline(always)]
fn squares(xs: &[f32], ys: &[f32], scale: f64) -> f64 {
    let mut sums = [0.0; LANES];
    for_each_lane(xs, ys, scale, |lane, difference, y| {
        sums[lane] += difference * difference - y * y;
    });
    sums.iter().sum()
}

#[inline(always)]
fn ln_ratio(xs: &[f32], ys: &[f32], scale: f64) -> f64 {
    let (mut numerators, mut denominators) = ([1.0; LANES], [1.0; LANES]);
    for_each_lane(xs, ys, scale, |lane, difference, y| {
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
