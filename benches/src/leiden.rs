//! Leiden against igraph, at two iterations each.

use std::fs;

use anyhow::Result;
use qdiff::prelude::*;

use crate::{
    inputs::{Scratch, normalize},
    measure::{fastest, figures, peer},
    table::{self, mean, ratio, seconds},
};

const SEEDS: u64 = 3;

pub(crate) fn run() -> Result<()> {
    let columns = ["Graph", "Cells", "Edges", "qdiff", "igraph", "Ratio", "Modularity", "igraph's"];
    table::header("Leiden, two iterations, means of three seeds", &columns);
    let graphs = [
        ("default", 5000, Kernel::default()),
        ("paper, k = 64", 5000, Kernel::paper().neighbors(64)),
        ("default", 200_000, Kernel::default().landmarks(512)),
    ];
    for (name, n_cells, kernel) in graphs {
        let simulator = CellSimulator::new(n_cells, 3000).genes_per_cell(300.0).types(20);
        let graph = kernel.graph(&normalize(simulator.simulate()?.counts)?)?.affinities;
        let leiden = Leiden::default().tolerance(0.0).max_iterations(2);
        let runs = (0..SEEDS).map(|seed| fastest(1, || leiden.clone().seed(seed).fit(&graph)));
        let runs = runs.collect::<Result<Vec<_>, _>>()?;
        let ours = mean(runs.iter().map(|it| it.0));

        let edges = Scratch::new("edges.bin")?;
        let words = graph.edges().flat_map(|(a, b, weight)| [a, b, weight.to_bits()]);
        fs::write(&edges.0, words.flat_map(u32::to_le_bytes).collect::<Vec<u8>>())?;
        let igraph = figures(peer("igraph_leiden.py").arg(&edges.0).arg(SEEDS.to_string()))?;
        table::row(&[
            name.into(),
            n_cells.to_string(),
            graph.n_edges().to_string(),
            seconds(ours),
            seconds(igraph.get("seconds")?),
            ratio(igraph.get("seconds")?, ours),
            format!("{:.4}", mean(runs.iter().map(|it| it.1.modularity))),
            format!("{:.4}", igraph.get("modularity")?),
        ]);
    }
    Ok(())
}
