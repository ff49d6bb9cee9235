//! Finding a table's separator and header from its first lines.

use std::{collections::BTreeMap, io::BufRead, path::Path};

use super::{
    numbers::is_number,
    orientation,
    records::{Dialect, Record, Records, is_total},
};
use crate::{Error, Result, text};

/// Where two fit equally well, the earlier wins.
pub(super) const DELIMITERS: [u8; 5] = *b"\t;,| ";
/// The sample ends when it has this many lines and this many bytes.
const SAMPLE: (usize, usize) = (20, 1 << 16);
/// The fields of a record that are enough to judge a delimiter by.
const SAMPLED_FIELDS: usize = 100;

pub(super) struct Layout {
    pub(super) dialect: Dialect,
    /// The number of records above the header.
    pub(super) titles: usize,
    /// What the header calls the column of names, which may be nothing.
    pub(super) corner: String,
    /// The names of the other columns; at least one.
    pub(super) columns: Vec<String>,
    /// The names of the first rows; at least one.
    pub(super) first_rows: Vec<String>,
}

impl Layout {
    pub(super) fn detect(path: &Path) -> Result<Self> {
        let no_table = || {
            let expected = "a header, then a name and its numbers on each line, separated by \
                            tabs, commas, semicolons, bars or spaces";
            Error::unsupported(path, format!("found no table of numbers; expected {expected}"))
        };
        let Split { dialect, records, width, .. } = best_split(path)?.ok_or_else(no_table)?;

        // R leaves out the corner, and so the header may be one field short. It is longer than
        // the lines below if they end in missing values, which reading them will point out.
        let is_header = |at: usize| {
            let (record, next) = (&records[at], records.get(at + 1));
            let filled = record.fields().filter(|field| !field.is_empty()).count();
            let longest = next.map_or(width, |next| next.len().max(width));
            (width - 1..=longest).contains(&record.width())
                && 2 * filled + 1 >= width
                && !next.is_some_and(|next| is_title(record, next, width))
        };
        let titles = (0..records.len()).find(|&at| is_header(at)).ok_or_else(no_table)?;
        let (header, rows) = (&records[titles], &records[titles + 1..]);
        if rows.is_empty() {
            return Err(no_table());
        }
        let columns = (0..header.width()).map(|at| header.name(path, at));
        let mut columns = columns.collect::<Result<Vec<_>>>()?;
        let has_corner = columns.len() >= width;
        let corner = if has_corner { columns.remove(0) } else { String::new() };
        let first_rows = rows.iter().map(|row| row.row_name(path)).collect::<Result<_>>()?;
        let layout = Self { dialect, titles, corner, columns, first_rows };
        match layout.doubt(has_corner) {
            Some(problem) => Err(Error::line(path, header.line, problem)),
            None => Ok(layout),
        }
    }

    /// What suggests that values are being taken for names, or names for those of other columns.
    fn doubt(&self, has_corner: bool) -> Option<String> {
        let all_numbers = |names: &[String]| names.iter().all(|name| is_number(name.as_bytes()));
        let is_labelled = self.corner.is_empty() || orientation::is_label(&self.corner);
        if let Some(at) = self.columns.iter().position(String::is_empty) {
            let field = at + 1 + usize::from(has_corner);
            Some(format!("field {field} of the header is empty; expected a name for each column"))
        } else if let Some(total) = self.columns.last().filter(|name| is_total(name)) {
            Some(format!("the column {total:?} is neither a cell nor a gene; remove it"))
        } else if let Some(name) = annotation_among(&self.columns) {
            Some(format!("the column {name:?} is neither a cell nor a gene; remove it"))
        } else if !has_corner && orientation::is_label(&self.columns[0]) {
            let (names, fields) = (self.columns.len(), self.columns.len() + 1);
            Some(format!("the header has {names} fields, but the lines below have {fields}"))
        } else if !is_labelled && all_numbers(&self.columns) {
            Some(
                "this line holds numbers; expected a header of names (if these are names, call \
                 the first column \"cell\" or \"gene\")"
                    .into(),
            )
        } else if !is_labelled && all_numbers(&self.first_rows) {
            Some(format!(
                "the first column, {:?}, holds numbers; expected the rows' names (if these are \
                 names, call it \"cell\" or \"gene\")",
                self.corner
            ))
        } else {
            None
        }
    }
}

