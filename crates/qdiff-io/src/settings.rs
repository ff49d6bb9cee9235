use qdiff_core::Monitor;

use crate::Scale;

/// Which way round a table is: where its cells are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Orientation {
    /// A cell per row, a gene per column.
    Rows,
    /// A cell per column, a gene per row.
    Columns,
}

/// The settings of [`read`](crate::read). The default decides everything from the file.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ReadSettings {
    pub(crate) layer: Option<String>,
    pub(crate) scale: Option<Scale>,
    pub(crate) cells_in: Option<Orientation>,
    pub(crate) monitor: Monitor,
}

impl ReadSettings {
    /// Reads this layer of an h5ad, or `"raw"`, instead of `X`. In a 10x file that holds a matrix
    /// per genome, each genome is a layer.
    pub fn layer(self, name: impl Into<String>) -> Self {
        Self { layer: Some(name.into()), ..self }
    }

    /// States what the values are, instead of having it detected.
    pub fn scale(self, scale: Scale) -> Self {
        Self { scale: Some(scale), ..self }
    }

    /// States where a table's cells are, instead of having it detected. Other formats fix this
    /// themselves.
    pub fn cells_in(self, orientation: Orientation) -> Self {
        Self { cells_in: Some(orientation), ..self }
    }

    /// Reports progress to this hook, which can also cancel the read.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }
}
