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
    require_absent("survival", &[&HEAVY[..], &["faer", "qdiff-core/kernel"]].concat())
}

fn alone(feature: &str) -> String {
    format!("--package qdiff --no-default-features --features={feature}")
}

/// `unwanted` are crates, or features written `crate/feature`.
fn require_absent(feature: &str, unwanted: &[&str]) -> Result<()> {
    let mut tree = cargo(&format!("tree {} --edges normal,build --prefix none", alone(feature)));
    let tree = String::from_utf8(tree.args(["--format", "{p}|{f}|"]).output()?.stdout)?;
    let mut present = Vec::new();
    for line in tree.lines() {
        let name = line.split(' ').next().unwrap_or_default();
        let features = line.split('|').nth(1).unwrap_or_default().split(',');
        present.extend(features.map(|it| format!("{name}/{it}")).chain([name.into()]));
    }
    let has = |name: &&str| present.iter().any(|it| it == name);
    if !has(&"qdiff-core") {
        return Err(format!("cargo tree failed for the feature {feature}").into());
    }
    let found = unwanted.iter().copied().find(has);
    found.map_or(Ok(()), |it| Err(format!("the feature {feature} brings in {it}").into()))
}
