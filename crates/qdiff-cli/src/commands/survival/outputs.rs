//! Claiming a command's tables and pictures before the work.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use qdiff::pipeline::{Destination, Picture};

pub(super) struct Outputs {
    inputs: Vec<PathBuf>,
    claimed: Vec<PathBuf>,
}

impl Outputs {
    pub(super) fn sparing<'a>(inputs: impl Iterator<Item = &'a PathBuf>) -> Self {
        Self { inputs: inputs.cloned().collect(), claimed: Vec::new() }
    }

    pub(super) fn also_sparing(mut self, input: Option<&PathBuf>) -> Self {
        self.inputs.extend(input.cloned());
        self
    }

    /// The main table, which goes to standard output unless it has a file.
    pub(super) fn main(&mut self, path: Option<&PathBuf>) -> Result<Destination> {
        let file = self.table(path.filter(|path| path.as_os_str() != "-"))?;
        Ok(file.unwrap_or_else(Destination::stdout))
    }

    pub(super) fn table(&mut self, path: Option<&PathBuf>) -> Result<Option<Destination>> {
        let Some(path) = self.claim(path)? else { return Ok(None) };
        let destination = Destination::file(path)?;
        ensure!(!destination.is_h5ad(), "{} is for a table; expected .csv or .tsv", path.display());
        self.inputs.iter().try_for_each(|input| destination.spare(input))?;
        Ok(Some(destination))
    }

    pub(super) fn picture(&mut self, path: Option<&PathBuf>) -> Result<Option<Picture>> {
        Ok(self.claim(path)?.map(Picture::create).transpose()?)
    }

    fn claim<'a>(&mut self, path: Option<&'a PathBuf>) -> Result<Option<&'a PathBuf>> {
        if let Some(path) = path {
            ensure!(!self.claimed.contains(path), "two outputs are both called {}", path.display());
            self.claimed.push(path.clone());
        }
        Ok(path)
    }
}
