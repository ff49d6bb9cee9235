mod tissue;
mod trial;

use std::path::PathBuf;

use clap::{Args, Subcommand};
use qdiff::{
    pipeline::Destination,
    sim::{CellSimulator, PhenotypeSimulator, SimulatedCells, TreeSimulator},
};

use crate::Context;

/// Simulate data with a known truth
#[derive(Subcommand)]
pub(crate) enum Arguments {
    Cells(Cells),
    Phenotypes(Phenotypes),
    Tree(Tree),
    Tissue(tissue::Arguments),
    Trial(trial::Arguments),
}

/// Sparse counts as a droplet experiment gives them
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff simulate cells --cells 50000 --types 30 -o cells.h5ad")]
#[allow(clippy::struct_field_names, reason = "the fields name the options")]
pub(crate) struct Cells {
    #[command(flatten)]
    common: Common,

    /// The number of genes
    #[arg(long, value_name = "N", default_value_t = 20_000)]
    genes: usize,

    /// The mean number of genes detected in a cell [default: 1000, or half the genes]
    #[arg(long, value_name = "N")]
    genes_per_cell: Option<f64>,

    /// The number of types, all of one size [default: 8]
    #[arg(long, value_name = "N", conflicts_with = "type_shares")]
    types: Option<usize>,

    /// The relative size of each type, such as 60,39,1
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    type_shares: Option<Vec<f64>>,

    /// String the types along a path, and spread the cells along it
    #[arg(long)]
    continuum: bool,

    /// The standard deviation of a type's log fold changes [default: 1]
    #[arg(long)]
    effect: Option<f64>,

    /// The ratio of the 95th to the 5th percentile of depth [default: 3]
    #[arg(long, value_name = "RATIO")]
    depth_spread: Option<f64>,
}

/// Two phenotypes whose difference is spread over few or many of 2,000 genes (the paper's Fig. 9)
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff simulate phenotypes --spread 1000 --noise 1 -o two.h5ad")]
pub(crate) struct Phenotypes {
    #[command(flatten)]
    common: Common,

    /// The number of genes that differ [default: 100]
    #[arg(long, value_name = "N")]
    spread: Option<usize>,

    /// The length of the vector of log fold changes [default: 10]
    #[arg(long)]
    distance: Option<f64>,
}

/// Cells that differentiate along a branching tree
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff simulate tree --parents 0,0,2,2 -o tree.h5ad")]
pub(crate) struct Tree {
    #[command(flatten)]
    common: Common,

    /// The number of genes
    #[arg(long, value_name = "N", default_value_t = 5000)]
    genes: usize,

    /// For branches 1, 2 and so on, the branch that each grows from; the trunk is 0
    #[arg(long, value_name = "A,B,...", value_delimiter = ',', default_value = "0,0")]
    parents: Vec<usize>,
}

#[derive(Args)]
struct Common {
    /// An .h5ad for the counts and the truth, or a .csv or .tsv for the counts alone
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,

    /// The number of cells
    #[arg(long, value_name = "N", default_value_t = 3000)]
    cells: usize,

    /// The biological coefficient of variation; 0 gives Poisson counts [default: 0.4]
    #[arg(long)]
    noise: Option<f64>,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        match self {
            Self::Cells(it) => it.common.save(|| it.simulate(context), context),
            Self::Phenotypes(it) => it.common.save(|| it.simulate(context), context),
            Self::Tree(it) => it.common.save(|| it.simulate(context), context),
            Self::Tissue(it) => it.run(context),
            Self::Trial(it) => it.run(context),
        }
    }
}

impl Common {
    fn save(
        &self,
        simulate: impl FnOnce() -> qdiff::Result<SimulatedCells>,
        context: &Context,
    ) -> anyhow::Result<()> {
        let destination = Destination::file(&self.output)?;
        let cells = simulate()?;
        announce(&cells.counts, context)?;
        Ok(destination.save_simulated(cells)?)
    }
}

fn announce(counts: &qdiff::Matrix, context: &Context) -> anyhow::Result<()> {
    let (n_cells, n_genes, n_nonzero) = (counts.n_cells(), counts.n_genes(), counts.n_nonzero());
    context
        .console
        .report(&[format!("Simulated {n_cells} cells x {n_genes} genes, {n_nonzero} non-zeros")]);
    Ok(context.console.begin_writing()?)
}

impl Cells {
    fn simulate(&self, context: &Context) -> qdiff::Result<SimulatedCells> {
        let mut it = CellSimulator::new(self.common.cells, self.genes).continuum(self.continuum);
        it = self.genes_per_cell.into_iter().fold(it, CellSimulator::genes_per_cell);
        it = self.types.into_iter().fold(it, CellSimulator::types);
        it = self.type_shares.clone().into_iter().fold(it, CellSimulator::type_shares);
        it = self.effect.into_iter().fold(it, CellSimulator::effect);
        it = self.common.noise.into_iter().fold(it, CellSimulator::noise);
        it = self.depth_spread.into_iter().fold(it, CellSimulator::depth_spread);
        it.seed(context.seed).monitor(context.console.monitor()).simulate()
    }
}

impl Tree {
    fn simulate(&self, context: &Context) -> qdiff::Result<SimulatedCells> {
        let it = TreeSimulator::new(self.common.cells, self.genes).parents(self.parents.clone());
        let it = self.common.noise.into_iter().fold(it, TreeSimulator::noise);
        it.seed(context.seed).monitor(context.console.monitor()).simulate()
    }
}

impl Phenotypes {
    fn simulate(&self, context: &Context) -> qdiff::Result<SimulatedCells> {
        let mut it = PhenotypeSimulator::new(self.common.cells).seed(context.seed);
        it = self.spread.into_iter().fold(it, PhenotypeSimulator::spread);
        it = self.distance.into_iter().fold(it, PhenotypeSimulator::distance);
        self.common.noise.into_iter().fold(it, PhenotypeSimulator::noise).simulate()
    }
}
