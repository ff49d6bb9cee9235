//! One module per command.

mod cluster;
mod completions;
mod demo;
mod embed;
mod enrich;
mod graph;
mod info;
mod markers;
mod merge;
mod programs;
mod project;
mod qc;
mod run;
mod segment;
mod simulate;
mod spatial_genes;
mod survival;
mod transfer;

use clap::Subcommand;

use crate::Context;

#[derive(Subcommand)]
pub(crate) enum Command {
    Run(run::Arguments),
    Info(info::Arguments),
    Qc(qc::Arguments),
    Graph(graph::Arguments),
    Cluster(cluster::Arguments),
    Markers(markers::Arguments),
    Programs(programs::Arguments),
    Embed(embed::Arguments),
    Enrich(enrich::Arguments),
    Project(project::Arguments),
    SpatialGenes(spatial_genes::Arguments),
    Segment(segment::Arguments),
    #[command(subcommand)]
    Survival(survival::Arguments),
    Transfer(transfer::Arguments),
    Merge(merge::Arguments),
    #[command(subcommand)]
    Simulate(simulate::Arguments),
    Demo(demo::Arguments),
    Completions(completions::Arguments),
}

impl Command {
    pub(crate) fn run(&self, context: &Context) -> anyhow::Result<()> {
        match self {
            Self::Run(arguments) => arguments.run(context),
            Self::Info(arguments) => arguments.run(context),
            Self::Qc(arguments) => arguments.run(context),
            Self::Graph(arguments) => arguments.run(context),
            Self::Cluster(arguments) => arguments.run(context),
            Self::Markers(arguments) => arguments.run(context),
            Self::Programs(arguments) => arguments.run(context),
            Self::Embed(arguments) => arguments.run(context),
            Self::Enrich(arguments) => arguments.run(context),
            Self::Project(arguments) => arguments.run(context),
            Self::SpatialGenes(arguments) => arguments.run(context),
            Self::Survival(arguments) => arguments.run(context),
            Self::Segment(arguments) => arguments.run(context),
            Self::Transfer(arguments) => arguments.run(context),
            Self::Merge(arguments) => arguments.run(context),
            Self::Simulate(arguments) => arguments.run(context),
            Self::Demo(arguments) => arguments.run(context),
            Self::Completions(arguments) => arguments.run(),
        }
    }
}
