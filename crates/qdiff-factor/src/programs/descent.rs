//! Coordinate descent on many non-negative least-squares problems that share a Gram matrix.
//!
//! Each vector lane holds another problem, so there is no branch and no horizontal operation.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use ndarray::Array2;
use qdiff_core::{Monitor, Result};
use rayon::prelude::*;

use super::block::{BAND, Block, LANES, Lanes};

/// A variable with less curvature than this has no bearing on the objective, and is left alone.
const FLAT: f32 = 1e-30;

/// Solves the [`Problems`] without ridges, and says whether they settled.
pub(crate) fn solve(
    gram: &Array2<f64>,
    targets: &Array2<f32>,
    monitor: &Monitor,
) -> Result<(Array2<f32>, bool)> {
    const ROUNDS: usize = 200;
    const SWEEPS: usize = 50;
    // Rounding keeps the solutions stirring at about a tenth of this, relative to their size.
    const SETTLED: f32 = 2e-5;

    let mut solutions = Block::zeros(targets.nrows(), targets.ncols());
    let problems = Problems { gram, targets: &Block::from_array(targets.view()), ridges: None };
    let mut before = solutions.to_array();
    for _ in 0..ROUNDS {
        problems.descend(&mut solutions, SWEEPS);
        monitor.advance(1)?;
        let now = solutions.to_array();
        let is_settled = now.rows().into_iter().zip(before.rows()).all(|(now, before)| {
            let slack = SETTLED * now.fold(0.0_f32, |largest, &it| largest.max(it));
            now.iter().zip(before).all(|(now, before)| (now - before).abs() <= slack)
        });
        if is_settled {
            return Ok((now, true));
        }
        before = now;
    }
    Ok((before, false))
}

/// For each row `x` and its row `b` of `targets`: minimise `x' (G + ridge I) x - 2 b' x`, `x ≥ 0`.
pub(super) struct Problems<'a> {
    pub(super) gram: &'a Array2<f64>,
    pub(super) targets: &'a Block,
    /// One per row, padded as the rows are.
    pub(super) ridges: Option<&'a [f32]>,
}

impl Problems<'_> {
    /// Minimises over each variable in turn, `sweeps` times. No objective rises.
    pub(super) fn descend(&self, solutions: &mut Block, sweeps: usize) {
        let gram: Vec<f32> = self.gram.iter().map(|&entry| entry as f32).collect();
        solutions.bands_mut().into_par_iter().enumerate().for_each(|(band, mut panels)| {
            dispatch!(Level::new(), simd => {
                self.descend_band(simd, &gram, band, &mut panels, sweeps);
            });
        });
    }

    #[inline(always)]
    fn descend_band<S: Simd>(
        &self,
        simd: S,
        gram: &[f32],
        band: usize,
        panels: &mut [&mut [Lanes]],
        sweeps: usize,
    ) {
        let (rank, zero) = (self.gram.nrows(), f32x16::splat(simd, 0.0));
        let mut scratch = vec![[Lanes::default(); LANES]; 3 * panels.len()];
        let (values, rest) = scratch.split_at_mut(panels.len());
        let (slopes, steps) = rest.split_at_mut(panels.len());
        for tile in 0..panels.first().map_or(0, |rows| rows.len() / LANES) {
            let (local, global) = (tile * LANES, band * BAND + tile * LANES);
            for (at, targets) in self.targets.panels.iter().enumerate() {
                transpose(simd, &panels[at][local..], &mut values[at]);
                transpose(simd, &targets[global..], &mut slopes[at]);
            }
            let ridge = match self.ridges {
                Some(ridges) => f32x16::from_slice(simd, &ridges[global..global + LANES]),
                None => zero,
            };

            let (x, steps) = (values.as_flattened_mut(), steps.as_flattened_mut());
            let slopes = &mut slopes.as_flattened_mut()[..rank];
            for (at, couplings) in gram.chunks_exact(rank).enumerate() {
                let curvature = ridge + couplings[at];
                steps[at].store(curvature.simd_gt(FLAT).select(curvature.recip(), zero));
                shift(slopes, at, couplings, ridge, x[at].load(simd));
            }
            for _ in 0..sweeps {
                for (at, couplings) in gram.chunks_exact(rank).enumerate() {
                    let old = x[at].load(simd);
                    let new = slopes[at].load(simd).mul_add(steps[at].load(simd), old).max(zero);
                    x[at].store(new);
                    shift(slopes, at, couplings, ridge, new - old);
                }
            }

            for (panel, values) in panels.iter_mut().zip(&*values) {
                transpose(simd, values, &mut panel[local..]);
            }
        }
    }
}

/// Keeps `slopes` at `b - (G + ridge I) x` when variable `at` moves by `change`.
#[inline(always)]
fn shift<S: Simd>(
    slopes: &mut [Lanes],
    at: usize,
    couplings: &[f32],
    ridge: f32x16<S>,
    change: f32x16<S>,
) {
    let (simd, back) = (change.simd, -change);
    for (slope, &coupling) in slopes.iter_mut().zip(couplings) {
        slope.store(back.mul_add(coupling, slope.load(simd)));
    }
    let own = &mut slopes[at];
    own.store(back.mul_add(ridge, own.load(simd)));
}

/// Transposes the first [`LANES`] rows, by four perfect shuffles.
#[inline(always)]
fn transpose<S: Simd>(simd: S, from: &[Lanes], to: &mut [Lanes]) {
    let mut rows = [f32x16::splat(simd, 0.0); LANES];
    for (row, from) in rows.iter_mut().zip(&from[..LANES]) {
        *row = from.load(simd);
    }
    for _ in 0..LANES.ilog2() {
        let before = rows;
        for at in 0..LANES / 2 {
            (rows[2 * at], rows[2 * at + 1]) = before[at].interleave(before[at + LANES / 2]);
        }
    }
    for (to, row) in to[..LANES].iter_mut().zip(rows) {
        to.store(row);
    }
}
