//! The tables and the summary of a screen.

use std::collections::BTreeMap;

use qdiff_io::{Annotations, Metadata};
use qdiff_survival::{Contrast, Direction};

use super::{EffectOutcome, FDR, FollowUp};
use crate::{
    Frame, Outcome, Result, Table,
    survival::report::{self, chance, curve_table},
    words::{count, first_few},
};

pub(super) const GROUPS: [&str; 2] = ["low", "high"];

impl EffectOutcome {
    /// The table `marker,effect,z,p_value,fdr,ratio`, then each side's name, hazard ratio, interval,
    /// patients and events, and a note on what was not tested. The effect is `marker` or `drug`,
    /// and the ratio is the second side's hazard ratio over the first's.
    pub fn table(&self) -> Frame {
        let all: Vec<_> = self.effects.contrasts.iter().collect();
        let effect =
            |it: &&Contrast| if it.direction == Direction::Marker { "marker" } else { "drug" };
        let frame = Frame::default()
            .texts("marker", all.iter().map(|it| &self.markers[it.marker]))
            .texts("effect", all.iter().map(effect));
        self.with_contrasts(frame, &all, true)
    }

    /// The table `marker,stability,agreement`, then the high against the low group between the
    /// arms, as in [`table`](Self::table) but without a false discovery rate.
    pub fn follow_up_table(&self) -> Frame {
        let all: Vec<_> = self.follow_ups.iter().map(|it| &it.contrast).collect();
        let frame = Frame::default()
            .texts("marker", all.iter().map(|it| &self.markers[it.marker]))
            .optional("stability", self.follow_ups.iter().map(|it| Some(it.stability?.significant)))
            .optional("agreement", self.follow_ups.iter().map(|it| Some(it.stability?.agreement)));
        self.with_contrasts(frame, &all, false)
    }

    /// The curves of the followed markers' groups, then of the first four member genes' quartiles,
    /// in the columns of [`CurveOutcome::table`](crate::CurveOutcome::table).
    pub fn curve_table(&self) -> Frame {
        let panels = self.marker_panels().chain(self.gene_panels());
        curve_table(panels.flat_map(|panel| {
            self.named(panel).map(move |(name, curve)| (format!("{}: {name}", panel.name), curve))
        }))
    }

    /// The table `gene,auc,rank_sum_fdr`, then the upper against the lower quartile between the
    /// arms, as in [`table`](Self::table).
    pub fn gene_table(&self) -> Frame {
        let genes = || self.genes.iter().flatten();
        let frame = Frame::default()
            .texts("gene", genes().map(|it| &it.0))
            .floats("auc", genes().map(|it| it.1.rank_sum.auc))
            .doubles("rank_sum_fdr", genes().map(|it| it.1.rank_sum.fdr));
        self.with_contrasts(frame, &genes().map(|it| &it.1.contrast).collect::<Vec<_>>(), true)
    }

    pub(super) fn side_name(&self, contrast: &Contrast, side: usize) -> &str {
        if contrast.direction == Direction::Marker { &self.arms[side] } else { GROUPS[side] }
    }

    fn with_contrasts(&self, frame: Frame, all: &[&Contrast], has_fdr: bool) -> Frame {
        let differences = || all.iter().map(|it| it.difference.ok());
        let mut frame = frame
            .optional("z", differences().map(|it| Some(it?.estimate.z())))
            .optional("p_value", differences().map(|it| Some(it?.estimate.p_value())));
        if has_fdr {
            frame = frame.optional("fdr", differences().map(|it| Some(it?.fdr)));
        }
        frame = frame.optional("ratio", differences().map(|it| Some(it?.estimate.hazard_ratio())));
        for side in 0..2 {
            let heading = |stem: &str| format!("{stem}_{}", side + 1);
            let sides = || all.iter().map(|it| it.sides[side]);
            let estimates = || sides().map(|it| it.estimate.ok());
            frame = frame
                .texts(&heading("side"), all.iter().map(|it| self.side_name(it, side)))
                .optional(&heading("hazard_ratio"), estimates().map(|it| Some(it?.hazard_ratio())))
                .optional(&heading("lower"), estimates().map(|it| Some(it?.interval[0])))
                .optional(&heading("upper"), estimates().map(|it| Some(it?.interval[1])))
                .doubles(&heading("patients"), sides().map(|it| it.n_patients as f64))
                .doubles(&heading("events"), sides().map(|it| it.n_events as f64));
        }
        frame.texts("note", all.iter().map(|it| self.note(it)))
    }

