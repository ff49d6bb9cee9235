//! The counts behind normalised values.

use std::borrow::Cow;

use qdiff_core::{Matrix, Row};
use rayon::prelude::*;

use crate::{Error, Input, Result};

/// The highest count that a cell's scarcest gene is tried at.
const MAX_LEAST_COUNT: u32 = 1000;

impl Input {
    /// The counts as they were read.
    ///
    /// They come from undoing the normalisation, as the least whole numbers that give each cell's
    /// values. That is exact unless all counts of a cell share a factor.
    ///
    /// # Errors
    /// If the input was log-normalised already, or its counts were not whole numbers.
    pub fn counts(&self) -> Result<Cow<'_, Matrix>> {
        let refuse = |what| {
            let advice = "choose a layer that holds them with --layer, or test cells with --per-cell";
            Error::Data(format!("a test of replicates needs raw counts, not {what}; {advice}"))
        };
        self.expression.total().ok_or_else(|| refuse("log-normalised values"))?;
        let logs = self.expression.matrix();
        let units: Option<Vec<f64>> = logs.par_rows().map(unit).collect();
        let units = units.ok_or_else(|| refuse("fractions"))?;
        let values = logs.par_rows().zip(units).flat_map_iter(|(row, unit)| {
            row.values.iter().map(move |&value| (amount(value) / unit).round() as f32)
        });
        let (offsets, genes) = (logs.offsets().into(), logs.genes().into());
        Ok(Cow::Owned(Matrix::from_csr(logs.n_genes(), offsets, genes, values.collect())?))
    }
}

fn amount(log: f32) -> f64 {
    f64::from(log).exp_m1()
}

/// The amount that one count stands for in this cell.
fn unit(cell: Row<'_>) -> Option<f64> {
    let least = cell.values.iter().copied().fold(f32::INFINITY, f32::min);
    let is_whole = |count: f64| (count - count.round()).abs() <= 1e-3 + 2e-6 * count;
    let others = || cell.values.iter().filter(move |&&value| value > least);
    let mut units = (1..=MAX_LEAST_COUNT).map(|count| amount(least) / f64::from(count));
    units.find(|unit| others().all(|&value| is_whole(amount(value) / unit)))
}
