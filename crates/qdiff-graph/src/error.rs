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
    /// The edges given do not make an affinity graph.
    #[error(transparent)]
    Graph(#[from] qdiff_core::Error),
    /// The progress hook asked to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}
