//! Putting a score on a common scale, or into two groups.

/// How a score divides the patients of both arms into a low and a high group.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Split {
    /// At the median. Those on it join the side that leaves the groups more even, so a usage that
    /// is mostly zero is split at zero.
    #[default]
    Median,
    /// Zero against non-zero, as the paper splits a program.
    NonZero,
    /// Above the mean against the rest, as the paper splits an embedding.
    Mean,
    /// The upper against the lower quartile, with ties, as the paper splits a gene. Patients in
    /// between are left out.
    Quartiles,
}

impl Split {
    /// Each patient's group, by thresholds that come from those in `rows`.
    pub(super) fn groups(self, values: &[f64], rows: &[u32]) -> Vec<Option<bool>> {
        let mut sample: Vec<_> = rows.iter().map(|&row| values[row as usize]).collect();
        let n = sample.len();
        let assign = |group: &dyn Fn(f64) -> Option<bool>| {
            values.iter().map(|&value| group(value).filter(|_| !value.is_nan())).collect()
        };
        let mut nth = |at: usize| *sample.select_nth_unstable_by(at, f64::total_cmp).1;
        match self {
            _ if n == 0 => vec![None; values.len()],
            Self::NonZero => assign(&|value| Some(value != 0.0)),
            Self::Mean => {
                let mean = sample.iter().sum::<f64>() / n as f64;
                assign(&|value| Some(value > mean))
            }
            Self::Median => {
                let median = nth((n - 1) / 2);
                let n_below = sample.iter().filter(|&&value| value < median).count();
                let joins_high = n_below > sample.iter().filter(|&&value| value > median).count();
                assign(&|value| Some(value > median || joins_high && value == median))
            }
            Self::Quartiles => {
                let (lower, upper) = (nth((n - 1) / 4), nth(n - 1 - (n - 1) / 4));
                assign(&|value| (value <= lower || value >= upper).then_some(value > lower))
            }
        }
    }
}

/// The values in sample standard deviations of those in `rows`, unless that is 0.
pub(super) fn standardized(values: &[f64], rows: &[u32]) -> Vec<f64> {
    let (sample, n) = (|| rows.iter().map(|&row| values[row as usize]), rows.len() as f64);
    let mean = sample().sum::<f64>() / n;
    let deviation = (sample().map(|value| (value - mean).powi(2)).sum::<f64>() / (n - 1.0)).sqrt();
    let gain = if deviation > 0.0 { deviation.recip() } else { 0.0 };
    values.iter().map(|value| value * gain).collect()
}
