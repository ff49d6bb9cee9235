//! A tour of every method, on simulated data.

use std::{fs, path::Path};

use qdiff_core::{Kernel, Monitor, Normalization};
use qdiff_io::ReadSettings;
use qdiff_sim::{CellSimulator, TissueSimulator, TrialSimulator};
use qdiff_stats::{Bootstrap, Estimate};
use qdiff_survival::EffectTest;

use crate::{
    Analysis, ClinicalTable, Destination, EffectOutcome, EffectStep, Folder, Formula, GraphStep,
    Input, Outcome, ProgramStep, ProjectStep, Report, Result, Run, Section, Study, TrialFiles,
    Variant, simulated::LABEL,
};

/// What [`demo`] did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Demo {
    /// The summary of each step.
    pub summaries: Vec<Vec<String>>,
    /// The adjusted Rand index of the clusters against the simulated types.
    pub agreement: Estimate,
}

/// Simulates cells of eight types, a tissue of four domains and a trial with one biomarker, and
/// analyses each from its files.
///
/// The folder gets `cells.h5ad` and what a [`Run`] makes of it, with one `report.html` for all three.
/// The tissue and the trial have their data and results in `tissue/` and `trial/`.
///
/// # Errors
/// If the folder cannot be written, or the monitor cancels.
pub fn demo(folder: &Path, seed: u64, monitor: &Monitor) -> Result<Demo> {
    let kernel = Kernel::default().seed(seed).monitor(monitor.clone());
    let run = Run::new(kernel.clone()).rank(8).monitor(monitor.clone());

    let shares = [30.0, 22.0, 16.0, 12.0, 9.0, 6.0, 4.0, 1.0];
    let cells = CellSimulator::new(3000, 20_000).type_shares(shares).effect(0.7).seed(seed);
    let (output, cells) = analyse(folder, &run, |to| to.save_simulated(cells.simulate()?))?;

    let tissue = TissueSimulator::new(2000, 200).raised_genes(40).fold(4.0).seed(seed);
    let (own_output, tissue) =
        analyse(&folder.join("tissue"), &run, |to| to.save_tissue(tissue.simulate()?))?;
    own_output.save(&tissue, &tissue.report("A simulated tissue")?)?;

    let effects = find_biomarkers(&folder.join("trial"), kernel, monitor)?;
    let survival = Section::new("Survival")
        .summary(&effects.summary())
        .figures(
            [effects.curve_figure()?],
            "Kaplan-Meier curves of each arm, for tumours low and high in the strongest programs.",
        )
        .figures([effects.forest()?], "Hazard ratios with 95% intervals, adjusted for age.");

    let sections =
        [cells.cell_sections()?, tissue.tissue_sections()?, vec![survival, cells.settings()]];
    let report = Report::new("Simulated cells, a tissue and a trial");
    output.save(&cells, &sections.into_iter().flatten().fold(report, Report::section))?;

    let mut summaries = cells.summaries();
    summaries.extend(tissue.domains.iter().map(Outcome::summary));
    summaries.extend(tissue.spatial_genes.iter().map(Outcome::summary));
    summaries.push(effects.summary());
    let truth = cells.input.metadata.column(LABEL)?.to_categorical().0;
    let agreement =
        Bootstrap::default().seed(seed).adjusted_rand_index(&truth, &cells.clusters.labels)?;
    Ok(Demo { summaries, agreement })
}

fn analyse(
    folder: &Path,
    run: &Run,
    simulate: impl FnOnce(Destination) -> Result<()>,
) -> Result<(Folder, Analysis)> {
    fs::create_dir_all(folder)
        .map_err(|cause| qdiff_io::Error::Io { path: folder.into(), cause })?;
    let file = folder.join("cells.h5ad");
    simulate(Destination::file(&file)?)?;
    let study = Study::new([file]);
    Ok((Folder::create(folder, &study)?, run.run(study.read()?)?))
}

/// Fits programs to an atlas, scores tumours on them, and tests the scores against the treatment.
fn find_biomarkers(folder: &Path, kernel: Kernel, monitor: &Monitor) -> Result<EffectOutcome> {
    let (files, seed) = (TrialFiles::create(folder)?, kernel.settings().seed);
    files.save(TrialSimulator::new(600).seed(seed).simulate()?)?;
    let read = |path| Input::read(path, &ReadSettings::default(), Normalization::default());
    let (atlas, bulk) = (read(&files.atlas)?, read(&files.bulk)?);

    let graph = GraphStep::new(kernel).run(&atlas)?;
    let programs = ProgramStep::default().rank(8).seed(seed).monitor(monitor.clone());
    let model = programs.run(&atlas, Variant::Graph(&graph))?.model;
    let scores = folder.join("scores.csv");
    Destination::file(&scores)?
        .save(&bulk.metadata, &[&ProjectStep::default().run(&[model], &bulk)?])?;

    let patients = ClinicalTable::new("months", "died").scores(scores).read(&files.clinical)?;
    let test = EffectTest::default().seed(seed).monitor(monitor.clone());
    let step = EffectStep::new("arm").formula(Formula::new(["age"])).test(test);
    let effects = step.run(&patients, None)?;
    Destination::file(folder.join("effects.csv"))?.save_frame(&effects.table())?;
    Ok(effects)
}
