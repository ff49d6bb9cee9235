use std::path::{Path, PathBuf};

use qdiff_io::{Sheet, SheetColumn};

use super::{events, join::Join};
use crate::{
    Error, Result,
    condition::{self, Columns as _},
    words::{count, grouped},
};

/// How to read a clinical table: which columns hold the outcome, and which rows count.
///
/// Events may be written as 0/1, as 1/2 with 2 for the event, or as FALSE/TRUE. Anything else,
/// and a column that holds only 1, needs an [`event_value`](Self::event_value).
///
/// ```
/// use qdiff_pipeline::ClinicalTable;
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("clinical.csv");
/// std::fs::write(&path, "days,status,msi\n30,dead,high\n45,alive,low\n50,dead,low\n")?;
///
/// let table = ClinicalTable::new("days", "status").event_value("dead").select("msi != high");
/// assert_eq!(table.read(&path)?.n_patients(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct ClinicalTable {
    time: String,
    event: String,
    event_value: Option<String>,
    conditions: Vec<String>,
    patient: Option<String>,
    scores: Option<PathBuf>,
}

/// The selected rows of a clinical table, with their scores if any.
#[derive(Debug, Clone)]
pub struct Patients {
    pub(super) time: String,
    pub(super) event: String,
    patient: Option<String>,
    clinical: Source,
    pub(super) scores: Option<Source>,
    /// For each row of the clinical table.
    events: Vec<Option<bool>>,
    notes: Vec<String>,
}

/// A table, and each patient's row in it.
#[derive(Debug, Clone)]
pub(super) struct Source {
    pub(super) sheet: Sheet,
    pub(super) rows: Vec<usize>,
}

impl ClinicalTable {
    /// Starts with the headings of the times and of the events.
    pub fn new(time: impl Into<String>, event: impl Into<String>) -> Self {
        let (time, event) = (time.into(), event.into());
        Self { time, event, event_value: None, conditions: Vec::new(), patient: None, scores: None }
    }

    /// Sets the value that means the event, or several with commas. All others are censored.
    pub fn event_value(self, value: impl Into<String>) -> Self {
        Self { event_value: Some(value.into()), ..self }
    }

    /// Adds a condition that rows must meet, such as `etype=2`, `arm!=A,B` or `age>=60`. A row
    /// without a value does not meet it.
    pub fn select(mut self, condition: impl Into<String>) -> Self {
        self.conditions.push(condition.into());
        self
    }

    /// Sets the column that names the patients. The default is the first.
    pub fn patient(self, column: impl Into<String>) -> Self {
        Self { patient: Some(column.into()), ..self }
    }

    /// Joins a table with a row per patient, as [`ProjectStep`](crate::ProjectStep) writes. Its
    /// names are in the column headed like the patients', or else the first.
    pub fn scores(self, path: impl Into<PathBuf>) -> Self {
        Self { scores: Some(path.into()), ..self }
    }

    /// Reads the table, selects its rows and joins the scores.
    ///
    /// # Errors
    /// If a file cannot be read, a column or a named value is not there, the events are ambiguous,
    /// no row is left, or a patient that is joined has several rows.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Patients> {
        let sheet = Sheet::read(path)?;
        self.patient.iter().chain([&self.time]).try_for_each(|it| sheet.column(it).map(drop))?;
        let (events, coding) =
            events::read(sheet.column(&self.event)?, self.event_value.as_deref())?;
        let mut notes: Vec<_> = sheet.notes().iter().map(ToString::to_string).collect();
        notes.push(coding);

        let mut rows: Vec<_> = (0..sheet.n_rows()).collect();
        for condition in &self.conditions {
            let (meets, before) = (condition::evaluate(condition, &sheet)?, rows.len());
            let n_missing = rows.iter().filter(|&&row| meets[row].is_none()).count();
            rows.retain(|&row| meets[row] == Some(true));
            if rows.is_empty() {
                return Err(Error::Data(format!("no row is left by {condition:?}")));
            }
            let (n_out, n_missing) = (count(before - rows.len(), "row"), grouped(n_missing));
            notes.push(format!("{condition} left out {n_out}, {n_missing} for a missing value"));
        }
        let mut patients = Patients {
            time: self.time.clone(),
            event: self.event.clone(),
            patient: self.patient.clone(),
            clinical: Source { sheet, rows },
            scores: None,
            events,
            notes,
        };
        if let Some(path) = &self.scores {
            patients.join_scores(Sheet::read(path)?)?;
        }
        Ok(patients)
    }
}

impl Patients {
    /// The number of rows that were selected and matched.
    pub fn n_patients(&self) -> usize {
        self.clinical.rows.len()
    }

    /// What was read, a line for each fact.
    pub fn summary(&self) -> Vec<String> {
        let (all, kept) = (count(self.clinical.sheet.n_rows(), "row"), grouped(self.n_patients()));
        [format!("Read {all}, and selected {kept}")].into_iter().chain(self.notes.clone()).collect()
    }

    /// The scores, if only they have that column, and otherwise the clinical table.
    pub(super) fn source_of(&self, heading: &str) -> &Source {
        let sources = || [&self.clinical].into_iter().chain(&self.scores);
        let exact = sources().find(|it| it.sheet.headings().iter().any(|it| it == heading));
        exact.or_else(|| sources().find(|it| it.sheet.has(heading))).unwrap_or(&self.clinical)
    }

    /// A column, and each patient's row in it.
    pub(super) fn column(&self, heading: &str) -> Result<(SheetColumn<'_>, &[usize])> {
        let source = self.source_of(heading);
        Ok((source.sheet.column(heading)?, &source.rows))
    }

    pub(super) fn has(&self, heading: &str) -> bool {
        self.source_of(heading).sheet.has(heading)
    }

    pub(super) fn events(&self) -> impl Iterator<Item = Option<bool>> {
        self.clinical.rows.iter().map(|&row| self.events[row])
    }

    pub(super) fn names(&self) -> Result<Vec<Option<&str>>> {
        let column = self.name_column()?;
        Ok(self.clinical.rows.iter().map(|&row| column.text(row)).collect())
    }

    /// The column of the scores' sheet that names its rows.
    pub(super) fn names_in<'a>(&self, scores: &'a Sheet) -> Result<SheetColumn<'a>> {
        Ok(scores.column(self.name_column()?.heading()).unwrap_or(scores.first_column()))
    }

    fn name_column(&self) -> Result<SheetColumn<'_>> {
        let sheet = &self.clinical.sheet;
        Ok(self.patient.as_ref().map_or(Ok(sheet.first_column()), |it| sheet.column(it))?)
    }

    fn join_scores(&mut self, sheet: Sheet) -> Result<()> {
        let samples: Vec<_> = self.names_in(&sheet)?.texts().collect();
        let join = Join::new(&self.names()?, &samples, &sheet.path().display().to_string())?;
        let matched = self.clinical.rows.iter().zip(join.rows).filter_map(|(a, b)| Some((*a, b?)));
        let (own, rows) = matched.unzip();
        (self.clinical.rows, self.scores) = (own, Some(Source { sheet, rows }));
        self.notes.extend(join.notes);
        Ok(())
    }
}
