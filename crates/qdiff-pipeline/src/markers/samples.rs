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

/// The column that best stands for the replicates of these groups, if there is any. With
/// `compared`, only the samples that have cells in those two groups matter.
pub(super) fn find(
    metadata: &Metadata,
    groups: &[Option<u32>],
    compared: Option<[u32; 2]>,
) -> Result<Option<Samples>> {
    let (mut best, mut make_up_groups) = (None, false);
    for (column, (samples, _)) in known_as(metadata, &NAMES)? {
        let cells = || samples.iter().zip(groups).filter_map(|(a, b)| a.zip(*b));
        let group_of: HashMap<u32, u32> =
            cells().filter(|it| compared.is_none_or(|two| two.contains(&it.1))).collect();
        if group_of.len() > 1 {
            best = best.or(Some(column));
            make_up_groups |=
                cells().all(|(sample, group)| group_of.get(&sample).is_none_or(|&it| it == group));
        }
    }
    Ok(best.map(|column| Samples { column, make_up_groups }))
}
