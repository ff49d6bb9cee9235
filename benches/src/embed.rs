//! The embedding against the `phate` package.

use anyhow::Result;
use qdiff::{factor::embedding::neighbor_purity, prelude::*, sim::TreeSimulator};

use crate::{
    inputs::{codes, normalize, read_counts, real},
    measure::{fastest, figures, peer, process, qdiff},
    table::{self, ratio, seconds},
};

pub(crate) fn run() -> Result<()> {
    let columns = ["Input", "qdiff", "`phate`", "Ratio", "Command", "Purity", "`phate`'s"];
    table::header("From counts to two dimensions; purity is over each cell's 16 nearest", &columns);
    for name in ["pancreas_endocrinogenesis", "pbmc3k", "zheng_sorted_pbmc"] {
        let Some(file) = real(&format!("cells/{name}.h5ad")) else { continue };
        let (counts, metadata) = read_counts(&file)?;
        let (ours, embedding) = fastest(3, || -> Result<_> {
            Ok(Phate::default()
                .fit(&Kernel::default().graph(&normalize(counts.clone())?)?.affinities)?)
        })?;
        let purity =
            neighbor_purity(embedding.coordinates.view(), &codes(&metadata, "label")?, 16)?;
        let theirs = figures(peer("phate_embed.py").arg(&file))?;
        table::row(&[
            name.into(),
            seconds(ours),
            seconds(theirs.get("seconds")?),
            ratio(theirs.get("seconds")?, ours),
            seconds(process(3, qdiff("embed")?.arg(&file))?.get("seconds")?),
            format!("{purity:.3}"),
            format!("{:.3}", theirs.get("purity")?),
        ]);
    }

    let tree = normalize(TreeSimulator::new(200_000, 500).simulate()?.counts)?;
    let graph = Kernel::default().landmarks(512).graph(&tree)?.affinities;
    let (time, _) = fastest(1, || Phate::default().fit(&graph))?;
    table::row(&["200,000 cells, from their graph", &seconds(time), "not run", "", "", "", ""]);
    Ok(())
}
