//! Telling from the columns of `obs` whether cells or samples are the replicates.

use std::collections::HashMap;

use qdiff_io::Metadata;

use crate::{Result, columns::known_as};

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
    let (mut best, mut make_up_groups) = (None, false);
    for (column, (samples, _)) in known_as(metadata, &NAMES)? {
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
