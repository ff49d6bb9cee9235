use std::path::PathBuf;

use clap::Args;
use qdiff::pipeline::{EnrichStep, Folder, Run};

use crate::{
    Context,
    options::{GraphOptions, Inputs},
};

/// Run every analysis that applies, and write a report
///
/// One graph gives clusters, markers, programs and the embedding. With coordinates there are also
/// domains and spatial genes. The folder gets result.h5ad, a table for each step, and report.html.
#[derive(Args)]
#[command(after_help = "Examples:\n  qdiff run filtered_feature_bc_matrix/ -o results\n  \
    qdiff run --sample-sheet samples.csv --batch donor --min-genes 200 --max-mito 10% -o results")]
pub(crate) struct Arguments {
    /// The folder for the results
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// A .gmt file of gene sets to look for in the programs
    #[arg(long, value_name = "FILE")]
    gene_sets: Option<PathBuf>,

    /// Finer (1, 2, ...) or coarser (-1, -2, ...) than the clusters that the data suggest
    #[arg(long, allow_negative_numbers = true)]
    level: Option<i32>,

    /// The number of programs [default: 16]
    #[arg(long, value_name = "K")]
    rank: Option<std::num::NonZeroUsize>,

    /// The number of domains [default: from the data]
    #[arg(long, value_name = "K")]
    domains: Option<std::num::NonZeroUsize>,

    /// A table of cell names, x, y and perhaps z
    #[arg(long, value_name = "TABLE")]
    coordinates: Option<PathBuf>,

    /// The column of obs that tells several sections apart [default: each input, and columns such as
    /// library_id or sample]
    #[arg(long, value_name = "COLUMN")]
    sample: Option<String>,

    #[command(flatten)]
    inputs: Inputs,

    #[command(flatten)]
    graph: GraphOptions,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let (kernel, graph) = self.graph.kernel_and_step(context)?;
        let mut run =
            Run::new(kernel).graph(graph.for_scanpy(true)).monitor(context.console.monitor());
        run = self.level.into_iter().fold(run, Run::level);
        run = self.rank.into_iter().map(usize::from).fold(run, Run::rank);
        run = self.domains.into_iter().map(usize::from).fold(run, Run::domains);
        run = self.coordinates.iter().fold(run, Run::coordinates);
        run = self.sample.iter().fold(run, Run::sample);
        run = self.inputs.normalize_to.into_iter().fold(run, Run::normalization);
        if let Some(sets) = &self.gene_sets {
            run = run.enrich(EnrichStep::new(sets)?);
        }

        let study = self.inputs.sources()?;
        let folder = Folder::create(&self.output, &study)?;
        self.coordinates.iter().try_for_each(|it| folder.spare(it))?;
        self.inputs.gene_lists().try_for_each(|it| folder.spare(it))?;
        let analysis = run.run(self.inputs.dataset(context)?)?;
        for summary in analysis.summaries() {
            context.console.report(&summary);
        }
        context.console.begin_writing()?;
        folder.save(&analysis, &analysis.report(&study.title())?)?;
        context.console.report(&[format!("Wrote {}", self.output.join("report.html").display())]);
        Ok(())
    }
}
