//! The partial likelihood and its derivatives.
//!
//! The information is a sum over events of the covariance of those at risk. Its second moments
//! regroup by subject, which leaves `Σ expected x x' - Σ weight mean mean'`: two matrix products,
//! and no matrix to update at each time. The means of tied events all lie in the plane of two sums,
//! so a time adds at most two rows to the second product.

use fearless_simd::{Level, dispatch, prelude::*};
use nalgebra::{DMatrix, DVector};

use super::{
    Ties,
    design::Design,
    risk_sets::{EventTime, RiskSets},
    rows::{LANES, Lanes, Rows, load},
};

/// How far a log risk may exceed the current offset before the sums move to a new one.
const HEADROOM: f64 = 50.0;

pub(super) struct Evaluation {
    pub(super) log_likelihood: f64,
    pub(super) score: DVector<f64>,
    pub(super) information: DMatrix<f64>,
    /// The information's diagonal before the means are subtracted, to judge its rounding by.
    pub(super) moments: DVector<f64>,
}

/// Risks at one time of events are held as `exp(predictor - offset)`, so that none overflows.
#[derive(Clone, Copy, Default)]
pub(super) struct Baseline {
    pub(super) offset: f64,
    /// What takes the sums of the later time to this offset; 0 where a stratum opens.
    carry: f64,
    /// The step of the cumulative hazard, and the part of it that the events themselves meet.
    pub(super) hazard: f64,
    own_hazard: f64,
    /// The events' `Σ weight mean mean'` is `bulk a a' + spread b b'`, where `b` sums their own
    /// covariates by risk, and `a` adds `share` of that to the like sum over the others at risk.
    bulk: f64,
    spread: f64,
    share: f64,
}

/// The model's data, and what the latest [`evaluate`](Self::evaluate) found.
pub(super) struct Likelihood<'a> {
    pub(super) sets: &'a RiskSets,
    pub(super) design: Design,
    ties: Ties,
    /// For each subject.
    pub(super) predictors: Vec<f64>,
    risks: Vec<f64>,
    expected: Vec<f64>,
    /// For each time of events.
    pub(super) baselines: Vec<Baseline>,
    /// The `a` of each [`Baseline`], then its `b` if it [has a spread](has_spread); their weights.
    sums: Rows,
    sum_weights: Vec<f64>,
}

impl<'a> Likelihood<'a> {
    pub(super) fn new(sets: &'a RiskSets, design: Design, ties: Ties) -> Self {
        let per_subject = || vec![0.0; sets.rows.len()];
        let n_sums = sets.times.iter().map(|time| 1 + usize::from(has_spread(ties, time))).sum();
        Self {
            sets,
            ties,
            predictors: per_subject(),
            risks: per_subject(),
            expected: per_subject(),
            baselines: vec![Baseline::default(); sets.times.len()],
            sums: Rows::zeros(n_sums, design.rows.n_columns),
            sum_weights: vec![0.0; n_sums],
            design,
        }
    }

    /// In the derivatives, the terms of each time of events are multiplied by its `emphasis`.
    pub(super) fn evaluate(
        &mut self,
        beta: &DVector<f64>,
        emphasis: impl Fn(usize) -> f64,
    ) -> Evaluation {
        self.design.rows.multiply(beta.as_slice(), &mut self.predictors);
        let log_likelihood = self.sum_risks();
        let score = dispatch!(Level::new(), simd => self.average(simd, &emphasis));
        self.expect(&emphasis);
        let second = self.design.rows.gram(&self.expected);
        Evaluation {
            log_likelihood,
            score: DVector::from_column_slice(&score.as_flattened()[..beta.len()]),
            moments: second.diagonal(),
            information: second - self.sums.gram(&self.sum_weights),
        }
    }

    /// Finds the risks and hazards, and gives the log-likelihood.
    fn sum_risks(&mut self) -> f64 {
        let (mut log_likelihood, mut at_risk, mut offset) = (0.0, 0.0, 0.0);
        for (time, baseline) in self.sets.times.iter().zip(&mut self.baselines) {
            let highest = self.predictors[time.joining()].iter().fold(f64::MIN, |a, &b| a.max(b));
            let mut carry = 1.0;
            if time.opens || highest > offset + HEADROOM {
                carry = if time.opens { 0.0 } else { (offset - highest).exp() };
                offset = highest;
            }
            for at in time.joining() {
                self.risks[at] = self.sets.weights[at] * (self.predictors[at] - offset).exp();
            }
            at_risk = carry * at_risk + self.risks[time.censored.clone()].iter().sum::<f64>();
            let tied: f64 = self.risks[time.events.clone()].iter().sum();

            *baseline = Baseline { offset, carry, ..Baseline::default() };
            let (mut first, mut second) = (0.0, 0.0);
            for (at, share) in time.events.clone().zip(shares(self.ties, time)) {
                let total = at_risk + share * tied;
                let inverse = total.recip();
                let hazard = time.mean_weight * inverse;
                log_likelihood += self.sets.weights[at] * (self.predictors[at] - offset)
                    - time.mean_weight * total.ln();
                baseline.hazard += hazard;
                baseline.own_hazard += share * hazard;
                baseline.bulk += hazard * inverse;
                first += hazard * inverse * share;
                second += hazard * inverse * share * share;
            }
            baseline.share = first / baseline.bulk;
            baseline.spread = second - baseline.share * first;
            at_risk += tied;
        }
        log_likelihood
    }

