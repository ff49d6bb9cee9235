use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::Args;
use qdiff::{
    io::{Metadata, Output, is_read_with},
    pipeline::{Destination, Outcome},
};

use crate::{Context, options::Inputs};

/// The inputs, and the output.
#[derive(Args)]
pub(crate) struct Files {
    /// An .h5ad for the input plus all results, or a .csv or .tsv for the main table [default:
    /// CSV on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,

    #[command(flatten)]
    pub(crate) inputs: Inputs,
}

impl Files {
    /// Claims the output. Call this first, so that a bad one costs no time.
    pub(crate) fn destination(&self) -> Result<Destination> {
        let destination = match &self.output {
            Some(path) if path.as_os_str() != "-" => Destination::file(path)?,
            _ => Destination::stdout(),
        };
        self.spare_inputs(&destination)?;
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
        self.spare_inputs(&destination)?;
        Ok(Some(destination))
    }

    /// Claims the output for a shard, which holds nothing of the input.
    pub(crate) fn for_part(&self, others: Option<&PathBuf>) -> Result<Output> {
        let path = self.output.as_ref().context("a shard needs a file; name one with -o")?;
        let study = self.inputs.sources()?;
        let lists = self.inputs.gene_lists().map(Path::new).chain(others.map(PathBuf::as_path));
        let is_input = study.paths().chain(lists).any(|it| is_read_with(it, path));
        ensure!(
            !is_input,
            "{} is an input, and would be lost; choose another name",
            path.display()
        );
        Ok(Output::create(path)?)
    }

    pub(crate) fn spare_inputs(&self, destination: &Destination) -> Result<()> {
        self.inputs.gene_lists().try_for_each(|it| destination.spare(it))?;
        Ok(destination.spare_study(&self.inputs.sources()?)?)
    }
}

impl Context<'_> {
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
