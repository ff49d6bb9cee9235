//! The exact graph against a dense Gram matrix.

use std::path::Path;

use anyhow::Result;
use qdiff::prelude::*;

use crate::{
    inputs::{Scratch, normalize, read_counts, real},
    measure::{fastest, figures, megabytes, peer, process, qdiff},
    table::{self, ratio, seconds},
};

pub(crate) fn run() -> Result<()> {
    let columns = [
        "Input",
        "Cells x genes",
        "Non-zeros a cell",
        "Graph",
        "`ssyrk`",
        "Ratio",
        "Command",
        "Its memory",
    ];
    table::header("The paper's exact graph, k = 16", &columns);
    for name in ["kang_ifnb", "hsmm_fpkm"] {
        real(&format!("cells/{name}.h5ad")).map_or(Ok(()), |file| compare(name, &file, None))?;
    }
    let shapes = [
        ("trachea's shape", CellSimulator::new(6894, 58_870).genes_per_cell(3000.0), None),
        ("shallow", CellSimulator::new(12_000, 30_000).genes_per_cell(250.0), None),
        ("dense", CellSimulator::new(5000, 2000).genes_per_cell(1990.0), None),
        ("30 genes, capped at 64", CellSimulator::new(20_000, 30).genes_per_cell(22.0), Some(64)),
    ];
    for (name, simulator, cap) in shapes {
        compare(name, &Scratch::simulated("kernel", simulator.simulate()?)?.0, cap)?;
    }
    Ok(())
}

fn compare(name: &str, file: &Path, cap: Option<usize>) -> Result<()> {
    let cells = normalize(read_counts(file)?.0)?;
    let kernel = cap.into_iter().fold(Kernel::paper(), Kernel::max_entries);
    let (ours, _) = fastest(5, || kernel.graph(&cells))?;
    let gram = figures(peer("gram.py").arg(file))?.get("seconds")?;

    let edges = Scratch::new("edges.csv")?;
    let mut command = qdiff("graph --method paper --scale counts")?;
    command.args(cap.map(|cap| format!("--max-entries={cap}"))).arg(file).arg("-o").arg(&edges.0);
    let command = process(3, &command)?;
    table::row(&[
        name.into(),
        format!("{} x {}", cells.n_cells(), cells.n_genes()),
        (cells.matrix().n_nonzero() / cells.n_cells()).to_string(),
        seconds(ours),
        seconds(gram),
        ratio(gram, ours),
        seconds(command.get("seconds")?),
        megabytes(&command)?,
    ]);
    Ok(())
}
