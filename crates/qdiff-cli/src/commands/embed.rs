use std::path::PathBuf;

use clap::Args;
use qdiff::pipeline::{EmbedStep, Picture};

use crate::{
    Context,
    options::{Files, GraphOptions},
};

/// Draw the cells in a few dimensions that keep trajectories whole (qPHATE)
///
/// The table has cell, then the coordinates. An h5ad also holds a linear map, for `qdiff project`.
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff embed cells.h5ad --branches -o embedded.h5ad\n  \
    qdiff markers embedded.h5ad --by qdiff_branch --between 1 2")]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,

    /// The number of coordinates
    #[arg(long, value_name = "N", default_value_t = 2)]
    dimensions: usize,

    /// The diffusion time; longer is smoother [default: from the data]
    #[arg(long, value_name = "T")]
    time: Option<usize>,

    /// Also give each cell's branch and local intrinsic dimension
    #[arg(long)]
    branches: bool,

    /// Draw the first two coordinates to this .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// The column of obs by which to colour the picture
    #[arg(long, value_name = "COLUMN", requires = "plot")]
    color: Option<String>,

    /// The name of the result in an h5ad: obsm/X_KEY [default: qphate]
    #[arg(long, value_name = "KEY")]
    key_added: Option<String>,

    #[command(flatten)]
    graph: GraphOptions,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let destination = self.files.destination()?;
        let mut step = EmbedStep::default().seed(context.seed).monitor(context.console.monitor());
        step = step
            .dimensions(self.dimensions)
            .branches(self.branches)
            .linear_map(destination.is_h5ad());
        step = self.time.into_iter().fold(step, EmbedStep::time);
        step = self.key_added.iter().fold(step, EmbedStep::key);

        anyhow::ensure!(self.plot.is_none() || self.dimensions > 1, "--plot needs two dimensions");
        // With --branches, those are the colours unless another column is named.
        let color = self.color.as_deref().filter(|&it| !self.branches || it != "qdiff_branch");
        let picture = self.plot.as_ref().map(Picture::create).transpose()?;
        let graph_step = self.graph.step(&destination, context)?;
        let input = self.files.inputs.read(context)?;
        // A misspelt column should not wait for the embedding.
        color.iter().try_for_each(|it| input.metadata.column(it).map(drop))?;
        let graph = context.reported(graph_step.run(&input))?;
        let embedding = context.reported(step.run(&input, &graph))?;
        context.save(destination, &input.metadata, &[&graph, &embedding])?;
        picture.map_or(Ok(()), |it| Ok(it.save(&embedding.draw(&input.metadata, color)?)?))
    }
}
