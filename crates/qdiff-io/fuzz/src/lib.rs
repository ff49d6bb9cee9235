//! The readers take paths, so each input passes through a file.

use std::{fs, path::PathBuf, sync::LazyLock};

use qdiff_io::{Dataset, ReadSettings, Scale};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

/// A file with these contents, beside the others.
pub fn file(name: &str, bytes: &[u8]) -> PathBuf {
    let path = FOLDER.path().join(name);
    fs::write(&path, bytes).unwrap();
    path
}

/// Reads a matrix, and checks that what is accepted is sound.
pub fn read(path: PathBuf, settings: ReadSettings) -> Option<Dataset> {
    let dataset = qdiff_io::read(path, &settings.scale(Scale::Log)).ok()?;
    let Dataset { matrix, metadata, .. } = &dataset;
    assert_eq!(matrix.n_cells(), metadata.cell_names.len());
    assert_eq!(matrix.n_genes(), metadata.gene_names.len());
    assert!(matrix.values().iter().all(|value| value.is_finite()));
    assert!(matrix.genes().iter().all(|&gene| (gene as usize) < matrix.n_genes()));
    Some(dataset)
}
