//! The pictures of a screen.

use qdiff_plot::{Figure, ForestPlot, ForestRow, SurvivalPanel, SurvivalPlot};
use qdiff_survival::{Contrast, Curve, Direction};

use super::{EffectOutcome, tables::GROUPS};
use crate::{
    Result,
    survival::report::{chance, drawable, ratio},
};

const MOST_CONTRASTS: usize = 12;
const MOST_PANELS: usize = 4;

/// The four curves of a marker or a gene.
#[derive(Clone, Copy)]
pub(super) struct Panel<'a> {
    pub(super) name: &'a str,
    groups: [&'static str; 2],
    curves: &'a [[Curve; 2]; 2],
    fdr: Option<f64>,
}

impl EffectOutcome {
    /// The forest plot of the twelve strongest contrasts, with a row for each side.
    ///
    /// # Errors
    /// As [`ForestPlot::draw`].
    pub fn forest(&self) -> Result<Figure> {
        let tested = self.effects.contrasts.iter().filter(|it| it.difference.is_ok());
        let rows: Vec<_> = tested.take(MOST_CONTRASTS).flat_map(|it| self.rows(it)).collect();
        let title = format!("Differential effects in {}", self.size);
        Ok(ForestPlot::default().title(title).draw(&rows)?)
    }

    /// The curves of the low and the high group in each arm, for the first four followed markers.
    ///
    /// # Errors
    /// As [`SurvivalPlot::draw`].
    pub fn curve_figure(&self) -> Result<Figure> {
        self.draw(self.marker_panels())
    }

    /// The curves of the lower and the upper quartile in each arm, for the first four member
    /// genes, if there are any.
    ///
    /// # Errors
    /// As [`SurvivalPlot::draw`].
    pub fn gene_figure(&self) -> Result<Option<Figure>> {
        (!self.gene_curves.is_empty()).then(|| self.draw(self.gene_panels())).transpose()
    }

    pub(super) fn marker_panels(&self) -> impl Iterator<Item = Panel<'_>> {
        self.follow_ups.iter().map(|it| Panel {
            name: &self.markers[it.contrast.marker],
            groups: GROUPS,
            curves: &it.curves,
            fdr: self.fdr_of(it.contrast.marker),
        })
    }

    pub(super) fn gene_panels(&self) -> impl Iterator<Item = Panel<'_>> {
        let genes = self.genes.iter().flatten().zip(&self.gene_curves);
        let groups = ["lower quartile", "upper quartile"];
        genes.map(move |((name, _), curves)| Panel { name, groups, curves, fdr: None })
    }

    pub(super) fn named<'a>(
        &'a self,
        panel: Panel<'a>,
    ) -> impl Iterator<Item = (String, &'a Curve)> {
        self.arms.iter().zip(panel.curves).flat_map(move |(arm, curves)| {
            panel.groups.map(|group| format!("{arm}, {group}")).into_iter().zip(curves)
        })
    }

    fn draw<'a>(&'a self, panels: impl Iterator<Item = Panel<'a>>) -> Result<Figure> {
        let panel = |it: Panel<'a>| {
            let fdr = it.fdr.map_or_default(|fdr| format!(" (FDR {})", chance(fdr)));
            let curves = self.named(it).map(|(name, curve)| drawable(name, curve)).collect();
            SurvivalPanel { title: format!("{}{fdr}", it.name), curves }
        };
        let panels: Vec<_> = panels.take(MOST_PANELS).map(panel).collect();
        Ok(SurvivalPlot::default().time_label(&self.time).draw(&panels)?)
    }

    fn rows(&self, contrast: &Contrast) -> [ForestRow; 2] {
        let (effect, series) =
            if contrast.direction == Direction::Marker { ("marker", 0) } else { ("drug", 2) };
        let mut rows = [0, 1].map(|side| ForestRow {
            label: format!("{effect} effect in {}", self.side_name(contrast, side)),
            ratio: contrast.sides[side].estimate.ok().map(ratio),
            series: series + side,
            ..ForestRow::default()
        });
        rows[0].heading.clone_from(&self.markers[contrast.marker]);
        rows[0].note = contrast.difference.map_or_default(|it| format!("FDR {}", chance(it.fdr)));
        rows
    }
}
