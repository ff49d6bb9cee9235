//! Sparse expression matrices and the q-diffusion kernel over all genes.

mod error;
mod graph;
mod matrix;
pub mod memory;
mod progress;
pub mod random;
mod segments;

pub use error::{Error, Result};
pub use graph::AffinityGraph;
pub use matrix::{Matrix, Row};
pub use progress::{Cancelled, Monitor, Progress};
