//! What the phases of Leiden work on.

use qdiff_core::random::Generator;
use rand::seq::SliceRandom;

use crate::network::{Network, Weight};

/// A graph of cells, or of groups of them, with the objective in the form that both share.
///
/// Joining two sets of nodes gains the weight between them, less `penalty` times the product of
/// their masses. A cell's mass is its weighted degree under modularity, and 1 under CPM.
#[derive(Clone, Copy)]
pub(super) struct Level<'a, W> {
    pub(super) network: Network<'a, W>,
    pub(super) masses: &'a [f64],
    pub(super) penalty: f64,
    /// The weight of all edges between cells: the scale on which gains are large or small.
    pub(super) total_weight: f64,
}

impl<W: Weight> Level<'_, W> {
    /// The nodes in random order.
    ///
    /// Short runs of consecutive nodes stay together, so that a large graph is read from memory as
    /// a stream and not with a cache miss for each node.
    pub(super) fn visiting_order(self, random: &mut Generator) -> Vec<u32> {
        const MIN_RUNS: usize = 1024;
        const MAX_RUN_LENGTH: usize = 256;

        let n_nodes = self.network.n_nodes();
        let length = (n_nodes / MIN_RUNS).clamp(1, MAX_RUN_LENGTH);
        let mut starts: Vec<usize> = (0..n_nodes).step_by(length).collect();
        starts.shuffle(random);
        let mut order = Vec::with_capacity(n_nodes);
        for start in starts {
            order.extend(start as u32..n_nodes.min(start + length) as u32);
        }
        order
    }
}
