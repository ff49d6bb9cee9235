//! Tissue domains against neighbour averaging, as whole processes.

use std::{path::Path, process::Command};

use anyhow::{Result, ensure};
use qdiff::{ndarray::aview1, pipeline::Destination, sim::TissueSimulator};

use crate::{
    inputs::{Scratch, agreements, codes, read_counts, real},
    measure::{figures, megabytes, peer, process, qdiff},
    table::{self, mean, ratio, seconds},
};

const SEEDS: usize = 5;

/// Each section, and its number of published domains.
const SECTIONS: [(&str, usize); 4] = [
    ("starmap_mpfc_bz5", 4),
    ("starmap_mpfc_bz9", 4),
    ("starmap_visual_cortex", 7),
    ("osmfish_cortex", 11),
];

pub(crate) fn run() -> Result<()> {
    let output = Scratch::new("domains.csv")?;
    sections(&output.0)?;
    sizes(&output.0)
}

fn sections(output: &Path) -> Result<()> {
    let methods = ["qdiff", "Without the number", "Paper's method", "Neighbour averaging"];
    table::header(
        "Published domains: the ARI's mean and standard deviation over 5 seeds",
        &[&["Section"][..], &methods, &["Time", "Averaging's time", "Speed-up"]].concat(),
    );
    let mut means = Vec::new();
    for (name, n_domains) in SECTIONS {
        let Some(file) = real(&format!("spatial/{name}.h5ad")) else { return Ok(()) };
        let truth = codes(&read_counts(&file)?.1, "domain")?;
        let over_seeds = |options: &str| -> Result<Vec<f64>> {
            let mut found = Vec::new();
            for seed in 0..SEEDS {
                let mut command = segment(&file, &format!("{options} --seed {seed}"), output)?;
                ensure!(command.status()?.success(), "{name} failed");
                found.push(agreements(output, &truth)?[0]);
            }
            Ok(found)
        };
        let averaging = |seeds: usize| {
            let mut script = peer("neighbor_average.py");
            script.arg(&file).args([n_domains, seeds].map(|it| it.to_string())).arg(output);
            script
        };
        figures(&mut averaging(SEEDS))?;
        let (theirs, given) = (agreements(output, &truth)?, format!("--domains {n_domains}"));
        let paper = over_seeds(&format!("{given} --method paper"))?;
        let found = [over_seeds(&given)?, over_seeds("")?, paper, theirs];
        means.push(found.clone().map(mean));

        let ours = process(3, &segment(&file, &given, output)?)?.get("seconds")?;
        let theirs = process(2, &averaging(1))?.get("seconds")?;
        let found =
            found.map(|it| format!("{:.3} ± {:.3}", mean(it.clone()), aview1(&it).std(1.0)));
        let times = [seconds(ours), seconds(theirs), ratio(theirs, ours)];
        table::row(&[&[name.into()][..], &found, &times].concat());
    }
    let means = [0, 1, 2, 3].map(|at| format!("{:.3}", mean(means.iter().map(|it| it[at]))));
    table::row(&[&["Mean".into()][..], &means, &vec![String::new(); 3]].concat());
    Ok(())
}

fn sizes(output: &Path) -> Result<()> {
    let columns = ["Input", "Time", "Peak memory", "ARI"];
    table::header("Large tissues, without the number of domains", &columns);
    for n_cells in [12_500, 50_000, 200_000] {
        let (file, tissue) =
            (Scratch::new("layers.h5ad")?, TissueSimulator::new(n_cells, 500).simulate()?);
        let truth = tissue.regions.clone();
        Destination::file(&file.0)?.save_tissue(tissue)?;
        let whole = process(1, &segment(&file.0, "", output)?)?;
        let (name, time) = (format!("{n_cells} cells x 500 genes"), seconds(whole.get("seconds")?));
        let ari = format!("{:.3}", agreements(output, &truth)?[0]);
        table::row(&[name, time, megabytes(&whole)?, ari]);
    }
    if let Some(file) = real("spatial/starmap_3d_cortex.h5ad") {
        let whole = process(1, &segment(&file, "--scale counts", output)?)?;
        let time = seconds(whole.get("seconds")?);
        table::row(&["starmap_3d_cortex", &time, &megabytes(&whole)?, "no labels"]);
    }
    Ok(())
}

fn segment(file: &Path, options: &str, output: &Path) -> Result<Command> {
    let mut command = qdiff(&format!("segment {options}"))?;
    command.arg(file).arg("-o").arg(output);
    Ok(command)
}
