//! Whole commands on inputs of unusual shapes, and on ten times as many cells.

use std::{path::Path, process::Command};

use anyhow::Result;
use qdiff::prelude::*;

use crate::{
    inputs::Scratch,
    measure::{Figures, megabytes, peer, process, qdiff},
    table::{self, ratio, seconds},
};

const CELLS: usize = 3000;

/// The name, genes, non-zeros a cell, and types.
const SHAPES: [(&str, usize, f64, usize); 5] = [
    ("deep: 60,000 genes, 5,000 a cell", 60_000, 5000.0, 10),
    ("shallow: 30,000 genes, 200 a cell", 30_000, 200.0, 10),
    ("dense: 2,000 genes, 1,700 a cell", 2000, 1700.0, 10),
    ("30 genes, 20 a cell", 30, 20.0, 4),
    ("150 clusters", 20_000, 1000.0, 150),
];

const COMMANDS: [&str; 4] = ["cluster", "markers --by label", "programs", "embed"];

pub(crate) fn run(with_peers: bool) -> Result<()> {
    let columns = ["Shape", "Command", "qdiff", "Peer", "Ratio", "Ten times the cells", "Growth"];
    table::header("Whole processes on 3,000 cells", &columns);
    for (shape, n_genes, per_cell, n_types) in SHAPES {
        let simulate = |name, n_cells| {
            let cells = CellSimulator::new(n_cells, n_genes).genes_per_cell(per_cell);
            Scratch::simulated(name, cells.types(n_types).seed(7).simulate()?)
        };
        let (small, large) = (simulate("small", CELLS)?, simulate("large", 10 * CELLS)?);
        for command in COMMANDS {
            let ours = process(2, qdiff(command)?.arg(&small.0))?;
            let grown = process(1, qdiff(command)?.arg(&large.0))?;
            let (time, later) = (ours.get("seconds")?, grown.get("seconds")?);
            let theirs = with_peers.then(|| process(1, &peer_of(command, &small.0))).transpose()?;
            let [theirs, gain] = match theirs {
                Some(it) => [cost(&it)?, ratio(it.get("seconds")?, time)],
                None => Default::default(),
            };
            let name = command.split(' ').next().unwrap_or_default();
            let (ours, grown) = (cost(&ours)?, cost(&grown)?);
            table::row(&[shape, name, &ours, &theirs, &gain, &grown, &ratio(later, time)]);
        }
    }
    Ok(())
}

fn peer_of(command: &str, file: &Path) -> Command {
    let (script, before, after): (_, &[&str], &[&str]) = match command {
        "cluster" => ("scanpy_cluster.py", &["table"], &["/dev/null"]),
        "programs" => ("nmf.py", &[], &[]),
        "embed" => ("phate_embed.py", &[], &[]),
        _ => ("markers.py", &[], &["--by", "label", "--peer", "illico"]),
    };
    let mut script = peer(script);
    script.args(before).arg(file).args(after);
    script
}

fn cost(process: &Figures) -> Result<String> {
    Ok(format!("{}, {}", seconds(process.get("seconds")?), megabytes(process)?))
}
