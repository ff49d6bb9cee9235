use std::path::PathBuf;

use clap::Args;

use crate::Context;

/// Simulate cells, a tissue and a trial, analyse them and write a report; needs no file
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff demo -o demo")]
pub(crate) struct Arguments {
    /// The folder for the data and the results
    #[arg(short, long, value_name = "DIR", default_value = "qdiff-demo")]
    output: PathBuf,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let console = &context.console;
        let demo = qdiff::pipeline::demo(&self.output, context.seed, &console.monitor())?;
        for summary in &demo.summaries {
            console.report(summary);
        }
        let (ari, deviation) = (demo.agreement.value, demo.agreement.std_dev);
        console.report(&[format!(
            "Agreement with the simulated types: ARI {ari:.3} ± {deviation:.3}"
        )]);
        console.report(&[format!("Wrote {}", self.output.join("report.html").display())]);
        Ok(())
    }
}
