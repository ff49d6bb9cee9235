//! Collapsing each group of nodes into one node, which is also Leiden's aggregation phase.

use std::ops::Range;

use qdiff_core::AffinityGraph;
use rayon::prelude::*;

use crate::{
    Partition, Result,
    groups::Groups,
    network::{Network, Weight},
    tally::Tally,
};

/// The graph whose nodes are the clusters of a partition.
///
/// ```
/// use qdiff_core::AffinityGraph;
/// use qdiff_graph::{ClusterGraph, Partition};
///
/// let graph = AffinityGraph::from_edges(3, [(0, 1, 4.0), (0, 2, 1.0), (1, 2, 2.0)])?;
/// let clusters = ClusterGraph::new(&graph, &Partition::from_labels(&[0, 0, 1]))?;
/// assert_eq!(clusters.between(0, 1), 3.0);
/// assert_eq!(clusters.inside(), [4.0, 0.0]);
/// assert_eq!(clusters.volumes(), [11.0, 3.0]);
/// # Ok::<(), qdiff_graph::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct ClusterGraph {
    links: Collapsed,
    volumes: Vec<f64>,
}

impl ClusterGraph {
    /// Collapses each cluster of `partition` into one node, in time linear in cells and edges.
    ///
    /// # Errors
    /// If the partition does not have one label for each cell.
    pub fn new(graph: &AffinityGraph, partition: &Partition) -> Result<Self> {
        let (cells, clusters) = (Network::from(graph), partition.groups_in(graph)?);
        Ok(Self { links: collapse(cells, &clusters), volumes: clusters.sum(cells.strengths()) })
    }

    /// The number of clusters.
    pub fn n_clusters(&self) -> usize {
        self.volumes.len()
    }

    /// The weight of the edges within each cluster, each counted once.
    pub fn inside(&self) -> &[f64] {
        &self.links.inside
    }

    /// The summed weighted degree of each cluster's cells: twice the weight inside it, plus the
    /// weight that leaves it.
    pub fn volumes(&self) -> &[f64] {
        &self.volumes
    }

    /// The other clusters that `cluster` is linked to, each with the weight between the two.
    /// Their order is arbitrary but repeatable.
    ///
    /// # Panics
    /// If there is no such cluster, as indexing a slice does.
    pub fn neighbors(&self, cluster: usize) -> impl ExactSizeIterator<Item = (u32, f64)> {
        self.links.network().neighbors(cluster).map(|(other, weight)| (other as u32, weight))
    }

    /// The weight between two clusters, found by a scan of [`neighbors`](Self::neighbors). It is 0
    /// unless they are different clusters that share an edge.
    pub fn between(&self, a: usize, b: usize) -> f64 {
        // The two directions are summed in different orders; always reading one keeps symmetry.
        let (low, high) = (a.min(b), a.max(b));
        if high >= self.n_clusters() {
            return 0.0;
        }
        self.neighbors(high).find(|link| link.0 as usize == low).map_or(0.0, |link| link.1)
    }
}

/// The edges between groups, in CSR form, and the weight within each.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Collapsed {
    offsets: Vec<usize>,
    targets: Vec<u32>,
    weights: Vec<f64>,
    inside: Vec<f64>,
}

impl Collapsed {
    fn empty() -> Self {
        Self { offsets: vec![0], targets: vec![], weights: vec![], inside: vec![] }
    }

    pub(crate) fn network(&self) -> Network<'_, f64> {
        Network { offsets: &self.offsets, targets: &self.targets, weights: &self.weights }
    }

    /// Adds the row of `group` from the tally of its edges.
    fn push(&mut self, group: u32, tally: &mut Tally) {
        self.inside.push(tally.take(group) / 2.0);
        tally.drain(|other, weight| {
            if other != group {
                self.targets.push(other);
                self.weights.push(weight);
            }
        });
        self.offsets.push(self.targets.len());
    }

    /// Adds the rows of `block` below these.
    fn append(&mut self, block: Self) {
        if self.inside.is_empty() {
            *self = block;
            return;
        }
        self.offsets.extend(block.offsets[1..].iter().map(|end| self.targets.len() + end));
        self.targets.extend(block.targets);
        self.weights.extend(block.weights);
        self.inside.extend(block.inside);
    }
}

/// Makes a node of each group. One thread sums each row, so the thread count changes nothing.
pub(crate) fn collapse(network: Network<'_, impl Weight>, groups: &Groups) -> Collapsed {
    const BATCHES_PER_THREAD: usize = 4;

    let members = groups.members(0..network.n_nodes() as u32);
    let rows = |tally: &mut Tally, batch: Range<usize>| {
        let mut block = Collapsed::empty();
        for group in batch {
            for node in network.prefetching(members.of(group)) {
                tally.add(network.links(node, &groups.labels));
            }
            block.push(group as u32, tally);
        }
        block
    };

    // A few batches at a time, so that the rows are never all in memory twice.
    let mut all = Collapsed::empty();
    for wave in members.batches().chunks(BATCHES_PER_THREAD * rayon::current_num_threads()) {
        let blocks = wave.par_iter().cloned().map_init(|| Tally::new(groups.count), rows);
        for block in blocks.collect::<Vec<_>>() {
            all.append(block);
        }
    }
    all
}
