//! From a file to a table of clusters, as whole processes.

use std::{fs, path::Path};

use anyhow::{Context, Result};
use qdiff::prelude::*;

use crate::{
    inputs::Scratch,
    measure::{megabytes, peer, process, qdiff},
    table::{self, ratio, seconds},
};

/// Types 0 to 29 are common, and this one is 0.1% of the cells.
const RARE: u32 = 30;

pub(crate) fn run(sizes: &[usize], with_scanpy: bool) -> Result<()> {
    let columns =
        ["Cells", "Program", "Time", "Peak memory", "ARI", "Rare type's F1", "Against scanpy"];
    table::header(
        "File to clusters: 20,000 genes, 1,000 non-zeros a cell, 30 types and a rare one",
        &columns,
    );
    for &n_cells in sizes {
        // Sizes fall off, the largest common type being five times the smallest.
        let common: Vec<f64> = (0..RARE).map(|own| 5f64.powf(-f64::from(own) / 29.0)).collect();
        let rare = common.iter().sum::<f64>() / 999.0;
        let cells = CellSimulator::new(n_cells, 20_000)
            .type_shares(common.into_iter().chain([rare]))
            .simulate()?;
        let types = cells.types.clone();
        let (file, clusters) = (Scratch::simulated("whole", cells)?, Scratch::new("clusters.csv")?);
        let runs = if n_cells < 20_000 { 3 } else { 1 };

        let report =
            |name: &str, command: &std::process::Command, peer: Option<(f64, f64)>| -> Result<_> {
                let figures = process(runs, command)?;
                let (time, bytes) = (figures.get("seconds")?, figures.get("bytes")?);
                let (ari, f1) = score(&clusters.0, &types)?;
                let gain = peer.map(|peer| {
                    format!(
                        "{} as fast, {:.0}% of the memory",
                        ratio(peer.0, time),
                        100.0 * bytes / peer.1
                    )
                });
                let (ari, f1) = (format!("{ari:.3}"), format!("{f1:.2}"));
                table::row(&[
                    n_cells.to_string(),
                    name.into(),
                    seconds(time),
                    megabytes(&figures)?,
                    ari,
                    f1,
                    gain.unwrap_or_default(),
                ]);
                Ok((time, bytes))
            };
        let mut scanpy = peer("scanpy_cluster.py");
        scanpy.arg("table").arg(&file.0).arg(&clusters.0);
        let scanpy = with_scanpy.then(|| report("scanpy", &scanpy, None)).transpose()?;
        report("qdiff", qdiff("cluster")?.arg(&file.0).arg("-o").arg(&clusters.0), scanpy)?;
    }
    Ok(())
}

/// The ARI, and the F1 score of the cluster that best matches the rare type.
fn score(table: &Path, types: &[u32]) -> Result<(f64, f64)> {
    let cluster =
        |line: &str| -> Result<u32> { Ok(line.split_once(',').context("no cluster")?.1.parse()?) };
    let labels =
        fs::read_to_string(table)?.lines().skip(1).map(cluster).collect::<Result<Vec<_>>>()?;
    let partition = Partition::from_labels(&labels);
    let mut hits = vec![0; partition.n_clusters()];
    for (&label, _) in partition.labels().iter().zip(types).filter(|it| *it.1 == RARE) {
        hits[label as usize] += 1;
    }
    let n_rare: usize = hits.iter().sum();
    let f1 = hits
        .iter()
        .zip(partition.sizes())
        .map(|(&hits, size)| 2.0 * hits as f64 / (size + n_rare) as f64);
    Ok((adjusted_rand_index(&labels, types)?, f1.fold(0.0, f64::max)))
}
