use qdiff_core::{Cancelled, memory::OutOfMemory};

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in this crate. Rows are numbered from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A time, weight, covariate or score cannot be used.
    #[error("row {row}: {name} is {value}; expected {expected}")]
    Value {
        /// The row of the value.
        row: usize,
        /// What it is.
        name: String,
        /// The value found.
        value: f64,
        /// What would be accepted.
        expected: &'static str,
    },
    /// Two inputs that go together differ in length.
    #[error("{name} has {found} values; expected {expected}")]
    Length {
        /// What has the wrong length.
        name: String,
        /// Its length.
        found: usize,
        /// The length that the other input calls for.
        expected: usize,
    },
    /// A categorical covariate lacks its reference level, or a model a stratum.
    #[error("{name} has no level {level:?}; it has {}", .available.join(", "))]
    Level {
        /// The covariate.
        name: String,
        /// The level asked for.
        level: String,
        /// The levels there are.
        available: Vec<String>,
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
    /// There are no subjects, or more than a `u32` can number.
    #[error("there are {0} subjects; expected 1 to {max}", max = u32::MAX)]
    Size(usize),
    /// Every time is censored.
    #[error("no subject has an event, so there is nothing to compare")]
    NoEvents,
    /// The data does not allow what was asked.
    #[error("{0}")]
    Unsupported(String),
    /// The rank-sum test or the false discovery rate failed.
    #[error(transparent)]
    Stats(#[from] qdiff_stats::Error),
    /// The job would not fit in memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The progress hook asked to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

/// Beyond this, a square could overflow.
pub(crate) const LARGEST: f64 = 1e100;

pub(crate) fn check_length(name: &str, found: usize, expected: usize) -> Result<()> {
    if found == expected {
        Ok(())
    } else {
        Err(Error::Length { name: name.into(), found, expected })
    }
}

pub(crate) fn check_values(
    name: &str,
    values: &[f64],
    expected: &'static str,
    is_valid: impl Fn(f64) -> bool,
) -> Result<()> {
    match values.iter().position(|&value| !is_valid(value)) {
        Some(row) => Err(Error::Value { row, name: name.into(), value: values[row], expected }),
        None => Ok(()),
    }
}

pub(crate) fn check_covariate(name: &str, values: &[f64]) -> Result<()> {
    check_values(name, values, "a number from -1e100 to 1e100", |it| it.abs() <= LARGEST)
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Setting { name, value, expected }) }
}
