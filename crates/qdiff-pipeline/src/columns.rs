//! The user's own columns of `obs`.

use qdiff_io::{Column, Metadata};

use crate::{Error, Result};

/// Each cell's code and the names of the codes, if the column holds labels and not measurements.
pub(crate) fn labels(metadata: &Metadata, name: &str) -> Result<(Vec<Option<u32>>, Vec<String>)> {
    let column = metadata.column(name)?;
    let (codes, names) = column.to_categorical();
    let is_numeric = matches!(column, Column::Float(_) | Column::Integer(_));
    if is_numeric && names.len() > 200 || names.len() > 20.max(codes.len() / 2) {
        return Err(Error::Data(format!(
            "{name:?} has {} different values; expected a column of labels",
            names.len()
        )));
    }
    Ok((codes, names))
}
