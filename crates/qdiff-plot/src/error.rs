use std::{ops::RangeInclusive, path::PathBuf};

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in this crate.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file name does not say which format is wanted.
    #[error("{0}: expected a name that ends in .svg or .png")]
    Format(PathBuf),
    /// A setting or a count is out of its range.
    #[error("{name} is {value}; expected {} to {}", .allowed.start(), .allowed.end())]
    Range {
        /// What is out of range.
        name: &'static str,
        /// The value found.
        value: f64,
        /// What would be accepted.
        allowed: RangeInclusive<f64>,
    },
    /// The points are not in two dimensions.
    #[error("the points have {0} columns; expected 2")]
    Dimensions(usize),
    /// There is not one value or label per cell, row or column.
    #[error("{name} has {found} entries; expected {expected}")]
    Length {
        /// What has the wrong length.
        name: String,
        /// Its length.
        found: usize,
        /// The length needed.
        expected: usize,
    },
    /// A cell's category has no name.
    #[error("cell {cell} has the code {code}, but there are only {n_categories} categories")]
    Category {
        /// The cell, counted from 0.
        cell: usize,
        /// Its code.
        code: u32,
        /// The number of names.
        n_categories: usize,
    },
    /// The pixels could not be made or encoded.
    #[error("cannot make the image: {0}")]
    Image(String),
}

pub(crate) fn check_range(
    name: &'static str,
    value: f64,
    allowed: RangeInclusive<f64>,
) -> Result<()> {
    if allowed.contains(&value) { Ok(()) } else { Err(Error::Range { name, value, allowed }) }
}

pub(crate) fn check_length(name: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::Length { name: name.into(), found, expected })
    }
}
