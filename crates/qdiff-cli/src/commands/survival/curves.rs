use std::path::PathBuf;

use clap::{Args, ValueEnum};
use qdiff::{
    pipeline::CurveStep,
    survival::{Band, KaplanMeier},
};

use super::options::Clinical;
use crate::Context;

/// Estimate Kaplan-Meier curves, and compare them by the log-rank test
///
/// The table has group, time, at_risk, events, censored, survival, se, lower and upper.
#[derive(Args)]
#[command(
    after_help = "Example:\n  qdiff survival curves lung.csv --time time --event status --by sex --plot km.svg"
)]
pub(crate) struct Arguments {
    #[command(flatten)]
    clinical: Clinical,

    /// Estimate a curve for each combination of these columns [default: one for all]
    #[arg(long, value_name = "A,B,...", value_delimiter = ',')]
    by: Vec<String>,

    /// The scale on which the bands are symmetric
    #[arg(long, default_value = "log")]
    band: BandName,

    /// Also draw the curves, their bands and the numbers at risk, as .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// Also write the medians and the log-rank test to this table
    #[arg(long, value_name = "FILE")]
    statistics: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum BandName {
    /// As in R
    Log,
    /// As in lifelines and SAS
    LogLog,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let mut outputs = self.clinical.outputs();
        let main = outputs.main(self.clinical.output.as_ref())?;
        let statistics = outputs.table(self.statistics.as_ref())?;
        let plot = outputs.picture(self.plot.as_ref())?;

        let band = match self.band {
            BandName::Log => Band::Log,
            BandName::LogLog => Band::LogLog,
        };
        let estimator = KaplanMeier::default().confidence(self.clinical.confidence).band(band);
        let mut step =
            self.by.iter().fold(CurveStep::default().estimator(estimator), CurveStep::by);
        step = self.clinical.strata.iter().fold(step, CurveStep::strata);
        step = self.clinical.weights.iter().fold(step, CurveStep::weights);
        let curves = context.reported(step.run(&self.clinical.read(context)?))?;
        context.console.begin_writing()?;
        plot.map_or(Ok(()), |it| it.save(&curves.figure()?))?;
        statistics.map_or(Ok(()), |it| it.save_frame(&curves.statistics()))?;
        Ok(main.save_frame(&curves.table())?)
    }
}
