use std::{
    fmt::Display,
    io,
    path::{Path, PathBuf},
};

use qdiff_core::{Cancelled, memory::OutOfMemory};

/// The result of a fallible operation in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong in this crate. Each message is complete without its source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system could not open, read or write a file.
    #[error("{path}: {cause}")]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The writer behind a [`TableWriter`](crate::TableWriter) failed.
    #[error("cannot write the table: {0}")]
    Write(io::Error),
    /// The file is in a format that is not read here, or holds no expression data.
    #[error("{path}: {problem}")]
    Unsupported {
        /// The file or folder.
        path: PathBuf,
        /// What it is, and the way out.
        problem: String,
    },
    /// The file is truncated, damaged, or contradicts itself.
    #[error("{path}: {problem}")]
    Malformed {
        /// The file.
        path: PathBuf,
        /// What is wrong, and where.
        problem: String,
    },
    /// A line of a text file cannot be used.
    #[error("{path}, line {line}: {problem}")]
    Line {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: u64,
        /// What is wrong, and what would be accepted.
        problem: String,
    },
    /// A value of the matrix cannot be used.
    #[error("{path}: cell {cell:?}, gene {gene:?} holds {value}; expected {expected}")]
    Value {
        /// The file.
        path: PathBuf,
        /// The name of the cell.
        cell: String,
        /// The name of the gene.
        gene: String,
        /// The value found.
        value: f32,
        /// What would be accepted.
        expected: &'static str,
    },
    /// An h5ad has no `X`, and no layer was chosen.
    #[error("{path} has no expression matrix X{}", offer_layers(.layers))]
    NoMatrix {
        /// The file.
        path: PathBuf,
        /// The layers that could be read instead.
        layers: Vec<String>,
    },
    /// The input has no layer, column, graph or embedding of that name.
    #[error("the input has no {kind} {name:?}; it has {}", list(.available))]
    NotFound {
        /// What was looked for, such as `"layer"`.
        kind: &'static str,
        /// The name given.
        name: String,
        /// The names there are.
        available: Vec<String>,
    },
    /// The values are neither evidently counts nor evidently log-normalised.
    #[error("{path}: {reason}; say what they are with --scale counts|log{}", offer_layers(.layers))]
    UnknownScale {
        /// The file.
        path: PathBuf,
        /// What was seen.
        reason: &'static str,
        /// The layers that could be read instead.
        layers: Vec<String>,
    },
    /// A table's names do not show which way round it is.
    #[error(
        "{path}: cannot tell whether the cells are the rows ({row:?}, ...) or the columns \
         ({column:?}, ...); say which with --cells-in rows|columns"
    )]
    UnknownOrientation {
        /// The file.
        path: PathBuf,
        /// The name of the first row.
        row: String,
        /// The name of the first column.
        column: String,
    },
    /// A list of inputs is empty.
    #[error("there is no input; expected at least one")]
    NoInput,
    /// The input was replaced, after it was read, by a file with other cells.
    #[error("{path} has changed since it was read, and no longer holds the same cells")]
    Changed {
        /// The file.
        path: PathBuf,
    },
    /// Something to be written does not fit the data it belongs to.
    #[error("cannot write {key}: {problem}")]
    Mismatch {
        /// What was to be written, such as `obs/cluster`.
        key: String,
        /// What is wrong, and what would be accepted.
        problem: String,
    },
    /// The data would not fit in memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The system refused memory that seemed available, as under `ulimit -v`.
    #[error("the system refused {:.1} GB of memory for reading the input", *.bytes as f64 / 1e9)]
    Allocation {
        /// The size of the request.
        bytes: u64,
    },
    /// The progress hook asked to stop.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl Error {
    /// Whether the reader of a table went away, as `head` does. Programs usually end quietly then.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Self::Write(cause) | Self::Io { cause, .. }
            if cause.kind() == io::ErrorKind::BrokenPipe)
    }

    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.into(), cause }
    }

    /// As [`io`](Self::io), for text: an error that is not the system's comes from decompression.
    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| match cause.raw_os_error() {
            Some(_) => Self::io(path)(cause),
            None => Self::malformed(path, format!("the file is truncated or damaged ({cause})")),
        }
    }

    pub(crate) fn unsupported(path: &Path, problem: impl Display) -> Self {
        Self::Unsupported { path: path.into(), problem: problem.to_string() }
    }

    pub(crate) fn malformed(path: &Path, problem: impl Display) -> Self {
        Self::Malformed { path: path.into(), problem: problem.to_string() }
    }

    pub(crate) fn line(path: &Path, line: u64, problem: impl Display) -> Self {
        Self::Line { path: path.into(), line, problem: problem.to_string() }
    }

    pub(crate) fn mismatch(key: impl Display, problem: impl Display) -> Self {
        Self::Mismatch { key: key.to_string(), problem: problem.to_string() }
    }
}

/// Succeeds if `name` is among the `available` names.
pub(crate) fn require(kind: &'static str, name: &str, available: &[String]) -> Result<()> {
    if available.iter().any(|it| it == name) {
        return Ok(());
    }
    Err(Error::NotFound { kind, name: name.into(), available: available.into() })
}

pub(crate) fn list(names: &[String]) -> String {
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

fn offer_layers(layers: &[String]) -> String {
    if layers.is_empty() {
        return String::new();
    }
    format!("; --layer NAME reads one of these instead: {}", list(layers))
}
