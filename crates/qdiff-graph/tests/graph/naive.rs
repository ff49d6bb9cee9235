//! The definitions, written for clarity and sharing no code with the crate.

use petgraph::unionfind::UnionFind;
use qdiff_core::AffinityGraph;
use qdiff_graph::{Objective, Partition};

/// Sums over all pairs of cells of a dense weight matrix.
pub(crate) fn quality(
    graph: &AffinityGraph,
    labels: &[u32],
    objective: Objective,
    resolution: f64,
) -> f64 {
    let weights = graph.as_sprs().to_dense().mapv(f64::from);
    let degrees: Vec<f64> = weights.rows().into_iter().map(|row| row.sum()).collect();
    let volume = weights.sum();
    let together = weights.indexed_iter().filter(|&((a, b), _)| labels[a] == labels[b]);
    if objective == Objective::Cpm {
        together.filter(|&((a, b), _)| a < b).map(|(_, weight)| weight - resolution).sum()
    } else if volume == 0.0 {
        0.0
    } else {
        let expected = |a: usize, b: usize| resolution * degrees[a] * degrees[b] / volume;
        together.map(|((a, b), weight)| (weight - expected(a, b)) / volume).sum()
    }
}

/// The connected pieces of each group of cells.
pub(crate) fn pieces(graph: &AffinityGraph, labels: &[u32]) -> Partition {
    let mut sets = UnionFind::new(graph.n_cells());
    for (a, b, _) in graph.edges() {
        if labels[a as usize] == labels[b as usize] {
            sets.union(a, b);
        }
    }
    Partition::from_labels(&sets.into_labeling())
}

/// The weight of the edges from the cells labelled `from` to those labelled `to`.
pub(crate) fn weight_between(graph: &AffinityGraph, labels: &[u32], from: u32, to: u32) -> f64 {
    let cells = (0..graph.n_cells()).filter(|&cell| labels[cell] == from);
    let edges = cells.flat_map(|cell| graph.neighbors(cell));
    edges.filter(|edge| labels[edge.0 as usize] == to).map(|edge| f64::from(edge.1)).sum()
}
