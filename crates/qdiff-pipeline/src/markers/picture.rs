//! Markers as a dot plot.

use ndarray::Array2;
use qdiff_plot::{DotPlot, Figure};

use super::MarkerOutcome;
use crate::Result;

/// The most comparisons that are shown, and about how many genes in all.
const ROWS: usize = 50;
const COLUMNS: usize = 50;

impl MarkerOutcome {
    /// Draws the best markers of the first 50 comparisons, if any is higher at an FDR of 0.05.
    ///
    /// # Errors
    /// As [`DotPlot::draw`].
    pub fn draw(&self) -> Result<Option<Figure>> {
        let shown = &self.markers.comparisons[..self.markers.comparisons.len().min(ROWS)];
        let (mut genes, each) = (Vec::new(), (COLUMNS / shown.len().max(1)).clamp(1, 6));
        for comparison in shown {
            let up = comparison.significant(0.05).filter(|it| it.is_up()).map(|it| it.feature);
            genes.extend(up.filter(|gene| !genes.contains(gene)).take(each).collect::<Vec<_>>());
        }
        if genes.is_empty() {
            return Ok(None);
        }
        let [mut means, mut shares] = [(); 2].map(|()| Array2::zeros((shown.len(), genes.len())));
        for (row, comparison) in shown.iter().enumerate() {
            for marker in &comparison.markers {
                if let Some(column) = genes.iter().position(|&gene| gene == marker.feature) {
                    (means[[row, column]], shares[[row, column]]) = (marker.mean, marker.share);
                }
            }
        }
        let name = |it: &qdiff_stats::Comparison| {
            let group = &self.group_names[it.group as usize];
            let level =
                it.level.zip(self.level_names.as_ref()).map(|(at, names)| &names[at as usize]);
            level.map_or_else(|| group.clone(), |level| format!("{level}: {group}"))
        };
        let features = genes.iter().map(|&gene| &self.feature_names[gene as usize]);
        Ok(Some(DotPlot::new(shown.iter().map(name), features).draw(means.view(), shares.view())?))
    }
}
