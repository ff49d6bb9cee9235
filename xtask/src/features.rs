//! Each feature of the facade builds alone, and brings in no more than it needs.

use crate::shell::{Result, cargo, run};

const FEATURES: [&str; 11] =
    ["", "serde", "kernel", "graph", "stats", "factor", "spatial", "survival", "plot", "sim", "io"];

/// What only those who read files, draw or use the command should compile.
const HEAVY: [&str; 6] = ["rust-hdf5", "qdiff-io", "tiny-skia", "qdiff-plot", "clap", "cust"];

pub(crate) fn check() -> Result<()> {
    for feature in FEATURES {
        run(&mut cargo(&format!("clippy {} -- -D warnings", alone(feature))))?;
    }
    require_absent("kernel", &HEAVY)?;
    require_absent("survival", &[&HEAVY[..], &["faer", "fearless_simd"]].concat())
}

fn alone(feature: &str) -> String {
    format!("--package qdiff --no-default-features --features={feature}")
}

fn require_absent(feature: &str, unwanted: &[&str]) -> Result<()> {
    let tree =
        cargo(&format!("tree {} --edges normal,build --prefix none", alone(feature))).output()?;
    let tree = String::from_utf8(tree.stdout)?;
    let crates: Vec<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    if !crates.contains(&"qdiff-core") {
        return Err(format!("cargo tree failed for the feature {feature}").into());
    }
    let found = unwanted.iter().find(|it| crates.contains(it));
    found.map_or(Ok(()), |it| Err(format!("the feature {feature} brings in {it}").into()))
}
