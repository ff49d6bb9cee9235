//! The user's own columns of `obs`.

use qdiff_io::{Column, Metadata};

use crate::{Error, Result};

/// Each row's code, and the names of the codes.
pub(crate) type Labels = (Vec<Option<u32>>, Vec<String>);

/// The labels in a column, unless it holds measurements.
pub(crate) fn labels(metadata: &Metadata, name: &str) -> Result<Labels> {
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

/// The columns of labels that go by one of these names, in their order. Letter case, punctuation
/// and an ending of `id` or `name` do not matter.
pub(crate) fn known_as(metadata: &Metadata, names: &[&str]) -> Result<Vec<(String, Labels)>> {
    let rank = |column: &str| {
        let letters = column.replace(|it: char| !it.is_alphanumeric(), "").to_lowercase();
        names.iter().position(|it| matches!(letters.strip_prefix(it), Some("" | "id" | "name")))
    };
    let mut found: Vec<_> =
        metadata.column_names()?.into_iter().filter_map(|it| Some((rank(&it)?, it))).collect();
    found.sort();
    // A column with such a name may yet hold measurements, or a name for each cell.
    let labelled =
        |(_, column): (usize, String)| labels(metadata, &column).ok().map(|it| (column, it));
    Ok(found.into_iter().filter_map(labelled).collect())
}
