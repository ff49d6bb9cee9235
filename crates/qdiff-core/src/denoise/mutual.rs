//! Mutual nearest neighbours between two sets of cells.

use ndarray::{Array1, Array2, ArrayView1};
use rayon::prelude::*;

use super::directions::{Best, Direction, Shelf};

/// A cell's neighbours are this share of the other side, so that a small batch can be outvoted.
const NEIGHBOR_SHARE: f32 = 0.01;

/// For each of `cells`, the mean of its mutual neighbours in `reference`; and 1 if it has any, or 0.
pub(super) fn mutual_partners(
    cells: &Array2<f32>,
    reference: &Array2<f32>,
) -> (Array2<f32>, Array1<f32>) {
    let (forward, backward) = (nearest(cells, reference), nearest(reference, cells));
    let mut partners = Array2::zeros(cells.dim());
    let mut is_matched = Array1::zeros(cells.nrows());
    for (cell, mut others) in forward.into_iter().enumerate() {
        others.retain(|&other| backward[other as usize].contains(&(cell as u32)));
        for &other in &others {
            let share = (others.len() as f32).recip();
            partners.row_mut(cell).scaled_add(share, &reference.row(other as usize));
            is_matched[cell] = 1.0;
        }
    }
    (partners, is_matched)
}

/// Each query's nearest points by Euclidean distance, which unlike an angle ranks them alike after
/// any shift at right angles to them.
///
/// The nearest `y` has the largest `x · y - |y|² / 2`, which a shelf computes as one product.
fn nearest(queries: &Array2<f32>, points: &Array2<f32>) -> Vec<Vec<u32>> {
    let rows = queries.rows().into_iter().chain(points.rows());
    // A shelf takes products of at most 1.
    let unit = rows.map(|row| row.dot(&row)).fold(f32::MIN_POSITIVE, f32::max).sqrt();
    let lift = |row: ArrayView1<'_, f32>, first: f32| {
        let mut vector = Direction::default();
        vector[0] = first;
        vector[1..].iter_mut().zip(row).for_each(|(slot, value)| *slot = value / unit);
        vector
    };
    let lift_point = |row: ArrayView1<'_, f32>| lift(row, -0.5 * row.dot(&row) / (unit * unit));
    let shelf = Shelf::all(&points.rows().into_iter().map(lift_point).collect::<Vec<_>>());

    let count = (NEIGHBOR_SHARE * points.nrows() as f32).ceil() as usize;
    let search = |best: &mut Best, query: usize| {
        shelf.scan(&lift(queries.row(query), 1.0), best);
        best.drain().collect()
    };
    (0..queries.nrows())
        .into_par_iter()
        .with_min_len(64)
        .map_init(|| Best::new(count), search)
        .collect()
}
