use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use qdiff::{
    Normalization,
    io::{Metadata, Orientation, ReadSettings, Scale},
    pipeline::{Destination, Input, Outcome},
};

use crate::Context;

/// The input, how to read it, and the output.
#[derive(Args)]
pub(crate) struct Files {
    /// An h5ad, a 10x folder or .h5 file, or a CSV or TSV table
    #[arg(value_name = "IN")]
    pub(crate) input: PathBuf,

    /// An .h5ad for the input plus all results, or a .csv or .tsv for the main table [default:
    /// CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    /// Read this layer of an h5ad, or `raw`, and not X
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    layer: Option<String>,

    /// What the values are, where that is not evident
    #[arg(long, help_heading = "Input")]
    scale: Option<ScaleName>,

    /// Where a table has its cells, where that is not evident
    #[arg(long, help_heading = "Input")]
    cells_in: Option<CellsIn>,

    /// The total to which each cell's counts are scaled: a number, or `median` [default: 10000]
    #[arg(long, value_name = "TOTAL", value_parser = normalization, help_heading = "Input")]
    pub(crate) normalize_to: Option<Normalization>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum ScaleName {
    Counts,
    Log,
}

#[derive(Clone, Copy, ValueEnum)]
enum CellsIn {
    Rows,
    Columns,
}

impl ScaleName {
    /// The settings for reading a layer on a scale.
    pub(crate) fn settings(
        scale: Option<Self>,
        layer: Option<&str>,
        context: &Context,
    ) -> ReadSettings {
        let settings = ReadSettings::default().monitor(context.console.monitor());
        let settings = layer.into_iter().fold(settings, ReadSettings::layer);
        match scale {
            Some(Self::Counts) => settings.scale(Scale::Counts),
            Some(Self::Log) => settings.scale(Scale::Log),
            None => settings,
        }
    }
}

fn normalization(text: &str) -> Result<Normalization, &'static str> {
    match text.parse() {
        Ok(total) => Ok(Normalization::Total(total)),
        Err(_) if text == "median" => Ok(Normalization::MedianTotal),
        Err(_) => Err("expected a number or `median`"),
    }
}

impl Files {
    pub(crate) fn read_settings(&self, context: &Context) -> ReadSettings {
        let settings = ScaleName::settings(self.scale, self.layer.as_deref(), context);
        match self.cells_in {
            Some(CellsIn::Rows) => settings.cells_in(Orientation::Rows),
            Some(CellsIn::Columns) => settings.cells_in(Orientation::Columns),
            None => settings,
        }
    }

    /// Claims the output. Call this first, so that a bad one costs no time.
    pub(crate) fn destination(&self) -> Result<Destination> {
        let destination = match &self.output {
            Some(path) if path.as_os_str() != "-" => Destination::file(path)?,
            _ => Destination::stdout(),
        };
        if !destination.is_h5ad() {
            destination.spare(&self.input)?;
        }
        Ok(destination)
    }

    /// Claims the file of a second table, if one is asked for.
    pub(crate) fn side_table(&self, path: Option<&PathBuf>) -> Result<Option<Destination>> {
        let Some(path) = path else { return Ok(None) };
        ensure!(
            self.output.as_ref() != Some(path),
            "two outputs are both called {}",
            path.display()
        );
        let destination = Destination::file(path)?;
        ensure!(!destination.is_h5ad(), "{} is for a table; expected .csv or .tsv", path.display());
        destination.spare(&self.input)?;
        Ok(Some(destination))
    }

    pub(crate) fn read(&self, context: &Context) -> Result<Input> {
        let input = Input::read(
            &self.input,
            &self.read_settings(context),
            self.normalize_to.unwrap_or_default(),
        )?;
        context.console.report(&input.summary());
        Ok(input)
    }
}

impl Context {
    /// Shows the summary of a step that has just run.
    pub(crate) fn reported<T: Outcome>(&self, outcome: qdiff::pipeline::Result<T>) -> Result<T> {
        let outcome = outcome?;
        self.console.report(&outcome.summary());
        Ok(outcome)
    }

    pub(crate) fn save(
        &self,
        to: Destination,
        input: &Metadata,
        outcomes: &[&dyn Outcome],
    ) -> Result<()> {
        self.console.begin_writing()?;
        Ok(to.save(input, outcomes)?)
    }
}
