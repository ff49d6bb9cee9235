//! One view of the graph of cells and of the graphs collapsed from it.

use qdiff_core::AffinityGraph;

/// An edge weight: `f32` between cells, and `f64` between groups, whose sums would overflow it.
pub(crate) trait Weight: Copy + Into<f64> {}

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

    /// One node's `(neighbour, weight)` pairs.
    pub(crate) fn neighbors(self, node: usize) -> impl ExactSizeIterator<Item = (usize, f64)> {
        let entries = self.offsets[node]..self.offsets[node + 1];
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

    /// The total weight of each node's edges.
    pub(crate) fn strengths(self) -> impl Iterator<Item = f64> {
        let strength = move |node| self.neighbors(node).fold(0.0, |sum, edge| sum + edge.1);
        (0..self.n_nodes()).map(strength)
    }

    /// The weight of a node's edges that stay within its group, and of those that leave it.
    pub(crate) fn split_strength(self, node: usize, labels: &[u32]) -> (f64, f64) {
        let own = labels[node];
        let (inside, all) = self.links(node, labels).fold((0.0, 0.0), |sums, (label, weight)| {
            // A product, as a branch here would be unpredictable.
            (sums.0 + weight * f64::from(label == own), sums.1 + weight)
        });
        (inside, all - inside)
    }
}
