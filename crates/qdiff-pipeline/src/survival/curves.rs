use qdiff_io::{Annotations, Metadata};
use qdiff_plot::{Figure, SurvivalPanel, SurvivalPlot};
use qdiff_survival::{ChiSquare, Curve, KaplanMeier, LogRank, log_rank};

use super::{
    Formula, Patients,
    cases::Cases,
    report::{self, chance, curve_table, drawable, test_words},
    variable::combine,
};
use crate::{
    Error, Frame, Outcome, Result, Table,
    words::{count, quoted},
};

/// As many as a figure has colours.
const MOST_GROUPS: usize = 48;
/// What a group that expects less than one event may add to the log-rank statistic. One such event
/// adds about `1 / E`, which is read as a far smaller chance than the `E` that it has.
const MOST_FROM_SMALL_GROUP: f64 = 10.0;

/// Estimates a Kaplan-Meier curve for each group of patients, and compares them by log-rank test.
///
/// ```
/// use qdiff_pipeline::{ClinicalTable, CurveStep, TrialFiles};
/// # let folder = tempfile::tempdir()?;
/// # let files = TrialFiles::create(&folder)?;
/// # files.save(qdiff_sim::TrialSimulator::new(200).cells(1).genes(16).simulate()?)?;
///
/// let patients = ClinicalTable::new("months", "died").read(&files.clinical)?;
/// let arms = CurveStep::default().by("arm").run(&patients)?;
/// assert_eq!(arms.curves[1].at_risk(0.0), 100.0);
/// assert!(arms.figure()?.svg()?.contains(">arm=drug<"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct CurveStep {
    by: Vec<String>,
    formula: Formula,
    estimator: KaplanMeier,
}

/// The curves of the groups.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct CurveOutcome {
    /// The name of each group, such as `arm=drug`.
    pub names: Vec<String>,
    /// The curve of each.
    pub curves: Vec<Curve>,
    /// The comparison, given two groups, an event and whole weights.
    pub log_rank: Option<LogRank>,
    time: String,
    size: String,
    notes: Vec<String>,
}

impl CurveStep {
    /// Adds a column whose values divide the patients. Without one there is a single curve.
    pub fn by(mut self, column: impl Into<String>) -> Self {
        self.by.push(column.into());
        self
    }

    /// Adds a column within whose levels the log-rank test compares. The curves pool them.
    pub fn strata(self, column: impl Into<String>) -> Self {
        Self { formula: self.formula.strata(column), ..self }
    }

    /// Sets the column of [case weights](qdiff_survival::Cohort::weights).
    pub fn weights(self, column: impl Into<String>) -> Self {
        Self { formula: self.formula.weights(column), ..self }
    }

    /// Sets the level and the scale of the bands.
    pub fn estimator(self, estimator: KaplanMeier) -> Self {
        Self { estimator, ..self }
    }

    /// Estimates the curves.
    ///
    /// # Errors
    /// If a column is not there, a value is out of range, every row lacks a value, or there are
    /// over 48 groups.
    pub fn run(&self, patients: &Patients) -> Result<CurveOutcome> {
        let cases = Cases::new(patients, &self.formula, &self.by)?;
        let (size, Cases { cohort, groups, mut notes, .. }) = (cases.size(), cases);
        let (codes, names) = combine(&groups, cohort.n_subjects());
        if names.len() > MOST_GROUPS {
            let (by, n) = (quoted(&self.by), names.len());
            return Err(Error::Data(format!(
                "{by} makes {n} groups; expected up to {MOST_GROUPS}"
            )));
        }
        let comparison = (names.len() > 1).then(|| log_rank(&cohort, &codes)).transpose();
        notes.extend(comparison.as_ref().err().map(|cause| format!("no comparison: {cause}")));
        Ok(CurveOutcome {
            curves: self.estimator.fit_groups(&cohort, &codes)?,
            log_rank: comparison.ok().flatten(),
            time: patients.time.clone(),
            names,
            size,
            notes,
        })
    }
}

