//! The rank-sum test against illico and scanpy.

use std::path::Path;

use anyhow::Result;
use qdiff::prelude::*;

use crate::{
    inputs::{Scratch, normalize, read_counts, real},
    measure::{fastest, figures, peer, process, qdiff},
    table::{self, ratio, seconds},
};

pub(crate) fn run() -> Result<()> {
    table::header(
        "Each group against the rest",
        &["Input", "qdiff", "illico", "scanpy", "Command"],
    );
    if let Some(file) = real("cells/kang_ifnb.h5ad") {
        compare("kang_ifnb, 13 groups", &file, &["illico", "scanpy"])?;
    }
    let large =
        Scratch::simulated("markers", CellSimulator::new(50_000, 20_000).types(30).simulate()?)?;
    compare("50,000 x 20,000, 30 groups", &large.0, &["illico"])
}

fn compare(name: &str, file: &Path, peers: &[&str]) -> Result<()> {
    let (counts, metadata) = read_counts(file)?;
    let (cells, groups) = (normalize(counts)?, metadata.column("label")?.to_categorical().0);
    let (ours, _) = fastest(3, || MarkerTest::default().genes(&cells, Groups::new(&groups)))?;
    let mut row = vec![name.into(), seconds(ours)];
    for name in peers {
        let theirs = figures(peer("markers.py").arg(file).args(["--by", "label", "--peer", name]))?
            .get("seconds")?;
        row.push(format!("{} ({})", seconds(theirs), ratio(theirs, ours)));
    }
    row.resize(4, "not run".into());
    row.push(seconds(process(3, qdiff("markers --by label")?.arg(file))?.get("seconds")?));
    table::row(&row);
    Ok(())
}
