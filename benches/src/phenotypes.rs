//! The paper's Fig. 9.

use anyhow::Result;
use qdiff::{prelude::*, sim::PhenotypeSimulator};

use crate::{
    inputs::normalize,
    table::{self, mean},
};

const SEEDS: u64 = 10;

pub(crate) fn run() -> Result<()> {
    let title = "Two phenotypes, 300 cells, the paper's method at k = 64: mean ARI of ten seeds, q = 1.2 / q = 1";
    table::header(title, &["Noise", "4 genes", "16 genes", "64 genes", "256 genes", "1,000 genes"]);
    for noise in [0.25, 0.5, 0.75, 1.0, 1.5] {
        let mut row = vec![noise.to_string()];
        for spread in [4, 16, 64, 256, 1000] {
            let simulator = PhenotypeSimulator::new(300).spread(spread).noise(noise);
            let trial = |seed| -> Result<[f64; 2]> {
                let cells = simulator.clone().seed(seed).simulate()?;
                let expression = normalize(cells.counts)?;
                let ari = |q| -> Result<f64> {
                    let graph = Kernel::paper().q(q).neighbors(64).graph(&expression)?.affinities;
                    let partition = Leiden::default().seed(seed).fit(&graph)?.partition;
                    Ok(adjusted_rand_index(partition.labels(), &cells.types)?)
                };
                Ok([ari(1.2)?, ari(1.0)?])
            };
            let trials = (0..SEEDS).map(trial).collect::<Result<Vec<_>>>()?;
            let [deformed, gaussian] = [0, 1].map(|side| mean(trials.iter().map(|it| it[side])));
            row.push(format!("{deformed:.2} / {gaussian:.2}"));
        }
        table::row(&row);
    }
    Ok(())
}
