use std::path::PathBuf;

use clap::Args;
use qdiff::pipeline::CoxStep;

use super::options::{Clinical, Model};
use crate::Context;

/// Fit a Cox proportional hazards model
///
/// The table has term, coef, se, hazard_ratio, p_value, lower, upper, z and note. A term that is
/// constant, collinear or infinite has only its note. Rows with a missing value are dropped and
/// counted.
#[derive(Args)]
#[command(after_help = "Example:\n  qdiff survival cox colon.csv --time time --event status \
    --where etype=2 \\\n    --covariates rx,age,nodes --reference rx=Obs --strata sex")]
pub(crate) struct Arguments {
    #[command(flatten)]
    clinical: Clinical,

    /// Also draw the hazard ratios, as .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

    /// Also write the log-likelihoods, the concordance and all tests to this table
    #[arg(long, value_name = "FILE")]
    statistics: Option<PathBuf>,

    /// Also write the baseline hazard and survival, or the curves of --at, to this table
    #[arg(long, value_name = "FILE")]
    curves: Option<PathBuf>,

    /// Predict for a patient such as age=60,rx=Obs, with the rest at the mean or the reference
    /// level; may be repeated
    #[arg(long, value_name = "PATIENT", requires = "curves")]
    at: Vec<String>,

    #[command(flatten)]
    model: Model,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let mut outputs = self.clinical.outputs();
        let main = outputs.main(self.clinical.output.as_ref())?;
        let statistics = outputs.table(self.statistics.as_ref())?;
        let curves = outputs.table(self.curves.as_ref())?;
        let plot = outputs.picture(self.plot.as_ref())?;

        let cox = self.model.cox(&self.clinical).monitor(context.console.monitor());
        let step = CoxStep::new(self.model.formula(&self.clinical)).cox(cox);
        let model = context.reported(step.run(&self.clinical.read(context)?))?;
        context.console.begin_writing()?;
        curves.map_or(Ok(()), |it| it.save_frame(&model.predictions(&self.at)?))?;
        plot.map_or(Ok(()), |it| it.save(&model.figure()?))?;
        statistics.map_or(Ok(()), |it| it.save_frame(&model.statistics()))?;
        Ok(main.save_frame(&model.table())?)
    }
}
