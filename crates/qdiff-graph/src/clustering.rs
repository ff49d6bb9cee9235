//! Clusters at a resolution that comes from the data.

mod merge;

use qdiff_core::{AffinityGraph, Monitor, random::DEFAULT_SEED};
use rayon::prelude::*;

use crate::{Error, Leiden, Objective, Partition, Result};

/// The whole graph splits if the normalised cut between its parts is below this.
const MAX_CUT: f64 = 0.3;

/// The factor on the cut from one level to the next.
const LEVEL_STEP: f64 = 1.5;

const MAX_LEVEL: i32 = 8;

/// Finds clusters without being told a resolution.
///
/// Modularity at one resolution cuts a uniform population into arbitrary pieces, and yet merges
/// small types in a large graph. So this runs [`Leiden`] on the whole graph at a low resolution,
/// then on each community by itself, and so on until none splits. On a group's own graph, Leiden
/// at resolution `γ` parts `A` from `B` when their normalised cut, `cut / vol A + cut / vol B`, is
/// below `γ`. That asks how much of their weight stays at home, at any size. For a group that holds
/// the share `s` of all cells,
///
/// ```text
/// γ = 0.3 ∛s
/// ```
///
/// so a small group splits only along a clearer gap than a large one. The constants suit graphs
/// with about 15 neighbours a cell, in which cutting pure noise in two costs well over 0.3. A
/// continuum is cut into stretches. It takes a few times as long as one run of Leiden.
///
/// ```
/// use qdiff_core::AffinityGraph;
/// use qdiff_graph::Clustering;
///
/// // Two cliques of 20 cells, joined by one edge.
/// let pairs = (0..40).flat_map(|a| (0..a).map(move |b| (a, b, 1.0)));
/// let edges = pairs.filter(|&(a, b, _)| a / 20 == b / 20 || (a, b) == (20, 19));
/// let clusters = Clustering::default().fit(&AffinityGraph::from_edges(40, edges)?)?;
/// assert_eq!(clusters.partition.sizes(), [20, 20]);
/// # Ok::<(), qdiff_graph::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Clustering {
    level: i32,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// The clusters that [`Clustering`] found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Clusters {
    /// The clusters. Each is connected, so a cell without edges is alone in its own.
    pub partition: Partition,
    /// The resolution that was chosen for each cluster, on the whole graph's scale: `γ / s`.
    pub resolutions: Vec<f64>,
    /// The modularity at resolution 1.
    pub modularity: f64,
}

impl Default for Clustering {
    fn default() -> Self {
        Self { level: 0, seed: DEFAULT_SEED, monitor: Monitor::default() }
    }
}

impl Clustering {
    /// Asks for finer (above 0) or coarser (below 0) clusters, from -8 to 8. Each step multiplies
    /// `γ` by 1.5. The levels nest: a cluster lies within one cluster of every coarser level.
    pub fn level(self, level: i32) -> Self {
        Self { level, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Finds the clusters of a graph.
    ///
    /// # Errors
    /// If the level is out of range, or the monitor cancels.
    pub fn fit(&self, graph: &AffinityGraph) -> Result<Clusters> {
        if !(-MAX_LEVEL..=MAX_LEVEL).contains(&self.level) {
            let value = f64::from(self.level);
            return Err(Error::Setting { name: "the level", value, expected: "-8 to 8" });
        }
        let linked = (0..graph.n_cells()).filter(|&cell| graph.neighbors(cell).len() > 0).count();
        let rule = |level| Rule { level, linked: linked.max(1) };

        self.monitor
            .begin("Finding clusters", graph.n_cells() as u64 * (1 + self.level.max(0) as u64));
        let mut partition = self.split(graph, rule(0))?;
        // An early cut may have run through a cluster, which later ones cannot undo.
        partition = merge::merge(graph, &partition, rule(0))?;
        for level in 1..=self.level {
            partition = self.split_each(graph, &partition, rule(level))?;
        }
        for level in (self.level..0).rev() {
            partition = merge::merge(graph, &partition, rule(level))?;
        }

        let rule = rule(self.level);
        Ok(Clusters {
            resolutions: partition
                .sizes()
                .iter()
                .map(|&it| rule.cut(it) / rule.share(it))
                .collect(),
            modularity: Objective::Modularity.quality(graph, &partition, 1.0)?,
            partition,
        })
    }

    /// Splits a group until no part of it splits.
    fn split(&self, group: &AffinityGraph, rule: Rule) -> Result<Partition> {
        let leiden = Leiden::default().seed(self.seed).monitor(self.monitor.uncounted());
        let parts = leiden.resolution(rule.cut(group.n_cells())).fit(group)?.partition;
        if parts.n_clusters() > 1 {
            return self.split_each(group, &parts, rule);
        }
        self.monitor.advance(group.n_cells() as u64)?;
        Ok(parts)
    }

    fn split_each(
        &self,
        graph: &AffinityGraph,
        parts: &Partition,
        rule: Rule,
    ) -> Result<Partition> {
        let groups = graph.split(parts.labels())?.into_par_iter().with_max_len(1);
        let splits: Vec<Partition> =
            groups.map(|it| self.split(&it, rule)).collect::<Result<_>>()?;

        let mut n_clusters = 0;
        let mut numbered: Vec<_> = (splits.iter())
            .map(|split| {
                let first = n_clusters;
                n_clusters += split.n_clusters() as u32;
                split.labels().iter().map(move |label| first + label)
            })
            .collect();
        let labels = parts.labels().iter().filter_map(|&part| numbered[part as usize].next());
        Ok(Partition::from_labels(&labels.collect::<Vec<_>>()))
    }
}

/// When a group of cells is more than one cluster.
#[derive(Clone, Copy)]
struct Rule {
    level: i32,
    /// The number of cells that have edges.
    linked: usize,
}

impl Rule {
    fn share(self, size: usize) -> f64 {
        size as f64 / self.linked as f64
    }

    /// The normalised cut below which a group of this size splits.
    fn cut(self, size: usize) -> f64 {
        MAX_CUT * self.share(size).min(1.0).cbrt() * LEVEL_STEP.powi(self.level)
    }
}
