//! One view of the graph of cells and of the graphs collapsed from it.

use std::{hint::black_box, ops::Range};

use qdiff_core::AffinityGraph;

/// About the size of an array that a processor keeps in its cache unaided.
const CACHE_BYTES: usize = 4 << 20;

/// An edge weight: `f32` between cells, and `f64` between groups, whose sums would overflow it.
pub(crate) trait Weight: Copy + Into<f64> + Sync {}

impl Weight for f32 {}
impl Weight for f64 {}

/// A borrowed symmetric CSR matrix with positive weights and nothing on its diagonal.
#[derive(Clone, Copy)]
pub(crate) struct Network<'a, W> {
    pub(crate) offsets: &'a [usize],
    pub(crate) targets: &'a [u32],
    pub(crate) weights: &'a [W],
}

impl<'a> From<&'a AffinityGraph> for Network<'a, f32> {
    fn from(graph: &'a AffinityGraph) -> Self {
        Self { offsets: graph.offsets(), targets: graph.targets(), weights: graph.weights() }
    }
}

impl<W: Weight> Network<'_, W> {
    pub(crate) fn n_nodes(self) -> usize {
        self.offsets.len() - 1
    }

    /// Where one node's edges are in `targets` and `weights`.
    fn entries(self, node: usize) -> Range<usize> {
        self.offsets[node]..self.offsets[node + 1]
    }

    /// One node's `(neighbour, weight)` pairs.
    pub(crate) fn neighbors(self, node: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let entries = self.entries(node);
        let edges = self.targets[entries.clone()].iter().zip(&self.weights[entries]);
        edges.map(|(&target, &weight)| (target as usize, weight.into()))
    }

    /// One node's edges as `(label of the neighbour, weight)` pairs.
    pub(crate) fn links(
        self,
        node: usize,
        labels: &[u32],
    ) -> impl ExactSizeIterator<Item = (u32, f64)> {
        self.neighbors(node).map(move |(neighbor, weight)| (labels[neighbor], weight))
    }

    /// Yields `nodes`, having read the edges of the next few into the cache.
    ///
    /// Scattered nodes would each wait for memory in turn. Read ahead together, they wait once.
    pub(crate) fn prefetching(self, nodes: &[u32]) -> impl Iterator<Item = usize> {
        const NODES_AHEAD: usize = 16;
        const CACHE_LINE: usize = 64;

        let is_large = size_of_val(self.targets) > CACHE_BYTES;
        let read_ahead = move |next: &&[u32]| {
            for &node in next.iter().filter(|_| is_large) {
                for entry in self.entries(node as usize).step_by(CACHE_LINE / size_of::<W>()) {
                    black_box((self.targets[entry], self.weights[entry]));
                }
            }
        };
        nodes.chunks(NODES_AHEAD).inspect(read_ahead).flatten().map(|&node| node as usize)
    }

    /// The total weight of each node's edges.
    pub(crate) fn strengths(self) -> impl Iterator<Item = f64> {
        let strength = move |node| self.neighbors(node).fold(0.0, |sum, edge| sum + edge.1);
        (0..self.n_nodes()).map(strength)
    }

    /// The weight of a node's edges that stay within its group, and of those that leave it.
    pub(crate) fn split_strength(self, node: usize, labels: &[u32]) -> (f64, f64) {
        let own = labels[node];
        let (inside, all) = self.links(node, labels).fold((0.0, 0.0), |sums, (label, weight)| {
            (sums.0 + zero_unless(label == own, weight), sums.1 + weight)
        });
        (inside, all - inside)
    }
}

/// `value` if `condition` holds and otherwise 0, without a branch.
fn zero_unless(condition: bool, value: f64) -> f64 {
    // A table, because the compiler turns any choice between two floats back into a branch.
    value * [0.0, 1.0][usize::from(condition)]
}
