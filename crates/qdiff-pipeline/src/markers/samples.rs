//! Telling from the columns of `obs` whether cells or samples are the replicates.

use std::collections::HashMap;

use qdiff_io::Metadata;

use crate::{Result, columns::labels};

/// Names of columns that tell samples apart. Those of individuals come first, since two samples of
/// one donor are not independent.
const NAMES: [&str; 9] = [
    "donor",
    "patient",
    "subject",
    "individual",
    "animal",
    "mouse",
    "sample",
    "replicate",
    "origident",
];

/// A column of `obs` that names more than one sample.
pub(super) struct Samples {
    pub(super) column: String,
    /// Whether the groups are made of whole samples, by this column or by another.
    pub(super) make_up_groups: bool,
}

/// The column that best stands for the replicates of these groups, if there is any.
pub(super) fn find(metadata: &Metadata, groups: &[Option<u32>]) -> Result<Option<Samples>> {
    let mut named: Vec<_> =
        metadata.column_names()?.into_iter().filter_map(|it| Some((rank(&it)?, it))).collect();
    named.sort();
    let (mut best, mut make_up_groups) = (None, false);
    for (_, column) in named {
        // A column with such a name may yet hold measurements, or a name for each cell.
        let Ok((samples, _)) = labels(metadata, &column) else { continue };
        let (mut group_of, mut are_whole) = (HashMap::new(), true);
        for (sample, group) in samples.iter().zip(groups).filter_map(|(a, b)| a.zip(*b)) {
            are_whole &= *group_of.entry(sample).or_insert(group) == group;
        }
        if group_of.len() > 1 {
            best = best.or(Some(column));
            make_up_groups |= are_whole;
        }
    }
    Ok(best.map(|column| Samples { column, make_up_groups }))
}

/// The place of a column's name among [`NAMES`], in any letter case, with or without `_id`.
fn rank(column: &str) -> Option<usize> {
    let letters = column.replace(|it: char| !it.is_alphanumeric(), "").to_lowercase();
    let is_it = |name: &&str| matches!(letters.strip_prefix(name), Some("" | "id" | "name"));
    NAMES.iter().position(is_it)
}
