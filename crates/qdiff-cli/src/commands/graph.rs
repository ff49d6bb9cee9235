use clap::Args;
use qdiff::pipeline::{Destination, GraphStep, Shards};

use crate::{
    Context,
    options::{Files, KernelOptions, Sharding},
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
    sharding: Sharding,

    #[command(flatten)]
    kernel: KernelOptions,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let Some(shard) = self.sharding.shard else {
            return self.complete(self.files.destination()?, None, context);
        };
        let (output, step) = (self.files.for_part(None)?, self.kernel.kernel_and_step(context)?.1);
        context.save_part(step.part(&self.files.inputs.read(context)?, shard)?, output)
    }

    pub(super) fn complete(
        &self,
        to: Destination,
        shards: Option<&Shards>,
        context: &Context,
    ) -> anyhow::Result<()> {
        self.files.spare_inputs(&to)?;
        let step = self.key_added.iter().fold(self.kernel.step(&to, context)?, GraphStep::key);
        let input = self.files.inputs.read(context)?;
        let graph = shards.map_or_else(|| step.run(&input), |it| step.merge(&input, it));
        context.save(to, &input.metadata, &[&context.reported(graph)?])
    }
}
