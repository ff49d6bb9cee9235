use qdiff_core::{Cancelled, memory::OutOfMemory};

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in this crate.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The coordinates have the wrong number of columns.
    #[error("the coordinates have {found} dimensions; expected {expected}")]
    Dimensions {
        /// The number of dimensions.
        found: usize,
        /// What would be accepted.
        expected: &'static str,
    },
    /// Something given for a cell is out of range.
    #[error("cell {cell} has the {name} {value:?}; expected {expected}")]
    Cell {
        /// The cell.
        cell: usize,
        /// What was given, such as `"coordinate"`.
        name: &'static str,
        /// The value given.
        value: f64,
        /// What would be accepted.
        expected: &'static str,
    },
    /// The tissue is too small to test.
    #[error("{found} cells have coordinates and a neighbour elsewhere; expected {needed} or more")]
    TooFewCells {
        /// The number of cells that could be used.
        found: usize,
        /// The least that would do.
        needed: usize,
    },
    /// More groups of cells were asked for than there is anything to fill them with.
    #[error("cannot make {asked} {groups} from {found} {members}; ask for no more than that")]
    TooManyGroups {
        /// The number of groups.
        asked: usize,
        /// What they are, such as `"domains"`.
        groups: &'static str,
        /// The number of possible members.
        found: usize,
        /// What those are, such as `"rexels"`.
        members: &'static str,
    },
    /// No cell can take part in a segmentation.
    #[error("no cell has both coordinates and counts")]
    NoCells,
    /// A setting, a count or a length is wrong.
    #[error(transparent)]
    Input(qdiff_core::Error),
    /// A cut or a clustering failed.
    #[error(transparent)]
    Graph(qdiff_graph::Error),
    /// The false discovery rate could not be found.
    #[error(transparent)]
    Statistics(#[from] qdiff_stats::Error),
    /// The job would not fit in memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The progress hook asked to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

// Cancelling and running out of memory have one variant each, whichever crate noticed.
impl From<qdiff_core::Error> for Error {
    fn from(error: qdiff_core::Error) -> Self {
        match error {
            qdiff_core::Error::Cancelled(error) => error.into(),
            qdiff_core::Error::OutOfMemory(error) => error.into(),
            error => Self::Input(error),
        }
    }
}

impl From<qdiff_graph::Error> for Error {
    fn from(error: qdiff_graph::Error) -> Self {
        match error {
            qdiff_graph::Error::Cancelled(error) => error.into(),
            qdiff_graph::Error::Graph(error) => error.into(),
            error => Self::Graph(error),
        }
    }
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<()> {
    if holds { Ok(()) } else { Err(qdiff_core::Error::Setting { name, value, expected }.into()) }
}

pub(crate) fn check_enough(
    (asked, groups): (usize, &'static str),
    (found, members): (usize, &'static str),
) -> Result<()> {
    if asked <= found {
        Ok(())
    } else {
        Err(Error::TooManyGroups { asked, groups, found, members })
    }
}

pub(crate) fn check_same(what: &'static str, found: usize, expected: usize) -> Result<()> {
    let mismatch = qdiff_core::Error::Mismatch { what, found, expected };
    if found == expected { Ok(()) } else { Err(mismatch.into()) }
}
