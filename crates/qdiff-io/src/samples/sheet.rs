//! A table that lists the inputs of a study.

use std::{collections::HashSet, path::Path};

use super::{SAMPLE_COLUMN, Sample};
use crate::{
    Error, Result, Sheet, SheetColumn,
    error::list,
    join::{annotation, named_columns},
};

const PATH_HEADINGS: [&str; 6] = ["path", "file", "filename", "folder", "directory", "input"];
const NAME_HEADINGS: [&str; 3] = [SAMPLE_COLUMN, "sample_id", "sample_name"];

/// Reads a table with a row per input, for [`read_samples`](crate::read_samples).
///
/// The column `path` (or `file`, or `folder`) has the inputs, relative to the table. The column
/// `sample` names them, if there is one; rows that share a name are lanes of one sample. Every
/// other column, such as `donor`, becomes a column of `obs`.
///
/// # Errors
/// As [`Sheet::read`], or if there is no column of paths, or a row has no path or no name.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("samples.csv");
/// std::fs::write(&path, "sample,path,condition\na,runs/1,control\nb,runs/2,treated\n")?;
///
/// let samples = qdiff_io::read_sample_sheet(&path)?;
/// assert_eq!((&*samples[1].name, &samples[1].path), ("b", &folder.path().join("runs/2")));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_sample_sheet(path: impl AsRef<Path>) -> Result<Vec<Sample>> {
    let sheet = Sheet::read(path)?;
    let find = |headings: &[&str]| {
        let headed = |wanted: &&str| {
            named_columns(&sheet).find(|it| it.1.heading().eq_ignore_ascii_case(wanted))
        };
        headings.iter().find_map(headed)
    };
    let Some((path_at, paths)) = find(&PATH_HEADINGS) else {
        let problem = format!("no column is headed \"path\"; it has {}", list(sheet.headings()));
        return Err(Error::unsupported(sheet.path(), problem));
    };
    let folder = sheet.path().parent().unwrap_or(Path::new(""));
    let mut samples =
        Sample::named_by_path(filled(&sheet, paths)?.iter().map(|it| folder.join(it)));

    let names = find(&NAME_HEADINGS);
    if let Some((_, names)) = names {
        let names = filled(&sheet, names)?;
        let has_lanes = HashSet::<_>::from_iter(&names).len() < names.len();
        for (sample, name) in samples.iter_mut().zip(names) {
            sample.columns.push((SAMPLE_COLUMN.into(), crate::Column::label(name)));
            if !has_lanes {
                sample.name = name.into();
            }
        }
    }
    let is_other = |at: usize| at != path_at && names.is_none_or(|names| names.0 != at);
    for (_, column) in named_columns(&sheet).filter(|it| is_other(it.0)) {
        let (name, values) = (column.heading().replace('/', "_"), annotation(column));
        for (row, sample) in samples.iter_mut().enumerate() {
            sample.columns.push((name.clone(), values.take([Some(row)])));
        }
    }
    Ok(samples)
}

fn filled<'a>(sheet: &Sheet, column: SheetColumn<'a>) -> Result<Vec<&'a str>> {
    let blank = |line| Error::line(sheet.path(), line, format!("{:?} is blank", column.heading()));
    column.texts().zip(sheet.lines()).map(|(text, &line)| text.ok_or_else(|| blank(line))).collect()
}
