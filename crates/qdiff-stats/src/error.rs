/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in this crate.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Two labellings are not of the same items.
    #[error("the labellings have {first} and {second} items; expected the same number")]
    LengthMismatch {
        /// The length of the first labelling.
        first: usize,
        /// The length of the second labelling.
        second: usize,
    },
    /// There are more items than a `u32` can number.
    #[error("{0} items are too many; the limit is {max}", max = u32::MAX)]
    TooManyItems(usize),
    /// A bootstrap was asked for too few replicates to have a spread, or too many to hold.
    #[error("replicates is {0}; expected 2 to {max}", max = crate::bootstrap::MAX_REPLICATES)]
    Replicates(usize),
}
