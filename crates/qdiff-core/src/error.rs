use crate::{Cancelled, memory::OutOfMemory};

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in this crate. Cells and genes are numbered from 0.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A value of the matrix cannot be used.
    #[error("cell {cell}, gene {gene} holds {value}; expected {expected}")]
    Value {
        /// The row of the value.
        cell: usize,
        /// The column of the value.
        gene: usize,
        /// The value found.
        value: f32,
        /// What would be accepted.
        expected: &'static str,
    },
    /// The arrays of a sparse matrix or graph contradict each other.
    #[error("malformed sparse data: {0}")]
    Malformed(String),
    /// An index points past the last cell or gene.
    #[error("{axis} index {index} is out of range: there are {len} {axis}s")]
    OutOfRange {
        /// `"cell"` or `"gene"`.
        axis: &'static str,
        /// The index given.
        index: usize,
        /// The number of cells or genes.
        len: usize,
    },
    /// There are more cells or genes than a `u32` can number.
    #[error("{len} {axis}s are too many; the limit is {}", u32::MAX)]
    TooLarge {
        /// `"cell"` or `"gene"`.
        axis: &'static str,
        /// The number given.
        len: usize,
    },
    /// An edge has a weight that is not an affinity.
    #[error("the edge between cells {} and {} has weight {weight}; expected a finite number, 0 or more", .cells.0, .cells.1)]
    Weight {
        /// The ends of the edge.
        cells: (u32, u32),
        /// The weight found.
        weight: f32,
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
    /// The settings, or the inputs, do not allow what was asked.
    #[error("{0}")]
    Unsupported(&'static str),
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
    /// A shard is out of range, or the parts do not make up one job.
    #[error("{0}")]
    Shards(String),
    /// The back end cannot do the job.
    #[error("{0}")]
    Backend(String),
    /// The job would not fit in the memory of a back end's device.
    #[error("{job} needs {:.2} MB on {device}, and {:.2} MB is available; {advice}", *.needed as f64 / 1e6, *.available as f64 / 1e6)]
    DeviceMemory {
        /// The device, in words.
        device: String,
        /// What was to be done.
        job: &'static str,
        /// The bytes it needs.
        needed: usize,
        /// The bytes available.
        available: usize,
        /// The way out.
        advice: &'static str,
    },
    /// The job would not fit in memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The progress hook asked to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

pub(crate) fn check_index(axis: &'static str, index: usize, len: usize) -> Result<()> {
    if index < len { Ok(()) } else { Err(Error::OutOfRange { axis, index, len }) }
}

pub(crate) fn check_len(axis: &'static str, len: usize) -> Result<()> {
    u32::try_from(len).map(drop).map_err(|_| Error::TooLarge { axis, len })
}

pub(crate) fn check_positive(name: &'static str, value: f64) -> Result<f64> {
    if value > 0.0 && value.is_finite() {
        Ok(value)
    } else {
        Err(Error::Setting { name, value, expected: "a finite number above 0" })
    }
}

pub(crate) fn check_same(what: &'static str, found: usize, expected: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Mismatch { what, found, expected }) }
}
