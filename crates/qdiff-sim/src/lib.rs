//! Seeded simulators of single-cell counts with a known truth.
//!
//! [`CellSimulator`] makes realistic sparse counts of any shape. [`PhenotypeSimulator`] makes the
//! experiment of the q-diffusion paper's Fig. 9, and [`TreeSimulator`] cells on a branching tree.
//! [`TissueSimulator`] makes a section of tissue with spatially variable genes, and
//! [`TrialSimulator`] an atlas with a clinical trial. One seed gives one data set at any thread count.
//!
//! ```
//! use qdiff_sim::CellSimulator;
//!
//! let cells = CellSimulator::new(300, 2000).types(3).simulate()?;
//! assert_eq!((cells.counts.n_cells(), cells.counts.n_genes()), (300, 2000));
//! assert_eq!(cells.types.iter().filter(|&&it| it == 2).count(), 100);
//! # Ok::<(), qdiff_core::Error>(())
//! ```

mod cells;
mod phenotypes;
mod profile;
mod sequencer;
mod study;
mod tissue;
mod tree;
mod trial;

pub use cells::CellSimulator;
pub use phenotypes::PhenotypeSimulator;
use qdiff_core::{Error, Matrix, Result};
pub use study::*;
pub use tissue::{Layout, SimulatedTissue, TissueSimulator};
pub use tree::TreeSimulator;
pub use trial::{SimulatedPatients, SimulatedTrial, TrialSimulator};

/// Simulated counts, and the truth behind them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SimulatedCells {
    /// Cells by genes.
    pub counts: Matrix,
    /// Each cell's type, from 0. On a continuum, the type that it is nearest to; on a tree,
    /// its branch.
    pub types: Vec<u32>,
    /// On a continuum, each cell's place along it, from 0 to the last type. On a tree, its
    /// distance from the root.
    pub positions: Option<Vec<f64>>,
}

fn require(holds: bool, name: &'static str, value: f64, expected: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Setting { name, value, expected }) }
}
