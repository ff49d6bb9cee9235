use std::{
    fs,
    path::{Path, PathBuf},
};

use qdiff_io::{Annotations, Column};
use qdiff_sim::SimulatedTrial;

use crate::{
    Destination, Frame, Result,
    simulated::{named, numbered},
};

/// Where a simulated trial is saved. [`EffectStep`](crate::EffectStep) has an example.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TrialFiles {
    /// `atlas.h5ad`: the cells' counts, with each cell's program in `obs/label`.
    pub atlas: PathBuf,
    /// `bulk.h5ad`: the tumours' counts. The truth is in `obs/share_0` and so on, and in
    /// `var/program`.
    pub bulk: PathBuf,
    /// `clinical.csv`: `patient,months,died,arm,age`. The arms are `control` and `drug`.
    pub clinical: PathBuf,
}

impl TrialFiles {
    /// Names the files in a folder, which it makes if needed.
    ///
    /// # Errors
    /// If the folder cannot be made.
    pub fn create(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref();
        fs::create_dir_all(folder)
            .map_err(|cause| qdiff_io::Error::Io { path: folder.into(), cause })?;
        let [atlas, bulk, clinical] =
            ["atlas.h5ad", "bulk.h5ad", "clinical.csv"].map(|name| folder.join(name));
        Ok(Self { atlas, bulk, clinical })
    }

    /// Writes the three files.
    ///
    /// # Errors
    /// If writing fails.
    pub fn save(&self, trial: SimulatedTrial) -> Result<()> {
        let SimulatedTrial { atlas, bulk, programs, patients, .. } = trial;
        let names = numbered("patient", patients.months.len());
        let arm = |&is_treated: &bool| if is_treated { "drug" } else { "control" };
        let clinical = Frame::default()
            .texts("patient", &names)
            .doubles("months", patients.months)
            .doubles("died", patients.died.into_iter().map(f64::from))
            .texts("arm", patients.treated.iter().map(arm))
            .doubles("age", patients.ages);
        Destination::file(&self.clinical)?.save_frame(&clinical)?;

        let (mut truth, k) = (Annotations::default(), patients.shares.ncols());
        for (name, shares) in numbered("share", k).into_iter().zip(patients.shares.columns()) {
            truth.obs(name, Column::Float(shares.to_vec()));
        }
        truth.var(
            "program",
            Column::Categorical { codes: programs, categories: numbered("type", k) },
        );
        let mut tumors = named(bulk);
        tumors.metadata.cell_names = names;
        Destination::file(&self.bulk)?.save_dataset(&tumors, &truth)?;
        Destination::file(&self.atlas)?.save_simulated(atlas)
    }
}
