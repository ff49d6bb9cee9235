use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::console;

/// Print the script that completes commands and options in a shell
#[derive(Args)]
#[command(after_help = "Example:\n  source <(qdiff completions bash)")]
pub(crate) struct Arguments {
    /// The shell
    shell: Shell,
}

impl Arguments {
    pub(super) fn run(&self) -> anyhow::Result<()> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut crate::Arguments::command(), "qdiff", &mut script);
        Ok(console::print(&script)?)
    }
}
