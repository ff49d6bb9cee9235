//! Where the cells of an input are.

use std::path::Path;

use ndarray::Array2;
use qdiff_core::Monitor;
use qdiff_io::{Metadata, read_coordinates};
use qdiff_spatial::{Tissue, TissueGraph};

use crate::{Error, Result, columns::labels};

/// Each cell's coordinates and section. A cell that lacks either has NaN for coordinates.
#[derive(Debug, Clone)]
pub(crate) struct Places {
    pub(crate) coordinates: Array2<f64>,
    pub(crate) samples: Vec<u32>,
    /// The names of the sections, if a column gave them.
    pub(crate) names: Vec<String>,
}

impl Places {
    /// Takes coordinates from a table or else the input, and sections from a column of `obs`.
    pub(crate) fn read(
        metadata: &Metadata,
        table: Option<&Path>,
        sample: Option<&str>,
    ) -> Result<Self> {
        let missing = "the input has no coordinates; expected obsm/spatial, a Space Ranger folder, \
            spot names like 16.92x9.015, or --coordinates TABLE";
        let mut coordinates = match table {
            Some(table) => read_coordinates(table, &metadata.cell_names)?,
            None => metadata.coordinates()?.ok_or_else(|| Error::Data(missing.into()))?,
        };
        let (codes, names) = match sample {
            Some(column) => labels(metadata, column)?,
            None => (vec![Some(0); coordinates.nrows()], Vec::new()),
        };
        for (mut place, _) in coordinates.outer_iter_mut().zip(&codes).filter(|it| it.1.is_none()) {
            place.fill(f64::NAN);
        }
        Ok(Self {
            coordinates,
            samples: codes.into_iter().map(Option::unwrap_or_default).collect(),
            names,
        })
    }

    pub(crate) fn tissue(&self, monitor: &Monitor) -> Result<Tissue> {
        let graph = TissueGraph::default().samples(self.samples.iter().copied());
        Ok(graph.monitor(monitor.clone()).build(self.coordinates.view())?)
    }
}
