use std::env;

use anyhow::{Context as _, Result, anyhow};
use clap::Args;
use qdiff::{Shard, io::Output, pipeline::StepPart};

use crate::Context;

/// Splitting a command between machines.
#[derive(Args)]
pub(crate) struct Sharding {
    /// Do only share I of N, counted from 1, and write it to -o for `qdiff merge`
    #[arg(long, value_name = "I/N", requires = "output")]
    pub(crate) shard: Option<Shard>,
}

impl Context<'_> {
    /// Saves a part with the working directory and the arguments, which `merge` runs again.
    pub(crate) fn save_part(&self, part: StepPart, output: Output) -> Result<()> {
        let folder = env::current_dir().context("cannot find the working directory")?;
        let words = [folder.into_os_string()].into_iter().chain(env::args_os());
        let text = |word: std::ffi::OsString| {
            word.into_string().map_err(|it| anyhow!("{} is not UTF-8", it.display()))
        };
        let command: Vec<_> = words.map(text).collect::<Result<_>>()?;
        self.console.begin_writing()?;
        Ok(part.save(output, &command)?)
    }
}
