use std::path::PathBuf;

use clap::{Args, ValueEnum};
use qdiff::{pipeline::MarkerStep, stats::Statistic};

use crate::{Context, options::Files};

/// Find the genes, or programs, that differ between groups of cells
///
/// The table has group, gene, statistic, p_value, fdr, then the fold change and the shares of cells
/// that express the gene. Tests are two-sided. Select by fdr, which is guarded against rare genes.
#[derive(Args)]
#[command(after_help = "Examples:\n  qdiff markers clustered.h5ad --by qdiff_cluster --top 20\n  \
    qdiff markers fitted.h5ad --programs --by condition --between STIM CTRL --within cell_type")]
pub(crate) struct Arguments {
    #[command(flatten)]
    files: Files,

    /// The column of obs that holds the groups
    #[arg(long, value_name = "COLUMN", default_value = "qdiff_cluster")]
    by: String,

    /// Test one group against one other, and not each against the rest
    #[arg(long, num_args = 2, value_names = ["GROUP", "REFERENCE"], action = clap::ArgAction::Set)]
    between: Vec<String>,

    /// Test separately within each level of this column
    #[arg(long, value_name = "COLUMN")]
    within: Option<String>,

    /// Test the usages that `qdiff programs` stored, under its --key-added if that is given
    #[arg(long, value_name = "KEY", require_equals = true)]
    #[allow(clippy::option_option, reason = "a flag with an optional value")]
    programs: Option<Option<String>>,

    /// The test
    #[arg(long, default_value = "rank-sum")]
    test: Test,

    /// The most shuffles for emd [default: 999]
    #[arg(long, value_name = "N")]
    permutations: Option<u32>,

    /// List only the best N of each group, among those that are higher in it
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Also write the Jaccard overlap of each two comparisons' markers to this table
    #[arg(long, value_name = "FILE")]
    overlap: Option<PathBuf>,

    /// A name for the result in an h5ad, which puts it in uns/qdiff/markers_KEY
    #[arg(long, value_name = "KEY")]
    key_added: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Test {
    /// Wilcoxon's, corrected for ties
    RankSum,
    /// The earth mover's distance, which also finds changes of shape
    Emd,
}

impl Arguments {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let mut step =
            MarkerStep::new(&self.by).seed(context.seed).monitor(context.console.monitor());
        step = step.statistic(match self.test {
            Test::RankSum => Statistic::RankSum,
            Test::Emd => Statistic::EarthMover,
        });
        if let [group, reference] = &self.between[..] {
            step = step.between(group, reference);
        }
        step = self.within.iter().fold(step, MarkerStep::within);
        step = self.programs.iter().map(Option::as_deref).fold(step, MarkerStep::programs);
        step = self.permutations.into_iter().fold(step, MarkerStep::permutations);
        step = self.top.into_iter().fold(step, MarkerStep::top);
        step = self.key_added.iter().fold(step, MarkerStep::key);

        let (destination, overlap) =
            (self.files.destination()?, self.files.side_table(self.overlap.as_ref())?);
        let input = self.files.read(context)?;
        let markers = context.reported(step.run(&input))?;
        if let Some(table) = overlap {
            table.save_frame(&markers.overlap()?)?;
        }
        context.save(destination, &input.metadata, &[&markers])
    }
}
