//! The subjects in the order in which they join the risk set, going back in time.

use std::ops::Range;

use crate::Cohort;

/// A time of events, and the subjects who are at risk then but not at the next such time.
pub(super) struct EventTime {
    pub(super) time: f64,
    pub(super) stratum: u32,
    /// Whether this is the latest of its stratum, so that the risk set starts empty.
    pub(super) opens: bool,
    /// Positions in [`RiskSets::rows`]. The events follow the censored.
    pub(super) censored: Range<usize>,
    pub(super) events: Range<usize>,
    /// The mean weight of the events.
    pub(super) mean_weight: f64,
}

impl EventTime {
    pub(super) fn joining(&self) -> Range<usize> {
        self.censored.start..self.events.end
    }
}

pub(super) struct RiskSets {
    /// The cohort's rows, without those censored before the first event of their stratum.
    pub(super) rows: Vec<u32>,
    pub(super) weights: Vec<f64>,
    pub(super) times: Vec<EventTime>,
    pub(super) n_events: usize,
}

impl RiskSets {
    /// `ordered` is part or all of [`Cohort::by_stratum`].
    pub(super) fn new(cohort: &Cohort, ordered: &[u32]) -> Self {
        let (mut rows, mut times) = (Vec::with_capacity(ordered.len()), Vec::new());
        for stratum in cohort.each_stratum(ordered) {
            let (first, mut start) = (rows.len(), rows.len());
            for tie in cohort.ties(stratum) {
                rows.extend_from_slice(tie);
                let events = &tie[tie.partition_point(|&row| !cohort.events[row as usize])..];
                let Some(&row) = events.first() else { continue };
                let weight: f64 = events.iter().map(|&row| cohort.weights[row as usize]).sum();
                let middle = rows.len() - events.len();
                times.push(EventTime {
                    time: cohort.times[row as usize],
                    stratum: cohort.strata[row as usize],
                    opens: start == first,
                    censored: start..middle,
                    events: middle..rows.len(),
                    mean_weight: weight / events.len() as f64,
                });
                start = rows.len();
            }
            rows.truncate(start);
        }
        let weights = rows.iter().map(|&row| cohort.weights[row as usize]).collect();
        let n_events = times.iter().map(|time| time.events.len()).sum();
        Self { rows, weights, times, n_events }
    }

    pub(super) fn event_weight(&self) -> f64 {
        self.times.iter().map(|time| time.mean_weight * time.events.len() as f64).sum()
    }
}
