use clap::{Args, ValueEnum};
use qdiff::{
    pipeline::Destination,
    sim::{Layout, TissueSimulator},
};

use super::{Common, announce};
use crate::Context;

/// A section of tissue, in which some genes are raised in some regions
#[derive(Args)]
#[command(
    after_help = "Example:\n  qdiff simulate tissue --layout hot-spots --share 0.01 -o tissue.h5ad"
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    common: Common,

    /// The number of genes
    #[arg(long, value_name = "N", default_value_t = 200)]
    genes: usize,

    /// The shape of the regions
    #[arg(long, default_value = "domains")]
    layout: LayoutName,

    /// The number of domains or hot spots
    #[arg(long, value_name = "N", default_value_t = 4)]
    regions: usize,

    /// The share of the tissue that the hot spots, or the disc, cover
    #[arg(long, default_value_t = 0.1)]
    share: f64,

    /// The number of genes that are raised somewhere [default: a tenth]
    #[arg(long, value_name = "N")]
    raised_genes: Option<usize>,

    /// The factor by which they are raised [default: 2]
    #[arg(long)]
    fold: Option<f64>,

    /// The median number of molecules in a cell [default: 5 a gene, up to 5000]
    #[arg(long)]
    depth: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
enum LayoutName {
    Domains,
    HotSpots,
    Disc,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let destination = Destination::file(&self.common.output)?;
        let (count, share) = (self.regions, self.share);
        let mut it =
            TissueSimulator::new(self.common.cells, self.genes).layout(match self.layout {
                LayoutName::Domains => Layout::Domains { count },
                LayoutName::HotSpots => Layout::HotSpots { count, share },
                LayoutName::Disc => Layout::Disc { share },
            });
        it = self.raised_genes.into_iter().fold(it, TissueSimulator::raised_genes);
        it = self.fold.into_iter().fold(it, TissueSimulator::fold);
        it = self.depth.into_iter().fold(it, TissueSimulator::depth);
        it = self.common.noise.into_iter().fold(it, TissueSimulator::noise);
        let tissue = it.seed(context.seed).monitor(context.console.monitor()).simulate()?;
        announce(&tissue.counts, context)?;
        Ok(destination.save_tissue(tissue)?)
    }
}
