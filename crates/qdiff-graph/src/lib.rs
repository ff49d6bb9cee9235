//! Partitioning graphs of cells.
//!
//! | To | Use |
//! |---|---|
//! | find clusters, with no resolution to choose | [`Clustering`] |
//! | find communities at a given resolution | [`Leiden`] |
//! | cluster points | [`KMeans`] |
//! | cluster a matrix of distances | [`Dendrogram::ward`] |
//! | score a partition | [`Objective::quality`] |
//! | see how clusters are linked | [`ClusterGraph`] |
//! | find the separate pieces of a graph | [`connected_components`] |
//! | find a minimum cut | [`MaxFlow`] |
//! | label nodes so that neighbours tend to agree | [`AlphaExpansion`] |
//! | exchange graphs with `petgraph` | [`to_petgraph`], [`from_petgraph`] |
//!
//! ```
//! use qdiff_core::AffinityGraph;
//! use qdiff_graph::{ClusterGraph, Leiden};
//!
//! // Two pairs of cells, weakly linked.
//! let graph = AffinityGraph::from_edges(4, [(0, 1, 1.0), (1, 2, 0.25), (2, 3, 1.0)])?;
//! let partition = Leiden::default().fit(&graph)?.partition;
//! assert_eq!(partition.labels(), [0, 0, 1, 1]);
//! assert_eq!(ClusterGraph::new(&graph, &partition)?.between(0, 1), 0.25);
//! # Ok::<(), qdiff_graph::Error>(())
//! ```

mod clustering;
mod collapse;
mod components;
mod error;
mod expansion;
mod groups;
mod interchange;
mod kmeans;
mod leiden;
mod max_flow;
mod network;
mod objective;
mod partition;
mod tally;
mod ward;

pub use clustering::{Clustering, Clusters};
pub use collapse::ClusterGraph;
pub use components::connected_components;
pub use error::{Error, Result};
pub use expansion::{AlphaExpansion, Labelling};
pub use interchange::{from_petgraph, to_petgraph};
pub use kmeans::{Centers, KMeans, Means};
pub use leiden::{Communities, Leiden};
pub use max_flow::{Cut, MaxFlow};
pub use objective::Objective;
pub use partition::Partition;
pub use ward::Dendrogram;
