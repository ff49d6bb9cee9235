//! Cell Ranger's three text files: a matrix, its features and its barcodes.

use std::{
    fs,
    io::BufRead,
    path::{Path, PathBuf},
};

use qdiff_core::Monitor;

use super::{Features, assemble, mtx};
use crate::{Error, Result, error::list, read::Contents, text};

/// Reads a folder that holds one sample, or the sample whose matrix file `path` is.
pub(crate) fn read(path: &Path, monitor: &Monitor) -> Result<Contents> {
    let matrix = if path.is_dir() { only_matrix(path)? } else { path.into() };
    let features = read_features(&companion(&matrix, &["features", "genes"])?)?;
    let barcodes = read_lines(&companion(&matrix, &["barcodes"])?)?;
    let barcodes: Vec<_> = barcodes.into_iter().map(|(_, mut it)| it.swap_remove(0)).collect();
    let rows = mtx::read(&matrix, barcodes.len(), features.names.len(), monitor)?;
    assemble(&matrix, rows, barcodes, features)
}

fn only_matrix(folder: &Path) -> Result<PathBuf> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder).map_err(Error::io(folder))? {
        names.push(entry.map_err(Error::io(folder))?.file_name().to_string_lossy().into_owned());
    }
    // macOS leaves a hidden twin beside each file.
    names.retain(|name| !name.starts_with('.'));
    names.sort();
    let mut matrices = names.clone();
    matrices.retain(|name| matrix_stem(name).is_some());
    matrices.dedup_by(|a, b| matrix_stem(a) == matrix_stem(b));
    let problem = match &matrices[..] {
        [matrix] => return Ok(folder.join(matrix)),
        [] => {
            names.truncate(20);
            format!("no matrix.mtx or matrix.mtx.gz, with any prefix; it holds {}", list(&names))
        }
        _ => format!("there are several matrices; give the path of one: {}", list(&matrices)),
    };
    Err(Error::unsupported(folder, problem))
}

fn matrix_stem(name: &str) -> Option<&str> {
    name.strip_suffix(".gz").unwrap_or(name).strip_suffix(".mtx")
}

/// The file that is named as the matrix is, with one of the `roles` in place of "matrix".
fn companion(matrix: &Path, roles: &[&str]) -> Result<PathBuf> {
    let name = matrix.file_name().unwrap_or_default().to_string_lossy();
    let stem = matrix_stem(&name).unwrap_or(&name);
    let (prefix, suffix) = stem.rsplit_once("matrix").unwrap_or_default();
    let names = roles.iter().map(|role| format!("{prefix}{role}{suffix}.tsv"));
    let names: Vec<_> = names.flat_map(|name| [name.clone(), name + ".gz"]).collect();
    names.iter().map(|name| matrix.with_file_name(name)).find(|path| path.exists()).ok_or_else(
        || {
            Error::unsupported(
                matrix,
                format!("found no {} beside it: looked for {}", roles[0], list(&names)),
            )
        },
    )
}

/// One column is the name; two are the id and the name; a third is the type.
fn read_features(path: &Path) -> Result<Features> {
    let lines = read_lines(path)?;
    let width = lines.first().map_or(1, |(_, fields)| fields.len().min(3));
    if let Some((line, fields)) = lines.iter().find(|(_, fields)| fields.len().min(3) != width) {
        let problem = format!("{} fields; expected {width}, as on the first line", fields.len());
        return Err(Error::line(path, *line, problem));
    }
    if let Some((line, _)) = lines.first()
        && width == 1
        && lines.iter().all(|(_, fields)| fields[0].contains([',', ';']))
    {
        return Err(Error::line(
            path,
            *line,
            "expected tabs between the fields, as 10x writes them",
        ));
    }
    let column = |at: usize| lines.iter().map(|(_, fields)| fields[at].clone()).collect();
    Ok(Features {
        names: column(usize::from(width > 1)),
        ids: (width > 1).then(|| column(0)),
        kinds: (width > 2).then(|| column(2)),
    })
}

/// The number and the tab-separated fields of each line that is not blank.
fn read_lines(path: &Path) -> Result<Vec<(u64, Vec<String>)>> {
    let mut lines = Vec::new();
    for (number, line) in (1..).zip(text::open(path)?.split(b'\n')) {
        let line = line.map_err(Error::reading(path))?;
        if line.trim_ascii().is_empty() {
            continue;
        }
        let field = |bytes| Ok(text::name(path, number, bytes)?.trim_matches('"').to_owned());
        let fields = line.trim_ascii_end().split(|&byte| byte == b'\t').map(field);
        lines.push((number, fields.collect::<Result<_>>()?));
    }
    Ok(lines)
}
