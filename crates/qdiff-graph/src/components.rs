use qdiff_core::AffinityGraph;

use crate::{
    Partition,
    groups::Groups,
    network::{Network, Weight},
};

/// Divides the cells into the pieces of the graph that no edge joins, in about linear time.
///
/// ```
/// use qdiff_core::AffinityGraph;
/// use qdiff_graph::connected_components;
///
/// let graph = AffinityGraph::from_edges(4, [(1, 3, 0.5)])?;
/// assert_eq!(connected_components(&graph).labels(), [1, 0, 2, 0]);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
pub fn connected_components(graph: &AffinityGraph) -> Partition {
    Partition::from_labels(&split_disconnected(graph.into(), &vec![0; graph.n_cells()]).labels)
}

/// Splits each group into its connected pieces.
///
/// Union-find reads the edges in storage order, where a search would jump about in memory.
pub(crate) fn split_disconnected(network: Network<'_, impl Weight>, labels: &[u32]) -> Groups {
    let mut parents = Groups::singletons(labels.len()).labels;
    for (node, &label) in labels.iter().enumerate() {
        let mut root = find_root(&mut parents, node);
        for (neighbor, _) in network.neighbors(node) {
            if parents[neighbor] != root && labels[neighbor] == label {
                let other = find_root(&mut parents, neighbor);
                parents[root.max(other) as usize] = root.min(other);
                root = root.min(other);
            }
        }
    }
    Groups::renumber((0..labels.len()).map(|node| find_root(&mut parents, node)).collect())
}

/// Follows `node` to the root of its tree, halving the path on the way.
fn find_root(parents: &mut [u32], mut node: usize) -> u32 {
    while parents[node] as usize != node {
        parents[node] = parents[parents[node] as usize];
        node = parents[node] as usize;
    }
    node as u32
}
