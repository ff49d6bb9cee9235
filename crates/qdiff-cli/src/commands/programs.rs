use std::path::PathBuf;

use clap::{Args, ValueEnum};
use qdiff::pipeline::{Outcome, Picture, ProgramStep, Variant};

use crate::{
    Context,
    options::{Files, GraphOptions},
};

/// Find gene programs, and how much each cell uses them (qNMF)
///
/// The table has cell, then a usage per program. An h5ad also holds the programs, for `qdiff
/// enrich`, `markers --programs` and `project`.
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff programs cells.h5ad --rank 20 -o fitted.h5ad")]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,

    /// The number of programs [default: 16, or the matrix's rank if lower]
    #[arg(long, value_name = "K")]
    rank: Option<usize>,

    /// How smooth usages are on the graph; 0 is plain NMF [default: 1]
    #[arg(long, value_name = "L", allow_negative_numbers = true)]
    lambda: Option<f64>,

    /// qNMF, or one of the paper's baselines
    #[arg(long, default_value = "qnmf")]
    variant: VariantName,

    /// Also write each program's 50 heaviest genes to this table
    #[arg(long, value_name = "FILE")]
    top_genes: Option<PathBuf>,

    /// Draw each program's heaviest genes to this .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// The name of the result in an h5ad: obsm/X_KEY and varm/KEY_programs [default: qnmf]
    #[arg(long, value_name = "KEY")]
    key_added: Option<String>,

    #[command(flatten)]
    graph: GraphOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum VariantName {
    /// Smooth on the q-diffusion graph
    Qnmf,
    /// Smooth on a graph from principal components
    Knmf,
    /// Without a graph
    Nmf,
    /// Projective NMF, without a graph
    Projective,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let mut step = ProgramStep::default().seed(context.seed).monitor(context.console.monitor());
        step = self.rank.into_iter().fold(step, ProgramStep::rank);
        step = self.lambda.into_iter().fold(step, ProgramStep::lambda);
        step = self.key_added.iter().fold(step, ProgramStep::key);

        let has_graph = matches!(self.variant, VariantName::Qnmf) && self.lambda != Some(0.0);
        anyhow::ensure!(
            has_graph || !self.graph.has_batch(),
            "--batch corrects the graph, and this fit uses none"
        );

        let (destination, top_genes) =
            (self.files.destination()?, self.files.side_table(self.top_genes.as_ref())?);
        let picture = self.plot.as_ref().map(Picture::create).transpose()?;
        let graph_step = self.graph.step(&destination, context)?;
        let input = self.files.inputs.read(context)?;
        let mut graph = None;
        let variant = match self.variant {
            VariantName::Qnmf if has_graph => {
                Variant::Graph(graph.insert(context.reported(graph_step.run(&input))?))
            }
            VariantName::Qnmf | VariantName::Nmf => Variant::Plain,
            VariantName::Knmf => Variant::PcaGraph,
            VariantName::Projective => Variant::Projective,
        };
        let programs = context.reported(step.run(&input, variant))?;
        if let Some(table) = top_genes {
            table.save_frame(&programs.top_genes())?;
        }
        picture.into_iter().try_for_each(|it| it.save(&programs.draw()?))?;
        let mut outcomes: Vec<&dyn Outcome> = graph.iter().map(|it| it as _).collect();
        outcomes.push(&programs);
        context.save(destination, &input.metadata, &outcomes)
    }
}
