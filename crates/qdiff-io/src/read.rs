use std::path::Path;

use qdiff_core::Matrix;

use crate::{Dataset, Metadata, ReadSettings, Result, h5ad, hdf5, scale, source::Source};

/// The stage that every reader reports to its monitor.
pub(crate) const STAGE: &str = "reading";

/// What a reader found, before the scale is decided.
pub(crate) struct Contents {
    pub(crate) matrix: Matrix,
    pub(crate) metadata: Metadata,
    /// Whether the file says that it was log-normalised.
    pub(crate) marked_as_log: bool,
    pub(crate) other_layers: Vec<String>,
}

/// Reads an expression matrix and its names.
///
/// # Errors
/// If the file cannot be read, or its scale is not evident.
pub fn read(path: impl AsRef<Path>, settings: &ReadSettings) -> Result<Dataset> {
    let path = path.as_ref();
    let contents = h5ad::read(&hdf5::File::open(path)?, settings)?;
    let scale = scale::decide(path, &contents, settings.scale)?;
    let Contents { matrix, mut metadata, .. } = contents;
    metadata.notes.extend(metadata.duplicate_names());
    metadata.source = Some(Source::new(path, settings, true, &metadata.cell_names)?);
    Ok(Dataset { matrix, scale, metadata })
}
