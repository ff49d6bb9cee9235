//! Finding the separator and the header of a table that need hold no numbers.

use std::{collections::BTreeMap, path::Path};

use crate::{
    Error, Result,
    table::{
        layout::{DELIMITERS, read_sample, sample_records},
        numbers::{is_missing, is_number},
        orientation::is_label,
        records::{Dialect, Record},
    },
};

/// A delimiter on a smaller share of the lines is part of some text.
const LEAST_FIT: f64 = 0.2;

pub(super) struct Header {
    pub(super) dialect: Dialect,
    /// The number of records above it.
    pub(super) titles: usize,
    pub(super) headings: Vec<String>,
}

impl Header {
    pub(super) fn detect(path: &Path) -> Result<Self> {
        let no_table = || {
            let expected = "a header and rows of two or more fields, separated by tabs, commas, \
                            semicolons, bars or spaces";
            Error::unsupported(path, format!("found no table; expected {expected}"))
        };
        let Split { dialect, records, width, .. } = best_split(path)?.ok_or_else(no_table)?;
        let titles = (0..records.len()).find(|&at| is_header(&records[at..], width));
        let titles = titles.ok_or_else(no_table)?;
        let header = &records[titles];
        if 2 * count_numbers(header) > header.width() && !is_named(header) {
            let problem = "this line holds numbers; expected a header that names the columns";
            return Err(Error::line(path, header.line, problem));
        }
        // R leaves out the heading of the row names.
        let corner = (header.len() < width).then(|| Ok(String::new()));
        let names =
            (0..header.len().min(width.max(header.width()))).map(|at| header.name(path, at));
        let headings = corner.into_iter().chain(names).collect::<Result<_>>()?;
        Ok(Self { dialect, titles, headings })
    }
}

/// The sample, split at one delimiter.
struct Split {
    dialect: Dialect,
    records: Vec<Record>,
    /// The fields of a row, without those that pad every row.
    width: usize,
    /// The share of the records that have the commonest number of fields.
    fit: f64,
}

fn best_split(path: &Path) -> Result<Option<Split>> {
    let sample = read_sample(path)?;
    let mut best: Option<Split> = None;
    for delimiter in DELIMITERS {
        // Words are separated by spaces too, so those count only where nothing else does.
        if delimiter == b' ' && best.is_some() {
            break;
        }
        let dialect = Dialect::new(delimiter, &sample);
        let records = sample_records(path, &sample, dialect)?;
        let mut votes = BTreeMap::<usize, usize>::new();
        for record in records.iter().filter(|record| record.len() > 1) {
            *votes.entry(record.len()).or_default() += 1;
        }
        let Some((len, count)) = votes.into_iter().max_by_key(|&(_, count)| count) else {
            continue;
        };
        let width = records.iter().filter(|it| it.len() == len).map(Record::width).max();
        let (width, fit) = (width.unwrap_or(len), count as f64 / records.len() as f64);
        if fit > best.as_ref().map_or(LEAST_FIT, |best| best.fit) {
            best = Some(Split { dialect, records, width, fit });
        }
    }
    Ok(best)
}

/// Whether the first of these records is the header of a table of that width.
fn is_header(records: &[Record], width: usize) -> bool {
    let [record, below @ ..] = records else { return false };
    let is_comment = |it: &Record| it.fields().next().is_some_and(|it| it.starts_with(b"#"));
    let is_words = |it: &Record| {
        it.width() >= width
            && count_numbers(it) == 0
            && !it.fields().take(width).skip(1).any(is_missing)
    };
    // A line of words above lines with numbers is a better header than a doubtful one before it.
    let has_rival = || {
        let mut rest = below.iter().filter(|it| !is_comment(it));
        rest.next().is_some_and(is_words) && rest.next().is_some_and(|it| count_numbers(it) > 0)
    };
    let filled = record.fields().filter(|field| !field.is_empty()).count();
    let is_doubtful = is_comment(record) || record.width() < width || filled + 1 < width;
    let is_wide = record.len() + 1 >= width && 2 * filled >= width;
    let is_title = filled == 1 && record.width() == 1 && width > 1;
    is_wide && !is_title && !(is_doubtful && has_rival())
}

fn count_numbers(record: &Record) -> usize {
    record.fields().filter(|field| is_number(field) && !is_missing(field)).count()
}

/// Whether the first field says that this is a header, as `sample` before Entrez ids does.
fn is_named(header: &Record) -> bool {
    let first = header.fields().next().and_then(|field| str::from_utf8(field).ok());
    first.is_some_and(|it| it.is_empty() || is_label(it))
}
