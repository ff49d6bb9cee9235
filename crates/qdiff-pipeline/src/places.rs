//! Where the cells of an input are.

mod layout;

use std::path::Path;

use ndarray::Array2;
use qdiff_core::Monitor;
use qdiff_io::{Metadata, read_coordinates};
use qdiff_spatial::{Tissue, TissueGraph};

pub(crate) use self::layout::Layout;
use crate::{
    Error, Result,
    columns::{Labels, known_as, labels},
    words::count,
};

/// Names of columns that tell sections apart. Sections usually share one frame of coordinates, so
/// without such a column they would be read as one tissue.
const SECTIONS: [&str; 4] = ["library", "section", "slide", "sample"];

/// Each cell's coordinates and section. A cell that lacks either has NaN for coordinates.
#[derive(Debug, Clone)]
pub(crate) struct Places {
    pub(crate) coordinates: Array2<f64>,
    pub(crate) samples: Vec<u32>,
    /// The names of the sections, if a column gave them.
    names: Vec<String>,
    /// That column.
    pub(crate) column: Option<String>,
}

impl Places {
    /// Takes coordinates from a table or else the input, and sections from a column of `obs`:
    /// that which is named, or else one that goes by a usual name and lacks no value.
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
        let is_usable = |(codes, names): &Labels| names.len() > 1 && !codes.contains(&None);
        let column = match sample {
            Some(column) => Some(column.into()),
            None => known_as(metadata, &SECTIONS)?
                .into_iter()
                .find(|it| is_usable(&it.1))
                .map(|it| it.0),
        };
        let (codes, names) = match &column {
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
            column,
        })
    }

    /// `2 samples in 2 dimensions`, and what told them apart.
    pub(crate) fn describe(&self, tissue: &Tissue) -> String {
        let by = self.column.as_ref().map(|it| format!(", by {it:?}")).unwrap_or_default();
        format!("{} in {} dimensions{by}", count(tissue.n_samples(), "sample"), tissue.dimensions())
    }

    pub(crate) fn tissue(&self, monitor: &Monitor) -> Result<Tissue> {
        let graph = TissueGraph::default().samples(self.samples.iter().copied());
        Ok(graph.monitor(monitor.clone()).build(self.coordinates.view())?)
    }
}
