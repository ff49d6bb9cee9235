use clap::{Args, ValueEnum};
use qdiff::{graph::Objective, pipeline::ClusterStep};

use crate::{
    Context,
    options::{Files, GraphOptions},
};

/// Find clusters of cells
///
/// The table has cell and cluster. The resolution comes from the data unless you give one; with
/// --method paper it is 1.
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff cluster filtered_feature_bc_matrix/ -o clustered.h5ad")]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,

    /// Finer (1, 2, ...) or coarser (-1, -2, ...) than the clusters that the data suggest
    #[arg(long, allow_negative_numbers = true, conflicts_with = "resolution")]
    level: Option<i32>,

    /// Run Leiden once at this resolution; higher gives more clusters
    #[arg(long, value_name = "R")]
    resolution: Option<f64>,

    /// What Leiden maximises at that resolution [default: modularity]
    #[arg(long, requires = "resolution")]
    objective: Option<ObjectiveName>,

    /// The name of the column in an h5ad [default: qdiff_cluster]
    #[arg(long, value_name = "KEY")]
    key_added: Option<String>,

    #[command(flatten)]
    graph: GraphOptions,
}

#[derive(Clone, Copy, ValueEnum)]
enum ObjectiveName {
    Modularity,
    Cpm,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let objective = match self.objective {
            Some(ObjectiveName::Cpm) => Objective::Cpm,
            Some(ObjectiveName::Modularity) | None => Objective::Modularity,
        };
        let mut step = ClusterStep::default().seed(context.seed).monitor(context.console.monitor());
        step = self.resolution.into_iter().fold(step, |step, it| step.resolution(objective, it));
        step = self.level.into_iter().fold(step, ClusterStep::level);
        step = self.key_added.iter().fold(step, ClusterStep::key);
        step.check()?;

        let destination = self.files.destination()?;
        let graph_step = self.graph.step(&destination, context)?;
        let input = self.files.inputs.read(context)?;
        let graph = context.reported(graph_step.run(&input))?;
        let clusters = context.reported(step.run(&input, &graph))?;
        context.save(destination, &input.metadata, &[&graph, &clusters])
    }
}
