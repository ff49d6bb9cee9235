use clap::Args;
use qdiff::pipeline::GraphStep;

use crate::{
    Context,
    options::{Files, KernelOptions},
};

/// Build the graph of cells over all genes
///
/// The table has source, target and weight, each edge once. In an h5ad, scanpy's tools find the
/// graph with neighbors_key="qdiff".
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff graph cells.h5ad -o cells.h5ad")]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,

    /// The name of the graph in an h5ad [default: qdiff]
    #[arg(long, value_name = "KEY")]
    key_added: Option<String>,

    #[command(flatten)]
    kernel: KernelOptions,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let destination = self.files.destination()?;
        let step =
            self.key_added.iter().fold(self.kernel.step(&destination, context)?, GraphStep::key);
        let input = self.files.inputs.read(context)?;
        let graph = context.reported(step.run(&input))?;
        context.save(destination, &input.metadata, &[&graph])
    }
}
