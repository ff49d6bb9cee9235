//! Markers, with the names of their groups and genes.

use qdiff_io::{Annotations, Metadata};
use qdiff_stats::{Comparison, Marker, Markers};

use super::replicated::Unit;
use crate::{
    Frame, Outcome, Result, Table,
    record::Record,
    words::{count, first_few},
};

/// The false discovery rate at which the summary and the overlap count a marker.
const FDR: f64 = 0.05;

/// The comparisons that the summary lists.
const SUMMARIZED: usize = 40;

/// What differs between groups of cells.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct MarkerOutcome {
    /// The tests.
    pub markers: Markers,
    /// The name of each gene or program.
    pub feature_names: Vec<String>,
    /// The name of each group.
    pub group_names: Vec<String>,
    /// The name of each level, if groups were compared within levels.
    pub level_names: Option<Vec<String>>,
    pub(super) feature: &'static str,
    pub(super) unit: Unit,
    pub(super) top: Option<usize>,
    pub(super) path: String,
    pub(super) record: Record,
}

impl MarkerOutcome {
    /// The table `first,second,jaccard`: for each two comparisons, the overlap of what they find at
    /// a false discovery rate of 0.05.
    ///
    /// # Errors
    /// If it does not fit in memory.
    pub fn overlap(&self) -> Result<Frame> {
        let overlap = self.markers.overlap(FDR)?;
        let pairs = || overlap.indexed_iter().filter(|((first, second), _)| first < second);
        let compared = &self.markers.comparisons;
        let title = |at: usize| self.title(compared[at].group, compared[at].level);
        Ok(Frame::default()
            .texts("first", pairs().map(|it| title(it.0.0)))
            .texts("second", pairs().map(|it| title(it.0.1)))
            .doubles("jaccard", pairs().map(|it| *it.1)))
    }

    fn frame(&self, comparisons: &[Comparison]) -> Frame {
        let rows: Vec<(&Comparison, &Marker)> = (comparisons.iter())
            .flat_map(|comparison| {
                let listed =
                    comparison.markers.iter().filter(|it| self.top.is_none() || it.is_up());
                listed.take(self.top.unwrap_or(usize::MAX)).map(move |marker| (comparison, marker))
            })
            .collect();
        let (comparisons, markers) =
            (|| rows.iter().map(|row| row.0), || rows.iter().map(|row| row.1));
        let frame = Frame::default()
            .texts("group", comparisons().map(|it| self.group(it.group)))
            .texts(self.feature, markers().map(|it| &self.feature_names[it.feature as usize]))
            .doubles("statistic", markers().map(|it| it.statistic))
            .doubles("p_value", markers().map(|it| it.p_value))
            .doubles("fdr", markers().map(|it| it.fdr))
            .floats("log2_fold_change", markers().map(|it| it.log2_fold_change.unwrap_or(f32::NAN)))
            .floats("share", markers().map(|it| it.share))
            .floats("reference_share", markers().map(|it| it.reference_share))
            .floats("auc", markers().map(|it| it.auc))
            .floats("log10_p", markers().map(|it| (it.log_p / std::f64::consts::LN_10) as f32))
            .texts(
                "reference",
                comparisons().map(|it| it.reference.map_or("rest", |it| self.group(it))),
            );
        if self.level_names.is_some() {
            frame.texts("level", comparisons().filter_map(|it| self.level(it.level?)))
        } else {
            frame
        }
    }

    pub(super) fn group(&self, code: u32) -> &str {
        &self.group_names[code as usize]
    }

    pub(super) fn level(&self, code: u32) -> Option<&str> {
        Some(&self.level_names.as_ref()?[code as usize])
    }

    pub(super) fn title(&self, group: u32, level: Option<u32>) -> String {
        let group = self.group(group);
        level
            .and_then(|it| self.level(it))
            .map_or(group.into(), |level| format!("{group} in {level}"))
    }
}

impl Outcome for MarkerOutcome {
    fn summary(&self) -> Vec<String> {
        let found = &self.markers;
        let (features, comparisons) = (
            count(self.feature_names.len(), self.feature),
            count(found.comparisons.len(), "comparison"),
        );
        let mut lines = vec![format!("Tested {features} in {comparisons}; higher at FDR {FDR}:")];
        lines.extend(found.comparisons.iter().take(SUMMARIZED).enumerate().map(
            |(at, comparison)| {
                let up = || comparison.significant(FDR).filter(|it| it.is_up());
                let names =
                    first_few(up().map(|it| self.feature_names[it.feature as usize].clone()), 5);
                format!(
                    "{} ({}{}): {} [{names}]",
                    self.title(comparison.group, comparison.level),
                    count(comparison.n_cells, "cell"),
                    self.design(at),
                    up().count()
                )
            },
        ));
        lines.extend(self.caveats());
        if !found.skipped_levels.is_empty() {
            let names =
                found.skipped_levels.iter().filter_map(|&it| self.level(it).map(String::from));
            lines.push(format!("nothing to compare in {}", first_few(names, 12)));
        }
        if found.n_unlabelled > 0 {
            let lacking = if self.replicate_column().is_some() { " or without counts" } else { "" };
            let cells = count(found.n_unlabelled, "cell");
            lines.push(format!("left out {cells} without a label{lacking}"));
        }
        if found.fold_changes_withheld {
            lines.push("no fold changes, since some values are negative".into());
        }
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        annotations.uns(
            &self.path,
            self.record.clone().with("table", self.frame(&self.markers.comparisons)).into(),
        );
    }

    fn write_table(&self, _: &Metadata, table: Table<'_>) -> Result<()> {
        table.write_pieces(&self.markers.comparisons, |some| self.frame(some))
    }
}
