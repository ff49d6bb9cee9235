//! What each cell's nearest neighbours in an embedding say about it.

use ndarray::ArrayView2;
use qdiff_core::{Error, Result, memory};
use rayon::prelude::*;

use super::{
    nearest::{Near, Tree},
    require, require_same,
};

/// The local intrinsic dimension at each cell: about 1 along a branch, and more at a fork.
///
/// With `r₁ ≤ … ≤ rₖ` the distances to a cell's `k` nearest others, the maximum-likelihood estimate
/// is `(k - 1) / Σ ln(rₖ / rⱼ)` (Levina and Bickel, *Maximum likelihood estimation of intrinsic
/// dimension*, NIPS 2004). Each cell gets the median of the estimates at itself and at those
/// neighbours. Duplicates of a cell are left out of its sum, and a cell without two different
/// positive distances has the estimate 0.
///
/// Give it [`Embedding::potential_coordinates`](super::Embedding::potential_coordinates), as in two
/// dimensions the answer cannot be much above 2. `k` sets the scale: 32 to 64 sees past the noise.
/// The search is exact, and takes `O(n k log n)` time where the intrinsic dimension is low.
///
/// # Errors
/// If `neighbors` is below 2, there is no column, a coordinate is not finite, or the neighbours do
/// not fit in memory.
///
/// ```
/// use ndarray::Array2;
/// use qdiff_factor::embedding::local_dimension;
///
/// let line = Array2::from_shape_fn((200, 3), |(cell, axis)| (cell * axis) as f32);
/// assert!((local_dimension(line.view(), 40)?[100] - 1.0).abs() < 0.15);
/// # Ok::<(), qdiff_factor::Error>(())
/// ```
pub fn local_dimension(
    coordinates: ArrayView2<'_, f32>,
    neighbors: usize,
) -> crate::Result<Vec<f32>> {
    require(neighbors >= 2, "the number of neighbours", neighbors as f64, "2 or more")?;
    let n = coordinates.nrows() as u64;
    let entries = n.saturating_mul(n.min(neighbors as u64));
    memory::ensure(entries, 4, "the local dimension", "ask for fewer neighbours")?;
    let estimates = map_neighbors(coordinates, neighbors, |_, nearest| {
        (estimate(nearest), nearest.iter().map(|near| near.point).collect::<Vec<_>>())
    })?;
    let median = |(own, nearest): &(f32, Vec<u32>)| {
        let mut around: Vec<f32> = nearest.iter().map(|&it| estimates[it as usize].0).collect();
        around.push(*own);
        *around.select_nth_unstable_by(nearest.len() / 2, f32::total_cmp).1
    };
    Ok(estimates.par_iter().map(median).collect())
}

fn estimate(nearest: &[Near]) -> f32 {
    let apart = &nearest[nearest.partition_point(|near| near.square == 0.0)..];
    let Some((farthest, nearer)) = apart.split_last() else { return 0.0 };
    let logs: f64 = nearer.iter().map(|near| (farthest.square / near.square).ln() / 2.0).sum();
    if logs > 0.0 { (nearer.len() as f64 / logs) as f32 } else { 0.0 }
}

/// The share of a cell's nearest others that have its label, averaged over the cells.
///
/// The search is exact, and takes `O(n k log n)` time in few dimensions.
///
/// # Errors
/// If `neighbors` is 0, there are fewer than two cells, there is not one label for each, there is
/// no column, or a coordinate is not finite.
///
/// ```
/// use ndarray::array;
/// use qdiff_factor::embedding::neighbor_purity;
///
/// let coordinates = array![[0.0], [1.0], [5.0], [6.0]];
/// assert_eq!(neighbor_purity(coordinates.view(), &["a", "a", "a", "b"], 1)?, 0.5);
/// # Ok::<(), qdiff_factor::Error>(())
/// ```
pub fn neighbor_purity<Label: PartialEq + Sync>(
    coordinates: ArrayView2<'_, f32>,
    labels: &[Label],
    neighbors: usize,
) -> crate::Result<f64> {
    let n = coordinates.nrows();
    require(neighbors > 0, "the number of neighbours", 0.0, "1 or more")?;
    require(n >= 2, "the number of cells", n as f64, "2 or more")?;
    require_same("labels", labels.len(), n)?;
    let shares = map_neighbors(coordinates, neighbors, |cell, nearest| {
        let alike = nearest.iter().filter(|near| labels[near.point as usize] == labels[cell]);
        alike.count() as f64 / nearest.len() as f64
    })?;
    Ok(shares.iter().sum::<f64>() / n as f64)
}

/// What `summarize` makes of each cell and its nearest others.
fn map_neighbors<T: Send>(
    coordinates: ArrayView2<'_, f32>,
    count: usize,
    summarize: impl Fn(usize, &[Near]) -> T + Sync,
) -> Result<Vec<T>> {
    check_coordinates(coordinates)?;
    let tree = Tree::new(coordinates);
    let at = |cell| summarize(cell, &tree.nearest(coordinates.row(cell), count, Some(cell)));
    Ok((0..coordinates.nrows()).into_par_iter().map(at).collect())
}

pub(super) fn check_coordinates(coordinates: ArrayView2<'_, f32>) -> Result<()> {
    require(coordinates.ncols() > 0, "the number of dimensions", 0.0, "1 or more")?;
    coordinates.iter().find(|value| !value.is_finite()).map_or(Ok(()), |&value| {
        Err(Error::Setting {
            name: "a coordinate",
            value: value.into(),
            expected: "a finite number",
        })
    })
}
