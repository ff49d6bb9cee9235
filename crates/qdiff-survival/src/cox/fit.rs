//! A fitted model.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::{
    Fitter, Proportionality, Ties, concordance::concordance, likelihood::Likelihood,
    newton::Solution,
};
use crate::{
    ChiSquare, Error, Estimate, Result, Term, Withheld,
    cholesky::Cholesky,
    error::{check_covariate, check_length},
};

/// One column of a fitted model.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Coefficient {
    /// The column's name, such as `age` or `stage=III`.
    pub name: String,
    /// The log hazard ratio of one more unit, or why there is none.
    pub estimate: Result<Estimate, Withheld>,
}

/// The result of [`Cox::fit`](crate::Cox::fit).
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CoxFit {
    /// One for each column of each term, in order.
    pub coefficients: Vec<Coefficient>,
    /// Their covariance, which is 0 in the rows and columns of those withheld.
    pub covariance: Array2<f64>,
    /// The partial log-likelihood, without any ridge.
    pub log_likelihood: f64,
    /// The same with all coefficients at 0.
    pub null_log_likelihood: f64,
    /// The likelihood-ratio test that all coefficients are 0. Like the score test, it takes
    /// weights for counts of subjects.
    pub likelihood_ratio: ChiSquare,
    /// The Wald test of the same, unless a coefficient is infinite.
    pub wald: Option<ChiSquare>,
    /// The score test of the same, unless a coefficient is infinite.
    pub score: Option<ChiSquare>,
    /// Harrell's concordance within strata, unless nobody outlasts another's event.
    pub concordance: Option<f64>,
    /// The check of proportional hazards, if it was asked for and no coefficient is infinite.
    pub proportionality: Option<Proportionality>,
    /// How ties were handled.
    pub ties: Ties,
    /// Whether the covariance is the robust one.
    pub is_robust: bool,
    /// The Newton steps taken.
    pub iterations: usize,
    /// Whether the likelihood has a maximum. If not, some coefficient is
    /// [infinite](Withheld::Infinite), and the others are estimated in that limit.
    pub converged: bool,
    /// Each column's centre and coefficient, withheld or not.
    slopes: Vec<(f64, f64)>,
    /// For each stratum, the times of events, descending, and the log hazard at the centres.
    baselines: BTreeMap<u32, Vec<(f64, f64)>>,
}

/// The curve that a model predicts for one subject.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Prediction {
    /// The times of the stratum's events, ascending.
    pub times: Vec<f64>,
    /// The cumulative hazard `H` from each time on.
    pub cumulative_hazard: Vec<f64>,
    /// `exp(-H)`.
    pub survival: Vec<f64>,
}

impl CoxFit {
    pub(super) fn new(
        fitter: &Fitter<'_>,
        terms: &[Term],
        likelihood: &Likelihood<'_>,
        solution: &Solution,
    ) -> Self {
        let Solution { beta, withheld, factor, .. } = solution;
        let (design, p) = (&likelihood.design, beta.len());
        let covariance = solution.covariance(likelihood, fitter.is_robust);
        let coefficient = |(column, name): (usize, &str)| Coefficient {
            name: name.into(),
            estimate: solution.estimate(column, design, &covariance, fitter.critical),
        };
        let gain = |j: usize| if withheld[j].is_some() { 0.0 } else { design.gains[j] };

        let df = factor.rank() as f64 - factor.inverse().diagonal().dot(&solution.penalties);
        let converged = !withheld.contains(&Some(Withheld::Infinite));
        let test = |statistic| converged.then(|| ChiSquare::new(statistic, df));
        let (log_likelihood, null_log_likelihood) =
            (solution.summit.log_likelihood, solution.null_log_likelihood);

        let mut baselines: BTreeMap<_, Vec<_>> =
            fitter.cohort.strata.chunk_by(u32::eq).map(|run| (run[0], Vec::new())).collect();
        for (time, it) in likelihood.sets.times.iter().zip(&likelihood.baselines) {
            let step = (time.time, it.hazard.ln() - it.offset);
            baselines.entry(time.stratum).or_default().push(step);
        }
        let names = terms.iter().flat_map(Term::column_names);
        Self {
            coefficients: names.enumerate().map(coefficient).collect(),
            covariance: Array2::from_shape_fn((p, p), |(i, j)| {
                covariance[(i, j)] * gain(i) * gain(j)
            }),
            log_likelihood,
            null_log_likelihood,
            likelihood_ratio: ChiSquare::new(2.0 * (log_likelihood - null_log_likelihood), df),
            wald: test(Cholesky::new(&covariance).quadratic(beta)),
            score: test(solution.score_statistic),
            concordance: concordance(likelihood.sets, &likelihood.predictors),
            proportionality: None,
            ties: fitter.settings.ties,
            is_robust: fitter.is_robust,
            iterations: solution.iterations,
            converged,
            slopes: (0..p).map(|j| (design.centers[j], beta[j] * design.gains[j])).collect(),
            baselines,
        }
    }

    /// The curve of a subject with these `values`, one per coefficient, as R's `survfit` of a
    /// model. The hazard is Breslow's estimate, or its like for Efron's ties. A cohort without
    /// strata is stratum 0. Constant and collinear columns have no effect.
    ///
    /// # Errors
    /// If a coefficient is infinite, the cohort had no such stratum, or the values do not fit.
    ///
    /// ```
    /// use qdiff_survival::{Cohort, Cox, Term};
    ///
    /// let cohort = Cohort::new(&[1.0, 2.0, 3.0], &[true; 3])?;
    /// let fit = Cox::default().fit(&cohort, &[Term::numeric("dose", [1.0, 0.0, 1.0])?])?;
    /// let (dosed, baseline) = (fit.predict(&[1.0], 0)?, fit.baseline(0)?);
    /// assert_eq!(dosed.times, [1.0, 2.0, 3.0]);
    /// assert!(dosed.survival[1] > baseline.survival[1]);
    /// # Ok::<(), qdiff_survival::Error>(())
    /// ```
    pub fn predict(&self, values: &[f64], stratum: u32) -> Result<Prediction> {
        check_length("the subject", values.len(), self.slopes.len())?;
        check_covariate("the subject's value", values)?;
        let is_infinite = |it: &&Coefficient| it.estimate == Err(Withheld::Infinite);
        if let Some(Coefficient { name, .. }) = self.coefficients.iter().find(is_infinite) {
            let problem =
                format!("no curve can be predicted: the coefficient of {name} is infinite");
            return Err(Error::Unsupported(problem));
        }
        let steps = self.baselines.get(&stratum).ok_or_else(|| Error::Level {
            name: "the stratum".into(),
            level: stratum.to_string(),
            available: self.baselines.keys().map(u32::to_string).collect(),
        })?;
        let effects = values.iter().zip(&self.slopes).map(|(x, (center, b))| (x - center) * b);
        let predictor: f64 = effects.sum();
        let (mut curve, mut hazard) = (Prediction::default(), 0.0);
        for &(time, log_hazard) in steps.iter().rev() {
            hazard += (log_hazard + predictor).exp();
            curve.times.push(time);
            curve.cumulative_hazard.push(hazard);
            curve.survival.push((-hazard).exp());
        }
        Ok(curve)
    }

    /// The curve with every column at 0, as R's `basehaz(fit, centered = FALSE)`.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn baseline(&self, stratum: u32) -> Result<Prediction> {
        self.predict(&vec![0.0; self.slopes.len()], stratum)
    }
}
