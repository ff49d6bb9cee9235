//! One gene at every place, on the two scales that the method needs.

use super::{Column, Depths, TissueExpression};

/// Residuals this small, next to the values, are rounding errors.
const NEGLIGIBLE: f64 = 1e-6;

#[derive(Default)]
pub(crate) struct Gene {
    /// Log-normalised values, which the mixture classifies.
    pub(crate) logs: Vec<f32>,
    /// Departures from what depth predicts, with mean 0 and variance 1, which are cut.
    pub(crate) scores: Vec<f32>,
    /// The number of places at which the gene is not 0.
    pub(crate) detected: usize,
    /// A hash of the values, to seed the gene's permutations whatever its number.
    pub(crate) fingerprint: u64,
    /// Whether depth and sample explain the gene entirely. Its scores are then 0.
    pub(crate) is_constant: bool,
    residuals: Vec<f64>,
}

impl Gene {
    pub(crate) fn load(&mut self, data: &TissueExpression<'_>, column: &Column) {
        let is_counts = data.source != Depths::Unknown;
        self.detected = column.len();
        self.fingerprint = 0;
        self.logs.clear();
        self.logs.resize(data.cells.len(), 0.0);
        self.residuals.clear();
        self.residuals.resize(data.cells.len(), 0.0);
        for &(place, stored) in column {
            let place = place as usize;
            let value =
                data.scaling.as_ref().map_or(f64::from(stored), |it| it.count(place, stored));
            self.residuals[place] = value;
            self.logs[place] = match data.depths[place] {
                _ if !is_counts => stored,
                0.0 => 0.0,
                depth => ((value / depth) as f32).min(f32::MAX).ln_1p(),
            };
            self.fingerprint = (self.fingerprint.rotate_left(5) ^ value.to_bits() ^ place as u64)
                .wrapping_mul(0x9E37_79B9_7F4A_7C15);
        }

        self.is_constant = true;
        for sample in &data.samples {
            let values = &mut self.residuals[sample.clone()];
            self.is_constant &= !if is_counts {
                pearson_residuals(values, &data.depths[sample.clone()])
            } else {
                centre(values)
            };
        }
        standardize(&mut self.residuals);
        // Growing as the square root in the tails, so that a few extreme cells do not decide.
        for value in &mut self.residuals {
            *value /= (1.0 + *value * *value).sqrt().sqrt();
        }
        standardize(&mut self.residuals);
        self.scores.clear();
        self.scores.extend(self.residuals.iter().map(|&value| value as f32));
    }
}

/// Turns counts into residuals from a constant share of the depth, under a negative binomial whose
/// dispersion is found by moments. Returns whether any is left.
fn pearson_residuals(counts: &mut [f64], depths: &[f64]) -> bool {
    let measured = || counts.iter().zip(depths).filter(|cell| *cell.1 > 0.0);
    let (total, depth) = measured().fold((0.0, 0.0), |sum, cell| (sum.0 + cell.0, sum.1 + cell.1));
    let share = if total > 0.0 { total / depth } else { 0.0 };
    let (errors, squares) = measured().fold((0.0, 0.0), |sum, (count, depth)| {
        (sum.0 + (count - share * depth).powi(2), sum.1 + (share * depth).powi(2))
    });
    if errors <= NEGLIGIBLE * NEGLIGIBLE * squares {
        counts.fill(0.0);
        return false;
    }
    let dispersion = ((errors - total) / squares).max(0.0);
    for (count, depth) in counts.iter_mut().zip(depths) {
        let mean = share * depth;
        let deviation = (mean + dispersion * mean * mean).sqrt();
        *count = if deviation > 0.0 { (*count - mean) / deviation } else { 0.0 };
    }
    true
}

/// Subtracts the mean, and returns whether anything is left.
fn centre(values: &mut [f64]) -> bool {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let varies = values.iter().any(|value| (value - mean).abs() > NEGLIGIBLE * mean.abs());
    for value in values {
        *value = if varies { *value - mean } else { 0.0 };
    }
    varies
}

fn standardize(values: &mut [f64]) {
    centre(values);
    let variance = values.iter().map(|value| value * value).sum::<f64>() / values.len() as f64;
    let scale = if variance > 0.0 { variance.sqrt().recip() } else { 0.0 };
    for value in values {
        *value *= scale;
    }
}
