use qdiff_core::{Cancelled, memory::OutOfMemory};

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
    /// Two inputs that go together differ in size.
    #[error("found {found} {what}; expected {expected}")]
    Mismatch {
        /// What was counted.
        what: &'static str,
        /// The number given.
        found: usize,
        /// The number that the other input calls for.
        expected: usize,
    },
    /// A setting is outside its range.
    #[error("{name} is {value}; expected {expected}")]
    Setting {
        /// The name of the setting.
        name: &'static str,
        /// The value given.
        value: f64,
        /// What would be accepted.
        expected: &'static str,
    },
    /// A p-value, or its logarithm, is out of range.
    #[error("test {index} has the value {value}; expected {expected}")]
    PValue {
        /// Its position in the input.
        index: usize,
        /// The value found.
        value: f64,
        /// What would be accepted.
        expected: &'static str,
    },
    /// A usage is NaN, infinite or too large for `f32`.
    #[error("cell {cell} has the usage {value} of program {program}; expected a finite number")]
    Usage {
        /// The row of the value.
        cell: usize,
        /// The column of the value.
        program: usize,
        /// The value found.
        value: f64,
    },
    /// A weight is negative, NaN or infinite.
    #[error(
        "program {program} gives gene {gene} the weight {value}; expected a finite number, \
         0 or more"
    )]
    Weight {
        /// The row of the value.
        program: usize,
        /// The column of the value.
        gene: usize,
        /// The value found.
        value: f64,
    },
    /// One of two groups to be compared has no cells.
    #[error("no cell is in group {0}")]
    EmptyGroup(u32),
    /// A group was to be compared with itself.
    #[error("group {0} is its own reference; expected two different groups")]
    SameGroup(u32),
    /// No group has cells to be compared with.
    #[error(
        "there is nothing to compare; expected labelled cells of two groups{}",
        if *.within_levels { " within at least one level" } else { "" }
    )]
    NothingToCompare {
        /// Whether cells were to be compared only within levels.
        within_levels: bool,
    },
    /// No comparison has two replicates on each side.
    #[error(
        "there are too few replicates with {min_cells} or more cells: at best {} against {}; \
         expected 2 or more on each side", .most[0], .most[1]
    )]
    TooFewReplicates {
        /// The replicates of the group and of its reference, in the comparison that comes closest.
        most: [usize; 2],
        /// The cells that a replicate needs on a side in order to count.
        min_cells: usize,
    },
    /// Values that should be counts are not.
    #[error("some values are negative, or add up to more than 1e15; expected counts")]
    NotCounts,
    /// A list names a gene by a number past the last.
    #[error("gene index {index} is out of range: there are {n_genes} genes")]
    GeneOutOfRange {
        /// The index given.
        index: u32,
        /// The number of measured genes.
        n_genes: usize,
    },
    /// Gene sets or a gene list share no name with the data.
    #[error(
        "no gene in {source_of_names} (such as {example:?}) is among the measured genes (such as \
         {measured:?}); expected the same kind of name in both"
    )]
    NoGeneMatches {
        /// `"the gene sets"` or `"the list"`.
        source_of_names: &'static str,
        /// The first name that was looked for.
        example: String,
        /// The first measured gene.
        measured: String,
    },
    /// Every gene set is too small or too large.
    #[error(
        "no gene set is of a size to be tested: they hold {smallest} to {largest} measured genes; \
         change the limits on their size"
    )]
    NoSetToTest {
        /// The fewest measured genes in a set.
        smallest: usize,
        /// The most measured genes in a set.
        largest: usize,
    },
    /// The job would not fit in memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The progress hook asked to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

pub(crate) fn check_same(what: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Mismatch { what, found, expected }) }
}

pub(crate) fn check_len(len: usize) -> Result<u32> {
    u32::try_from(len).map_err(|_| Error::TooManyItems(len))
}
