//! Finding the matrix and the table of cells in an instrument's output.
//!
//! All slides share their barcodes, so a matrix by another name is not joined to a table nearby.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// The matrices of Cell Ranger and Space Ranger without the empty barcodes, the quicker first.
const FILTERED: [&str; 2] = ["filtered_feature_bc_matrix.h5", "filtered_feature_bc_matrix"];
const RAW: [&str; 2] = ["raw_feature_bc_matrix.h5", "raw_feature_bc_matrix"];
/// The name since Space Ranger 2, and the one before.
const POSITIONS: [&str; 4] = [
    "tissue_positions.csv",
    "tissue_positions.csv.gz",
    "tissue_positions_list.csv",
    "tissue_positions_list.csv.gz",
];
const XENIUM: [&str; 2] = ["cell_feature_matrix.h5", "cell_feature_matrix"];
/// Public exports put the sample's name before or after these.
const MERSCOPE: [&str; 2] = ["cell_by_gene", "cell_metadata"];

/// The matrix, if `path` is a folder of outputs or the run that holds one as `outs`.
pub(crate) fn matrix_in(path: &Path) -> Option<PathBuf> {
    let of_10x = |folder: &Path| first_of(folder, &FILTERED).or_else(|| first_of(folder, &XENIUM));
    of_10x(path).or_else(|| of_10x(&path.join("outs"))).or_else(|| {
        let files = fs::read_dir(path).ok()?.filter_map(|entry| Some(entry.ok()?.path()));
        let [only] = files.filter(|it| is_merscope(it)).collect::<Vec<_>>().try_into().ok()?;
        Some(only)
    })
}

/// Whether reading `input` reads `file`: as itself, or as a list or a table that goes with it.
///
/// ```
/// assert!(qdiff_io::is_read_with("tests/data/csr.h5ad", "tests/../tests/data/csr.h5ad"));
/// assert!(!qdiff_io::is_read_with("tests/data/csr.h5ad", "tests/data/cells.csv"));
/// ```
pub fn is_read_with(input: impl AsRef<Path>, file: impl AsRef<Path>) -> bool {
    let Ok(file) = fs::canonicalize(file) else { return false };
    let matrix = matrix_in(input.as_ref()).unwrap_or_else(|| input.as_ref().into());
    let is_it = |path: &Path| fs::canonicalize(path).is_ok_and(|it| it == file);
    let is_10x = |name: String| {
        ["barcodes.", "features.", "genes.", ".mtx"]
            .iter()
            .any(|it| name.to_lowercase().contains(it))
            && !name.contains(".h5ad")
    };
    let whole = std::path::absolute(&matrix).unwrap_or_default();
    let folder = if file_name(&matrix).contains(".mtx") { whole.parent() } else { Some(&*whole) };
    let is_list =
        is_10x(file_name(&file)) && folder.is_some_and(|it| is_it(&it.join(file_name(&file))));
    let tables = [cells_of(&matrix), positions_of(&matrix)];
    is_list || is_it(&matrix) || tables.iter().flatten().any(|it| is_it(it))
}

pub(crate) fn is_merscope(matrix: &Path) -> bool {
    let name = file_name(matrix);
    name.contains(MERSCOPE[0]) && name.contains(".csv") && !name.starts_with('.')
}

/// What a feature of a table is, if it is one of MERSCOPE's barcodes that stand for no gene, or one of
/// `htseq-count`'s tallies of reads without one.
pub(crate) fn non_gene(feature: &str) -> Option<&'static str> {
    const TALLIES: [&str; 5] = [
        "__no_feature",
        "__ambiguous",
        "__too_low_aQual",
        "__not_aligned",
        "__alignment_not_unique",
    ];
    let stem = feature.trim_end_matches(|it: char| it.is_ascii_digit());
    let is_blank = stem.len() < feature.len() && ["Blank-", "Blank_", "Blank."].contains(&stem);
    is_blank.then_some("Blank").or(TALLIES.contains(&feature).then_some("unassigned"))
}

/// Space Ranger's table of positions for a 10x matrix file or folder.
pub(crate) fn positions_of(matrix: &Path) -> Option<PathBuf> {
    let is_output = FILTERED.iter().chain(&RAW).any(|name| matrix.ends_with(name));
    let folder = if is_output { matrix.parent()? } else { matrix };
    first_of(&folder.join("spatial"), &POSITIONS)
}

/// Xenium's or MERSCOPE's table of the cells of a matrix, with their centres and sizes.
pub(crate) fn cells_of(matrix: &Path) -> Option<PathBuf> {
    let name = file_name(matrix);
    let table = if is_merscope(matrix) {
        name.trim_end_matches(".gz").replace(MERSCOPE[0], MERSCOPE[1])
    } else {
        format!("{}cells.csv", XENIUM.iter().find_map(|it| name.strip_suffix(it))?)
    };
    first_of(matrix.parent()?, &[&table, &format!("{table}.gz")])
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn first_of(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|path| path.exists())
}
