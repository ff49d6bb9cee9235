use std::{fs, path::Path};

use qdiff_core::{Kernel, Monitor, Normalization};
use qdiff_io::ReadSettings;
use qdiff_sim::CellSimulator;
use qdiff_stats::{Bootstrap, Estimate};

use crate::{ClusterStep, Destination, GraphStep, Input, Outcome, Result, simulated::LABEL};

/// What [`demo`] did.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Demo {
    /// The summary of each step.
    pub summaries: Vec<Vec<String>>,
    /// The adjusted Rand index of the clusters against the simulated types.
    pub agreement: Estimate,
}

/// Simulates 3,000 cells of eight types, one of them rare, and clusters them from the file.
///
/// It writes `cells.h5ad`, `result.h5ad` and `clusters.csv` to a folder, which it makes if needed.
///
/// # Errors
/// If the folder cannot be written, or the monitor cancels.
pub fn demo(folder: &Path, seed: u64, monitor: &Monitor) -> Result<Demo> {
    fs::create_dir_all(folder)
        .map_err(|cause| qdiff_io::Error::Io { path: folder.into(), cause })?;
    let cells = folder.join("cells.h5ad");
    let shares = [30.0, 22.0, 16.0, 12.0, 9.0, 6.0, 4.0, 1.0];
    let simulator = CellSimulator::new(3000, 20_000).type_shares(shares).effect(0.7).seed(seed);
    Destination::file(&cells)?.save_simulated(simulator.monitor(monitor.clone()).simulate()?)?;

    let input = Input::read(&cells, &ReadSettings::default(), Normalization::default())?;
    let graph =
        GraphStep::new(Kernel::default().seed(seed).monitor(monitor.clone())).run(&input)?;
    let clusters =
        ClusterStep::default().seed(seed).monitor(monitor.clone()).run(&input, &graph)?;
    for name in ["result.h5ad", "clusters.csv"] {
        Destination::file(folder.join(name))?.save(&input.metadata, &[&graph, &clusters])?;
    }

    let truth = input.metadata.column(LABEL)?.to_categorical().0;
    let agreement =
        Bootstrap::default().seed(seed).adjusted_rand_index(&truth, &clusters.labels)?;
    Ok(Demo { summaries: vec![input.summary(), graph.summary(), clusters.summary()], agreement })
}
