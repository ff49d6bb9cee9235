//! Counts with a known truth.

use anyhow::Result;
use qdiff::prelude::*;

use crate::inputs::{codes, read_counts, real};

/// The fewest cells of a type in which the two conditions are sought.
const MIN_TYPE_SIZE: usize = 150;

pub(super) struct Task {
    pub(super) name: String,
    pub(super) counts: Matrix,
    pub(super) truth: Vec<u32>,
}

/// Whole files. In Kang's, each type in each condition counts as a type.
pub(super) fn types() -> Result<Vec<Task>> {
    let files =
        ["kang_ifnb", "zheng_sorted_pbmc", "pbmc3k", "pancreas_endocrinogenesis", "cellbench_5cl"];
    labelled("cells", &files, "label")
}

/// Targeted panels of 33 to 1,020 genes, on which no default was chosen.
pub(super) fn panels() -> Result<Vec<Task>> {
    labelled(
        "spatial",
        &["osmfish_cortex", "starmap_mpfc_bz9", "starmap_visual_cortex"],
        "cell_type",
    )
}

fn labelled(folder: &str, names: &[&str], column: &str) -> Result<Vec<Task>> {
    let read = |(name, path): (&str, std::path::PathBuf)| {
        let (counts, metadata) = read_counts(&path)?;
        let mut truth = codes(&metadata, column)?;
        if name == "kang_ifnb" {
            truth = truth
                .iter()
                .zip(codes(&metadata, "condition")?)
                .map(|(own, it)| 2 * own + it)
                .collect();
        }
        Ok(Task { name: name.into(), counts, truth })
    };
    names
        .iter()
        .filter_map(|&name| Some((name, real(&format!("{folder}/{name}.h5ad"))?)))
        .map(read)
        .collect()
}

/// Control against stimulated, within each large type of Kang's.
pub(super) fn conditions() -> Result<Vec<Task>> {
    let Some(path) = real("cells/kang_ifnb.h5ad") else { return Ok(Vec::new()) };
    let (counts, metadata) = read_counts(&path)?;
    let (types, names) = metadata.column("label")?.to_categorical();
    let conditions = codes(&metadata, "condition")?;
    let mut tasks = Vec::new();
    for (own, name) in (0..).zip(names) {
        let cells: Vec<u32> =
            (0..).zip(&types).filter(|it| *it.1 == Some(own)).map(|it| it.0).collect();
        if cells.len() >= MIN_TYPE_SIZE {
            let truth = cells.iter().map(|&cell| conditions[cell as usize]).collect();
            tasks.push(Task { name, counts: counts.select_cells(&cells)?, truth });
        }
    }
    Ok(tasks)
}

pub(super) fn simulated() -> Result<Vec<Task>> {
    let cells = || CellSimulator::new(2000, 15_000).seed(2024);
    let cases = [
        ("one population", cells().types(1)),
        ("a 1% rare type", cells().type_shares([50.0, 30.0, 19.0, 1.0]).effect(0.6)),
        ("tenfold depth", cells().types(4).effect(0.6).depth_spread(10.0)),
        ("faint types", cells().types(5).effect(0.35)),
        ("a continuum", cells().types(4).continuum(true)),
    ];
    let simulate = |(name, simulator): (&str, CellSimulator)| {
        let cells = simulator.simulate()?;
        Ok(Task { name: name.into(), counts: cells.counts, truth: cells.types })
    };
    cases.into_iter().map(simulate).collect()
}
