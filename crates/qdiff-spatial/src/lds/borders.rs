//! Redrawing the borders that rexels blur, by mean-field inference in a Potts model.

use ndarray::{Array2, ArrayViewMut1};
use qdiff_core::Monitor;

use super::{
    dense::{for_rows, largest},
    gaussians::{Gaussians, indicators},
    neighborhoods::Neighborhoods,
};
use crate::Result;

const ITERATIONS: usize = 10;

/// The log-odds in favour of a domain that all of a cell's neighbours are in.
const COUPLING: f32 = 10.0;

/// Any domain holds stray cells that look like another's. This floor on the likelihood caps a
/// cell's own evidence at log-odds of 4, so that it decides only near a border.
const STRAYS: f32 = 0.02;

/// Each cell's new domain. One that would vanish keeps the cells that it had.
pub(super) fn redraw(
    labels: &[u32],
    features: &Array2<f32>,
    neighbors: &Neighborhoods,
    monitor: &Monitor,
) -> Result<Vec<u32>> {
    let (gaussians, mut beliefs) = (Gaussians::new(features), indicators(labels));

    monitor.begin("Redrawing borders", ITERATIONS as u64);
    for _ in 0..ITERATIONS {
        let Some(mut evidence) = gaussians.discriminants(&beliefs) else { break };
        let support = neighbors.average(&beliefs);
        for_rows(&mut evidence, |cell, mut row| {
            softmax(row.view_mut());
            row.zip_mut_with(&support.row(cell), |own, support| {
                *own = (*own + STRAYS) * (COUPLING * support).exp();
            });
            // Half steps keep neighbours from swapping domains back and forth.
            let total = row.sum();
            row.zip_mut_with(&beliefs.row(cell), |new, old| *new = old.midpoint(*new / total));
        });
        beliefs = evidence;
        monitor.advance(1)?;
    }

    let mut redrawn: Vec<u32> =
        beliefs.outer_iter().map(|row| largest(row.iter().copied()) as u32).collect();
    // A domain that is given back may empty another. Each is given back at most once.
    while let Some(lost) =
        (0..beliefs.ncols() as u32).find(|it| labels.contains(it) && !redrawn.contains(it))
    {
        redrawn.iter_mut().zip(labels).filter(|it| *it.1 == lost).for_each(|it| *it.0 = lost);
    }
    Ok(redrawn)
}

fn softmax(mut row: ArrayViewMut1<'_, f32>) {
    let highest = row.fold(f32::NEG_INFINITY, |highest, &it| highest.max(it));
    row.mapv_inplace(|it| (it - highest).max(-30.0).exp());
    row /= row.sum();
}
