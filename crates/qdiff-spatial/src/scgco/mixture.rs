//! Classes of expression, from the Gaussian mixture with the best BIC.

use super::histogram::{Histogram, moments};

pub(super) const MOST_CLASSES: usize = 10;

const MOST_ITERATIONS: usize = 100;

/// A gain in log-likelihood too small to sway the BIC, whose steps are `1.5 ln n`.
const TOLERANCE: f64 = 0.05;

#[derive(Clone, Copy)]
struct Component {
    mean: f64,
    variance: f64,
    /// The logarithm of the weight over the standard deviation.
    ln_peak: f64,
}

impl Component {
    fn new(weight: f64, mean: f64, variance: f64) -> Self {
        Self { mean, variance, ln_peak: (weight / variance.sqrt()).ln() }
    }

    fn ln_density(&self, value: f64) -> f64 {
        self.ln_peak - (value - self.mean).powi(2) / (2.0 * self.variance)
    }
}

/// Gives each value its class, in order of their means, and returns the number of classes.
///
/// Zeros are a spike that no Gaussian fits, so where there is nothing lower they are class 0.
pub(super) fn classify(values: &[f32], classes: &mut Vec<u8>) -> usize {
    let has_floor = values.contains(&0.0) && values.iter().all(|&value| value >= 0.0);
    let is_fitted = |value: f32| !has_floor || value > 0.0;
    let histogram = Histogram::new(values.iter().copied().filter(|&value| is_fitted(value)));
    let floor = usize::from(has_floor);
    let components = select(&histogram, 2 - floor, MOST_CLASSES - floor);
    let class_of = histogram.tabulate(|value| {
        let density = |class: &usize| components[*class].ln_density(value);
        let best = (0..components.len()).max_by(|a, b| density(a).total_cmp(&density(b)));
        (floor + best.unwrap_or(0)) as u8
    });
    classes.clear();
    classes.extend(values.iter().map(|&value| if is_fitted(value) { class_of(value) } else { 0 }));
    floor + components.len()
}

/// Tries more and more components, until two in a row fail to improve the BIC.
fn select(histogram: &Histogram, fewest: usize, most: usize) -> Vec<Component> {
    let bins = histogram.bins.len();
    let ln_count = moments(&histogram.bins).0.ln();
    let (mut best, mut least) = (Vec::new(), f64::INFINITY);
    for size in fewest.min(bins).max(1)..=most.min(bins) {
        let (components, ln_likelihood) = fit(histogram, size);
        let bic = (3 * size - 1) as f64 * ln_count - 2.0 * ln_likelihood;
        if bic < least {
            (best, least) = (components, bic);
        } else if size >= best.len() + 2 {
            break;
        }
    }
    best.sort_by(|a, b| a.mean.total_cmp(&b.mean));
    best
}

/// Expectation-maximisation, from equal runs of the filled bins. The log-likelihood is up to a
/// constant.
fn fit(histogram: &Histogram, size: usize) -> (Vec<Component>, f64) {
    let bins = &histogram.bins;
    let total = moments(bins).0;
    // No component may be narrower than the bins can show.
    let narrowest = histogram.width.powi(2) / 4.0;
    let start = |run: usize| {
        let (count, mean, variance) =
            moments(&bins[run * bins.len() / size..(run + 1) * bins.len() / size]);
        Component::new(count / total, mean, variance.max(narrowest))
    };
    let mut components: Vec<_> = (0..size).map(start).collect();

    let mut ln_likelihood = f64::NEG_INFINITY;
    for _ in 0..MOST_ITERATIONS {
        let before = std::mem::replace(&mut ln_likelihood, 0.0);
        let mut sums = [[0.0; 3]; MOST_CLASSES];
        for &(value, count) in bins {
            let mut shares = [0.0; MOST_CLASSES];
            for (share, component) in shares.iter_mut().zip(&components) {
                // The floor keeps every bin possible, and every component alive.
                *share = component.ln_density(value).max(-300.0).exp();
            }
            let density: f64 = shares[..size].iter().sum();
            ln_likelihood += count * density.ln();
            for ((sum, share), component) in sums.iter_mut().zip(shares).zip(&components) {
                let (weight, offset) = (share * (count / density), value - component.mean);
                *sum =
                    [sum[0] + weight, sum[1] + weight * offset, sum[2] + weight * offset * offset];
            }
        }
        if ln_likelihood - before < TOLERANCE {
            break;
        }
        for (component, [count, first, second]) in components.iter_mut().zip(sums) {
            let shift = first / count;
            let variance = (second / count - shift * shift).max(narrowest);
            *component = Component::new(count / total, component.mean + shift, variance);
        }
    }
    (components, ln_likelihood)
}

#[cfg(test)]
mod tests {
    use rand::RngExt as _;

    use super::*;

    #[test]
    fn separate_normals_are_counted_and_put_in_order_above_the_zeros() {
        let random = &mut qdiff_core::random::generator(0, 0);
        for (lowest, count) in [(1, 2u8), (1, 3), (1, 5), (0, 2), (0, 4)] {
            let truth: Vec<u8> = (0..900).map(|cell| (cell % usize::from(count)) as u8).collect();
            let draw = |&class: &u8| match class + lowest {
                0 => 0.0,
                step => {
                    12.0 * f32::from(step) + random.sample::<f32, _>(rand_distr::StandardNormal)
                }
            };
            let (values, mut classes): (Vec<_>, _) = (truth.iter().map(draw).collect(), Vec::new());
            assert_eq!(classify(&values, &mut classes), usize::from(count));
            assert_eq!(classes, truth);
        }
    }
}
