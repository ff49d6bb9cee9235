use std::{fmt, path::Path};

use qdiff_core::Matrix;
use rayon::prelude::*;

use crate::{Error, Result, read::Contents};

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
    let survey = Survey::of(&contents.matrix);
    let reason = if survey.negative {
        if stated.is_some() {
            return Err(negative_count(path, contents));
        }
        "some values are negative, as after z-scoring, so they are neither counts nor log(1 + x)"
    } else if stated.is_some() || !survey.fractional {
        return Ok(Scale::Counts);
    } else if !contents.marked_as_log {
        "the values are not whole numbers, and nothing marks them as log-normalised"
    } else if survey.large {
        "the file is marked as log-normalised, but these values are too large for logarithms"
    } else {
        return Ok(Scale::Log);
    };
    Err(Error::UnknownScale { path: path.into(), reason, layers: contents.other_layers.clone() })
}

fn negative_count(path: &Path, contents: &Contents) -> Error {
    let entries = contents.matrix.rows().enumerate();
    let mut entries = entries.flat_map(|(cell, row)| row.iter().map(move |entry| (cell, entry)));
    let (cell, (gene, value)) = entries.find(|&(_, (_, value))| value < 0.0).unwrap_or_default();
    let expected = "a count, 0 or more (--scale log takes the values as they are)";
    contents.metadata.explain(path, qdiff_core::Error::Value { cell, gene, value, expected })
}

/// Which kinds of value a matrix holds at least one of.
#[derive(Clone, Copy, Default)]
struct Survey {
    negative: bool,
    fractional: bool,
    large: bool,
}

impl Survey {
    fn of(matrix: &Matrix) -> Self {
        let survey = |values: &[f32]| {
            values.iter().map(|&value| Self::of_value(value)).fold(Self::default(), Self::or)
        };
        matrix.values().par_chunks(1 << 16).map(survey).reduce(Self::default, Self::or)
    }

    fn of_value(value: f32) -> Self {
        // From 2^23 on every f32 is whole, so adding it rounds. Unlike `fract`, this becomes
        // vector code on every processor.
        const WHOLE_FROM: f32 = 8_388_608.0;
        Self {
            negative: value < 0.0,
            fractional: (value < WHOLE_FROM) & (value + WHOLE_FROM - WHOLE_FROM != value),
            large: value > LARGEST_LOG,
        }
    }

    fn or(self, other: Self) -> Self {
        Self {
            negative: self.negative | other.negative,
            fractional: self.fractional | other.fractional,
            large: self.large | other.large,
        }
    }
}
