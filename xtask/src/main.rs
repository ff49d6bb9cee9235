//! The project's chores. `cargo xtask` lists them.

mod ci;
mod cuda;
mod features;
mod package;
mod python;
mod shell;

use std::{env, process::ExitCode};

use crate::shell::{Result, cargo, run};

const USAGE: &str = "usage: cargo xtask TASK

  ci              every check besides `cargo test --workspace`
  bench [--help]  the benchmarks
  package         package the crates, and use them and the command from outside the checkout
  cuda            every check of the CUDA back end that needs no GPU
  ptx [--check]   compile the CUDA kernels, or check that the PTX is up to date
  gpu-check       build target/gpu-check, a program that checks and times a GPU";

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let result = match arguments.split_first() {
        Some((task, [])) if task == "ci" => ci::check(),
        Some((task, rest)) if task == "bench" => bench(rest),
        Some((task, [])) if task == "package" => package::check(),
        Some((task, [])) if task == "cuda" => cuda::check(),
        Some((task, [])) if task == "ptx" => cuda::write_ptx(),
        Some((task, [flag])) if task == "ptx" && flag == "--check" => cuda::check_ptx(),
        Some((task, [])) if task == "gpu-check" => cuda::build_gpu_check(),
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
