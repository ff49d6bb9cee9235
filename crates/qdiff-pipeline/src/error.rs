use std::path::PathBuf;

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in an analysis.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The output cannot go where it was sent.
    #[error("cannot write to {path}: {problem}")]
    Destination {
        /// The output.
        path: PathBuf,
        /// Why not, and what would be accepted.
        problem: &'static str,
    },
    /// A name for a result cannot be a key in an h5ad.
    #[error("{0:?} cannot name a result; expected letters, digits, '_', '-' and '.'")]
    Key(String),
    /// Two data sets have too few genes in common.
    #[error(
        "only {shared} genes are in both inputs, which name theirs like {:?} and {:?}; expected \
         {needed} or more, by symbol or by Ensembl id", .examples.0, .examples.1
    )]
    TooFewGenes {
        /// The number in common.
        shared: usize,
        /// The least that would do.
        needed: usize,
        /// A gene of each.
        examples: (String, String),
    },
    /// The data does not allow the step.
    #[error("{0}")]
    Data(String),
    /// The matrix or the kernel failed.
    #[error(transparent)]
    Core(#[from] qdiff_core::Error),
    /// Clustering failed.
    #[error(transparent)]
    Graph(#[from] qdiff_graph::Error),
    /// Programs, an embedding or a projection failed.
    #[error(transparent)]
    Factor(#[from] qdiff_factor::Error),
    /// The analysis of a tissue failed.
    #[error(transparent)]
    Spatial(#[from] qdiff_spatial::Error),
    /// A survival analysis failed.
    #[error(transparent)]
    Survival(#[from] qdiff_survival::Error),
    /// A picture could not be drawn.
    #[error(transparent)]
    Plot(#[from] qdiff_plot::Error),
    /// A statistic failed.
    #[error(transparent)]
    Stats(#[from] qdiff_stats::Error),
    /// Reading or writing failed.
    #[error(transparent)]
    Io(#[from] qdiff_io::Error),
}
