//! Saving simulated data with its truth.

use qdiff_io::{Annotations, Column, Dataset, Metadata, Scale};
use qdiff_sim::SimulatedCells;

use crate::{Destination, Result};

/// The column of `obs` that holds each cell's true type.
pub(crate) const LABEL: &str = "label";

impl Destination {
    /// Saves simulated counts. An h5ad also holds the truth: `obs/label`, and `obs/position` on a
    /// continuum.
    ///
    /// # Errors
    /// If writing fails.
    pub fn save_simulated(self, cells: SimulatedCells) -> Result<()> {
        let numbered =
            |stem: &str, count: usize| (0..count).map(|at| format!("{stem}_{at}")).collect();
        let n_types = cells.types.iter().max().map_or(0, |&last| last as usize + 1);
        let codes = cells.types.into_iter().map(Some).collect();
        let mut truth = Annotations::default();
        truth.obs(LABEL, Column::Categorical { codes, categories: numbered("type", n_types) });
        if let Some(positions) = cells.positions {
            truth.obs("position", Column::Float(positions));
        }
        let matrix = cells.counts;
        let metadata =
            Metadata::new(numbered("cell", matrix.n_cells()), numbered("gene", matrix.n_genes()));
        self.save_dataset(&Dataset { matrix, scale: Scale::Counts, metadata }, &truth)
    }
}
