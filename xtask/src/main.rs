//! The project's chores: `cargo xtask ci` and `cargo xtask bench`.

mod ci;
mod python;
mod shell;

use std::{env, process::ExitCode};

use crate::shell::{Result, cargo, run};

const USAGE: &str = "usage: cargo xtask ci | cargo xtask bench [--help]";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let result = match arguments.split_first() {
        Some((task, [])) if task == "ci" => ci::check(),
        Some((task, rest)) if task == "bench" => bench(rest),
        _ => Err(USAGE.into()),
    };
    result.map_or_else(
        |error| {
            eprintln!("{error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn bench(arguments: &[String]) -> Result<()> {
    run(&mut cargo("build --release --package qdiff-cli --package qdiff-benches"))?;
    let mut bench = shell::command(shell::target().join("release/qdiff-bench"), "");
    run(bench.args(arguments).env("QDIFF_PYTHON", python::interpreter()?))
}
