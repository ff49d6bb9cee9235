use std::path::PathBuf;

use clap::Args;

use crate::{Context, console, options::Reading};

/// Show what a file holds: shape, scale, layers, coordinates and columns
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff info cells.h5ad")]
pub(crate) struct Arguments {
    /// Any one file or folder that the other commands read
    #[arg(value_name = "IN")]
    input: PathBuf,

    #[command(flatten)]
    reading: Reading,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let lines = qdiff::pipeline::info(&self.input, &self.reading.settings(context))?;
        context.console.begin_writing()?;
        Ok(console::print((lines.join("\n") + "\n").as_bytes())?)
    }
}
