//! The files that a run writes.

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use qdiff_io::Output;

use super::Analysis;
use crate::{Destination, Quality, Report, Result, Study};

pub(super) const STEP_TABLES: [&str; 7] = [
    "clusters.csv",
    "markers.csv",
    "programs.csv",
    "enrichment.csv",
    "embedding.csv",
    "domains.csv",
    "spatial_genes.csv",
];
const QUALITY: &str = "qc.csv";
const PROGRAM_GENES: &str = "program_genes.csv";

/// The folder for `result.h5ad`, the tables and `report.html`.
///
/// Like a [`Destination`], it is claimed before the work, and each file appears whole or not at all.
#[derive(Debug)]
pub struct Folder {
    path: PathBuf,
    result: Destination,
    report: Output,
    has_earlier_run: bool,
}

impl Folder {
    /// Makes the folder if it is not there.
    ///
    /// # Errors
    /// If it cannot be written, or a file in it would replace one that the study reads.
    pub fn create(path: impl AsRef<Path>, study: &Study) -> Result<Self> {
        let path = path.as_ref().to_owned();
        fs::create_dir_all(&path)
            .map_err(|cause| qdiff_io::Error::Io { path: path.clone(), cause })?;
        let result = Destination::file(path.join("result.h5ad"))?;
        result.spare_study(study)?;
        let has_earlier_run =
            ["result.h5ad", "report.html"].iter().all(|it| path.join(it).exists());
        let folder = Self {
            has_earlier_run,
            report: Output::create(path.join("report.html"))?,
            result,
            path,
        };
        study.paths().try_for_each(|input| folder.spare(input))?;
        Ok(folder)
    }

    /// Checks that no table would replace this file.
    ///
    /// # Errors
    /// If one would.
    pub fn spare(&self, input: impl AsRef<Path>) -> Result<()> {
        let mut names = STEP_TABLES.into_iter().chain([QUALITY, PROGRAM_GENES]);
        names.try_for_each(|name| Destination::file(self.path.join(name))?.spare(&input))
    }

    /// Writes everything, and removes an earlier run's tables of steps that this one lacks.
    ///
    /// # Errors
    /// If writing fails.
    pub fn save(mut self, analysis: &Analysis, report: &Report) -> Result<()> {
        let (input, outcomes) = (&analysis.input.metadata, analysis.outcomes());
        let table = |name: &str| Destination::file(self.path.join(name));
        self.result.save(input, &outcomes.iter().map(|it| it.1).collect::<Vec<_>>())?;
        let has = |name| outcomes.iter().any(|it| it.0 == Some(name));
        let lacking = STEP_TABLES.into_iter().filter(|&name| !has(name));
        let lacking = lacking.chain(analysis.programs.is_none().then_some(PROGRAM_GENES));
        for path in lacking
            .map(|name| self.path.join(name))
            .filter(|it| self.has_earlier_run && it.exists())
        {
            fs::remove_file(&path).map_err(|cause| qdiff_io::Error::Io { path, cause })?;
        }
        for (name, outcome) in outcomes {
            name.into_iter().try_for_each(|name| table(name)?.save(input, &[outcome]))?;
        }
        table(QUALITY)?.save_frame(&Quality::table(input)?)?;
        if let Some(programs) = &analysis.programs {
            table(PROGRAM_GENES)?.save_frame(&programs.top_genes())?;
        }
        self.report.write_all(report.html()?.as_bytes()).map_err(qdiff_io::Error::Write)?;
        Ok(self.report.commit()?)
    }
}
