//! Conversion to and from `petgraph`.

use petgraph::{
    EdgeType,
    graph::{Graph, IndexType, NodeIndex, UnGraph},
    visit::EdgeRef,
};
use qdiff_core::AffinityGraph;

use crate::Result;

/// Copies a graph into an undirected `petgraph` graph, in which node `i` is cell `i`.
///
/// # Panics
/// If there are 2³² - 1 edges or more, which `petgraph`'s default index cannot number.
///
/// ```
/// use qdiff_core::AffinityGraph;
/// use qdiff_graph::to_petgraph;
///
/// let graph = AffinityGraph::from_edges(3, [(0, 1, 0.5), (1, 2, 1.0)])?;
/// assert!(!petgraph::algo::is_cyclic_undirected(&to_petgraph(&graph)));
/// # Ok::<(), qdiff_core::Error>(())
/// ```
pub fn to_petgraph(graph: &AffinityGraph) -> UnGraph<(), f32> {
    let mut copy = UnGraph::with_capacity(graph.n_cells(), graph.n_edges());
    for _ in 0..graph.n_cells() {
        copy.add_node(());
    }
    for (a, b, weight) in graph.edges() {
        copy.add_edge(NodeIndex::from(a), NodeIndex::from(b), weight);
    }
    copy
}

/// Copies a `petgraph` graph, whose node `i` becomes cell `i`.
///
/// Edges between the same two nodes, in either direction, add up. Self-edges and zero weights are
/// left out. For other edge types, make weights first with [`Graph::map`].
///
/// # Errors
/// If a weight is negative, NaN or infinite, or there are more nodes than a `u32` can number.
///
/// ```
/// use petgraph::graph::DiGraph;
/// use qdiff_graph::from_petgraph;
///
/// let directed = DiGraph::<(), f32>::from_edges([(0, 1, 0.5), (1, 0, 0.25)]);
/// assert_eq!(from_petgraph(&directed)?.edges().collect::<Vec<_>>(), [(0, 1, 0.75)]);
/// # Ok::<(), qdiff_graph::Error>(())
/// ```
pub fn from_petgraph<N>(
    graph: &Graph<N, f32, impl EdgeType, impl IndexType>,
) -> Result<AffinityGraph> {
    let edges = graph
        .edge_references()
        .map(|edge| (edge.source().index() as u32, edge.target().index() as u32, *edge.weight()));
    Ok(AffinityGraph::from_edges(graph.node_count(), edges)?)
}
