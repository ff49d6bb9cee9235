use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, ValueEnum};
use qdiff::{
    factor::projection::Baseline,
    pipeline::{ProjectStep, stored_embedding, stored_programs},
};

use crate::{Context, options::Files};

/// Score other samples, single cells or bulk, on fitted programs and on the embedding
///
/// The table has sample, then a score per program or axis. A score is left blank if too few of its
/// genes match. In the options, a sample counts as a cell.
#[derive(Args)]
#[command(
    after_help = "Example:\n  qdiff project fitted.h5ad microarrays.csv --scale log -o scores.csv"
)]
pub(crate) struct Arguments {
    /// An h5ad that `qdiff programs` or `qdiff embed` wrote
    fitted: PathBuf,

    #[command(flatten)]
    files: Files,

    /// Score on only one of the two [default: all that the file holds]
    #[arg(long)]
    onto: Option<Onto>,

    /// The --key-added that the programs or the embedding were given, if any
    #[arg(long, value_name = "KEY")]
    fitted_key: Option<String>,

    /// How the samples are put on the fitted cells' scale
    #[arg(long, default_value = "auto")]
    baseline: BaselineName,

    /// The share of a score's weight below which it is withheld [default: 0.5]
    #[arg(long, value_name = "SHARE")]
    min_coverage: Option<f64>,

    /// Also write the share of each score's weight that was matched to this table
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,

    /// The start of the names of the columns in an h5ad [default: qdiff]
    #[arg(long, value_name = "KEY")]
    key_added: Option<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Onto {
    Programs,
    Embedding,
}

#[derive(Clone, Copy, ValueEnum)]
enum BaselineName {
    /// cohort for what looks like bulk, else shared
    Auto,
    /// As they are: for single cells
    Shared,
    /// Each gene standardised over the samples: for bulk
    Cohort,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let mut step = ProjectStep::default().monitor(context.console.monitor()).baseline(
            match self.baseline {
                BaselineName::Auto => Baseline::Auto,
                BaselineName::Shared => Baseline::Shared,
                BaselineName::Cohort => Baseline::Cohort,
            },
        );
        step = self.min_coverage.into_iter().fold(step, ProjectStep::min_coverage);
        step = self.key_added.iter().fold(step, ProjectStep::key);
        let (destination, coverage) =
            (self.files.destination()?, self.files.side_table(self.coverage.as_ref())?);
        destination.spare(&self.fitted)?;

        let (key, mut models) = (self.fitted_key.as_deref(), Vec::new());
        if self.onto != Some(Onto::Embedding) {
            models.extend(stored_programs(&self.fitted, key)?);
        }
        if self.onto != Some(Onto::Programs) {
            models.extend(stored_embedding(&self.fitted, key)?);
        }
        let advice = "write it with `qdiff programs` or `qdiff embed`";
        ensure!(
            !models.is_empty(),
            "{} holds nothing to project onto; {advice}",
            self.fitted.display()
        );

        let samples = self.files.inputs.read(context)?;
        let scores = context.reported(step.run(&models, &samples))?;
        if let Some(table) = coverage {
            table.save_frame(&scores.coverage())?;
        }
        context.save(destination, &samples.metadata, &[&scores])
    }
}
