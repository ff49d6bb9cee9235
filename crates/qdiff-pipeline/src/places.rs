//! Where the cells of an input are.

mod layout;
mod sections;

use std::path::Path;

use ndarray::Array2;
use qdiff_core::Monitor;
use qdiff_io::{Metadata, read_coordinates};
use qdiff_plot::{Coloring, Figure, Scatter};
use qdiff_spatial::{Tissue, TissueGraph};

pub(crate) use self::layout::Layout;
use self::sections::{combine, sections};
use crate::{Error, Result, columns::labels, words::count};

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
    /// that which is named, or else those that go by a usual name.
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
        let columns = match sample {
            Some(column) => vec![(column.into(), labels(metadata, column)?)],
            None => sections(metadata, coordinates.view())?,
        };
        let (codes, names) = match &columns[..] {
            [(_, given)] if sample.is_some() => given.clone(),
            all => combine(all.iter().map(|it| &it.1), coordinates.nrows()),
        };
        let column = columns.into_iter().map(|it| it.0).reduce(|a, b| format!("{a}, {b}"));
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
        let by = self.column.as_ref().map_or_default(|it| format!(", by {it:?}"));
        format!("{} in {} dimensions{by}", count(tissue.n_samples(), "sample"), tissue.dimensions())
    }

    /// The cells in the colours of their labels.
    pub(crate) fn draw(
        &self,
        title: &str,
        codes: &[Option<u32>],
        names: &[String],
    ) -> Result<Figure> {
        let layout = Layout::new(self);
        let size = if layout.n_panels > 1 { 900.0 } else { 560.0 };
        // Dots that nearly touch read as areas.
        let radius = (0.36 * layout.spacing * size).clamp(0.6, 8.0) as f32;
        let scatter = Scatter::default().title(format!("{title}{}", layout.caption)).y_down(true);
        let coloring = Coloring::Categories { codes, names };
        Ok(scatter.size(size as u32).radius(radius).draw(layout.points.view(), coloring)?)
    }

    pub(crate) fn tissue(&self, monitor: &Monitor) -> Result<Tissue> {
        let graph = TissueGraph::default().samples(self.samples.iter().copied());
        Ok(graph.monitor(monitor.clone()).build(self.coordinates.view())?)
    }
}
