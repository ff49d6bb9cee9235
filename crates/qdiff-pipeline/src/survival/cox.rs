use qdiff_io::{Annotations, Metadata};
use qdiff_plot::{Figure, ForestPlot, ForestRow};
use qdiff_survival::{ChiSquare, Coefficient, Cox, CoxFit, Prediction};

use super::{
    Formula, Patients,
    cases::{Cases, Model},
    report::{self, chance, ratio, test_words},
};
use crate::{Error, Frame, Outcome, Result, Table, words::first_few};

/// Fits a Cox model to the patients who have all its values.
///
/// ```
/// use qdiff_pipeline::{ClinicalTable, CoxStep, Formula, TrialFiles};
/// # let folder = tempfile::tempdir()?;
/// # let files = TrialFiles::create(&folder)?;
/// # files.save(qdiff_sim::TrialSimulator::new(200).cells(1).genes(16).simulate()?)?;
///
/// let patients = ClinicalTable::new("months", "died").read(&files.clinical)?;
/// let model = CoxStep::new(Formula::new(["arm*age"]).reference("arm", "drug")).run(&patients)?;
/// let terms: Vec<_> = model.fit.coefficients.iter().map(|it| &it.name).collect();
/// assert_eq!(terms, ["arm=control", "age", "arm=control:age"]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct CoxStep {
    formula: Formula,
    cox: Cox,
}

/// A fitted Cox model.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CoxOutcome {
    /// The fit, with its check of proportional hazards.
    pub fit: CoxFit,
    model: Model,
    size: String,
    notes: Vec<String>,
}

impl CoxStep {
    /// Starts with the model's columns.
    pub fn new(formula: Formula) -> Self {
        Self { formula, cox: Cox::default() }
    }

    /// Sets the ties, the ridge, the confidence level and the monitor.
    pub fn cox(self, cox: Cox) -> Self {
        Self { cox, ..self }
    }

    /// Fits the model.
    ///
    /// # Errors
    /// If a column or a level is not there, a value is out of range, every row lacks a value, or as
    /// [`Cox::fit`].
    pub fn run(&self, patients: &Patients) -> Result<CoxOutcome> {
        let cases = Cases::new(patients, &self.formula, &[])?;
        let cox = self.cox.clone().check_proportionality(true);
        let fit = cox.fit(&cases.cohort, &cases.model.terms()?)?;
        Ok(CoxOutcome { fit, size: cases.size(), model: cases.model, notes: cases.notes })
    }
}

impl CoxOutcome {
    /// The table `term,coef,se,hazard_ratio,p_value,lower,upper,z,note`. A coefficient that is
    /// withheld has only its note.
    pub fn table(&self) -> Frame {
        let all = &self.fit.coefficients;
        let estimates = || all.iter().map(|it| it.estimate.ok());
        let note = |it: &Coefficient| it.estimate.err().map_or_default(|it| it.to_string());
        Frame::default()
            .texts("term", all.iter().map(|it| &it.name))
            .optional("coef", estimates().map(|it| Some(it?.coef)))
            .optional("se", estimates().map(|it| Some(it?.se)))
            .optional("hazard_ratio", estimates().map(|it| Some(it?.hazard_ratio())))
            .optional("p_value", estimates().map(|it| Some(it?.p_value())))
            .optional("lower", estimates().map(|it| Some(it?.interval[0])))
            .optional("upper", estimates().map(|it| Some(it?.interval[1])))
            .optional("z", estimates().map(|it| Some(it?.z())))
            .texts("note", all.iter().map(note))
    }

    /// The table `name,term,value,df,p_value`: the log-likelihoods, the concordance, the tests of
    /// the whole model, and those of proportional hazards.
    pub fn statistics(&self) -> Frame {
        let fit = &self.fit;
        let values = [
            ("log_likelihood", Some(fit.log_likelihood)),
            ("null_log_likelihood", Some(fit.null_log_likelihood)),
            ("concordance", fit.concordance),
        ];
        let mut rows: Vec<_> = values.map(|(name, value)| (name, "", value, None)).into();
        let of_terms = fit.proportionality.iter().flat_map(|it| &it.terms);
        let tests = self.tests().map(|(name, test)| (name, "", test));
        let tests =
            tests.chain(of_terms.map(|(term, test)| ("proportional hazards", &**term, *test)));
        rows.extend(tests.map(|(name, term, test)| (name, term, Some(test.statistic), Some(test))));
        Frame::default()
            .texts("name", rows.iter().map(|it| it.0.to_lowercase().replace(' ', "_")))
            .texts("term", rows.iter().map(|it| it.1))
            .optional("value", rows.iter().map(|it| it.2))
            .optional("df", rows.iter().map(|it| Some(it.3?.df)))
            .optional("p_value", rows.iter().map(|it| Some(it.3?.p_value)))
    }

