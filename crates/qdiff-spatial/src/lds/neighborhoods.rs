//! A rexel around every cell, and the choice of their size.

use ndarray::{Array1, Array2, ArrayViewMut1, Axis};
use qdiff_core::{
    Monitor, memory,
    random::{Generator, sample},
};
use rayon::prelude::*;

use super::{Places, dense::for_rows, result::mean};
use crate::Result;

/// The sizes that are tried, a quarter of a doubling apart. Smaller ones would win wherever
/// touching cells share molecules, and would make domains of single cell types.
const SIZES: [usize; 9] = [16, 19, 23, 27, 32, 38, 45, 54, 64];

/// A tissue must have room for this many rexels side by side, or there is little left to group.
const LEAST_REXELS: usize = 32;

/// The size in even the smallest tissue.
const LEAST_SIZE: usize = 4;

/// The most cells that a size or a typical distance is measured on.
const PROBED: usize = 8192;

/// Whether a cell belongs to its own neighbourhood.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Centre {
    Included,
    /// Cells at the same position are left out with it, since they may be copies of it.
    LeftOut,
}

/// Each cell's neighbours in space, with weights that add up to 1, unless there are none.
pub(super) struct Neighborhoods(Vec<Vec<(u32, f32)>>);

impl Neighborhoods {
    pub(super) fn new(
        places: &Places<'_>,
        size: usize,
        centre: Centre,
        monitor: &Monitor,
    ) -> Result<Self> {
        let n = places.cells.len();
        let entries = n as u64 * reach(size).min(n) as u64;
        memory::ensure(entries, 8, "a rexel around every cell", "ask for smaller rexels")?;
        monitor.begin("Finding neighbours in space", n as u64);
        let around = |(row, &cell): (usize, &u32)| {
            if row % 1024 == 0 {
                monitor.advance((n - row).min(1024) as u64)?;
            }
            let mut found = places.nearest(cell, reach(size));
            found.push((0.0, row as u32));
            Ok(weigh(&found, centre))
        };
        Ok(Self(places.cells.par_iter().enumerate().map(around).collect::<Result<_>>()?))
    }

    /// The mean of the rows of `values` over each neighbourhood.
    pub(super) fn average(&self, values: &Array2<f32>) -> Array2<f32> {
        let mut means = Array2::zeros(values.dim());
        for_rows(&mut means, |row, mean| add(&self.0[row], values, mean));
        means
    }

    /// As [`average`](Self::average), but a cell without neighbours keeps its own row.
    pub(super) fn smooth(&self, values: &Array2<f32>) -> Array2<f32> {
        let mut means = self.average(values);
        for (row, _) in self.0.iter().enumerate().filter(|it| it.1.is_empty()) {
            means.row_mut(row).assign(&values.row(row));
        }
        means
    }

    /// Weighs down each neighbour by `exp(-d / mean d)`, where `d` is the squared distance of its
    /// row of `values` from the centre's. A neighbourhood then runs along a border, not across it.
    pub(super) fn favor_alike(&mut self, values: &Array2<f32>) {
        let norms = values.map_axis(Axis(1), |row| row.dot(&row));
        let gap = |a: usize, b: u32| {
            let product = values.row(a).dot(&values.row(b as usize));
            (norms[a] + norms[b as usize] - 2.0 * product).max(0.0)
        };
        let mean_gap = |(row, members): (usize, &Vec<(u32, f32)>)| {
            f64::from(members.iter().map(|it| it.1 * gap(row, it.0)).sum::<f32>())
        };
        let step = self.0.len().div_ceil(PROBED);
        let gaps: Vec<f64> = self.0.par_iter().enumerate().step_by(step).map(mean_gap).collect();
        let rate = -(mean(&gaps) as f32).max(1e-20).recip();
        self.0.par_iter_mut().enumerate().for_each(|(row, members)| {
            for (other, weight) in members.iter_mut() {
                *weight *= decay(rate * gap(row, *other));
            }
            normalize(members);
        });
    }

    /// The share of each neighbourhood that has the label of its centre.
    pub(super) fn agreement(&self, labels: &[u32]) -> Vec<f32> {
        let share = |(members, &own): (&Vec<(u32, f32)>, &u32)| {
            members.iter().filter(|it| labels[it.0 as usize] == own).map(|it| it.1).sum()
        };
        self.0.par_iter().zip(labels).map(share).collect()
    }
}

/// The size at which a cell's neighbours come nearest to predicting its features. Smaller rexels
/// are noisier, and larger ones reach into other domains.
pub(super) fn best_size(
    places: &Places<'_>,
    features: &Array2<f32>,
    random: &mut Generator,
) -> usize {
    let errors = |row: &u32| {
        let found = places.nearest(places.cells[*row as usize], reach(SIZES[SIZES.len() - 1]));
        let mut residual = Array1::zeros(features.ncols());
        SIZES.map(|size| {
            residual.zip_mut_with(&features.row(*row as usize), |it, &own| *it = -own);
            let members = weigh(&found[..reach(size).min(found.len())], Centre::LeftOut);
            add(&members, features, residual.view_mut());
            f64::from(residual.dot(&residual))
        })
    };
    let errors: Vec<_> = sample(features.nrows(), PROBED, random).par_iter().map(errors).collect();
    let total = |at: usize| errors.iter().map(|errors| errors[at]).sum::<f64>();
    let totals = SIZES.into_iter().enumerate().map(|(at, size)| (total(at), size));
    let best = totals.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(SIZES[0], |best| best.1);
    best.min(features.nrows() / LEAST_REXELS).max(LEAST_SIZE)
}

/// The other cells in a neighbourhood whose weights make it worth `size` cells.
fn reach(size: usize) -> usize {
    (size - 1).saturating_mul(2)
}

/// Gaussian weights, which in a plane fall to 2% at the rim, whatever the density of cells.
fn weigh(found: &[(f64, u32)], centre: Centre) -> Vec<(u32, f32)> {
    let spread = found.iter().map(|it| it.0).sum::<f64>() / found.len() as f64;
    let rate = -2.0 / spread.max(1e-300);
    let kept = found.iter().filter(|it| centre == Centre::Included || it.0 > 0.0);
    let mut members = Vec::with_capacity(found.len());
    members.extend(kept.map(|it| (it.1, decay((rate * it.0) as f32))));
    normalize(&mut members);
    members
}

/// An exponential that never reaches 0, even when multiplied by another.
fn decay(exponent: f32) -> f32 {
    exponent.max(-30.0).exp()
}

fn normalize(members: &mut [(u32, f32)]) {
    let total: f32 = members.iter().map(|it| it.1).sum();
    for member in members {
        member.1 /= total;
    }
}

/// Adds the weighted rows of `values` to `sum`.
fn add(members: &[(u32, f32)], values: &Array2<f32>, mut sum: ArrayViewMut1<'_, f32>) {
    // Plain slices halve the time of this, the innermost loop.
    if let Some((values, sum)) = values.as_slice().zip(sum.as_slice_mut()) {
        for &(row, weight) in members {
            let values = &values[row as usize * sum.len()..];
            sum.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
        }
    } else {
        for &(row, weight) in members {
            sum.scaled_add(weight, &values.row(row as usize));
        }
    }
}
