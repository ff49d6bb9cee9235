mod cox;
mod curves;
mod effects;
mod options;
mod outputs;

use clap::Subcommand;

use crate::Context;

/// Cox models, Kaplan-Meier curves and treatment biomarkers, from a clinical table
#[derive(Subcommand)]
#[command(
    after_help = "Example:\n  qdiff survival cox lung.csv --time time --event status --covariates age,sex"
)]
pub(crate) enum Arguments {
    Cox(Box<cox::Arguments>),
    Curves(Box<curves::Arguments>),
    Effects(Box<effects::Arguments>),
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        match self {
            Self::Cox(it) => it.run(context),
            Self::Curves(it) => it.run(context),
            Self::Effects(it) => it.run(context),
        }
    }
}
