//! Saving simulated data with its truth.

use qdiff_core::Matrix;
use qdiff_io::{Annotations, Column, Dataset, Metadata, Scale};
use qdiff_sim::{SimulatedCells, SimulatedTissue};

use crate::{Destination, Error, Result};

/// The column of `obs` that holds each cell's true type or region.
pub(crate) const LABEL: &str = "label";

impl Destination {
    /// Saves simulated counts. An h5ad also holds the truth: `obs/label`, and `obs/position` on a
    /// continuum or a tree.
    ///
    /// # Errors
    /// If writing fails.
    pub fn save_simulated(self, cells: SimulatedCells) -> Result<()> {
        let mut truth = labelled("type", cells.types);
        if let Some(positions) = cells.positions {
            truth.obs("position", Column::Float(positions));
        }
        self.save_dataset(&named(cells.counts), &truth)
    }

    /// Saves a simulated tissue, with `obsm/spatial`, `obs/label` and `var/is_spatial`.
    ///
    /// # Errors
    /// If writing fails, or the target is a table, which could not hold the coordinates.
    pub fn save_tissue(self, tissue: SimulatedTissue) -> Result<()> {
        if !self.is_h5ad() {
            return Err(Error::Data(
                "a table cannot hold a tissue's coordinates; write an .h5ad".into(),
            ));
        }
        let is_spatial = (0..tissue.counts.n_genes()).map(|gene| tissue.is_spatial(gene)).collect();
        let mut truth = labelled("region", tissue.regions);
        truth.var("is_spatial", Column::Bool(is_spatial));
        let dataset = named(tissue.counts);
        let metadata = dataset.metadata.with_coordinates(tissue.coordinates);
        self.save_dataset(&Dataset { metadata, ..dataset }, &truth)
    }
}

pub(crate) fn numbered(stem: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{stem}_{number}")).collect()
}

pub(crate) fn named(matrix: Matrix) -> Dataset {
    let metadata =
        Metadata::new(numbered("cell", matrix.n_cells()), numbered("gene", matrix.n_genes()));
    Dataset { matrix, scale: Scale::Counts, metadata }
}

fn labelled(stem: &str, labels: Vec<u32>) -> Annotations<'static> {
    let categories = numbered(stem, labels.iter().max().map_or(0, |&last| last as usize + 1));
    let mut truth = Annotations::default();
    truth.obs(
        LABEL,
        Column::Categorical { codes: labels.into_iter().map(Some).collect(), categories },
    );
    truth
}
