//! Values gathered in a few bins, so that fitting them takes no longer for more cells.

const BINS: usize = 64;

pub(super) struct Histogram {
    /// The mean and the number of the values in each bin that has any, ascending.
    pub(super) bins: Vec<(f64, f64)>,
    pub(super) width: f64,
    lowest: f64,
}

impl Histogram {
    pub(super) fn new(values: impl Iterator<Item = f32> + Clone) -> Self {
        let widen = |(low, high): (f32, f32), value: f32| (low.min(value), high.max(value));
        let (low, high) = values.clone().fold((f32::MAX, f32::MIN), widen);
        let (lowest, span) = (f64::from(low), f64::from(high) - f64::from(low));
        let width = if span > 0.0 { span / BINS as f64 } else { 1.0 };
        let mut this = Self { bins: Vec::new(), width, lowest };
        let mut sums = [(0.0, 0.0); BINS];
        for value in values {
            let bin = &mut sums[this.bin(value)];
            *bin = (bin.0 + f64::from(value), bin.1 + 1.0);
        }
        this.bins.extend(sums.iter().filter(|it| it.1 > 0.0).map(|it| (it.0 / it.1, it.1)));
        this
    }

    /// Turns a function of the bins' means into a quick function of the values.
    pub(super) fn tabulate(self, of_mean: impl Fn(f64) -> u8) -> impl Fn(f32) -> u8 {
        let mut table = [0; BINS];
        for &(mean, _) in &self.bins {
            table[self.bin(mean as f32)] = of_mean(mean);
        }
        move |value| table[self.bin(value)]
    }

    fn bin(&self, value: f32) -> usize {
        (((f64::from(value) - self.lowest) / self.width) as usize).min(BINS - 1)
    }
}

/// The number of values in some bins, their mean and their variance.
pub(super) fn moments(bins: &[(f64, f64)]) -> (f64, f64, f64) {
    let count: f64 = bins.iter().map(|bin| bin.1).sum();
    let mean = bins.iter().map(|bin| bin.0 * bin.1).sum::<f64>() / count;
    (count, mean, bins.iter().map(|bin| (bin.0 - mean).powi(2) * bin.1).sum::<f64>() / count)
}
