use anyhow::{Result, ensure};
use clap::{Args, ValueEnum};
use qdiff::{
    Grid, InnerBandwidth, Kernel, Method, Search,
    pipeline::{Destination, GraphStep},
};

use crate::{Context, options::Device};

/// The options of every command that builds a kernel.
#[derive(Args)]
#[command(next_help_heading = "Kernel")]
pub(crate) struct KernelOptions {
    /// Link cells by type and not by the batches in this column of obs
    #[arg(long, value_name = "COLUMN")]
    batch: Option<String>,

    /// How cells are linked
    #[arg(long, default_value = "denoised")]
    method: MethodName,

    /// The deformation, from 1 (Gaussian) to 2, or `auto` to choose it from the data [default: 1.2]
    #[arg(long, value_parser = |text: &str| or_auto(text, |it| it.parse::<f64>().ok(), "a number"))]
    q: Option<OrAuto<f64>>,

    /// A number; a percentile of the genes' scatter, such as `50%`; or `auto` to choose it from the
    /// data [default: 99%, or 50% for the paper's method]
    #[arg(long, value_name = "PHI", value_parser = |text: &str| or_auto(text, bandwidth, "a number, a percentage"))]
    inner_bandwidth: Option<OrAuto<InnerBandwidth>>,

    /// The neighbours of each cell, itself not counted [default: 15, or 16 for the paper's method]
    #[arg(long, value_name = "K")]
    neighbors: Option<usize>,

    /// How neighbours are found
    #[arg(long, default_value = "auto")]
    search: SearchName,

    /// The number of landmark cells [default: 2048, or all in an exact search]
    #[arg(long, value_name = "N")]
    landmarks: Option<usize>,

    /// For the paper's method: keep at most this many entries per cell
    #[arg(long, value_name = "N")]
    max_entries: Option<usize>,

    /// For the paper's method: one outer bandwidth for all cells, as a squared distance
    #[arg(long, value_name = "S")]
    outer_bandwidth: Option<f64>,

    /// Where distances are computed
    #[arg(long, default_value = "cpu")]
    device: Device,
}

/// The options of every command that works on a graph.
#[derive(Args)]
pub(crate) struct GraphOptions {
    #[command(flatten)]
    kernel: KernelOptions,

    /// Use this graph from the input's obsp, such as scanpy's `connectivities`, and build none
    #[arg(long, value_name = "KEY", conflicts_with = "KernelOptions")]
    graph: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum MethodName {
    /// Corrected for noise, sequencing depth and hubs
    Denoised,
    /// As published: exact, and without corrections
    Paper,
}

#[derive(Clone, Copy, ValueEnum)]
enum SearchName {
    Auto,
    Exact,
    Landmark,
}

#[derive(Clone, Copy, PartialEq)]
enum OrAuto<T> {
    Auto,
    Given(T),
}

fn or_auto<T>(
    text: &str,
    parse: fn(&str) -> Option<T>,
    expected: &str,
) -> Result<OrAuto<T>, String> {
    if text == "auto" {
        return Ok(OrAuto::Auto);
    }
    parse(text).map(OrAuto::Given).ok_or_else(|| format!("expected {expected} or `auto`"))
}

fn bandwidth(text: &str) -> Option<InnerBandwidth> {
    Some(match text.strip_suffix('%') {
        Some(percent) => InnerBandwidth::Quantile(percent.parse::<f64>().ok()? / 100.0),
        None => InnerBandwidth::Fixed(text.parse().ok()?),
    })
}

impl KernelOptions {
    /// The kernel, and the settings to try on it if any is `auto`, for a command that takes no
    /// [`step`](Self::step). Only that knows batches.
    pub(crate) fn kernel(&self, context: &Context) -> Result<(Kernel, Option<Grid>)> {
        ensure!(
            self.batch.is_none(),
            "this command cannot correct for batches; --batch goes with graph, cluster, programs, \
             embed and run"
        );
        self.build(context)
    }

    fn build(&self, context: &Context) -> Result<(Kernel, Option<Grid>)> {
        let mut kernel = Kernel::new(match self.method {
            MethodName::Denoised => Method::Denoised,
            MethodName::Paper => Method::Paper,
        });
        kernel = kernel.seed(context.seed).monitor(context.console.monitor()).search(
            match self.search {
                SearchName::Auto => Search::Auto,
                SearchName::Exact => Search::Exact,
                SearchName::Landmark => Search::Landmark,
            },
        );
        kernel = self.neighbors.into_iter().fold(kernel, Kernel::neighbors);
        kernel = self.landmarks.into_iter().fold(kernel, Kernel::landmarks);
        kernel = self.max_entries.into_iter().fold(kernel, Kernel::max_entries);
        kernel = self.outer_bandwidth.into_iter().fold(kernel, Kernel::outer_bandwidth);
        if let Some(OrAuto::Given(q)) = self.q {
            kernel = kernel.q(q);
        }
        if let Some(OrAuto::Given(bandwidth)) = self.inner_bandwidth {
            kernel = kernel.inner_bandwidth(bandwidth);
        }
        let settings = kernel.settings();
        settings.check()?;

        let fixed = Grid { q: vec![settings.q], inner_bandwidth: vec![settings.inner_bandwidth] };
        let grid = match (self.q == Some(OrAuto::Auto), self.inner_bandwidth == Some(OrAuto::Auto))
        {
            (false, false) => None,
            (true, false) => Some(Grid { q: Grid::default().q, ..fixed }),
            (false, true) => Some(Grid { q: fixed.q, ..Grid::default() }),
            (true, true) => Some(Grid::default()),
        };
        Ok((self.device.attach(kernel)?, grid))
    }

    /// The kernel without batches, and the step that builds its graph with them.
    pub(crate) fn kernel_and_step(&self, context: &Context) -> Result<(Kernel, GraphStep)> {
        let (kernel, grid) = self.build(context)?;
        let step = self.batch.iter().fold(GraphStep::new(kernel.clone()), GraphStep::batch);
        Ok((kernel, grid.into_iter().fold(step, GraphStep::tune)))
    }

    pub(crate) fn step(&self, destination: &Destination, context: &Context) -> Result<GraphStep> {
        Ok(self.kernel_and_step(context)?.1.for_scanpy(destination.is_h5ad()))
    }
}

impl GraphOptions {
    pub(crate) fn has_batch(&self) -> bool {
        self.kernel.batch.is_some()
    }

    pub(crate) fn kernel_and_step(&self, context: &Context) -> Result<(Kernel, GraphStep)> {
        let (kernel, step) = self.kernel.kernel_and_step(context)?;
        Ok((kernel, self.graph.iter().fold(step, GraphStep::foreign)))
    }

    pub(crate) fn step(&self, destination: &Destination, context: &Context) -> Result<GraphStep> {
        Ok(self.kernel_and_step(context)?.1.for_scanpy(destination.is_h5ad()))
    }
}
