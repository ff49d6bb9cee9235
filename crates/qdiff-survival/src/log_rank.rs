use nalgebra::{DMatrix, DVector};

use crate::{ChiSquare, Cohort, Error, Result, cholesky::Cholesky, error::require};

/// Time grows with the square of the groups.
const MOST_GROUPS: usize = 1000;

/// The result of [`log_rank`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LogRank {
    /// The events in each group.
    pub observed: Vec<f64>,
    /// The events that it would have if all groups had one hazard. The p-value can be far too
    /// small if one of these is below 1.
    pub expected: Vec<f64>,
    /// The test. A group that is never at risk with another adds no degree of freedom.
    pub test: ChiSquare,
}

/// Tests whether groups share one survival curve (Mantel 1966), within strata, as R's `survdiff`.
///
/// The statistic is `(O - E)' V⁻¹ (O - E)`, with the observed and expected events and their
/// hypergeometric covariance summed over the times of events. Groups are codes from 0. Time is
/// linear in the subjects, plus the square of the groups for each time of an event.
///
/// # Errors
/// If there is no event, there is not one code per subject, there are over 1,000 groups, or a
/// weight is fractional.
///
/// ```
/// use qdiff_survival::{Cohort, log_rank};
///
/// let cohort = Cohort::new(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0], &[true; 6])?;
/// let found = log_rank(&cohort, &[0, 0, 0, 1, 1, 1])?;
/// assert_eq!(found.expected[0], 3.0 / 6.0 + 2.0 / 5.0 + 1.0 / 4.0);
/// assert!((found.test.p_value - 0.0246).abs() < 1e-4);
/// # Ok::<(), qdiff_survival::Error>(())
/// ```
pub fn log_rank(cohort: &Cohort, groups: &[u32]) -> Result<LogRank> {
    let k = cohort.count_groups(groups)?;
    require(k <= MOST_GROUPS, "the number of groups", k as f64, "1000 or fewer")?;
    if cohort.n_events() == 0 {
        return Err(Error::NoEvents);
    }
    if cohort.has_sampling_weights() {
        let advice = "the log-rank test needs whole weights; fit a Cox model to the groups";
        return Err(Error::Unsupported(advice.into()));
    }
    let (mut observed, mut expected) = (DVector::<f64>::zeros(k), DVector::zeros(k));
    let mut covariance = DMatrix::zeros(k, k);
    for stratum in cohort.each_stratum(&cohort.by_stratum()) {
        let (mut at_risk, mut n) = (DVector::<f64>::zeros(k), 0.0);
        for tie in cohort.ties(stratum) {
            let mut d = 0.0;
            for row in tie.iter().map(|&row| row as usize) {
                let (group, weight) = (groups[row] as usize, cohort.weights[row]);
                at_risk[group] += weight;
                n += weight;
                if cohort.events[row] {
                    observed[group] += weight;
                    d += weight;
                }
            }
            if d > 0.0 {
                expected.zip_apply(&at_risk, |sum, own| *sum += d * own / n);
                let spread = d * (n - d) / ((n - 1.0).max(1.0) * n * n);
                covariance.ger(-spread, &at_risk, &at_risk, 1.0);
            }
        }
    }
    // Each row adds up to 0. Taking the diagonal from that keeps a lone group's variance exactly 0.
    covariance.fill_diagonal(0.0);
    covariance.set_diagonal(&-covariance.column_sum());
    let factor = Cholesky::new(&covariance);
    let test = ChiSquare::new(factor.quadratic(&(&observed - &expected)), factor.rank() as f64);
    Ok(LogRank { observed: observed.data.into(), expected: expected.data.into(), test })
}
