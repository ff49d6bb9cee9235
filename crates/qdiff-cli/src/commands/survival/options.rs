//! The options that the survival commands share.

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum};
use qdiff::{
    pipeline::{ClinicalTable, Formula, Patients},
    survival::{Cox, Ties},
};

use super::outputs::Outputs;
use crate::Context;

#[derive(Args)]
pub(super) struct Clinical {
    /// A CSV or TSV table with a row per patient
    table: PathBuf,

    /// The column of the times to the event or to censoring
    #[arg(long, value_name = "COLUMN")]
    time: String,

    /// The column that says which of the two it was: 0/1, 1/2 (2 is the event) or FALSE/TRUE
    #[arg(long, value_name = "COLUMN")]
    event: String,

    /// A .csv or .tsv for the main table [default: CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    pub(super) output: Option<PathBuf>,

    /// The level of intervals and bands
    #[arg(long, value_name = "LEVEL", default_value_t = 0.95)]
    pub(super) confidence: f64,

    /// The value that means the event, or several with commas; all others are censored
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true, help_heading = "Patients")]
    event_value: Option<String>,

    /// Use only rows that meet this, such as etype=2, 'arm!=A,B' or 'age>=60'; may be repeated
    #[arg(long = "where", value_name = "CONDITION", help_heading = "Patients")]
    conditions: Vec<String>,

    /// Join this table of scores, as `qdiff project` writes it, on the patients' names
    #[arg(long, value_name = "TABLE", help_heading = "Patients")]
    scores: Option<PathBuf>,

    /// The column of the patients' names [default: the first]
    #[arg(long, value_name = "COLUMN", help_heading = "Patients")]
    patient: Option<String>,

    /// Compare patients only within each combination of these columns
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', help_heading = "Model")]
    pub(super) strata: Vec<String>,

    /// The column of case weights; fractional ones make standard errors robust
    #[arg(long, value_name = "COLUMN", help_heading = "Model")]
    pub(super) weights: Option<String>,
}

#[derive(Args)]
pub(super) struct Model {
    /// The columns in the model; a:b is an interaction, and a*b stands for a,b,a:b
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', help_heading = "Model")]
    covariates: Vec<String>,

    /// Take these columns for labels, though they hold numbers
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', help_heading = "Model")]
    categorical: Vec<String>,

    /// The level that a column's others are compared with; may be repeated [default: the first]
    #[arg(long, value_name = "COLUMN=LEVEL", value_parser = reference, help_heading = "Model")]
    reference: Vec<(String, String)>,

    /// How events at the same time are handled
    #[arg(long, default_value = "efron", help_heading = "Model")]
    ties: TiesName,

    /// A penalty on the squared coefficients per standard deviation, as theta in R's ridge()
    #[arg(long, value_name = "THETA", default_value_t = 0.0, help_heading = "Model")]
    ridge: f64,

    /// Whether standard errors are robust [default: with fractional weights]
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", help_heading = "Model")]
    robust: Option<bool>,
}

#[derive(Clone, Copy, ValueEnum)]
enum TiesName {
    /// As in R and lifelines
    Efron,
    /// As in SAS, SPSS and Stata
    Breslow,
}

fn reference(text: &str) -> Result<(String, String), &'static str> {
    let (column, level) = text.split_once('=').ok_or("expected COLUMN=LEVEL")?;
    Ok((column.trim().into(), level.trim().into()))
}

impl Clinical {
    pub(super) fn outputs(&self) -> Outputs {
        Outputs::sparing([&self.table].into_iter().chain(&self.scores))
    }

    pub(super) fn read(&self, context: &Context) -> Result<Patients> {
        let mut table = ClinicalTable::new(&self.time, &self.event);
        table = self.event_value.iter().fold(table, ClinicalTable::event_value);
        table = self.conditions.iter().fold(table, ClinicalTable::select);
        table = self.scores.iter().fold(table, ClinicalTable::scores);
        let patients = self.patient.iter().fold(table, ClinicalTable::patient).read(&self.table)?;
        context.console.report(&patients.summary());
        Ok(patients)
    }
}

impl Model {
    pub(super) fn formula(&self, clinical: &Clinical) -> Formula {
        let mut it =
            self.categorical.iter().fold(Formula::new(&self.covariates), Formula::categorical);
        it = self.reference.iter().fold(it, |it, (column, level)| it.reference(column, level));
        it = clinical.strata.iter().fold(it, Formula::strata);
        clinical.weights.iter().fold(it, Formula::weights)
    }

    pub(super) fn cox(&self, clinical: &Clinical) -> Cox {
        let cox = Cox::default().ridge(self.ridge).confidence(clinical.confidence);
        self.robust.into_iter().fold(cox, Cox::robust).ties(match self.ties {
            TiesName::Efron => Ties::Efron,
            TiesName::Breslow => Ties::Breslow,
        })
    }
}
