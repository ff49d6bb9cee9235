//! The files that benchmarks run on.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use qdiff::{
    io::{Metadata, Scale},
    pipeline::Destination,
    prelude::*,
    sim::SimulatedCells,
};

/// A file under `QDIFF_DATA`, if that is set.
pub(crate) fn real(file: &str) -> Option<PathBuf> {
    let folder = env::var_os("QDIFF_DATA");
    if folder.is_none() {
        eprintln!("QDIFF_DATA is not set: skipping {file}");
    }
    Some(Path::new(&folder?).join(file))
}

/// A file beside the build's output, which is removed when this is dropped.
pub(crate) struct Scratch(pub(crate) PathBuf);

impl Scratch {
    pub(crate) fn new(name: &str) -> Result<Self> {
        let folder = env::current_exe()?.with_file_name("bench-data");
        fs::create_dir_all(&folder)?;
        Ok(Self(folder.join(name)))
    }

    pub(crate) fn simulated(name: &str, cells: SimulatedCells) -> Result<Self> {
        let file = Self::new(&format!("{name}.h5ad"))?;
        Destination::file(&file.0)?.save_simulated(cells)?;
        Ok(file)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // It may never have been written.
        let _ = fs::remove_file(&self.0).or_else(|_| fs::remove_dir_all(&self.0));
    }
}

pub(crate) fn read_counts(path: &Path) -> Result<(Matrix, Metadata)> {
    let dataset = qdiff::io::read(path, &ReadSettings::default().scale(Scale::Counts))?;
    Ok((dataset.matrix, dataset.metadata))
}

pub(crate) fn normalize(counts: Matrix) -> Result<Expression> {
    Ok(Expression::from_counts(counts, Normalization::default())?)
}

/// The codes of a column, with missing values as a code of their own.
pub(crate) fn codes(metadata: &Metadata, column: &str) -> Result<Vec<u32>> {
    let (codes, names) = metadata.column(column)?.to_categorical();
    Ok(codes.into_iter().map(|code| code.unwrap_or(names.len() as u32)).collect())
}

/// The ARI of each column of a table but its first.
pub(crate) fn agreements(table: &Path, truth: &[u32]) -> Result<Vec<f64>> {
    let text = fs::read_to_string(table)?;
    let rows: Vec<Vec<&str>> = text.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let agreement = |column: usize| {
        Ok(adjusted_rand_index(&rows.iter().map(|row| row[column]).collect::<Vec<_>>(), truth)?)
    };
    (1..rows.first().map_or(0, Vec::len)).map(agreement).collect()
}
