use std::path::PathBuf;

use anyhow::ensure;
use clap::Args;
use qdiff::pipeline::{Destination, Picture, Shards, SpatialGeneStep};

use crate::{
    Context,
    options::{Files, Sharding},
};

/// Find the genes whose expression depends on the place in a tissue (scGCO)
///
/// The table has gene, p_value and fdr, strongest first. Coordinates come from obsm/spatial, a Space
/// Ranger folder, spot names like 16.92x9.015, or --coordinates.
#[derive(Args)]
#[command(
    after_help = "Example:\n  qdiff spatial-genes spaceranger/outs -o genes.csv --plot genes.png"
)]
#[command(mut_arg("normalize_to", |it| it.hide(true)))]
#[command(mut_arg("shard", |it| it.conflicts_with_all(["plot", "plot_patterns"])))]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,

    /// A table of cell names, x, y and perhaps z
    #[arg(long, value_name = "TABLE")]
    coordinates: Option<PathBuf>,

    /// The column of obs that tells several sections apart [default: each input, and columns such as
    /// library_id or sample]
    #[arg(long, value_name = "COLUMN")]
    sample: Option<String>,

    /// How smooth the segments are; p-values do not depend on it [default: chosen for each gene]
    #[arg(long)]
    smoothing: Option<f64>,

    /// The permutations of each gene [default: 255, or 127 above 4096 cells]
    #[arg(long, value_name = "N")]
    permutations: Option<usize>,

    /// Do not group the significant genes into patterns
    #[arg(long, conflicts_with = "plot_patterns")]
    no_patterns: bool,

    /// Draw genes on the tissue, with the borders of their segments, to this .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// The genes to draw [default: the best nine]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', requires = "plot")]
    plot_genes: Vec<String>,

    /// Draw the t-SNE map of the significant genes to this .svg or .png
    #[arg(long, value_name = "FILE")]
    plot_patterns: Option<PathBuf>,

    /// The start of the names of the columns in an h5ad's var [default: qdiff_spatial]
    #[arg(long, value_name = "KEY")]
    key_added: Option<String>,

    #[command(flatten)]
    sharding: Sharding,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let Some(shard) = self.sharding.shard else {
            return self.complete(self.files.destination()?, None, context);
        };
        let (output, step) = (self.files.for_part(self.coordinates.as_ref())?, self.step(context)?);
        context.save_part(step.part(&self.files.inputs.read_unscaled(context)?, shard)?, output)
    }

    fn step(&self, context: &Context) -> anyhow::Result<SpatialGeneStep> {
        ensure!(
            self.files.inputs.normalize_to.is_none(),
            "spatial-genes works on counts, and takes no --normalize-to"
        );
        let mut step =
            SpatialGeneStep::default().seed(context.seed).monitor(context.console.monitor());
        step = self
            .coordinates
            .iter()
            .fold(step.patterns(!self.no_patterns), SpatialGeneStep::coordinates);
        step = self.sample.iter().fold(step, SpatialGeneStep::sample);
        step = self.smoothing.into_iter().fold(step, SpatialGeneStep::smoothing);
        step = self.permutations.into_iter().fold(step, SpatialGeneStep::permutations);
        step = self.plot.iter().map(|_| self.plot_genes.clone()).fold(step, SpatialGeneStep::draw);
        Ok(self.key_added.iter().fold(step, SpatialGeneStep::key))
    }

    pub(super) fn complete(
        &self,
        destination: Destination,
        shards: Option<&Shards>,
        context: &Context,
    ) -> anyhow::Result<()> {
        let step = self.step(context)?;
        self.files.spare_inputs(&destination)?;
        self.coordinates.iter().try_for_each(|it| destination.spare(it))?;
        let of_genes = self.plot.as_ref().map(Picture::create).transpose()?;
        let of_patterns = self.plot_patterns.as_ref().map(Picture::create).transpose()?;

        let dataset = self.files.inputs.read_unscaled(context)?;
        let genes = shards.map_or_else(|| step.run(&dataset), |it| step.merge(&dataset, it));
        let genes = context.reported(genes)?;
        context.save(destination, &dataset.metadata, &[&genes])?;
        if let Some((picture, drawn)) = of_genes.zip(genes.pictures.as_ref()) {
            picture.save(&drawn.draw()?)?;
        }
        if let Some(picture) = of_patterns {
            genes.draw_patterns()?.map_or(Ok(()), |figure| picture.save(&figure))?;
        }
        Ok(())
    }
}