    /// Sums the covariates of those at risk at each time, and gives the score.
    #[expect(clippy::inline_always, reason = "it must take on its caller's instruction set")]
    #[inline(always)]
    fn average<S: Simd>(&mut self, simd: S, emphasis: impl Fn(usize) -> f64) -> Vec<Lanes> {
        let (rows, zero) = (&self.design.rows, load(simd, &[0.0; LANES]));
        let mut sums = vec![[[0.0; LANES]; 2]; rows.stride];
        let mut row = 0;
        for (index, (time, baseline)) in self.sets.times.iter().zip(&self.baselines).enumerate() {
            let (emphasis, has_spread) = (emphasis(index), has_spread(self.ties, time));
            for (panel, [at_risk, score]) in sums.iter_mut().enumerate() {
                let (mut others, mut tied) = (load(simd, at_risk) * baseline.carry, zero);
                let mut gain = load(simd, score);
                for at in time.censored.clone() {
                    others = load(simd, &rows.row(at)[panel]).mul_add(self.risks[at], others);
                }
                for at in time.events.clone() {
                    let values = load(simd, &rows.row(at)[panel]);
                    tied = values.mul_add(self.risks[at], tied);
                    gain = values.mul_add(emphasis * self.sets.weights[at], gain);
                }
                gain = others.mul_add(-emphasis * baseline.hazard, gain);
                gain = tied.mul_add(-emphasis * baseline.own_hazard, gain);
                self.sums.row_mut(row)[panel] = tied.mul_add(baseline.share, others).into();
                if has_spread {
                    self.sums.row_mut(row + 1)[panel] = tied.into();
                }
                (*at_risk, *score) = ((others + tied).into(), gain.into());
            }
            for weight in &[baseline.bulk, baseline.spread][..=usize::from(has_spread)] {
                self.sum_weights[row] = emphasis * weight;
                row += 1;
            }
        }
        sums.into_iter().map(|[_, score]| score).collect()
    }

    /// Finds each subject's expected events: its risk times the hazard that it has met.
    fn expect(&mut self, emphasis: impl Fn(usize) -> f64) {
        let mut earlier = 0.0;
        let times = self.sets.times.iter().zip(&self.baselines).enumerate();
        for (index, (time, baseline)) in times.rev() {
            let met =
                [baseline.hazard, baseline.own_hazard].map(|it| earlier + emphasis(index) * it);
            for at in time.joining() {
                self.expected[at] = self.risks[at] * met[usize::from(at >= time.events.start)];
            }
            earlier = met[0] * baseline.carry;
        }
    }

    /// `Σ u u'` over the subjects' weighted score residuals: the filling of the sandwich.
    pub(super) fn residual_gram(&self) -> DMatrix<f64> {
        let p = self.design.rows.n_columns;
        let mut residuals = Rows::zeros(self.risks.len(), p);
        for column in 0..p {
            let entry = |rows: &Rows, row: usize| rows.row(row).as_flattened()[column];
            let (mut earlier, mut end) = (0.0, self.sum_weights.len());
            for (time, baseline) in self.sets.times.iter().zip(&self.baselines).rev() {
                let start = end - 1 - usize::from(has_spread(self.ties, time));
                // Without a spread there is no `b`, and its factors are 0.
                let (a, b) = (entry(&self.sums, start), entry(&self.sums, end - 1));
                let Baseline { hazard, own_hazard, bulk, spread, share, .. } = *baseline;
                // The means, summed by the hazard that the censored meet, and that the events do.
                let met = [earlier + bulk * a, earlier + share * bulk * a + spread * b];
                let center = (hazard * a + (own_hazard - share * hazard) * b)
                    / (time.mean_weight * time.events.len() as f64);
                for at in time.joining() {
                    let (value, is_event) = (entry(&self.design.rows, at), at >= time.events.start);
                    residuals.row_mut(at).as_flattened_mut()[column] =
                        f64::from(is_event) * self.sets.weights[at] * (value - center)
                            + self.risks[at] * met[usize::from(is_event)]
                            - self.expected[at] * value;
                }
                (earlier, end) = (met[0] * baseline.carry, start);
            }
        }
        residuals.gram(&vec![1.0; self.risks.len()])
    }
}

/// Whether the events of that time meet different risk sets.
#[inline]
fn has_spread(ties: Ties, time: &EventTime) -> bool {
    ties == Ties::Efron && time.events.len() > 1
}

/// For each of the tied events, the share of their risk that is still in the risk set.
#[inline]
fn shares(ties: Ties, time: &EventTime) -> impl Iterator<Item = f64> {
    let n_tied = time.events.len();
    let loss = if has_spread(ties, time) { (n_tied as f64).recip() } else { 0.0 };
    (0..n_tied as u32).map(move |gone| 1.0 - f64::from(gone) * loss)
}
