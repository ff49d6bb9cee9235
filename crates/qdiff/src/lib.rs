//! Single-cell analysis over every gene, on the q-diffusion kernel.
//!
//! ```
//! use qdiff::prelude::*;
//!
//! let cells = CellSimulator::new(600, 5000).types(4).simulate()?;
//!
//! let expression = Expression::from_counts(cells.counts, Normalization::default())?;
//! let graph = Kernel::default().graph(&expression)?;
//! let clusters = Clustering::default().fit(&graph.affinities)?;
//!
//! assert_eq!(adjusted_rand_index(clusters.partition.labels(), &cells.types)?, 1.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Cells are rows. Each method has one type for its settings, whose defaults need no tuning, and
//! one for its result. One seed gives one answer at any thread count. Long jobs run in the
//! caller's rayon pool, print nothing, and take a [`Monitor`] for progress and cancellation.
//!
//! # Features
//!
//! This crate only gathers others. [`Matrix`], [`Expression`] and [`AffinityGraph`] are always
//! there; the rest comes with these features, all but `serde` and `cuda` on by default.
//!
//! | Feature | Gives |
//! |---|---|
//! | `kernel` | [`Kernel`]: separations, affinities, neighbours, the graph, mapping of new cells |
//! | `graph` | [`graph`]: clustering, Leiden, k-means, Ward, max-flow, alpha-expansion, exchange with `petgraph` |
//! | `stats` | [`stats`]: marker tests on cells and on replicates, gene-set enrichment, the adjusted Rand index |
//! | `factor` | [`factor`]: gene programs (qNMF), embeddings (qPHATE), branches, projection |
//! | `spatial` | [`spatial`]: the tissue graph, spatially variable genes (scGCO), domains (LDS), MMD |
//! | `survival` | [`survival`]: Cox models, Kaplan-Meier curves, differential treatment effects |
//! | `plot` | [`plot`]: figures as SVG and PNG |
//! | `sim` | [`sim`]: simulated counts with a known truth |
//! | `io` | [`io`]: h5ad, 10x and tables |
//! | `pipeline` | [`pipeline`]: what the command line does, from file to file |
//! | `serde` | `Serialize` and `Deserialize` for settings and results |
//! | `cuda` | `cuda`: the kernel on NVIDIA GPUs |
//!
//! With `serde`, a monitor and a back end are not stored, and come back as their defaults. Matrices,
//! graphs and models are checked as they are read; other results are taken on trust. Results may hold
//! NaN and infinities, which JSON cannot. The layout follows the types from version to version: for
//! keeping, use an h5ad or [`Model::to_bytes`](factor::projection::Model::to_bytes).

pub use ndarray;
pub use qdiff_core::{
    AffinityGraph, Cancelled, Error, Expression, Filter, Filtered, Genes, Matrix, Monitor,
    Normalization, Part, Progress, Result, Row, Shard, memory::OutOfMemory, q,
    random::DEFAULT_SEED,
};
#[cfg(feature = "kernel")]
pub use qdiff_core::{
    Backend, CellGraph, Cells, Cpu, Grid, InnerBandwidth, InstructionSet, Kernel, KernelSettings,
    LandmarkSearch, Mapping, Method, Metric, Neighbors, Pairwise, Scaling, Search, Transferred,
    Trial, Tuning,
};
#[cfg(feature = "cuda")]
pub use qdiff_cuda as cuda;
#[cfg(feature = "factor")]
pub use qdiff_factor as factor;
#[cfg(feature = "graph")]
pub use qdiff_graph as graph;
#[cfg(feature = "io")]
pub use qdiff_io as io;
#[cfg(feature = "pipeline")]
pub use qdiff_pipeline as pipeline;
#[cfg(feature = "plot")]
pub use qdiff_plot as plot;
#[cfg(feature = "sim")]
pub use qdiff_sim as sim;
#[cfg(feature = "spatial")]
pub use qdiff_spatial as spatial;
#[cfg(feature = "stats")]
pub use qdiff_stats as stats;
#[cfg(feature = "survival")]
pub use qdiff_survival as survival;
pub use sprs;

/// The types that most programs need.
pub mod prelude {
    pub use qdiff_core::{AffinityGraph, Expression, Filter, Matrix, Normalization};
    #[cfg(feature = "kernel")]
    pub use qdiff_core::{InnerBandwidth, Kernel, Method, Search};
    #[cfg(feature = "factor")]
    pub use qdiff_factor::{embedding::Phate, programs::Nmf};
    #[cfg(feature = "graph")]
    pub use qdiff_graph::{Clustering, Leiden, Partition};
    #[cfg(feature = "io")]
    pub use qdiff_io::ReadSettings;
    #[cfg(feature = "sim")]
    pub use qdiff_sim::CellSimulator;
    #[cfg(feature = "spatial")]
    pub use qdiff_spatial::{Lds, ScGco, TissueExpression, TissueGraph};
    #[cfg(feature = "stats")]
    pub use qdiff_stats::{Groups, MarkerTest, adjusted_rand_index};
    #[cfg(feature = "survival")]
    pub use qdiff_survival::{Cohort, Cox, KaplanMeier, Term};
}

#[cfg(doctest)]
#[doc = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/", env!("CARGO_PKG_README")))]
struct Readme;
