//! The `qdiff` command: parses its arguments, calls the library and shows progress.

// Doc comments here are help text, not Markdown.
#![allow(clippy::doc_markdown)]

mod commands;
mod console;
mod options;

use std::{num::NonZeroU16, process::ExitCode};

use clap::Parser;

use crate::{commands::Command, console::Console};

/// Single-cell analysis over every gene, on the q-diffusion kernel.
#[derive(Parser)]
#[command(name = "qdiff", version, max_term_width = 100)]
struct Arguments {
    #[command(subcommand)]
    command: Command,

    /// The seed of everything random. One seed gives one answer at any thread count
    #[arg(long, global = true, default_value_t = qdiff::DEFAULT_SEED, help_heading = "General")]
    seed: u64,

    /// The number of threads [default: one per core]
    #[arg(long, global = true, value_name = "N", help_heading = "General")]
    threads: Option<NonZeroU16>,

    /// Show no progress and no summary
    #[arg(long, global = true, help_heading = "General")]
    quiet: bool,
}

/// What every command gets besides its own arguments.
struct Context<'a> {
    seed: u64,
    console: &'a Console,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let console = Console::new(arguments.quiet);
    let result = run(&arguments, &Context { seed: arguments.seed, console: &console });
    console.finish(result)
}

fn run(arguments: &Arguments, context: &Context) -> anyhow::Result<()> {
    context.console.cancel_on_interrupt()?;
    let threads = arguments.threads.map_or(0, |threads| usize::from(threads.get()));
    rayon::ThreadPoolBuilder::new()
        .num_threads(threads)
        .build()?
        .install(|| arguments.command.run(context))
}
