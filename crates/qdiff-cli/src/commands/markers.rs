use std::path::PathBuf;

use anyhow::{Context as _, ensure};
use clap::{ArgGroup, Args, ValueEnum};
use qdiff::{
    pipeline::{MarkerStep, Picture},
    stats::Statistic,
};

use crate::{Context, options::Files};

/// Find the genes, or programs, that differ between groups of cells
///
/// The table has group, gene, statistic, p_value, fdr, then the fold change and the shares of cells
/// that express the gene. Tests are two-sided. Select by fdr, which is guarded against rare genes.
///
/// Cells are not replicates. If obs has a column such as sample, donor or patient, and the groups
/// are made of whole samples, the counts are summed per donor or sample, as with --replicate.
#[derive(Args)]
#[command(group = ArgGroup::new("cells").multiple(true))]
#[command(after_help = "Examples:\n  qdiff markers clustered.h5ad --by qdiff_cluster --top 20\n  \
    qdiff markers study.h5ad --by condition --between STIM CTRL --replicate donor\n  \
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

    /// Test sums over the cells of each value of this column, such as each donor; paired if the
    /// same donors are on both sides
    #[arg(long, value_name = "COLUMN", conflicts_with = "cells", help_heading = "Replicates")]
    replicate: Option<String>,

    /// The cells that a replicate needs on a side in order to count [default: 10]
    #[arg(long, value_name = "N", conflicts_with = "cells", help_heading = "Replicates")]
    min_replicate_cells: Option<usize>,

    /// Also write the sums to this table: replicate, group, cells, then a column per gene
    #[arg(long, value_name = "FILE", conflicts_with = "cells", help_heading = "Replicates")]
    sums: Option<PathBuf>,

    /// Test cells, even if the groups are made of whole samples
    #[arg(long, group = "cells", help_heading = "Replicates")]
    per_cell: bool,

    /// The test of cells; implies --per-cell [default: rank-sum]
    #[arg(long, group = "cells")]
    test: Option<Test>,

    /// The most shuffles for emd [default: 999]
    #[arg(long, value_name = "N")]
    permutations: Option<u32>,

    /// List only the best N of each group, among those that are higher in it
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    /// Also write the Jaccard overlap of each two comparisons' markers to this table
    #[arg(long, value_name = "FILE")]
    overlap: Option<PathBuf>,

    /// Draw a dot plot of the best markers to this .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,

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
        step = match self.test {
            Some(Test::RankSum) => step.statistic(Statistic::RankSum),
            Some(Test::Emd) => step.statistic(Statistic::EarthMover),
            None if self.per_cell => step.per_cell(),
            None => self.replicate.iter().fold(step, MarkerStep::replicate),
        };
        step = self.min_replicate_cells.into_iter().fold(step, MarkerStep::min_cells);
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
        ensure!(
            self.sums.is_none() || self.sums != self.overlap,
            "--sums and --overlap name the same file"
        );
        let sums = self.files.side_table(self.sums.as_ref())?;
        let picture = self.plot.as_ref().map(Picture::create).transpose()?;
        let input = self.files.inputs.read(context)?;
        let markers = context.reported(step.run(&input))?;
        if let Some(table) = sums {
            table.save_frame(&markers.sums()?)?;
        }
        if let Some(table) = overlap {
            table.save_frame(&markers.overlap()?)?;
        }
        context.save(destination, &input.metadata, &[&markers])?;
        let Some(picture) = picture else { return Ok(()) };
        Ok(picture.save(&markers.draw()?.context("no marker is significant, so none is drawn")?)?)
    }
}
