//! Coordinates, where scanpy and squidpy keep them.

use ndarray::Array2;

use super::{H5ad, element};
use crate::{Metadata, Result, annotations::check_shape, hdf5::File};

const KEY: &str = "spatial";
const NAME: &str = "obsm/spatial";

impl H5ad {
    pub(crate) fn coordinates(&self) -> Result<Option<Array2<f64>>> {
        if !self.embedding_keys()?.iter().any(|key| key == KEY) {
            return Ok(None);
        }
        let coordinates = self.embedding(KEY)?;
        match coordinates.ncols() {
            2 | 3 => Ok(Some(coordinates)),
            n => Err(self.file.malformed(NAME, format!("has {n} columns; expected 2 or 3"))),
        }
    }
}

/// Writes the cells' coordinates, if they have any, to a new file that has an `obsm`.
pub(super) fn write(file: &File, metadata: &Metadata) -> Result<()> {
    let Some(coordinates) = metadata.coordinates()? else { return Ok(()) };
    check_shape(NAME, coordinates.shape(), &[metadata.cell_names.len(), coordinates.ncols()])?;
    element::write_array(file, NAME, coordinates.view())
}
