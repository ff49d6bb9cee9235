//! Going back to the file that a dataset came from.

use std::{
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{self, Path, PathBuf},
    time::SystemTime,
};

use crate::{Dataset, Error, ReadSettings, Result, h5ad::H5ad, hdf5};

/// Where a dataset was read, and how.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) settings: ReadSettings,
    is_h5ad: bool,
    stamp: Option<Stamp>,
    n_cells: usize,
    cells_hash: u64,
}

/// A file's size and time of last change. While they stand, its cells need no second look.
type Stamp = (u64, SystemTime);

impl Source {
    pub(crate) fn new(
        path: &Path,
        settings: &ReadSettings,
        is_h5ad: bool,
        cell_names: &[String],
    ) -> Result<Self> {
        Ok(Self {
            path: path::absolute(path).map_err(Error::io(path))?,
            settings: settings.clone(),
            is_h5ad,
            stamp: stamp(path),
            n_cells: cell_names.len(),
            cells_hash: hash(cell_names),
        })
    }

    /// Opens the source again if it is an h5ad. It may have gained results since, but no other cells.
    pub(crate) fn reopen_h5ad(&self) -> Result<Option<H5ad>> {
        if !self.is_h5ad {
            return Ok(None);
        }
        let h5ad = H5ad::new(hdf5::File::open(&self.path)?, self.n_cells);
        if self.stamp.is_none() || self.stamp != stamp(&self.path) {
            self.check_cells(&h5ad.cell_names()?)?;
        }
        Ok(Some(h5ad))
    }

    pub(crate) fn read_again(&self) -> Result<Dataset> {
        let dataset = crate::read(&self.path, &self.settings)?;
        self.check_cells(&dataset.metadata.cell_names)?;
        Ok(dataset)
    }

    fn check_cells(&self, cell_names: &[String]) -> Result<()> {
        if hash(cell_names) == self.cells_hash {
            return Ok(());
        }
        Err(Error::Changed { path: self.path.clone() })
    }
}

fn stamp(path: &Path) -> Option<Stamp> {
    let status = fs::metadata(path).ok()?;
    Some((status.len(), status.modified().ok()?))
}

fn hash(names: &[String]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(names)
}
