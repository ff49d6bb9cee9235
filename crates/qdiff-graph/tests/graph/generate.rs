//! Graphs and settings to test on.

use proptest::{collection::vec, prelude::*};
use qdiff_core::{AffinityGraph, random::generator};
use qdiff_graph::{Objective, Partition};
use rand::RngExt;

/// A small graph, from scattered to dense, and any partition of it.
///
/// Half of the graphs have equal weights, which makes for ties.
pub(crate) fn partitioned_graph() -> impl Strategy<Value = (AffinityGraph, Partition)> {
    (1..32_u32, any::<bool>()).prop_flat_map(|(n_cells, is_weighted)| {
        let weight = (0.01..2.0_f32).prop_map(move |weight| if is_weighted { weight } else { 1.0 });
        let n = n_cells as usize;
        let graph = vec((0..n_cells, 0..n_cells, weight), 0..5 * n)
            .prop_map(move |edges| AffinityGraph::from_edges(n, edges).unwrap());
        (graph, vec(0..6_u32, n).prop_map(|labels| Partition::from_labels(&labels)))
    })
}

/// An objective and a resolution.
pub(crate) fn goal() -> impl Strategy<Value = (Objective, f64)> {
    let objective = prop_oneof![Just(Objective::Modularity), Just(Objective::Cpm)];
    (objective, prop_oneof![Just(0.0), Just(1.0), 0.0..0.5, 0.0..3.0])
}

/// Cell `i` is in block `i % n_blocks`. It sends `inside` edges there, and `anywhere` at random.
pub(crate) fn planted(n_cells: u32, n_blocks: u32, inside: u32, anywhere: u32) -> AffinityGraph {
    let mut random = generator(0, 0);
    let mut edges = vec![];
    for cell in 0..n_cells {
        for edge in 0..inside + anywhere {
            let other = random.random_range(0..n_cells);
            let shift = if edge < inside { cell % n_blocks } else { other % n_blocks };
            edges.push((cell, other - other % n_blocks + shift, random.random_range(0.5..1.0)));
        }
    }
    AffinityGraph::from_edges(n_cells as usize, edges).unwrap()
}

/// The blocks of [`planted`].
pub(crate) fn blocks(n_cells: u32, n_blocks: u32) -> Partition {
    Partition::from_labels(&(0..n_cells).map(|cell| cell % n_blocks).collect::<Vec<_>>())
}
