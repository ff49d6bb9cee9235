//! What a file holds, even where it cannot be read as it is.

use std::path::Path;

use qdiff_core::Matrix;

use crate::{
    Error, Metadata, ReadSettings, Result, Scale, h5ad, hdf5, read::read_contents, scale,
    source::Source,
};

/// What [`inspect`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// The names, and access to the columns and coordinates.
    pub metadata: Metadata,
    /// The values, unless the file has no `X`.
    pub matrix: Option<Matrix>,
    /// What the values are, or why [`read`](crate::read) would refuse them.
    pub scale: Result<Scale>,
    /// What else [`ReadSettings::layer`] can choose.
    pub layers: Vec<String>,
}

/// As [`read`](crate::read), but an unknown scale or a missing `X` is a finding and no error.
///
/// # Errors
/// Any other of [`read`](crate::read).
///
/// ```
/// let found = qdiff_io::inspect("tests/data/processed.h5ad", &Default::default())?;
/// assert!(found.scale.is_err() && found.layers.contains(&"raw".into()));
/// # Ok::<(), qdiff_io::Error>(())
/// ```
pub fn inspect(path: impl AsRef<Path>, settings: &ReadSettings) -> Result<Inspection> {
    let path = path.as_ref();
    match read_contents(path, settings) {
        Ok(contents) => Ok(Inspection {
            scale: scale::decide(path, &contents, settings.scale),
            metadata: contents.metadata,
            matrix: Some(contents.matrix),
            layers: contents.other_layers,
        }),
        Err(Error::NoMatrix { path, layers }) => {
            let mut metadata = h5ad::names(&hdf5::File::open(&path)?, "var")?;
            metadata.source = Some(Source::file(&path, settings, true, &metadata.cell_names)?);
            let scale = Err(Error::NoMatrix { path, layers: layers.clone() });
            Ok(Inspection { metadata, matrix: None, scale, layers })
        }
        Err(error) => Err(error),
    }
}
