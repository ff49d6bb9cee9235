use std::{fmt, ops::BitOr, path::Path};

use qdiff_core::Matrix;
use rayon::prelude::*;

use crate::{Error, Note, Result, allocate, read::Contents};

/// What the values of a matrix are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scale {
    /// Counts, or values proportional to them: still to be normalised and logged.
    Counts,
    /// Normalised and logged already.
    Log,
}

impl fmt::Display for Scale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Counts => "counts",
            Self::Log => "log",
        })
    }
}

/// No logarithm of an expression level comes near this: log2 of a million is 20.
const LARGEST_LOG: f32 = 50.0;

/// Checks the scale that the caller `stated`, or else detects it.
pub(crate) fn decide(path: &Path, contents: &Contents, stated: Option<Scale>) -> Result<Scale> {
    if stated == Some(Scale::Log) {
        return Ok(Scale::Log);
    }
    let seen = survey(&contents.matrix);
    let reason = if seen & NEGATIVE != 0 {
        if stated.is_some() {
            return Err(negative_count(path, contents));
        }
        "some values are negative, as after z-scoring, so they are neither counts nor log(1 + x)"
    } else if stated.is_some() || seen & FRACTIONAL == 0 {
        return Ok(Scale::Counts);
    } else if !contents.marked_as_log {
        "the values are not whole numbers, and nothing marks them as log-normalised"
    } else if seen & LARGE != 0 {
        "the file is marked as log-normalised, but these values are too large for logarithms"
    } else {
        return Ok(Scale::Log);
    };
    Err(Error::UnknownScale { path: path.into(), reason, layers: contents.other_layers.clone() })
}

/// Restates logarithms to another base, which every later step would take for natural ones.
pub(crate) fn make_natural(path: &Path, contents: &mut Contents) -> Result<()> {
    let Contents { matrix, metadata, log_base, .. } = contents;
    let Some(base) = log_base.filter(|_| survey(matrix) & NEGATIVE == 0) else { return Ok(()) };
    allocate::ensure(matrix.n_nonzero(), 8)?;
    let values = matrix.values().par_iter().map(|value| value * base.ln() as f32).collect();
    let (offsets, genes) = (matrix.offsets().into(), matrix.genes().into());
    *matrix = Matrix::from_csr(matrix.n_genes(), offsets, genes, values)
        .map_err(|it| metadata.explain(path, it))?;
    metadata
        .notes
        .push(Note::Remark(format!("turned logarithms to base {base} into natural ones")));
    Ok(())
}

fn negative_count(path: &Path, contents: &Contents) -> Error {
    let entries = contents.matrix.rows().enumerate();
    let mut entries = entries.flat_map(|(cell, row)| row.iter().map(move |entry| (cell, entry)));
    let (cell, (gene, value)) = entries.find(|&(_, (_, value))| value < 0.0).unwrap_or_default();
    let expected = "a count, 0 or more (--scale log takes the values as they are)";
    contents.metadata.explain(path, qdiff_core::Error::Value { cell, gene, value, expected })
}

const NEGATIVE: u32 = 1;
const FRACTIONAL: u32 = 2;
const LARGE: u32 = 4;

/// The kinds of value that a matrix holds at least one of, as bits, which keeps this vector code.
fn survey(matrix: &Matrix) -> u32 {
    // From 2^23 on every f32 is whole, so adding it rounds. `fract` would be a call per value.
    const WHOLE_FROM: f32 = 8_388_608.0;
    let kinds = |&value: &f32| {
        let is_fractional = value < WHOLE_FROM && value + WHOLE_FROM - WHOLE_FROM != value;
        (NEGATIVE * u32::from(value < 0.0))
            | (FRACTIONAL * u32::from(is_fractional))
            | (LARGE * u32::from(value > LARGEST_LOG))
    };
    let chunks = matrix.values().par_chunks(1 << 16);
    chunks.map(|chunk| chunk.iter().map(kinds).fold(0, u32::bitor)).reduce(|| 0, u32::bitor)
}
