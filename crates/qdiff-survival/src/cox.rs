//! The proportional hazards model.

mod concordance;
mod design;
mod fit;
mod likelihood;
mod newton;
mod proportionality;
mod risk_sets;
mod rows;

use qdiff_core::{Monitor, memory};

use self::{design::Design, likelihood::Likelihood, newton::Solution, risk_sets::RiskSets};
pub use self::{
    fit::{Coefficient, CoxFit, Prediction},
    proportionality::Proportionality,
};
use crate::{
    Cohort, Error, Estimate, Result, Term, Withheld, error::require, inference::critical_value,
    term::columns_of,
};

/// How events at the same time enter the likelihood.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Ties {
    /// They leave the risk set by equal shares (Efron 1977). The default of R and lifelines.
    #[default]
    Efron,
    /// Each meets the whole risk set (Breslow 1974). The default of SAS, SPSS and Stata.
    Breslow,
}

/// Fits the model `h(t | x) = h₀(t) exp(x'β)`, with an `h₀` for each stratum (Cox 1972).
///
/// It maximises the partial likelihood `Σ w (x'β - ln Σ w exp(x'β))`, whose outer sum is over the
/// events and inner sum over those at risk, by Newton steps that are halved while they do harm.
/// Results are those of R's `coxph`, but a coefficient that R would leave `NA` or warn of is
/// [withheld](Withheld), with the reason.
///
/// ```
/// use qdiff_survival::{Cohort, Cox, Term, Withheld};
///
/// let cohort = Cohort::new(&[1.0, 2.0, 3.0], &[true; 3])?;
/// let dose = Term::numeric("dose", [1.0, 0.0, 1.0])?;
/// let twice = Term::numeric("twice the dose", [2.0, 0.0, 2.0])?;
///
/// let fit = Cox::default().fit(&cohort, &[dose, twice])?;
/// assert!((fit.coefficients[0].estimate?.hazard_ratio() - 0.5_f64.sqrt()).abs() < 1e-9);
/// assert_eq!(fit.coefficients[1].estimate, Err(Withheld::Collinear));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Cost
/// For `n` subjects and `p` columns, each of about five steps takes `O(n p²)` time, and memory is
/// up to two copies of the columns.
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Cox {
    ties: Ties,
    ridge: f64,
    robust: Option<bool>,
    confidence: f64,
    check_proportionality: bool,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

impl Default for Cox {
    fn default() -> Self {
        Self {
            ties: Ties::default(),
            ridge: 0.0,
            robust: None,
            confidence: 0.95,
            check_proportionality: false,
            monitor: Monitor::default(),
        }
    }
}

impl Cox {
    /// Sets the handling of ties.
    pub fn ties(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    /// Subtracts `θ/2 Σ (β s)²` from the log-likelihood, where `s` is a column's standard
    /// deviation, as R's `ridge(..., theta = θ)`. This keeps collinear and separating terms finite.
    /// Estimates shrink, and so tests and intervals are approximate. The default is 0.
    pub fn ridge(self, theta: f64) -> Self {
        Self { ridge: theta, ..self }
    }

    /// Sets whether the covariance is the sandwich of Lin and Wei (1989). By default it is with
    /// [sampling weights](Cohort::weights), and is otherwise the inverse of the information.
    pub fn robust(self, robust: bool) -> Self {
        Self { robust: Some(robust), ..self }
    }

    /// Sets the level of the intervals. The default is 0.95.
    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// Sets whether to test for [`Proportionality`], which costs two more steps. By default not.
    pub fn check_proportionality(self, check_proportionality: bool) -> Self {
        Self { check_proportionality, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Fits the model.
    ///
    /// # Errors
    /// If there is no event, a term has not one value per subject, a setting is out of range,
    /// memory is short, or the monitor cancels.
    pub fn fit(&self, cohort: &Cohort, terms: &[Term]) -> Result<CoxFit> {
        let columns = columns_of(terms, cohort.n_subjects())?;
        let fitter = self.fitter(cohort, columns.len())?;
        let sets = RiskSets::new(cohort, &cohort.by_stratum());
        if sets.n_events == 0 {
            return Err(Error::NoEvents);
        }
        self.monitor.begin("Fitting the Cox model", 0);
        let (mut likelihood, solution) = fitter.solve(&sets, &columns, &self.monitor)?;
        let mut fit = CoxFit::new(&fitter, terms, &likelihood, &solution);
        if self.check_proportionality && fit.converged {
            fit.proportionality =
                Some(Proportionality::test(cohort, terms, &mut likelihood, &solution)?);
        }
        Ok(fit)
    }

    /// Checks the settings, and that a model of so many columns fits in memory.
    pub(crate) fn fitter<'a>(&'a self, cohort: &'a Cohort, n_columns: usize) -> Result<Fitter<'a>> {
        require((0.0..=1e12).contains(&self.ridge), "the ridge", self.ridge, "0 to 1e12")?;
        let width = n_columns as u64 + 8;
        let size = width.saturating_mul(2 * cohort.n_subjects() as u64 + 16 * width);
        memory::ensure(size, 8, "the Cox model", "use fewer terms")?;
        Ok(Fitter {
            settings: self,
            cohort,
            critical: critical_value(self.confidence)?,
            is_robust: self.robust.unwrap_or_else(|| cohort.has_sampling_weights()),
        })
    }
}

/// Valid settings for one cohort, with which a screen fits many models.
pub(crate) struct Fitter<'a> {
    settings: &'a Cox,
    cohort: &'a Cohort,
    pub(crate) critical: f64,
    is_robust: bool,
}

impl Fitter<'_> {
    /// The estimate for the last column, among `rows` in the order of [`Cohort::by_stratum`]. They
    /// may repeat, and must hold an event.
    pub(crate) fn last_effect(
        &self,
        rows: &[u32],
        columns: &[&[f64]],
    ) -> Result<Result<Estimate, Withheld>> {
        let mut rows = rows.to_vec();
        if self.settings.ridge == 0.0 {
            for covariate in &columns[..columns.len() - 1] {
                self.drop_riskless(&mut rows, covariate);
            }
        }
        let sets = RiskSets::new(self.cohort, &rows);
        let (likelihood, solution) = self.solve(&sets, columns, &Monitor::default())?;
        let covariance = solution.covariance(&likelihood, self.is_robust);
        Ok(solution.estimate(columns.len() - 1, &likelihood.design, &covariance, self.critical))
    }

    /// If all events have a column's least value, or all its greatest, then its coefficient is
    /// infinite and the other subjects have no risk. Dropping them gives at once the limit that
    /// takes over twenty steps to approach.
    fn drop_riskless(&self, rows: &mut Vec<u32>, column: &[f64]) {
        let value = |&row: &u32| column[row as usize];
        let mut of_events = rows.iter().filter(|&&row| self.cohort.events[row as usize]).map(value);
        let Some(shared) = of_events.next() else { return };
        let all = || rows.iter().map(value);
        if of_events.all(|it| it == shared)
            && (all().all(|it| it >= shared) || all().all(|it| it <= shared))
        {
            rows.retain(|row| value(row) == shared);
        }
    }

    fn solve<'a>(
        &self,
        sets: &'a RiskSets,
        columns: &[&[f64]],
        monitor: &Monitor,
    ) -> Result<(Likelihood<'a>, Solution)> {
        let design = Design::new(&sets.rows, columns);
        let penalties = design.penalties(columns, self.settings.ridge);
        let mut likelihood = Likelihood::new(sets, design, self.settings.ties);
        let solution = newton::maximize(&mut likelihood, penalties, monitor)?;
        Ok((likelihood, solution))
    }
}
