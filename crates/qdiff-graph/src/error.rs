use qdiff_core::Cancelled;

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in this crate.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A partition and a graph are not over the same cells.
    #[error("the partition has {labels} labels; expected one for each of the {cells} cells")]
    PartitionLength {
        /// The number of labels in the partition.
        labels: usize,
        /// The number of cells in the graph.
        cells: usize,
    },
    /// A setting is outside its range.
    #[error("{name} is {value:?}; expected {expected}")]
    Setting {
        /// The name of the setting.
        name: &'static str,
        /// The value given.
        value: f64,
        /// What would be accepted.
        expected: &'static str,
    },
    /// A capacity in a flow network is out of range.
    #[error("{owner} {index} has capacity {value:?}; expected a number from 0 to 1e30")]
    Capacity {
        /// `"node"` for a capacity from the source or to the sink, or else `"edge"`.
        owner: &'static str,
        /// The number of the node or edge.
        index: usize,
        /// The value given.
        value: f32,
    },
    /// The cost of giving a node a label is out of range.
    #[error("label {label} costs {value:?} at node {node}; expected a number from -1e20 to 1e20")]
    DataCost {
        /// The node.
        node: usize,
        /// The label.
        label: usize,
        /// The value given.
        value: f32,
    },
    /// The costs between labels are not a metric.
    #[error("the cost between labels {} and {} is {value:?}; expected {expected}", .labels.0, .labels.1)]
    LabelCost {
        /// The two labels.
        labels: (usize, usize),
        /// The value given.
        value: f32,
        /// What would be accepted.
        expected: &'static str,
    },
    /// The edges given do not make an affinity graph.
    #[error(transparent)]
    Graph(#[from] qdiff_core::Error),
    /// The progress hook asked to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}