    /// Why a contrast was not tested, and on which side.
    fn note(&self, contrast: &Contrast) -> String {
        match contrast.sides.map(|side| side.estimate.err()) {
            [None, None] => String::new(),
            [Some(first), Some(second)] if first == second => first.to_string(),
            [Some(reason), _] => format!("{}: {reason}", self.side_name(contrast, 0)),
            [_, Some(reason)] => format!("{}: {reason}", self.side_name(contrast, 1)),
        }
    }

    /// The least false discovery rate of a marker's two contrasts.
    pub(super) fn fdr_of(&self, marker: usize) -> Option<f64> {
        let contrast = self.effects.contrasts.iter().find(|it| it.marker == marker)?;
        Some(contrast.difference.ok()?.fdr)
    }

    fn follow_up_line(&self, FollowUp { contrast, stability, .. }: &FollowUp) -> String {
        let fdr = self.fdr_of(contrast.marker).map(|it| format!(" (FDR {})", chance(it)));
        let name = format!("{}{}", self.markers[contrast.marker], fdr.unwrap_or_default());
        let ratios = contrast.sides.map(|side| side.estimate.map(|it| it.hazard_ratio()));
        let [Ok(control), Ok(treated)] = ratios else {
            return format!("{name}: its groups cannot be compared ({})", self.note(contrast));
        };
        let share = |it: f64| format!("; p < 0.05 in {:.0}% of resamples", 100.0 * it);
        let stable = stability.map_or_default(|it| share(it.significant));
        let [first, second] = &self.arms;
        format!(
            "{name}: high against low has hazard ratio {control:.2} in {first}, {treated:.2} in {second}{stable}"
        )
    }
}

impl Outcome for EffectOutcome {
    fn summary(&self) -> Vec<String> {
        let contrasts = &self.effects.contrasts;
        let tested = count(contrasts.iter().filter(|it| it.difference.is_ok()).count(), "contrast");
        let (markers, [control, treated]) = (count(self.markers.len(), "marker"), &self.arms);
        let mut lines = vec![
            format!("Tested {tested} of {markers} in {}", self.size),
            format!("the drug's effect is that of {treated} against {control}"),
        ];
        lines.extend(self.notes.clone());

        let mut untested = BTreeMap::<_, Vec<_>>::new();
        for contrast in contrasts.iter().filter(|it| it.difference.is_err()) {
            untested.entry(self.note(contrast)).or_default().push(contrast.marker);
        }
        for (reason, mut markers) in untested {
            let n = count(markers.len(), "contrast");
            markers.dedup();
            let names = first_few(markers.iter().map(|&it| self.markers[it].clone()), 4);
            lines.push(format!("{n} not tested ({reason}): {names}"));
        }
        lines
            .push(format!("{} at FDR {FDR}", count(self.effects.discoveries(FDR).len(), "marker")));
        lines.extend(self.follow_ups.iter().map(|it| self.follow_up_line(it)));
        if let Some(genes) = &self.genes {
            let leading = &self.markers[self.follow_ups[0].contrast.marker];
            let names = first_few(genes.iter().map(|it| it.0.clone()), 4);
            lines.push(format!("{leading} has {} [{names}]", count(genes.len(), "member gene")));
        }
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        report::annotate(annotations, "survival_effects", self.table());
    }

    fn write_table(&self, _: &Metadata, table: Table<'_>) -> Result<()> {
        self.table().write(table)
    }
}
