use std::{
    env,
    path::{self, Path, PathBuf},
};

use anyhow::{Context as _, bail};
use clap::{Args, Parser as _};
use qdiff::pipeline::{Destination, Shards};

use super::Command;
use crate::Context;

/// Join the shards of `graph` or `spatial-genes` into what the whole command would give
///
/// It reads the input again, from where the first shard did, and with its options. A shard that is
/// missing, repeated, damaged or of other data or settings is refused.
#[derive(Args)]
#[command(
    after_help = "Example:\n  qdiff graph cells.h5ad --method paper --shard 1/2 -o 1.h5ad\n  \
    qdiff graph cells.h5ad --method paper --shard 2/2 -o 2.h5ad\n  \
    qdiff merge 1.h5ad 2.h5ad -o graph.h5ad"
)]
pub(crate) struct Arguments {
    /// The files that --shard wrote, in any order
    #[arg(value_name = "SHARD", required = true)]
    shards: Vec<PathBuf>,

    /// An .h5ad for the input plus the results, or a .csv or .tsv for the main table [default: CSV
    /// on standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let destination = match &self.output {
            Some(path) if path.as_os_str() != "-" => Destination::file(path::absolute(path)?)?,
            _ => Destination::stdout(),
        };
        self.shards.iter().try_for_each(|it| destination.spare(it))?;
        let shards = Shards::read(&self.shards)?;

        let unknown = "these shards were not made by this version of the command";
        let (folder, words) = shards.command().split_first().context(unknown)?;
        let original = crate::Arguments::try_parse_from(words).ok().context(unknown)?;
        // On a cluster without shared storage, each job has the input under a folder of its own.
        if Path::new(folder).is_dir() {
            env::set_current_dir(folder)?;
        }
        let context = &Context { seed: original.seed, console: context.console };
        match original.command {
            Command::Graph(it) => it.complete(destination, Some(&shards), context),
            Command::SpatialGenes(it) => it.complete(destination, Some(&shards), context),
            _ => bail!(unknown),
        }
    }
}
