//! qPHATE: a picture of the cells that keeps trajectories whole, and the branches in it.
//!
//! | To | Use |
//! |---|---|
//! | embed a graph of cells | [`Phate`] |
//! | divide the cells into branches | [`Branching`] |
//! | see where the embedding forks | [`local_dimension`] |
//! | score an embedding against known labels | [`neighbor_purity`] |
//!
//! ```
//! use qdiff_core::{Expression, Kernel, Normalization};
//! use qdiff_factor::embedding::{Branching, Phate};
//!
//! // A trunk that forks in two.
//! let cells = qdiff_sim::TreeSimulator::new(400, 1000).simulate()?;
//! let expression = Expression::from_counts(cells.counts, Normalization::default())?;
//! let graph = Kernel::default().graph(&expression)?.affinities;
//!
//! let embedding = Phate::default().fit(&graph)?;
//! assert_eq!(embedding.coordinates.dim(), (400, 2));
//! assert_eq!(Branching::default().fit(&graph, &embedding)?.n_branches(), 3);
//! # Ok::<(), qdiff_factor::Error>(())
//! ```

mod branches;
mod diffusion;
mod landmarks;
mod local;
mod nearest;
mod phate;
mod pieces;
mod scaling;
mod time;
mod walk;

use qdiff_core::{Error, Result};

pub use self::{
    branches::{Branches, Branching},
    local::{local_dimension, neighbor_purity},
    phate::{Embedding, Phate},
    scaling::Stress,
};

fn require(holds: bool, name: &'static str, value: f64, expected: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Setting { name, value, expected }) }
}

fn require_same(what: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Mismatch { what, found, expected }) }
}
