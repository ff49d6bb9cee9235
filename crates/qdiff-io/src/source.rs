//! Going back to the files that a dataset came from.

use std::{
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{self, Path, PathBuf},
    time::SystemTime,
};

use crate::{Dataset, Error, ReadSettings, Result, Sample, h5ad::H5ad, hdf5};

/// Where a dataset was read, and how.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    /// The file, or the first of the samples.
    pub(crate) path: PathBuf,
    pub(crate) settings: ReadSettings,
    kind: Kind,
    n_cells: usize,
    cells_hash: u64,
}

#[derive(Debug, Clone)]
enum Kind {
    H5ad(Option<Stamp>),
    Other,
    Samples(Vec<Sample>),
}

/// A file's size and time of last change. While they stand, its cells need no second look.
type Stamp = (u64, SystemTime);

impl Source {
    pub(crate) fn file(
        path: &Path,
        settings: &ReadSettings,
        is_h5ad: bool,
        cell_names: &[String],
    ) -> Result<Self> {
        Ok(Self {
            path: path::absolute(path).map_err(Error::io(path))?,
            settings: settings.clone(),
            kind: if is_h5ad { Kind::H5ad(stamp(path)) } else { Kind::Other },
            n_cells: cell_names.len(),
            cells_hash: hash(cell_names),
        })
    }

    /// There must be at least one sample.
    pub(crate) fn samples(
        samples: &[Sample],
        settings: &ReadSettings,
        cell_names: &[String],
    ) -> Result<Self> {
        let first = Self::file(&samples[0].path, settings, false, cell_names)?;
        Ok(Self { kind: Kind::Samples(samples.into()), ..first })
    }

    /// Opens the source again if it is an h5ad. It may have gained results since, but no other cells.
    pub(crate) fn reopen_h5ad(&self) -> Result<Option<H5ad>> {
        let Kind::H5ad(then) = self.kind else { return Ok(None) };
        let h5ad = H5ad::new(hdf5::File::open(&self.path)?, self.n_cells);
        if then.is_none() || then != stamp(&self.path) {
            self.check_cells(&h5ad.cell_names()?)?;
        }
        Ok(Some(h5ad))
    }

    /// All cells and genes, with the values that the files have.
    pub(crate) fn read_again(&self) -> Result<Dataset> {
        let dataset = match &self.kind {
            Kind::Samples(samples) => crate::samples::read_union(samples, &self.settings)?.0,
            _ => crate::read(&self.path, &self.settings)?,
        };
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
