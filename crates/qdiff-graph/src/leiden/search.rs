//! An iteration of Leiden: moving, refining and collapsing, level after level.

use qdiff_core::{Cancelled, Monitor, random::Generator};

use super::{level::Level, moving::move_nodes, refining::refine};
use crate::{
    collapse::{Collapsed, collapse},
    components::split_disconnected,
    groups::Groups,
    network::Weight,
};

/// A few rounds are usual. Along a chain of cells, negligible gains can ripple on for hundreds.
const MAX_SETTLING_ROUNDS: usize = 16;

/// What lasts from one iteration to the next.
pub(super) struct Search<'a> {
    pub(super) random: Generator,
    pub(super) monitor: &'a Monitor,
}

/// A level above the cells.
struct Aggregate {
    links: Collapsed,
    masses: Vec<f64>,
    communities: Groups,
}

/// What came of the work on one level.
struct Step {
    gain: f64,
    /// The node of the next level that each node became part of.
    parts: Groups,
    /// `None` once each community is a single node.
    next: Option<Aggregate>,
}

impl Search<'_> {
    /// Runs one iteration, which leaves every community connected, and returns its gain.
    pub(super) fn iterate(
        &mut self,
        cells: Level<'_, f32>,
        communities: &mut Groups,
    ) -> Result<f64, Cancelled> {
        let Level { penalty, total_weight, .. } = cells;
        let Step { mut gain, mut parts, mut next } = self.step(cells, communities)?;
        while let Some(Aggregate { links, masses, mut communities }) = next {
            let level = Level { network: links.network(), masses: &masses, penalty, total_weight };
            let step = self.step(level, &mut communities)?;
            for label in &mut parts.labels {
                *label = step.parts.labels[*label as usize];
            }
            parts.count = step.parts.count;
            gain += step.gain;
            next = step.next;
        }
        *communities = parts;
        Ok(gain)
    }

    /// Moves single cells until no move gains anything, keeping the communities connected.
    /// Returns whether it got there.
    pub(super) fn settle(
        &mut self,
        cells: Level<'_, f32>,
        communities: &mut Groups,
    ) -> Result<bool, Cancelled> {
        let order = cells.visiting_order(&mut self.random);
        let mut is_connected = true;
        for _ in 0..MAX_SETTLING_ROUNDS {
            if move_nodes(cells, communities, &order, self.monitor)? > 0.0 {
                is_connected = false;
            } else if is_connected || !split(cells, communities) {
                return Ok(true);
            }
        }
        split(cells, communities);
        Ok(false)
    }

    fn step(
        &mut self,
        level: Level<'_, impl Weight>,
        communities: &mut Groups,
    ) -> Result<Step, Cancelled> {
        let n_nodes = level.network.n_nodes();
        let order = level.visiting_order(&mut self.random);
        let gain = move_nodes(level, communities, &order, self.monitor)?;
        let mut parts = refine(level, communities, &order);
        if parts.count == n_nodes {
            // The refinement can stall, as on ties. Connected pieces keep its guarantee and go on.
            parts = split_disconnected(level.network, &communities.labels);
        }

        let next = (parts.count < n_nodes).then(|| {
            let mut labels = vec![0; parts.count];
            for (&part, &community) in parts.labels.iter().zip(&communities.labels) {
                labels[part as usize] = community;
            }
            Aggregate {
                links: collapse(level.network, &parts),
                masses: parts.sum(level.masses.iter().copied()),
                communities: Groups { labels, count: communities.count },
            }
        });
        Ok(Step { gain, parts, next })
    }
}

/// Splits the communities that are not connected, and returns whether there were any.
fn split(cells: Level<'_, f32>, communities: &mut Groups) -> bool {
    let before = communities.count;
    *communities = split_disconnected(cells.network, &communities.labels);
    communities.count > before
}
