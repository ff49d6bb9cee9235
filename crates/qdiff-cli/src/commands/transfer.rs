use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use clap::Args;
use qdiff::{Method, io::read, pipeline::TransferStep};

use crate::{
    Context,
    options::{Files, KernelOptions, ScaleName},
};

/// Map new cells onto the graph of a reference, and give them its labels
///
/// The table has cell, label and confidence: the share of the cell's neighbours that have the
/// label. Genes are matched by Ensembl id or symbol. Batch effects are not corrected.
#[derive(Args)]
#[command(
    after_help = "Example:\n  qdiff transfer atlas.h5ad new.h5ad --labels cell_type -o labelled.h5ad"
)]
pub(crate) struct Arguments {
    /// An h5ad of labelled cells
    reference: PathBuf,

    #[command(flatten)]
    files: Files,

    /// The column of the reference's obs to transfer
    #[arg(long, value_name = "COLUMN", default_value = "qdiff_cluster")]
    labels: String,

    /// The name of the column in an h5ad [default: qdiff_label]
    #[arg(long, value_name = "KEY")]
    key_added: Option<String>,

    /// As --layer, for the reference
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    reference_layer: Option<String>,

    /// As --scale, for the reference
    #[arg(long, value_name = "SCALE", help_heading = "Input")]
    reference_scale: Option<ScaleName>,

    #[command(flatten)]
    kernel: KernelOptions,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let destination = self.files.destination()?;
        destination.spare(&self.reference)?;
        let (kernel, grid) = self.kernel.kernel(context)?;
        ensure!(
            kernel.settings().method == Method::Denoised,
            "transfer takes only --method denoised"
        );
        let step = TransferStep::new(kernel, &self.labels)
            .normalization(self.files.inputs.normalize_to.unwrap_or_default());
        let step = self
            .key_added
            .iter()
            .fold(grid.into_iter().fold(step, TransferStep::tune), TransferStep::key);

        let settings =
            ScaleName::settings(self.reference_scale, self.reference_layer.as_deref(), context);
        let reference = read(&self.reference, &settings)
            .context("in the reference (which takes --reference-layer and --reference-scale)")?;
        let new = self.files.inputs.read_unscaled(context)?;
        let labels = context.reported(step.run(&reference, &new))?;
        context.save(destination, &new.metadata, &[&labels])
    }
}
