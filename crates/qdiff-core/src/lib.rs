//! Sparse expression matrices and the q-diffusion kernel over all genes.

mod error;
mod expression;
mod filter;
mod genes;
mod graph;
mod matrix;
pub mod memory;
mod order;
mod progress;
pub mod q;
pub mod random;
mod segments;
mod shard;
#[cfg(feature = "serde")]
mod stored;

pub use error::{Error, Result};
pub use expression::{Expression, Normalization};
pub use filter::{Filter, Filtered};
pub use genes::Genes;
pub use graph::AffinityGraph;
pub use matrix::{Matrix, Row};
pub use progress::{Cancelled, Monitor, Progress};
pub use shard::{Part, PartReader, Shard};

#[cfg(feature = "kernel")]
mod backend;
#[cfg(feature = "kernel")]
mod bandwidth;
#[cfg(feature = "kernel")]
mod cell_graph;
#[cfg(feature = "kernel")]
mod cells;
#[cfg(feature = "kernel")]
mod cpu;
#[cfg(feature = "kernel")]
mod denoise;
#[cfg(feature = "kernel")]
mod engine;
#[cfg(feature = "kernel")]
mod kernel;
#[cfg(feature = "kernel")]
pub mod linalg;
#[cfg(feature = "kernel")]
mod metric;
#[cfg(feature = "kernel")]
mod neighbors;

#[cfg(feature = "kernel")]
pub use self::{
    backend::{Backend, Pairwise, Scaling},
    bandwidth::InnerBandwidth,
    cell_graph::{CellGraph, LandmarkSearch},
    cells::Cells,
    cpu::{Cpu, InstructionSet},
    denoise::{Mapping, Transferred},
    kernel::{Grid, Kernel, KernelSettings, Method, Search, Trial, Tuning},
    metric::Metric,
    neighbors::Neighbors,
};
