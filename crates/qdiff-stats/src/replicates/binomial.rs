//! Fitting one gene's sums by negative binomial regression.
//!
//! Each block of sums has a rate of its own, and the group a fold change over it. Pairs are blocks,
//! and an unpaired design is one block. The rates drop out of Newton's equations one by one, so a
//! step takes time in proportion to the sums.

const MAX_STEPS: usize = 200;

/// A fit ends when its next step would lower the deviance by less than this.
const TOLERANCE: f64 = 1e-8;

/// What all genes of a comparison share.
#[derive(Clone, Copy)]
pub(super) struct Model<'a> {
    /// Above 0. The group's come first.
    pub(super) sizes: &'a [f64],
    pub(super) n_group: usize,
    /// Sum `i` is in block `i % n_blocks`.
    pub(super) n_blocks: usize,
    /// `φ`, above 0.
    pub(super) dispersion: f64,
}

pub(super) struct Fit {
    pub(super) log_fold: f64,
    pub(super) deviance: f64,
}

/// The slope and the curvature of one block's log-likelihood, on each side.
#[derive(Clone, Copy, Default)]
struct Block {
    slopes: [f64; 2],
    curvatures: [f64; 2],
}

impl Model<'_> {
    /// The best fit with a fold change, which is merely large if one side has no counts.
    pub(super) fn full(&self, counts: &[f64]) -> Fit {
        let rate = |sums: std::ops::Range<usize>| {
            (counts[sums.clone()].iter().sum::<f64>() + 0.5) / self.sizes[sums].iter().sum::<f64>()
        };
        self.fit(counts, Some((rate(0..self.n_group) / rate(self.n_group..counts.len())).ln()))
    }

    /// The best fit without one.
    pub(super) fn null(&self, counts: &[f64]) -> Fit {
        self.fit(counts, None)
    }

    /// The residual degrees of freedom. A block or a side without counts fits exactly, and adds none.
    pub(super) fn freedom(&self, counts: &[f64]) -> f64 {
        let (mut blocks, mut sides) = (vec![false; self.n_blocks], [false; 2]);
        for sum in (0..counts.len()).filter(|&sum| counts[sum] > 0.0) {
            (blocks[sum % self.n_blocks], sides[self.side(sum)]) = (true, true);
        }
        let informative =
            (0..counts.len()).filter(|&sum| blocks[sum % self.n_blocks] && sides[self.side(sum)]);
        let fitted = blocks.iter().filter(|&&it| it).count() + usize::from(sides == [true; 2]);
        informative.count().saturating_sub(fitted) as f64
    }

    fn side(&self, sum: usize) -> usize {
        usize::from(sum >= self.n_group)
    }

    fn fit(&self, counts: &[f64], first_log_fold: Option<f64>) -> Fit {
        let mut log_fold = first_log_fold.unwrap_or(0.0);
        let folds = [log_fold.exp(), 1.0];
        let mut means: Vec<f64> =
            self.sizes.iter().enumerate().map(|(sum, size)| size * folds[self.side(sum)]).collect();
        for block in 0..self.n_blocks {
            let total = |values: &[f64]| values[block..].iter().step_by(self.n_blocks).sum::<f64>();
            let rate = total(counts) / total(&means);
            means[block..].iter_mut().step_by(self.n_blocks).for_each(|mean| *mean *= rate);
        }

        let mut blocks = vec![Block::default(); self.n_blocks];
        for _ in 0..MAX_STEPS {
            self.differentiate(counts, &means, &mut blocks);
            let of_fold = if first_log_fold.is_some() { fold_step(&blocks) } else { 0.0 };
            let (mut gain, mut longest) = (0.0, 1f64);
            for block in &blocks {
                for (step, slope) in block.steps(of_fold).into_iter().zip(block.slopes) {
                    (gain, longest) = (gain + step * slope, longest.max(step.abs()));
                }
            }
            if gain < TOLERANCE {
                break;
            }
            // The curvature changes at most e-fold over a step of 1, so such a step always gains.
            log_fold += of_fold / longest;
            for (at, block) in blocks.iter().enumerate() {
                let factors = block.steps(of_fold).map(|step| (step / longest).exp());
                for sum in (at..means.len()).step_by(self.n_blocks) {
                    means[sum] *= factors[self.side(sum)];
                }
            }
        }
        let deviances = counts.iter().zip(means).map(|(&count, mean)| self.deviance(count, mean));
        Fit { log_fold, deviance: deviances.sum() }
    }

    fn differentiate(&self, counts: &[f64], means: &[f64], blocks: &mut [Block]) {
        blocks.fill(Block::default());
        for (sum, (count, mean)) in counts.iter().zip(means).enumerate() {
            let (block, side) = (&mut blocks[sum % self.n_blocks], self.side(sum));
            let weight = (1.0 + self.dispersion * mean).recip();
            block.slopes[side] += (count - mean) * weight;
            block.curvatures[side] += mean * (1.0 + self.dispersion * count) * weight * weight;
        }
    }

    fn deviance(&self, count: f64, mean: f64) -> f64 {
        let shape = self.dispersion.recip();
        let own = if count > 0.0 { count * (count / mean).ln() } else { 0.0 };
        (2.0 * (own - (count + shape) * ((count - mean) / (mean + shape)).ln_1p())).max(0.0)
    }
}

impl Block {
    fn curvature(&self) -> f64 {
        (self.curvatures[0] + self.curvatures[1]).max(f64::MIN_POSITIVE)
    }

    /// The best change in the log means of the two sides, given that of the log fold.
    fn steps(&self, of_fold: f64) -> [f64; 2] {
        let slope = self.slopes[0] + self.slopes[1] - self.curvatures[0] * of_fold;
        let of_rate = slope / self.curvature();
        [of_rate + of_fold, of_rate]
    }
}

/// Newton's step for the log fold, with every block's rate free to follow.
fn fold_step(blocks: &[Block]) -> f64 {
    let (mut slope, mut curvature) = (0.0, 0.0);
    for block in blocks {
        let [group, reference] = block.curvatures.map(|it| it / block.curvature());
        slope += block.slopes[0] * reference - block.slopes[1] * group;
        curvature += block.curvatures[0] * reference;
    }
    if curvature > 0.0 { slope / curvature } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    /// The lines are from `tests/data/replicates_reference.py`.
    #[test]
    fn fits_match_statsmodels() {
        for line in include_str!("../../tests/data/binomial.txt").lines() {
            let numbers: Vec<f64> = line.split(' ').map(|it| it.parse().unwrap()).collect();
            let (&[n_blocks, dispersion, log_fold, full, null], sums) =
                numbers.split_first_chunk().unwrap();
            let (sizes, counts) = sums.split_at(8);
            let model = Model { sizes, n_group: 4, n_blocks: n_blocks as usize, dispersion };
            if counts[4..] == [0.0; 4] {
                // The best fold over nothing is infinite, and each fit stops somewhere on the way.
                assert!(model.full(counts).log_fold > 10.0);
            } else {
                assert_abs_diff_eq!(model.full(counts).log_fold, log_fold, epsilon = 1e-3);
            }
            assert_abs_diff_eq!(model.full(counts).deviance, full, epsilon = 1e-5);
            assert_abs_diff_eq!(model.null(counts).deviance, null, epsilon = 1e-5);
        }
    }
}
