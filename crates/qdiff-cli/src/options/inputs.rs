use std::{
    ffi::OsStr,
    path::{Path, PathBuf},
};

use anyhow::Result;
use clap::Args;
use qdiff::{
    Normalization,
    io::{Dataset, read_gene_list},
    pipeline::{Input, Quality, Study},
};

use crate::{Context, options::Reading};

/// What to read, and which of its cells and genes to use.
#[derive(Args)]
#[allow(clippy::struct_field_names, reason = "the fields name the options")]
pub(crate) struct Inputs {
    /// An h5ad; a 10x, Visium, Xenium or MERSCOPE folder; a 10x .h5; or a CSV or TSV table. Several
    /// are read as one
    #[arg(value_name = "IN", required_unless_present = "sample_sheet")]
    inputs: Vec<PathBuf>,

    /// In place of IN: a table with a row per input, in the columns path, sample and any others
    #[arg(long, value_name = "TABLE", conflicts_with = "inputs", help_heading = "Input")]
    sample_sheet: Option<PathBuf>,

    #[command(flatten)]
    reading: Reading,

    /// The total to which each cell's counts are scaled: a number, or `median` [default: 10000]
    #[arg(long, value_name = "TOTAL", value_parser = normalization, help_heading = "Input")]
    pub(crate) normalize_to: Option<Normalization>,

    /// Add the columns of this table, which has a row per cell, or per label of its first column,
    /// such as cluster
    #[arg(long, value_name = "TABLE", help_heading = "Cells and genes")]
    obs: Vec<PathBuf>,

    /// Use only the cells that meet this, such as type=B,T or type!=B or 'age>60'
    #[arg(long = "where", value_name = "CONDITION", help_heading = "Cells and genes")]
    conditions: Vec<String>,

    /// Set aside the cells with fewer genes detected
    #[arg(long, value_name = "N", help_heading = "Cells and genes")]
    min_genes: Option<usize>,

    /// Set aside the cells with a greater share of mitochondrial counts, such as 0.1 or 10%
    #[arg(long, value_name = "SHARE", value_parser = share, help_heading = "Cells and genes")]
    max_mito: Option<f64>,

    /// Leave out these genes, such as 'MALAT1,MT-*', or those that a text file lists
    #[arg(long, value_name = "GENES", value_delimiter = ',', help_heading = "Cells and genes")]
    exclude_genes: Option<Vec<String>>,
}

fn share(text: &str) -> Result<f64, std::num::ParseFloatError> {
    text.strip_suffix('%').map_or_else(|| text.parse(), |it| Ok(it.parse::<f64>()? / 100.0))
}

impl Inputs {
    /// The study, as far as it takes to know its files.
    pub(crate) fn sources(&self) -> Result<Study> {
        let study = match &self.sample_sheet {
            Some(sheet) => Study::from_sheet(sheet)?,
            None => Study::new(&self.inputs),
        };
        Ok(self.obs.iter().fold(study, Study::annotate))
    }

    /// The files that list genes to exclude.
    pub(crate) fn gene_lists(&self) -> impl Iterator<Item = &String> {
        self.exclude_genes.iter().flatten().filter(|it| {
            let path = Path::new(it);
            let is_text = |it: &OsStr| {
                ["txt", "csv", "tsv", "gz"].iter().any(|end| it.eq_ignore_ascii_case(end))
            };
            path.is_file() || path.extension().is_some_and(is_text)
        })
    }

    /// Reads the values as the files have them.
    pub(crate) fn dataset(&self, context: &Context) -> Result<Dataset> {
        let mut quality = self.min_genes.into_iter().fold(Quality::default(), Quality::min_genes);
        quality = self.max_mito.into_iter().fold(quality, Quality::max_mito);
        if let Some(mut genes) = self.exclude_genes.clone() {
            for list in self.gene_lists() {
                genes.retain(|it| it != list);
                genes.extend(read_gene_list(list)?);
            }
            quality = quality.exclude_genes(genes);
        }
        let study = self.sources()?.settings(self.reading.settings(context)).quality(quality);
        Ok(self.conditions.iter().fold(study, Study::select).read()?)
    }

    /// Reads and normalises the values, and says what was read.
    pub(crate) fn read(&self, context: &Context) -> Result<Input> {
        self.read_to(Normalization::default(), context)
    }

    /// As `read`, with another default.
    pub(crate) fn read_to(&self, usual: Normalization, context: &Context) -> Result<Input> {
        let input = Input::new(self.dataset(context)?, self.normalize_to.unwrap_or(usual))?;
        context.console.report(&input.summary());
        Ok(input)
    }

    /// As `dataset`, and says what was read.
    pub(crate) fn read_unscaled(&self, context: &Context) -> Result<Dataset> {
        let dataset = self.dataset(context)?;
        let Dataset { matrix, scale, metadata } = &dataset;
        context.console.report(&qdiff::pipeline::describe(
            matrix,
            &format!("scale: {scale}"),
            metadata,
        ));
        Ok(dataset)
    }
}

fn normalization(text: &str) -> Result<Normalization, &'static str> {
    match text.parse() {
        Ok(total) => Ok(Normalization::Total(total)),
        Err(_) if text == "median" => Ok(Normalization::MedianTotal),
        Err(_) => Err("expected a number or `median`"),
    }
}
