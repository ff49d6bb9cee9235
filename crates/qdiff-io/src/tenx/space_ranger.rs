//! Finding the matrix and the positions in a Space Ranger folder.

use std::path::{Path, PathBuf};

/// The matrices of the spots under the tissue, the quicker to read first.
const FILTERED: [&str; 2] = ["filtered_feature_bc_matrix.h5", "filtered_feature_bc_matrix"];
const RAW: [&str; 2] = ["raw_feature_bc_matrix.h5", "raw_feature_bc_matrix"];
/// The name since Space Ranger 2, and the one before.
const POSITIONS: [&str; 4] = [
    "tissue_positions.csv",
    "tissue_positions.csv.gz",
    "tissue_positions_list.csv",
    "tissue_positions_list.csv.gz",
];

/// The filtered matrix, if `path` is a folder of outputs or the run that holds one as `outs`.
pub(crate) fn matrix_in(path: &Path) -> Option<PathBuf> {
    first_of(path, &FILTERED).or_else(|| first_of(&path.join("outs"), &FILTERED))
}

/// The table of positions that belongs to a 10x matrix file or folder.
///
/// All slides share their barcodes, so a matrix by another name is not joined to a table nearby.
pub(crate) fn positions_of(matrix: &Path) -> Option<PathBuf> {
    let is_output = FILTERED.iter().chain(&RAW).any(|name| matrix.ends_with(name));
    let folder = if is_output { matrix.parent()? } else { matrix };
    first_of(&folder.join("spatial"), &POSITIONS)
}

fn first_of(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|path| path.exists())
}
