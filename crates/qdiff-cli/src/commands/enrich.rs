use std::path::PathBuf;

use anyhow::bail;
use clap::Args;
use qdiff::{
    Kernel,
    factor::projection::Model,
    io::read_gene_list,
    pipeline::{EnrichStep, GeneSource, GraphStep, ProgramStep, Variant, stored_programs},
};

use crate::{Context, options::Files};

/// Find known gene sets in programs, or in a list of genes
///
/// The table has program, gene_set, p_value and fdr. The background is the measured genes. If the
/// input holds no programs, the default ones are fitted first.
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff enrich fitted.h5ad --gene-sets hallmark.gmt -o sets.csv")]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,

    /// A .gmt file
    #[arg(long, value_name = "FILE")]
    gene_sets: PathBuf,

    /// Test the genes in this text file, and not programs
    #[arg(long, value_name = "FILE", conflicts_with_all = ["programs", "genes_per_program"])]
    genes: Option<PathBuf>,

    /// The --key-added that the programs were given, if any
    #[arg(long, value_name = "KEY")]
    programs: Option<String>,

    /// The number of genes that stand for a program [default: 100, or a tenth of all]
    #[arg(long, value_name = "N")]
    genes_per_program: Option<usize>,

    /// A name for the result in an h5ad, which puts it in uns/qdiff/enrich_KEY
    #[arg(long, value_name = "KEY")]
    key_added: Option<String>,
}

impl Arguments {
    fn stored(&self) -> anyhow::Result<Option<Model>> {
        let (study, key) = (self.files.inputs.sources()?, self.programs.as_deref());
        Ok(study.only_input().map_or(Ok(None), |path| stored_programs(path, key))?)
    }

    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let destination = self.files.destination()?;
        self.genes.iter().chain([&self.gene_sets]).try_for_each(|it| destination.spare(it))?;
        let step = self.key_added.iter().fold(EnrichStep::new(&self.gene_sets)?, EnrichStep::key);
        let step = self.genes_per_program.into_iter().fold(step, EnrichStep::genes_per_program);
        let input = self.files.inputs.read(context)?;

        let found = if let Some(file) = &self.genes {
            step.run(GeneSource::List(&read_gene_list(file)?, &input.metadata))
        } else if let Some(model) = self.stored()? {
            step.run(GeneSource::Programs(&model))
        } else if let Some(key) = &self.programs {
            bail!("the input holds no programs called {key:?}");
        } else {
            let (seed, monitor) = (context.seed, context.console.monitor());
            let kernel = Kernel::default().seed(seed).monitor(monitor.clone());
            let graph = context.reported(GraphStep::new(kernel).run(&input))?;
            let programs = ProgramStep::default().seed(seed).monitor(monitor);
            let programs = context.reported(programs.run(&input, Variant::Graph(&graph)))?;
            let found = context.reported(step.run(GeneSource::Programs(&programs.model)))?;
            return context.save(destination, &input.metadata, &[&graph, &programs, &found]);
        };
        context.save(destination, &input.metadata, &[&context.reported(found)?])
    }
}
