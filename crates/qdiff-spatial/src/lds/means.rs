//! The paper's baseline that compares rexels by their mean expression alone.

use ndarray::{Array2, Axis};
use qdiff_core::{
    Expression,
    linalg::{product, truncated_svd},
    memory,
    random::generator,
};

use super::dense::for_rows;
use crate::{Result, Rexels};

const COMPONENTS: usize = 20;

/// The distances between the rexels' means, in their leading principal components.
pub(super) fn distances(
    expression: &Expression,
    rexels: &Rexels,
    seed: u64,
) -> Result<Array2<f64>> {
    let (n, n_genes) = (rexels.members.len(), expression.n_genes());
    let size = n as u64 * (n_genes as u64 + 2 * n as u64);
    memory::ensure(size, 4, "comparing the rexels' means", "ask for fewer rexels")?;
    let mut means = Array2::zeros((n, n_genes));
    for_rows(&mut means, |rexel, mut mean| {
        let cells = &rexels.members[rexel];
        for &cell in cells {
            expression.matrix().row(cell as usize).iter().for_each(|(gene, it)| mean[gene] += it);
        }
        mean /= cells.len() as f32;
    });
    if let Some(centre) = means.mean_axis(Axis(0)) {
        means -= &centre;
    }
    // Any finite values are allowed, and their squares must be finite too.
    means /= means.fold(f32::MIN_POSITIVE, |most, it| most.max(it.abs()));
    let axes = truncated_svd(&means.view(), COMPONENTS, &mut generator(seed, 0)).right;
    let scores = product(means.view(), axes.view()).mapv(f64::from);
    Ok(Array2::from_shape_fn((n, n), |(a, b)| {
        scores.row(a).iter().zip(scores.row(b)).map(|(x, y)| (x - y).powi(2)).sum::<f64>().sqrt()
    }))
}
