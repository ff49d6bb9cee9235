//! What a test of replicates has to tell, besides its markers.

use qdiff_stats::{Replication, Sums};

use super::MarkerOutcome;
use crate::{
    Error, Frame, Result,
    words::{count, first_few},
};

/// What was taken to be independent.
#[derive(Debug, Clone)]
pub(super) enum Unit {
    /// With the column of samples that went unused, if there is one.
    Cell(Option<String>),
    Replicate(Box<Replicated>),
}

#[derive(Debug, Clone)]
pub(super) struct Replicated {
    pub(super) column: String,
    /// Whether the user did not name the column.
    pub(super) is_default: bool,
    pub(super) names: Vec<String>,
    pub(super) tested: Vec<Replication>,
    pub(super) untested: Vec<Replication>,
    pub(super) sums: Sums,
}

impl MarkerOutcome {
    /// The column whose values were the replicates, or `None` if cells were.
    pub fn replicate_column(&self) -> Option<&str> {
        Some(&self.replicated()?.column)
    }

    /// The table `replicate,group,cells`, with `level` before `cells` if there are levels, and then
    /// a column for each gene or program: a row for each sum, also those of too few cells.
    ///
    /// # Errors
    /// If cells were tested, and not replicates.
    pub fn sums(&self) -> Result<Frame> {
        let problem = "there are no sums, since cells were tested; name a column with --replicate";
        let Replicated { names, sums, .. } =
            self.replicated().ok_or_else(|| Error::Data(problem.into()))?;
        let rows = || sums.rows.iter();
        let mut frame = Frame::default()
            .texts("replicate", rows().map(|it| &names[it.replicate as usize]))
            .texts("group", rows().map(|it| self.group(it.group)));
        if self.level_names.is_some() {
            frame = frame.texts("level", rows().filter_map(|it| self.level(it.level?)));
        }
        let frame = frame.doubles("cells", rows().map(|it| it.n_cells as f64));
        Ok(frame.array(&self.feature_names, &sums.values))
    }

    fn replicated(&self) -> Option<&Replicated> {
        match &self.unit {
            Unit::Replicate(replicated) => Some(replicated),
            Unit::Cell(_) => None,
        }
    }

    /// The design of one comparison, to follow its number of cells.
    pub(super) fn design(&self, comparison: usize) -> String {
        let design = self.replicated().and_then(|it| it.tested.get(comparison));
        design.map_or(String::new(), |design| match design.replicates {
            [pairs, _] if design.is_paired => format!(", {pairs} pairs"),
            [group, reference] => format!(", {group} against {reference} replicates"),
        })
    }

    /// What the p-values do and do not cover.
    pub(super) fn caveats(&self) -> Vec<String> {
        let Replicated { column, is_default, tested, untested, .. } = match &self.unit {
            Unit::Replicate(replicated) => &**replicated,
            Unit::Cell(None) => return Vec::new(),
            Unit::Cell(Some(column)) => {
                return vec![format!(
                    "cells count as independent, which overstates the evidence; for p-values that \
                     hold across samples, give --replicate {column}"
                )];
            }
        };
        let mut lines = vec![format!("tested sums of cells, with {column:?} as the replicates")];
        if *is_default {
            lines.push(
                "because the groups are made of whole samples; --per-cell tests cells".into(),
            );
        }
        let left_out: usize = tested.iter().map(|it| it.n_left_out).sum();
        if left_out > 0 {
            let sums = count(left_out, "sum");
            lines.push(format!("left out {sums} of too few cells, or without a partner"));
        }
        if !untested.is_empty() {
            let titles = first_few(untested.iter().map(|it| self.title(it.group, it.level)), 12);
            lines.push(format!("not tested, for lack of two replicates on each side: {titles}"));
        }
        lines
    }
}
