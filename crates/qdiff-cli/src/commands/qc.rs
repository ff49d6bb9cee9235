use clap::Args;
use qdiff::pipeline::Quality;

use crate::{Context, options::Files};

/// Measure the quality of each cell, mark those that fail, and join inputs and annotations
///
/// The table has cell, n_counts, n_genes, mito_share and qc. Every command takes the same options
/// and writes the same columns to an h5ad; this one does nothing else. Later commands on that h5ad
/// leave out the same cells and genes.
#[derive(Args)]
#[command(
    after_help = "Example:\n  qdiff qc a/outs b/outs --min-genes 200 --max-mito 10% -o cells.h5ad"
)]
#[command(mut_arg("normalize_to", |it| it.hide(true)))]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let destination = self.files.destination()?;
        let input = self.files.inputs.read_unscaled(context)?.metadata;
        if destination.is_h5ad() {
            return context.save(destination, &input, &[]);
        }
        context.console.begin_writing()?;
        Ok(destination.save_frame(&Quality::table(&input)?)?)
    }
}
