use std::path::PathBuf;

use clap::Args;
use qdiff::{pipeline::TrialFiles, sim::TrialSimulator};

use super::announce;
use crate::Context;

/// A single-cell atlas, and a two-arm trial in which one program changes the drug's effect
#[derive(Args)]
#[command(
    after_help = "Example:\n  qdiff simulate trial --patients 800 --interaction 1.5 -o trial"
)]
pub(crate) struct Arguments {
    /// The folder for atlas.h5ad, bulk.h5ad and clinical.csv
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// The number of patients
    #[arg(long, value_name = "N", default_value_t = 557)]
    patients: usize,

    /// The number of cells in the atlas [default: 2000]
    #[arg(long, value_name = "N")]
    cells: Option<usize>,

    /// The number of genes [default: 2000]
    #[arg(long, value_name = "N")]
    genes: Option<usize>,

    /// The number of programs [default: 8]
    #[arg(long, value_name = "K")]
    programs: Option<usize>,

    /// The ratio between the arms of the first program's hazard ratio per standard deviation; 1
    /// plants nothing [default: 2]
    #[arg(long, value_name = "RATIO")]
    interaction: Option<f64>,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let files = TrialFiles::create(&self.output)?;
        let mut it = TrialSimulator::new(self.patients);
        it = self.cells.into_iter().fold(it, TrialSimulator::cells);
        it = self.genes.into_iter().fold(it, TrialSimulator::genes);
        it = self.programs.into_iter().fold(it, TrialSimulator::programs);
        it = self.interaction.into_iter().fold(it, TrialSimulator::interaction);
        let trial = it.seed(context.seed).monitor(context.console.monitor()).simulate()?;
        let n_deaths = trial.patients.died.iter().filter(|&&died| died).count();
        context
            .console
            .report(&[format!("Simulated {} patients, {n_deaths} deaths", self.patients)]);
        announce(&trial.atlas.counts, context)?;
        Ok(files.save(trial)?)
    }
}