    /// The table `profile,stratum,time,cumulative_hazard,survival` for patients such as
    /// `age=60,arm=drug`. What a profile does not set is at its mean or its reference level.
    /// Without profiles it is the baseline, with every column at 0.
    ///
    /// # Errors
    /// If a profile sets what the model lacks, or a coefficient is infinite.
    pub fn predictions(&self, profiles: &[String]) -> Result<Frame> {
        let profile = |it: &String| Ok::<_, Error>((it.clone(), self.model.profile(it)?));
        let mut patients: Vec<_> = profiles.iter().map(profile).collect::<Result<_>>()?;
        if patients.is_empty() {
            patients.push(("baseline".into(), vec![0.0; self.fit.coefficients.len()]));
        }
        let mut curves: Vec<(&String, &String, Prediction)> = Vec::new();
        for (name, values) in &patients {
            for (code, stratum) in (0..).zip(&self.model.strata) {
                curves.push((name, stratum, self.fit.predict(values, code)?));
            }
        }
        let steps = || curves.iter().flat_map(|it| (0..it.2.times.len()).map(move |at| (it, at)));
        Ok(Frame::default()
            .texts("profile", steps().map(|(it, _)| it.0))
            .texts("stratum", steps().map(|(it, _)| it.1))
            .doubles("time", steps().map(|(it, at)| it.2.times[at]))
            .doubles("cumulative_hazard", steps().map(|(it, at)| it.2.cumulative_hazard[at]))
            .doubles("survival", steps().map(|(it, at)| it.2.survival[at])))
    }

    /// The forest plot of the hazard ratios.
    ///
    /// # Errors
    /// If there are over 200.
    pub fn figure(&self) -> Result<Figure> {
        let row = |it: &Coefficient| ForestRow {
            heading: it.name.clone(),
            ratio: it.estimate.ok().map(ratio),
            note: it
                .estimate
                .map_or_else(|it| it.to_string(), |it| format!("p = {}", chance(it.p_value()))),
            ..ForestRow::default()
        };
        let rows: Vec<_> = self.fit.coefficients.iter().map(row).collect();
        Ok(ForestPlot::default().title(format!("Cox model of {}", self.size)).draw(&rows)?)
    }

    /// The tests of the whole model that were made.
    fn tests(&self) -> impl Iterator<Item = (&'static str, ChiSquare)> {
        let tests = [
            ("likelihood ratio", Some(self.fit.likelihood_ratio)),
            ("Wald", self.fit.wald),
            ("score", self.fit.score),
            ("proportional hazards", self.fit.proportionality.as_ref().map(|it| it.global)),
        ];
        tests.into_iter().filter_map(|(name, test)| Some((name, test?)))
    }
}

impl Outcome for CoxOutcome {
    fn summary(&self) -> Vec<String> {
        let fit = &self.fit;
        let errors = if fit.is_robust { " and robust standard errors" } else { "" };
        let mut lines =
            vec![format!("Fitted a Cox model to {}, with {:?} ties{errors}", self.size, fit.ties)];
        lines.extend(self.notes.clone());
        lines.push(format!("log-likelihood {:.6}", fit.log_likelihood));
        lines.extend(fit.concordance.map(|it| format!("concordance {it:.3}")));
        lines
            .extend(self.tests().map(|(name, test)| format!("{name} test: {}", test_words(&test))));

        let terms = fit.proportionality.iter().flat_map(|it| &it.terms);
        let drifting = first_few(terms.filter(|it| it.1.p_value < 0.05).map(|it| it.0.clone()), 8);
        if !drifting.is_empty() {
            lines.push(format!("the hazard ratio may change over time (p < 0.05): {drifting}"));
        }
        lines.extend(report::withheld(fit));
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        report::annotate(annotations, "survival_cox", self.table());
    }

    fn write_table(&self, _: &Metadata, table: Table<'_>) -> Result<()> {
        self.table().write(table)
    }
}
