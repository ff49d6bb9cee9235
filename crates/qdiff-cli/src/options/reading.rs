use clap::{Args, ValueEnum};
use qdiff::io::{Orientation, ReadSettings, Scale};

use crate::Context;

/// How a file is read.
#[derive(Args)]
pub(crate) struct Reading {
    /// Read this layer of an h5ad, or `raw`, and not X
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    layer: Option<String>,

    /// What the values are, where that is not evident
    #[arg(long, help_heading = "Input")]
    scale: Option<ScaleName>,

    /// Where a table has its cells, where that is not evident
    #[arg(long, help_heading = "Input")]
    cells_in: Option<CellsIn>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum ScaleName {
    Counts,
    Log,
}

#[derive(Clone, Copy, ValueEnum)]
enum CellsIn {
    Rows,
    Columns,
}

impl ScaleName {
    /// The settings for reading a layer on a scale.
    pub(crate) fn settings(
        scale: Option<Self>,
        layer: Option<&str>,
        context: &Context,
    ) -> ReadSettings {
        let settings = ReadSettings::default().monitor(context.console.monitor());
        let settings = layer.into_iter().fold(settings, ReadSettings::layer);
        match scale {
            Some(Self::Counts) => settings.scale(Scale::Counts),
            Some(Self::Log) => settings.scale(Scale::Log),
            None => settings,
        }
    }
}

impl Reading {
    pub(crate) fn settings(&self, context: &Context) -> ReadSettings {
        let settings = ScaleName::settings(self.scale, self.layer.as_deref(), context);
        match self.cells_in {
            Some(CellsIn::Rows) => settings.cells_in(Orientation::Rows),
            Some(CellsIn::Columns) => settings.cells_in(Orientation::Columns),
            None => settings,
        }
    }
}
