//! The covariates of those at risk, on a scale that no unit of measurement can change.

use nalgebra::DVector;
use rayon::prelude::*;

use super::rows::{BAND, LANES, Lanes, Rows};

/// A column that varies by less than this share of its size varies by rounding.
const ROUNDING: f64 = 1e-13;
/// Below this, the square of a coefficient could overflow.
const SMALLEST_SCALE: f64 = 1e-100;

pub(super) struct Design {
    /// `(value - center) * gain`, which is from -1 to 1.
    pub(super) rows: Rows,
    pub(super) centers: Vec<f64>,
    /// 0 for a constant column.
    pub(super) gains: Vec<f64>,
}

impl Design {
    pub(super) fn new(subjects: &[u32], columns: &[&[f64]]) -> Self {
        let mut rows = Rows::zeros(subjects.len(), columns.len());
        let stride = rows.stride;
        let fill = |(row, &subject): (&mut [Lanes], &u32)| {
            for (value, column) in row.as_flattened_mut().iter_mut().zip(columns) {
                *value = column[subject as usize];
            }
        };
        let pairs = rows.lanes.chunks_exact_mut(stride).zip(subjects);
        if subjects.len() <= BAND {
            pairs.for_each(fill);
        } else {
            // In the columns' order, a subject misses the cache for its row, not for each value.
            let mut pairs: Vec<_> = pairs.map(|(row, &subject)| (row, subject)).collect();
            pairs.par_sort_unstable_by_key(|it| it.1);
            pairs.into_par_iter().for_each(|(row, subject)| fill((row, &subject)));
        }

        let (centers, gains) = measure(&rows, subjects.len());
        for row in rows.lanes.as_flattened_mut().chunks_exact_mut(stride * LANES) {
            for ((value, center), gain) in row.iter_mut().zip(&centers).zip(&gains) {
                *value = (*value - center) * gain;
            }
        }
        Self { rows, centers, gains }
    }

    /// The curvature that a ridge adds to each column here.
    pub(super) fn penalties(&self, columns: &[&[f64]], ridge: f64) -> DVector<f64> {
        if ridge == 0.0 {
            return DVector::zeros(columns.len());
        }
        let penalty = |(column, gain): (&&[f64], &f64)| {
            let present = || column.iter().filter(|it| !it.is_nan());
            let n = present().count() as f64;
            let mean = present().sum::<f64>() / n;
            let squares: f64 = present().map(|value| (value - mean).powi(2)).sum();
            (ridge * squares / (n - 1.0).max(1.0) * gain * gain).min(f64::MAX.sqrt())
        };
        columns.iter().zip(&self.gains).map(penalty).collect::<Vec<_>>().into()
    }
}

/// Each column's mean, and the inverse of its greatest distance from that.
fn measure(rows: &Rows, n_rows: usize) -> (Vec<f64>, Vec<f64>) {
    let filled = |value: f64| vec![value; rows.n_columns];
    let (mut sums, mut lows, mut highs) = (filled(0.0), filled(f64::MAX), filled(f64::MIN));
    for row in rows.lanes.as_flattened().chunks_exact(rows.stride * LANES) {
        for (((&value, sum), low), high) in row.iter().zip(&mut sums).zip(&mut lows).zip(&mut highs)
        {
            *sum += value;
            *low = if value < *low { value } else { *low };
            *high = if value > *high { value } else { *high };
        }
    }
    let scale = |((sum, low), high): ((f64, f64), f64)| {
        let center = sum / n_rows as f64;
        let varies = high - low > (ROUNDING * center.abs()).max(SMALLEST_SCALE);
        (center, if varies { (high - center).max(center - low).recip() } else { 0.0 })
    };
    sums.into_iter().zip(lows).zip(highs).map(scale).unzip()
}
