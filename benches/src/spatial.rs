//! Spatial genes against Moran's I, and max-flow against the Boykov-Kolmogorov library.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};
use qdiff::{graph::MaxFlow, pipeline::Destination, sim::TissueSimulator};

use crate::{
    inputs::{Scratch, real},
    measure::{fastest, figures, megabytes, peer, process, qdiff},
    table::{self, seconds},
};

pub(crate) fn run() -> Result<()> {
    let columns =
        ["Input", "Threads", "Command", "Per gene", "Memory", "Genes at FDR 0.05", "Moran's I"];
    table::header("Spatial genes, with calibration and without patterns", &columns);
    for name in ["mob_rep11", "starmap_mpfc_bz5", "starmap_visual_cortex"] {
        let Some(file) = real(&format!("spatial/{name}.h5ad")) else { continue };
        let moran = figures(peer("moran.py").arg(&file))?.get("discoveries")?;
        genes(name, &file, 1, &moran.to_string())?;
    }
    for (n_cells, threads) in [(50_000, 1), (1_000_000, 2)] {
        let file = Scratch::new("tissue.h5ad")?;
        Destination::file(&file.0)?.save_tissue(TissueSimulator::new(n_cells, 100).simulate()?)?;
        genes(&format!("{n_cells} cells x 100 genes"), &file.0, threads, "not run")?;
    }

    table::header("Max-flow on a mesh of 100,000 nodes", &["Smoothing", "qdiff", "PyMaxflow"]);
    ["0.1", "0.3", "0.6"].into_iter().try_for_each(flow)
}

fn genes(name: &str, file: &Path, threads: usize, moran: &str) -> Result<()> {
    let output = Scratch::new("genes.csv")?;
    let mut command = qdiff(&format!("spatial-genes --no-patterns --threads {threads}"))?;
    let whole = process(1, command.arg(file).arg("-o").arg(&output.0))?;
    let fdr =
        |line: &str| -> Result<f64> { Ok(line.split(',').nth(2).context("no fdr")?.parse()?) };
    let fdrs =
        fs::read_to_string(&output.0)?.lines().skip(1).map(fdr).collect::<Result<Vec<_>>>()?;
    let time = whole.get("seconds")?;
    let found = fdrs.iter().filter(|&&it| it <= 0.05).count().to_string();
    let per_gene = seconds(time / fdrs.len() as f64);
    table::row(&[
        name,
        &threads.to_string(),
        &seconds(time),
        &per_gene,
        &megabytes(&whole)?,
        &found,
        moran,
    ]);
    Ok(())
}

fn flow(smoothing: &str) -> Result<()> {
    const NODES: usize = 100_000;
    let file = Scratch::new("network.txt")?;
    let theirs = figures(peer("maxflow.py").arg(&file.0).args([
        "--mesh",
        &NODES.to_string(),
        "--smoothing",
        smoothing,
    ]))?;
    let numbers = fs::read_to_string(&file.0)?
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<Vec<f32>, _>>()?;
    let (terminals, edges) = numbers[2..].split_at(2 * NODES);
    let ends: Vec<_> = edges.chunks(4).map(|edge| (edge[0] as u32, edge[1] as u32)).collect();

    let mut solver = MaxFlow::new(NODES, &ends)?;
    let (ours, flow) = fastest(5, || {
        let of_node = |node: usize| (terminals[2 * node], terminals[2 * node + 1]);
        solver.solve(of_node, |edge| (edges[4 * edge + 2], edges[4 * edge + 3])).map(|cut| cut.flow)
    })?;
    ensure!(flow == theirs.get("flow")?, "the flows differ");
    table::row(&[smoothing, &seconds(ours), &seconds(theirs.get("solve_cpu_seconds")?)]);
    Ok(())
}
