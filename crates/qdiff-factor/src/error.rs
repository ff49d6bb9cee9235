use crate::projection::Model;

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in this crate. Cells, genes and samples are numbered from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// More programs were asked for than the matrix can tell apart.
    #[error("the rank is {rank}, but that of the matrix is at most {limit}; ask for no more")]
    Rank {
        /// The rank asked for.
        rank: usize,
        /// A bound on the matrix's rank. Singular values under 10⁻⁵ of the largest do not count.
        limit: usize,
    },
    /// There is nothing to factorise.
    #[error("the matrix holds nothing but zeros")]
    Empty,
    /// No gene of the model is among the samples'.
    #[error(
        "the model's genes (such as {model:?}) and the samples' (such as {samples:?}) have no \
         symbol or Ensembl id in common"
    )]
    NoSharedGenes {
        /// The model's first gene.
        model: String,
        /// The samples' first gene.
        samples: String,
    },
    /// There are too few samples for [`Baseline::Cohort`](crate::projection::Baseline::Cohort).
    #[error(
        "bulk samples are scored against each other, which takes 3 or more, not {samples}; if \
         they are on the reference's scale, choose the shared baseline"
    )]
    SmallCohort {
        /// The number of samples that are not empty.
        samples: usize,
    },
    /// A coordinate cannot be fitted.
    #[error("cell {cell}, axis {axis} holds {value}; expected a finite number")]
    Coordinate {
        /// The row of the value.
        cell: usize,
        /// The column of the value.
        axis: usize,
        /// The value found.
        value: f32,
    },
    /// A score is too large to compute in single precision.
    #[error("the scores of sample {sample} overflow; is it on a logarithmic scale?")]
    Overflow {
        /// The first such sample.
        sample: usize,
    },
    /// The model was stored in a format that this library does not know.
    #[error("the model has format version {found}; expected {}", Model::FORMAT_VERSION)]
    Version {
        /// The version stored.
        found: u32,
    },
    /// The bytes or parts do not make a model.
    #[error("not a valid model: {0}")]
    Damaged(String),
    /// A value or setting is out of range, sizes disagree, memory is short, or the monitor
    /// cancelled.
    #[error(transparent)]
    Core(#[from] qdiff_core::Error),
}

impl From<qdiff_core::Cancelled> for Error {
    fn from(cause: qdiff_core::Cancelled) -> Self {
        Self::Core(cause.into())
    }
}

impl From<qdiff_core::memory::OutOfMemory> for Error {
    fn from(cause: qdiff_core::memory::OutOfMemory) -> Self {
        Self::Core(cause.into())
    }
}
