use nalgebra::{DMatrix, DVector};

use super::{likelihood::Likelihood, newton::Solution};
use crate::{
    ChiSquare, Cohort, KaplanMeier, Result, Term,
    cholesky::{Cholesky, DEPENDENT},
};

/// Tests of whether hazard ratios drift over time (Grambsch and Therneau 1994), as R's `cox.zph`.
///
/// Each is the score test for adding `x g(t)` to the model, where `g` is the share of subjects
/// who had the event before `t`, by Kaplan-Meier. A small p-value speaks against proportional
/// hazards. The tests take weights for counts of subjects.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Proportionality {
    /// The name and the test of each term that has an estimate.
    pub terms: Vec<(String, ChiSquare)>,
    /// The test of all terms together.
    pub global: ChiSquare,
}

impl Proportionality {
    pub(super) fn test(
        cohort: &Cohort,
        terms: &[Term],
        likelihood: &mut Likelihood<'_>,
        solution: &Solution,
    ) -> Result<Self> {
        let clock = clock(cohort, likelihood)?;
        let linear = likelihood.evaluate(&solution.beta, |time| clock[time]);
        let square = likelihood.evaluate(&solution.beta, |time| clock[time].powi(2));
        // What is left of the drifts' information once the constant effects are estimated.
        let left: DMatrix<f64> = square.information
            - &linear.information * solution.factor.inverse() * &linear.information;
        let test_of = |columns: &[usize]| {
            let score: DVector<f64> = linear.score.select_rows(columns);
            let floor = |j: usize| DEPENDENT * solution.summit.moments[columns[j]];
            let information = left.select_rows(columns).select_columns(columns);
            let factor = Cholesky::with_floors(&information, floor);
            ChiSquare::new(factor.quadratic(&score), factor.rank() as f64)
        };

        let (mut tests, mut all, mut start) = (Vec::new(), Vec::new(), 0);
        for term in terms {
            let end = start + term.column_names().len();
            let columns: Vec<_> = (start..end).filter(|&j| solution.factor.keeps(j)).collect();
            if !columns.is_empty() {
                tests.push((term.name().into(), test_of(&columns)));
            }
            all.extend(columns);
            start = end;
        }
        Ok(Self { terms: tests, global: test_of(&all) })
    }
}

/// `g` at each time of events, centred on the events. As in R, it ignores strata and weights.
fn clock(cohort: &Cohort, likelihood: &Likelihood<'_>) -> Result<Vec<f64>> {
    let unweighted = cohort.clone().weights(&vec![1.0; cohort.n_subjects()])?;
    let (curve, sets) = (KaplanMeier::default().fit(&unweighted)?, likelihood.sets);
    let shares: Vec<_> =
        sets.times.iter().map(|it| 1.0 - curve.survival_at(it.time.next_down())).collect();
    let sum: f64 = sets.times.iter().zip(&shares).map(|(it, g)| it.events.len() as f64 * g).sum();
    Ok(shares.iter().map(|share| share - sum / sets.n_events as f64).collect())
}