impl CurveOutcome {
    /// The table `group,time,at_risk,events,censored,survival,se,lower,upper`.
    pub fn table(&self) -> Frame {
        curve_table(self.names.iter().cloned().zip(&self.curves))
    }

    /// The table `group,patients,events,expected,median,lower,upper,log_rank,df,p_value`. The
    /// test is of all groups, and is the same in each row. It has no p-value if much of the
    /// statistic comes from a group that expects less than one event.
    pub fn statistics(&self) -> Frame {
        let (curves, test) = (|| self.curves.iter(), self.log_rank.as_ref().map(|it| it.test));
        let expected = |group: usize| Some(self.log_rank.as_ref()?.expected[group]);
        Frame::default()
            .texts("group", &self.names)
            .doubles("patients", curves().map(|it| it.at_risk(0.0)))
            .doubles("events", curves().map(count_events))
            .optional("expected", (0..self.curves.len()).map(expected))
            .optional("median", curves().map(|it| it.median.time))
            .optional("lower", curves().map(|it| it.median.interval[0]))
            .optional("upper", curves().map(|it| it.median.interval[1]))
            .optional("log_rank", curves().map(|_| Some(test?.statistic)))
            .optional("df", curves().map(|_| Some(test?.df)))
            .optional("p_value", curves().map(|_| Some(self.test()?.p_value)))
    }

    /// The curves with their bands and the numbers at risk.
    ///
    /// # Errors
    /// As [`SurvivalPlot::draw`].
    pub fn figure(&self) -> Result<Figure> {
        let test = self.test().map(|it| format!("; log-rank p = {}", chance(it.p_value)));
        let curves =
            self.names.iter().zip(&self.curves).map(|(name, it)| drawable(name.clone(), it));
        let title = format!("{}{}", self.size, test.unwrap_or_default());
        let panel = SurvivalPanel { title, curves: curves.collect() };
        Ok(SurvivalPlot::default().time_label(&self.time).draw(&[panel])?)
    }

    /// The log-rank test, unless a group is too small for its p-value to be believed.
    fn test(&self) -> Option<ChiSquare> {
        self.log_rank.as_ref().filter(|_| self.small_groups().next().is_none()).map(|it| it.test)
    }

    /// Those that expect less than one event, and have far more.
    fn small_groups(&self) -> impl Iterator<Item = &String> {
        let counts = self.log_rank.iter().flat_map(|it| it.observed.iter().zip(&it.expected));
        let is_small = |(&observed, &expected): (&f64, &f64)| {
            expected < 1.0 && (observed - expected).powi(2) > MOST_FROM_SMALL_GROUP * expected
        };
        self.names.iter().zip(counts.map(is_small)).filter(|it| it.1).map(|it| it.0)
    }
}

fn count_events(curve: &Curve) -> f64 {
    curve.steps.iter().map(|step| step.events).sum()
}

impl Outcome for CurveOutcome {
    fn summary(&self) -> Vec<String> {
        let mut lines =
            vec![format!("Estimated {} for {}", count(self.curves.len(), "curve"), self.size)];
        lines.extend(self.notes.clone());
        let time = |it: Option<f64>| it.map_or("not reached".into(), |it| (it as f32).to_string());
        for (name, curve) in self.names.iter().zip(&self.curves) {
            let (n, events) = (curve.at_risk(0.0) as f32, count_events(curve) as f32);
            let (median, [lower, upper]) =
                (time(curve.median.time), curve.median.interval.map(time));
            let interval = curve.median.interval[0].map(|_| format!(" ({lower} to {upper})"));
            let interval = interval.unwrap_or_default();
            lines.push(format!("{name}: {events} of {n} had the event; median {median}{interval}"));
        }
        if let Some(test) = self.test() {
            lines.push(format!("log-rank test: {}", test_words(&test)));
        } else if self.log_rank.is_some() {
            let small = quoted(self.small_groups());
            lines.push(format!("no log-rank p-value: less than one event is expected in {small}"));
        }
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        report::annotate(annotations, "survival_curves", self.table());
    }

    fn write_table(&self, _: &Metadata, table: Table<'_>) -> Result<()> {
        self.table().write(table)
    }
}
