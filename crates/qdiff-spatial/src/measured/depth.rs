//! Undoing log-normalisation.

use qdiff_core::{Matrix, Row};
use rayon::prelude::*;

/// The largest count that a cell's smallest value is tried as.
const LARGEST_MINIMUM: u32 = 8;

/// The share of cells whose values must come out whole.
const WHOLE_CELLS: f64 = 0.9;

/// For each of `cells`, what one count became before the logarithm, and the total count. `None`
/// unless the values are logarithms of scaled counts.
pub(super) fn recover(matrix: &Matrix, cells: &[u32]) -> Option<(Vec<f64>, Vec<f64>)> {
    let of_cell = |room: &mut Vec<f64>, &cell: &u32| unscale(matrix.row(cell as usize), room);
    let found: Vec<_> = cells.par_iter().map_init(Vec::new, of_cell).collect::<Option<_>>()?;
    let filled = || found.iter().filter(|cell| cell.total > 0.0);
    let whole = filled().filter(|cell| cell.is_whole).count();
    (whole as f64 >= WHOLE_CELLS * filled().count() as f64)
        .then(|| found.iter().map(|cell| (cell.unit, cell.total)).unzip())
}

struct Unscaled {
    unit: f64,
    total: f64,
    is_whole: bool,
}

fn unscale(row: Row<'_>, scaled: &mut Vec<f64>) -> Option<Unscaled> {
    row.values.iter().all(|value| (1e-9..40.0).contains(value)).then_some(())?;
    scaled.clear();
    scaled.extend(row.values.iter().map(|&value| f64::from(value).exp_m1()));
    let least = scaled.iter().copied().reduce(f64::min).unwrap_or(1.0);
    let divides = |unit: &f64| {
        let mut counts = scaled.iter().map(|value| value / unit);
        counts.all(|count| (count - count.round()).abs() < 0.01 + 1e-5 * count)
    };
    let whole = (1..=LARGEST_MINIMUM).map(|count| least / f64::from(count)).find(divides);
    let unit = whole.unwrap_or(least);
    let total = scaled.iter().map(|value| (value / unit).round()).sum();
    Some(Unscaled { unit, total, is_whole: whole.is_some() })
}