/// Whether a record is a title that happens to be one field short of the header below it.
fn is_title(record: &Record, next: &Record, width: usize) -> bool {
    let is_text = |field: &[u8]| !is_number(field) && !matches!(field, b"" | b"NA");
    record.width() < width && next.width() == width && next.fields().skip(1).all(is_text)
}

/// The sample, split at one delimiter.
struct Split {
    dialect: Dialect,
    records: Vec<Record>,
    /// The width of the lines that hold numbers.
    width: usize,
    /// The share of the fields after the first that are numbers, on average over the lines.
    fit: f64,
}

fn best_split(path: &Path) -> Result<Option<Split>> {
    let sample = read_sample(path)?;
    let mut best: Option<Split> = None;
    for delimiter in DELIMITERS {
        let split = Split::new(path, &sample, Dialect::new(delimiter, &sample))?;
        if split.fit > 0.0 && best.as_ref().is_none_or(|best| split.merit() > best.merit()) {
            best = Some(split);
        }
    }
    Ok(best)
}

impl Split {
    fn new(path: &Path, sample: &[u8], dialect: Dialect) -> Result<Self> {
        let records = sample_records(path, sample, dialect)?;
        // Each width, with the summed shares of numbers on its lines.
        let mut votes = BTreeMap::<usize, f64>::new();
        for record in &records {
            let width = record.width();
            let fields = record.fields().take(width.min(SAMPLED_FIELDS)).skip(1);
            let share = 1.0 / fields.len().max(1) as f64;
            *votes.entry(width).or_default() +=
                share * fields.filter(|it| is_number(it)).count() as f64;
        }
        let (width, vote) =
            votes.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap_or_default();
        Ok(Self { dialect, fit: vote / records.len().max(1) as f64, records, width })
    }

    /// A header that starts with a word such as `cell` settles it, whatever the names contain.
    fn merit(&self) -> (bool, f64) {
        let is_label = |field| str::from_utf8(field).is_ok_and(orientation::is_label);
        let mut whole = self.records.iter().filter(|record| record.width() == self.width);
        (whole.next().and_then(|header| header.fields().next()).is_some_and(is_label), self.fit)
    }
}

pub(super) fn read_sample(path: &Path) -> Result<Vec<u8>> {
    let (mut text, mut sample, mut lines) = (text::open(path)?, Vec::new(), 0);
    while (lines < SAMPLE.0 || sample.len() < SAMPLE.1)
        && text.read_until(b'\n', &mut sample).map_err(Error::reading(path))? > 0
    {
        lines += 1;
    }
    Ok(sample)
}

pub(super) fn sample_records(path: &Path, sample: &[u8], dialect: Dialect) -> Result<Vec<Record>> {
    const MOST_RECORDS: usize = 1000;
    let (mut reader, mut records) = (Records::new(path, sample, dialect), Vec::new());
    while records.len() < MOST_RECORDS
        && let Some(record) = reader.next()?
    {
        records.push(record.clone());
    }
    Ok(records)
}

/// A heading that annotations commonly have, whose numbers would pass for counts.
fn annotation_among(headings: &[String]) -> Option<&String> {
    const USUAL: &str = "batch cluster leiden louvain seurat_clusters n_counts n_genes total_counts \
        nCount_RNA nFeature_RNA center_x x_centroid length";
    let find = |name: &str| headings.iter().find(|it| it.eq_ignore_ascii_case(name));
    // In a small table, x and y may be the names of anything.
    let position = || find("y").and(find("x")).filter(|_| headings.len() >= 10);
    USUAL.split_whitespace().find_map(find).or_else(position)
}
