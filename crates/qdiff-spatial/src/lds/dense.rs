//! Small operations on dense rows of features.

use ndarray::{Array2, ArrayView2, ArrayViewMut1, Axis};
use qdiff_core::{
    linalg::product,
    random::{Generator, sample},
};
use rayon::prelude::*;

/// The rows that one task fills.
const BAND: usize = 256;

/// Up to `count` of the rows, in their order.
pub(super) fn draw(rows: ArrayView2<'_, f32>, count: usize, random: &mut Generator) -> Array2<f32> {
    let chosen: Vec<_> =
        sample(rows.nrows(), count, random).iter().map(|&it| it as usize).collect();
    rows.select(Axis(0), &chosen)
}

/// The squared distance of each row of `a` from each row of `b`. Both should lie around the origin.
pub(super) fn squared_distances(a: ArrayView2<'_, f32>, b: ArrayView2<'_, f32>) -> Array2<f32> {
    let [of_a, of_b] = [a.view(), b.view()].map(|it| it.map_axis(Axis(1), |row| row.dot(&row)));
    let mut distances = product(a, b.t());
    for_rows(&mut distances, |at, mut row| {
        row.zip_mut_with(&of_b, |entry, norm| *entry = (of_a[at] + norm - 2.0 * *entry).max(0.0));
    });
    distances
}

/// Has `update` change each row, given its number, in parallel.
pub(super) fn for_rows(
    matrix: &mut Array2<f32>,
    update: impl Fn(usize, ArrayViewMut1<'_, f32>) + Sync,
) {
    let bands: Vec<_> = matrix.axis_chunks_iter_mut(Axis(0), BAND).collect();
    bands.into_par_iter().enumerate().for_each(|(band, mut rows)| {
        (band * BAND..).zip(rows.outer_iter_mut()).for_each(|(at, row)| update(at, row));
    });
}

/// The position of the first of the largest values.
pub(super) fn largest(values: impl IntoIterator<Item = f32>) -> usize {
    let higher = |best: (usize, f32), it: (usize, f32)| if it.1 > best.1 { it } else { best };
    values.into_iter().enumerate().fold((0, f32::NEG_INFINITY), higher).0
}
