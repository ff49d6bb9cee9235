//! Clusters across batches, against scanpy with Harmony, as whole processes.

use std::path::Path;

use anyhow::{Result, ensure};
use qdiff::{prelude::*, sim::StudySimulator};

use crate::{
    inputs::{Scratch, agreements, codes, read_counts, real},
    measure::{figures, megabytes, peer, process, qdiff},
    replicates::save,
    table::{self, mean, seconds},
};

const SEEDS: usize = 5;

pub(crate) fn run() -> Result<()> {
    let clusters = Scratch::new("batches.csv")?;
    let cells = CellSimulator::new(2000, 3000).types(6);
    let study = StudySimulator::new(cells, 3).effect(0.3).private_types(2).simulate()?;
    header("Six simulated types in three batches, two of the types each in one batch alone");
    ours(&save(&study)?.0, "donor", &study.cells.types, &clusters.0)?;

    let Some(file) = real("cells/kang_ifnb.h5ad") else { return Ok(()) };
    header("kang_ifnb across its two conditions");
    let types = codes(&read_counts(&file)?.1, "label")?;
    let harmony = |seeds: usize| {
        let mut script = peer("harmony_cluster.py");
        script.arg(&file).arg("condition").arg(&clusters.0).arg(seeds.to_string());
        script
    };
    figures(&mut harmony(SEEDS))?;
    report("scanpy with Harmony", &agreements(&clusters.0, &types)?, &harmony(1))?;
    ours(&file, "condition", &types, &clusters.0)
}

fn header(data: &str) {
    table::header(
        &format!("{data}: the ARI against cell type, over {SEEDS} seeds"),
        &["Program", "Mean ARI", "Lowest", "Highest", "Time", "Peak memory"],
    );
}

/// The rows of qdiff with and without the correction. Each run writes to `clusters`.
fn ours(file: &Path, batch: &str, types: &[u32], clusters: &Path) -> Result<()> {
    for name in [format!("cluster --batch {batch}"), "cluster".into()] {
        let command = |seed: usize| -> Result<_> {
            let mut command = qdiff(&format!("{name} --seed {seed}"))?;
            command.arg(file).arg("-o").arg(clusters);
            Ok(command)
        };
        let mut found = Vec::new();
        for seed in 0..SEEDS {
            ensure!(command(seed)?.status()?.success(), "{name} failed");
            found.extend(agreements(clusters, types)?);
        }
        report(&format!("qdiff {name}"), &found, &command(0)?)?;
    }
    Ok(())
}

fn report(name: &str, agreements: &[f64], command: &std::process::Command) -> Result<()> {
    let (timed, all) = (process(1, command)?, || agreements.iter().copied());
    let [mean, lowest, highest] =
        [mean(all()), all().fold(1.0, f64::min), all().fold(0.0, f64::max)]
            .map(|ari| format!("{ari:.3}"));
    let time = seconds(timed.get("seconds")?);
    table::row(&[name.into(), mean, lowest, highest, time, megabytes(&timed)?]);
    Ok(())
}
