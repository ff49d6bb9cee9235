//! Undoing log-normalisation.

use std::f64::consts::{LN_2, LN_10};

use qdiff_core::{Matrix, Row};
use rayon::prelude::*;

/// The largest count that a cell's smallest value is tried as.
const LARGEST_MINIMUM: u32 = 8;

/// The share of cells whose values must come out whole.
const WHOLE_CELLS: f64 = 0.9;

/// How stored values go back to counts.
#[derive(Debug, Clone)]
pub(super) struct Scaling {
    /// The natural logarithm of the base.
    ln_base: f64,
    /// At each place, what one count became before the logarithm.
    units: Vec<f64>,
}

impl Scaling {
    pub(super) fn count(&self, place: usize, value: f32) -> f64 {
        ((f64::from(value) * self.ln_base).exp_m1() / self.units[place]).round()
    }
}

/// The scaling of `cells` and their total counts, if the values are logarithms of scaled counts.
pub(super) fn recover(matrix: &Matrix, cells: &[u32]) -> Option<(Scaling, Vec<f64>)> {
    [1.0, LN_2, LN_10].into_iter().find_map(|ln_base| {
        let of_cell = |room: &mut _, &cell: &u32| unscale(matrix.row(cell as usize), ln_base, room);
        let found: Vec<_> = cells.par_iter().map_init(Vec::new, of_cell).collect::<Option<_>>()?;
        let telling = || found.iter().filter_map(|cell| cell.is_whole);
        let (whole, all) = (telling().filter(|&is_whole| is_whole).count(), telling().count());
        let (units, totals) = found.iter().map(|cell| (cell.unit, cell.total)).unzip();
        (whole as f64 >= WHOLE_CELLS * all as f64).then_some((Scaling { ln_base, units }, totals))
    })
}

/// For each of `cells`, the number of genes above their lowest value, which is what 0 has become
/// if genes were shifted or scaled.
pub(super) fn genes_detected(matrix: &Matrix, cells: &[u32], stored: &[u32]) -> Vec<f64> {
    let start = |&stored: &u32| if stored as usize == cells.len() { f32::MAX } else { 0.0 };
    let mut floors: Vec<f32> = stored.iter().map(start).collect();
    let rows = || cells.iter().map(|&cell| matrix.row(cell as usize));
    for (gene, value) in rows().flat_map(Row::iter) {
        floors[gene] = floors[gene].min(value);
    }
    rows().map(|row| row.iter().filter(|it| it.1 > floors[it.0]).count() as f64).collect()
}

struct Unscaled {
    unit: f64,
    total: f64,
    /// `None` if the cell has no two different values to tell by.
    is_whole: Option<bool>,
}

fn unscale(row: Row<'_>, ln_base: f64, scaled: &mut Vec<f64>) -> Option<Unscaled> {
    row.values.iter().all(|value| (1e-9..30.0).contains(value)).then_some(())?;
    scaled.clear();
    scaled.extend(row.values.iter().map(|&value| (f64::from(value) * ln_base).exp_m1()));
    let least = scaled.iter().copied().reduce(f64::min).unwrap_or(1.0);
    let divides = |unit: &f64| {
        let mut counts = scaled.iter().map(|value| value / unit);
        counts.all(|count| (count - count.round()).abs() < 0.01 + 1e-5 * count)
    };
    let whole = (1..=LARGEST_MINIMUM).map(|count| least / f64::from(count)).find(divides);
    let unit = whole.unwrap_or(least);
    let total = scaled.iter().map(|value| (value / unit).round()).sum();
    let is_whole = scaled.iter().any(|&value| value > least).then_some(whole.is_some());
    Some(Unscaled { unit, total, is_whole })
}
