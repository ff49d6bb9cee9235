//! Measures qdiff beside its peers, and prints Markdown tables. Run it with `cargo xtask bench`.

mod batches;
mod embed;
mod inputs;
mod kernel;
mod leiden;
mod markers;
mod measure;
mod phenotypes;
mod programs;
mod quality;
mod readers;
mod replicates;
mod segment;
mod shapes;
mod spatial;
mod survival;
mod table;
mod whole;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Measures qdiff beside its peers. Real files are used where `QDIFF_DATA` names their folder.
#[derive(Parser)]
#[command(name = "cargo xtask bench")]
struct Arguments {
    /// Without one: kernel, leiden and whole at 5,000 cells
    #[command(subcommand)]
    benchmark: Option<Benchmark>,
}

#[derive(Subcommand)]
enum Benchmark {
    /// The exact graph, against a dense Gram matrix by the BLAS that SciPy ships
    #[allow(clippy::doc_markdown)]
    Kernel,
    /// Leiden, against igraph
    Leiden,
    /// Each reader, against anndata, scanpy or pandas
    Readers,
    /// From a file to clusters, against scanpy
    Whole {
        /// The numbers of cells
        #[arg(default_values_t = [5000, 50_000, 200_000])]
        cells: Vec<usize>,
        /// Leave scanpy out
        #[arg(long)]
        alone: bool,
    },
    /// Four commands on unusual shapes and at ten times the size, against their peers
    Shapes {
        /// Leave the peers out
        #[arg(long)]
        alone: bool,
    },
    /// Agreement of clusters with known labels, against scanpy
    Quality {
        /// The number of seeds
        #[arg(long, default_value_t = 5)]
        seeds: u64,
    },
    /// The paper's Fig. 9: q = 1.2 against q = 1
    Phenotypes,
    /// Gene programs, against scikit-learn, and the paper's Fig. 6b
    Programs,
    /// The embedding, against the phate package
    Embed,
    /// Marker tests, against illico and scanpy
    Markers,
    /// Clusters across batches, against scanpy with Harmony
    Batches,
    /// Tests on donors, against `PyDESeq2`
    Replicates,
    /// Spatial genes against Moran's I, and max-flow against its peer
    Spatial,
    /// Cox models, against R's survival and lifelines
    Survival,
    /// Tissue domains, against neighbour averaging
    Segment,
}

fn main() -> Result<()> {
    match Arguments::parse().benchmark {
        None => kernel::run().and_then(|()| leiden::run()).and_then(|()| whole::run(&[5000], true)),
        Some(Benchmark::Kernel) => kernel::run(),
        Some(Benchmark::Leiden) => leiden::run(),
        Some(Benchmark::Readers) => readers::run(),
        Some(Benchmark::Whole { cells, alone }) => whole::run(&cells, !alone),
        Some(Benchmark::Shapes { alone }) => shapes::run(!alone),
        Some(Benchmark::Quality { seeds }) => quality::run(seeds),
        Some(Benchmark::Programs) => programs::run(),
        Some(Benchmark::Batches) => batches::run(),
        Some(Benchmark::Replicates) => replicates::run(),
        Some(Benchmark::Embed) => embed::run(),
        Some(Benchmark::Markers) => markers::run(),
        Some(Benchmark::Spatial) => spatial::run(),
        Some(Benchmark::Survival) => survival::run(),
        Some(Benchmark::Segment) => segment::run(),
        Some(Benchmark::Phenotypes) => phenotypes::run(),
    }
}
