//! Using qdiff as others would: from outside the checkout.

use std::{env, fmt::Write as _, fs, path::Path, process::Command};

use crate::shell::{Result, cargo, command, root, run, target};

/// The crates are verified by building a program on them, which takes far less time than one by one.
pub(crate) const PACKAGE: &str =
    "package --workspace --exclude xtask --exclude qdiff-benches --no-verify --allow-dirty --quiet";

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(crate) fn check() -> Result<()> {
    let outside = tempfile::tempdir()?;
    let (outside, checkout) = (outside.path(), root().canonicalize()?);
    run(&mut cargo(PACKAGE))?;

    let mut install = cargo_in("install qdiff-cli --locked --root .", outside);
    run(install.arg("--git").arg(format!("file://{}", checkout.display())))?;
    let qdiff = |arguments| {
        let mut qdiff = command(outside.join("bin/qdiff"), arguments);
        qdiff.current_dir(outside);
        qdiff
    };
    run(&mut qdiff("simulate cells --cells 300 --genes 2000 --types 4 -o cells.h5ad"))?;
    require_four_clusters(&mut qdiff("cluster cells.h5ad"), ',', 1)?;

    write_user_crate(outside)?;
    require_four_clusters(&mut cargo_in("run -- cells.h5ad", outside), '\t', 0)
}

fn cargo_in(arguments: &str, folder: &Path) -> Command {
    let mut cargo = cargo(arguments);
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", target());
    cargo
}

/// A crate of the example `cluster`, whose `qdiff` is the packaged one.
fn write_user_crate(folder: &Path) -> Result<()> {
    let mut manifest = format!(
        "[package]\nname = \"user\"\nedition = \"2024\"\n\n\
         [dependencies]\nqdiff = \"{VERSION}\"\n\n[patch.crates-io]\n"
    );
    for entry in fs::read_dir(root().join("crates"))? {
        let name = entry?.file_name().display().to_string();
        let archive = target().join(format!("package/{name}-{VERSION}.crate"));
        run(command("tar", "-xzf").arg(archive).current_dir(folder))?;
        for file in ["LICENSE-MIT", "LICENSE-APACHE", "README.md"] {
            let packaged = folder.join(format!("{name}-{VERSION}/{file}"));
            fs::metadata(packaged).map_err(|_| format!("{name} is packaged without {file}"))?;
        }
        if name != "qdiff-cli" {
            writeln!(manifest, "{name} = {{ path = \"{name}-{VERSION}\" }}")?;
        }
    }
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::create_dir(folder.join("src"))?;
    fs::copy(root().join("crates/qdiff/examples/cluster.rs"), folder.join("src/main.rs"))?;
    Ok(())
}

fn require_four_clusters(program: &mut Command, separator: char, header: usize) -> Result<()> {
    let output = program.stderr(std::process::Stdio::inherit()).output()?;
    let table = String::from_utf8(output.stdout)?;
    let clusters = table.lines().skip(header).filter_map(|line| line.split(separator).nth(1));
    match clusters.collect::<std::collections::HashSet<_>>().len() {
        4 if output.status.success() => Ok(()),
        found => Err(format!("{program:?} found {found} clusters; expected 4").into()),
    }
}
