//! Climbing the likelihood, and telling which coefficients have no summit.
//!
//! Steps are on the scale of [`Design`], where they bound the change of any log risk. Near a
//! maximum they shrink quadratically. Towards infinity they keep their length while the gain
//! vanishes, which is how an infinite coefficient shows.

use nalgebra::{DMatrix, DVector};
use qdiff_core::Monitor;

use super::{
    design::Design,
    likelihood::{Evaluation, Likelihood},
};
use crate::{
    Estimate, Result, Withheld,
    cholesky::{Cholesky, DEPENDENT},
};

const MOST_STEPS: usize = 100;
const MOST_HALVINGS: usize = 30;
/// A step this short ends the search.
const SETTLED: f64 = 1e-8;
/// After three steps that gain less than this per event, the likelihood is flat.
const FLAT: f64 = 1e-10;
/// A coefficient that still moves by this much at the end is on its way to infinity.
const MOVING: f64 = 1e-3;
/// A step may exceed the largest coefficient by this much. Far out, the curvature misleads.
const REACH: f64 = 5.0;
/// The relative error of long sums.
const NOISE: f64 = 1e-13;

pub(super) struct Solution {
    pub(super) beta: DVector<f64>,
    /// The derivatives here include the ridge; the log-likelihood does not.
    pub(super) summit: Evaluation,
    pub(super) factor: Cholesky,
    pub(super) withheld: Vec<Option<Withheld>>,
    pub(super) penalties: DVector<f64>,
    pub(super) null_log_likelihood: f64,
    pub(super) score_statistic: f64,
    pub(super) iterations: usize,
}

/// Leaves the `likelihood` evaluated at the solution.
pub(super) fn maximize(
    likelihood: &mut Likelihood<'_>,
    penalties: DVector<f64>,
    monitor: &Monitor,
) -> Result<Solution> {
    let mut it = Solution::at_zero(likelihood, penalties);
    let flat = FLAT * likelihood.sets.event_weight();
    let (mut step, mut n_flat) = (it.factor.solve(&it.summit.score), 0);
    it.score_statistic = step.dot(&it.summit.score);
    while it.iterations < MOST_STEPS && n_flat < 3 && step.amax() > SETTLED {
        n_flat += usize::from(step.dot(&it.summit.score) < flat);
        if !it.advance(likelihood, &step) {
            likelihood.evaluate(&it.beta, |_| 1.0);
            break;
        }
        step = it.factor.solve(&it.summit.score);
        monitor.advance(1)?;
    }
    for (withheld, step) in it.withheld.iter_mut().zip(&step) {
        if step.abs() > MOVING {
            *withheld = Some(Withheld::Infinite);
        }
    }
    Ok(it)
}

fn evaluate(
    likelihood: &mut Likelihood<'_>,
    beta: &DVector<f64>,
    penalties: &DVector<f64>,
) -> Evaluation {
    let mut found = likelihood.evaluate(beta, |_| 1.0);
    for (column, penalty) in penalties.iter().enumerate() {
        found.score[column] -= penalty * beta[column];
        found.information[(column, column)] += penalty;
    }
    found
}

impl Solution {
    /// Also finds the columns that cannot be estimated, which are the same at any finite point.
    fn at_zero(likelihood: &mut Likelihood<'_>, penalties: DVector<f64>) -> Self {
        let beta = DVector::zeros(penalties.len());
        let summit = evaluate(likelihood, &beta, &penalties);
        let floor = |j: usize| DEPENDENT * summit.moments[j];
        let is_constant = |j: usize| summit.information[(j, j)] - penalties[j] <= floor(j);
        let factor = Cholesky::with_floors(&summit.information, |j| {
            if is_constant(j) { f64::INFINITY } else { floor(j) }
        });
        let reason = |j| if is_constant(j) { Withheld::Constant } else { Withheld::Collinear };
        Self {
            withheld: (0..beta.len()).map(|j| (!factor.keeps(j)).then(|| reason(j))).collect(),
            null_log_likelihood: summit.log_likelihood,
            score_statistic: 0.0,
            iterations: 0,
            beta,
            summit,
            factor,
            penalties,
        }
    }

    /// Takes as much of a step as does no harm. Fails if no part does, or no curvature is left.
    fn advance(&mut self, likelihood: &mut Likelihood<'_>, step: &DVector<f64>) -> bool {
        let objective = |at: &Evaluation, beta: &DVector<f64>| {
            at.log_likelihood - beta.component_mul(beta).dot(&self.penalties) / 2.0
        };
        let least =
            objective(&self.summit, &self.beta) - 1e3 * NOISE * self.null_log_likelihood.abs();
        let mut length = ((REACH + self.beta.amax()) / step.amax()).min(1.0);
        for _ in 0..MOST_HALVINGS {
            let beta = &self.beta + step * length;
            let found = evaluate(likelihood, &beta, &self.penalties);
            if objective(&found, &beta) >= least {
                let factor = Cholesky::with_floors(&found.information, |j| {
                    if self.factor.keeps(j) { NOISE * found.moments[j] } else { f64::INFINITY }
                });
                if factor.rank() < self.factor.rank() {
                    return false;
                }
                (self.beta, self.summit, self.factor) = (beta, found, factor);
                self.iterations += 1;
                return true;
            }
            length /= 2.0;
        }
        false
    }

    pub(super) fn covariance(&self, likelihood: &Likelihood<'_>, is_robust: bool) -> DMatrix<f64> {
        let inverse = self.factor.inverse();
        if is_robust { &inverse * likelihood.residual_gram() * &inverse } else { inverse }
    }

    /// One column's estimate, in the column's own unit.
    pub(super) fn estimate(
        &self,
        column: usize,
        design: &Design,
        covariance: &DMatrix<f64>,
        critical: f64,
    ) -> Result<Estimate, Withheld> {
        let (gain, variance) = (design.gains[column], covariance[(column, column)]);
        match self.withheld[column] {
            Some(reason) => Err(reason),
            None if variance > 0.0 => {
                Ok(Estimate::new(self.beta[column] * gain, variance.sqrt() * gain, critical))
            }
            // Only a sandwich can be empty: no subject has a residual.
            None => Err(Withheld::Constant),
        }
    }
}
