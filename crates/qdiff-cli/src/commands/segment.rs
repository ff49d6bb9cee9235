use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, ValueEnum};
use qdiff::{
    Normalization,
    pipeline::{Picture, SegmentStep},
    spatial::{Comparison, Grouping},
};

use crate::{
    Context,
    options::{Files, KernelOptions},
};

/// Segment a tissue into domains, by the mixtures of cells in its small regions (LDS)
///
/// The table has cell, domain and confidence. Coordinates come from obsm/spatial, a Space Ranger
/// folder, spot names like 16.92x9.015, or --coordinates.
#[derive(Args)]
#[command(
    after_help = "Example:\n  qdiff segment cortex.h5ad --domains 7 -o cortex.h5ad --plot domains.png"
)]
#[command(mut_arg("normalize_to", |it| it.help("The total to which each cell's counts are scaled: a number, or `median` [default: median]")))]
#[command(mut_arg("method", |it| it.help("A rexel around every cell and a consensus, or one parcellation as published")))]
#[command(mut_arg("q", |it| it.help("The deformation, from 1 (Gaussian) to 2 [default: 1.2]")))]
#[command(mut_arg("inner_bandwidth", |it| it.help("A number, or a percentile of the genes' scatter [default: 99%, or 50% for the paper's method]")))]
#[command(mut_arg("neighbors", |it| it.help("For the paper's method: the neighbour that a cell's outer bandwidth reaches [default: 16]")))]
#[command(mut_arg("landmarks", |it| it.help("The number of landmark cells [default: 1024, or all in an exact search]")))]
#[command(mut_arg("max_entries", |it| it.hide(true)))]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,

    /// The number of domains [default: chosen from the data]
    #[arg(long, value_name = "K")]
    domains: Option<usize>,

    /// A table of cell names, x, y and perhaps z
    #[arg(long, value_name = "TABLE")]
    coordinates: Option<PathBuf>,

    /// The column of obs that tells several sections apart; they share their domains [default:
    /// library_id, section, slide or sample, if any]
    #[arg(long, value_name = "COLUMN")]
    sample: Option<String>,

    /// Do not remove a batch effect between sections
    #[arg(long)]
    no_align: bool,

    /// About how many cells a rexel, or small region, holds; fewer show thinner domains [default:
    /// chosen, up to 64, or 32 for the paper's method]
    #[arg(long, value_name = "CELLS")]
    rexel_size: Option<usize>,

    /// For the paper's method: the number of rexels
    #[arg(long, value_name = "N")]
    rexels: Option<usize>,

    /// For the paper's method: what rexels are compared by
    #[arg(long, default_value = "mmd")]
    compare: ComparisonName,

    /// For the paper's method: how rexels are grouped
    #[arg(long, default_value = "ward")]
    grouping: GroupingName,

    /// Draw the domains to this .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// The name of the column in an h5ad's obs [default: qdiff_domain]
    #[arg(long, value_name = "KEY")]
    key_added: Option<String>,

    #[command(flatten)]
    kernel: KernelOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum ComparisonName {
    /// The maximum mean discrepancy of their cells
    Mmd,
    /// The principal components of their mean expression
    Means,
}

#[derive(Clone, Copy, ValueEnum)]
enum GroupingName {
    Ward,
    Leiden,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let step = self.step(context)?;
        let destination = self.files.destination()?;
        self.coordinates.iter().try_for_each(|it| destination.spare(it))?;
        let picture = self.plot.as_ref().map(Picture::create).transpose()?;

        let input = self.files.inputs.read_to(Normalization::MedianTotal, context)?;
        let domains = context.reported(step.run(&input))?;
        context.save(destination, &input.metadata, &[&domains])?;
        if let Some(picture) = picture {
            picture.save(&domains.draw()?)?;
        }
        Ok(())
    }

    fn step(&self, context: &Context) -> anyhow::Result<SegmentStep> {
        let (kernel, grid) = self.kernel.kernel(context)?;
        ensure!(grid.is_none(), "`auto` tunes a graph, and segment builds none; expected a number");
        let mut step = SegmentStep::new(kernel)
            .comparison(match self.compare {
                ComparisonName::Mmd => Comparison::Mmd,
                ComparisonName::Means => Comparison::MeanComponents,
            })
            .grouping(match self.grouping {
                GroupingName::Ward => Grouping::Ward,
                GroupingName::Leiden => Grouping::Leiden,
            })
            .align(!self.no_align)
            .monitor(context.console.monitor());
        step = self.domains.into_iter().fold(step, SegmentStep::domains);
        step = self.coordinates.iter().fold(step, SegmentStep::coordinates);
        step = self.sample.iter().fold(step, SegmentStep::sample);
        step = self.rexel_size.into_iter().fold(step, SegmentStep::rexel_size);
        step = self.rexels.into_iter().fold(step, SegmentStep::rexels);
        step = self.key_added.iter().fold(step, SegmentStep::key);
        step.check()?;
        Ok(step)
    }
}
