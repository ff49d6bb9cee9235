//! Naming inputs by their paths.

use std::{
    collections::HashSet,
    path::{self, Component, Path, PathBuf},
};

const EXTENSIONS: [&str; 7] = [".gz", ".h5ad", ".h5", ".mtx", ".csv", ".tsv", ".txt"];

/// What vendors call the same part of every sample's output.
const STOCK_NAMES: [&str; 8] = [
    "sample_filtered_feature_bc_matrix",
    "filtered_feature_bc_matrix",
    "raw_feature_bc_matrix",
    "filtered_gene_bc_matrices",
    "cell_feature_matrix",
    "cell_by_gene",
    "matrix",
    "outs",
];

/// The last telling part of each path at the first depth at which all differ, or else a number.
pub(super) fn distinct(paths: &[PathBuf]) -> Vec<String> {
    let parts: Vec<_> = paths.iter().map(|path| telling_parts(path)).collect();
    let deepest = parts.iter().map(Vec::len).max().unwrap_or(0);
    let at_depth =
        |depth: usize| parts.iter().map(|it| it.get(depth).cloned()).collect::<Option<_>>();
    let to_depth = |depth: usize| {
        let join = |it: &Vec<String>| it.iter().take(depth + 1).rev().cloned().collect::<Vec<_>>();
        parts.iter().map(|it| Some(join(it).join("_"))).collect()
    };
    let are_distinct = |names: &Vec<String>| HashSet::<_>::from_iter(names).len() == names.len();
    let candidates = (0..deepest).flat_map(|depth| [at_depth(depth), to_depth(depth)]);
    let numbered = || (1..=paths.len()).map(|number| format!("input{number}")).collect();
    candidates.flatten().find(are_distinct).unwrap_or_else(numbered)
}

/// The parts of a path, the last first, without extensions and stock names.
fn telling_parts(path: &Path) -> Vec<String> {
    let path = path::absolute(path).unwrap_or_else(|_| path.into());
    let parts = path.components().rev().filter(|it| matches!(it, Component::Normal(_)));
    let telling = |part: Component<'_>| {
        let part = part.as_os_str().to_string_lossy();
        let stem = EXTENSIONS.iter().fold(&*part, |it, end| it.strip_suffix(end).unwrap_or(it));
        let is_whole_word = |rest: &&str| !rest.ends_with(char::is_alphanumeric);
        let own = STOCK_NAMES.iter().find_map(|it| stem.strip_suffix(it).filter(is_whole_word));
        own.unwrap_or(stem).trim_end_matches(['_', '-', '.']).to_owned()
    };
    parts.map(telling).filter(|it| !it.is_empty()).collect()
}
