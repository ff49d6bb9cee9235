//! Splitting delimited text into records that know their line.

use std::{
    io::{Chain, Read},
    path::Path,
};

use super::formula;
use crate::{Error, Result, text};

/// The bytes that end a field and a line.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub(super) delimiter: u8,
    /// Line feed, or carriage return where that stands alone. In a pair it is trailing space.
    pub(super) newline: u8,
}

impl Dialect {
    /// Takes the line ending from the `start` of the text.
    pub(super) fn new(delimiter: u8, start: &[u8]) -> Self {
        let is_carriage_return = start.contains(&b'\r') && !start.contains(&b'\n');
        Self { delimiter, newline: if is_carriage_return { b'\r' } else { b'\n' } }
    }
}

/// A line of a table that is not blank.
#[derive(Clone, Default)]
pub(super) struct Record {
    fields: csv::ByteRecord,
    pub(super) line: u64,
}

impl Record {
    /// The fields, without the spaces around them.
    pub(super) fn fields(&self) -> impl DoubleEndedIterator<Item = &[u8]> + ExactSizeIterator {
        self.fields.iter().map(<[u8]>::trim_ascii)
    }

    pub(super) fn len(&self) -> usize {
        self.fields.len()
    }

    /// The number of fields without the empty ones at the end, with which spreadsheets pad.
    pub(super) fn width(&self) -> usize {
        self.fields().rposition(|field| !field.is_empty()).map_or(0, |last| last + 1)
    }

    pub(super) fn name(&self, path: &Path, at: usize) -> Result<String> {
        Ok(formula::unescape(text::name(path, self.line, &self.fields[at])?).into())
    }

    /// The name in the first field of a line of values.
    pub(super) fn row_name(&self, path: &Path) -> Result<String> {
        let problem = match self.name(path, 0)? {
            name if name.is_empty() => "the first field is empty; expected a name".into(),
            name if is_total(&name) => format!("{name:?} is neither a cell nor a gene; remove it"),
            name => return Ok(name),
        };
        Err(Error::line(path, self.line, problem))
    }
}

/// Whether this is what a spreadsheet calls a row or column of sums.
pub(super) fn is_total(name: &str) -> bool {
    ["total", "totals", "grand total"].iter().any(|word| word.eq_ignore_ascii_case(name))
}

pub(super) struct Records<'a, R> {
    path: &'a Path,
    csv: csv::Reader<Chain<R, &'static [u8]>>,
    dialect: Dialect,
    record: Record,
}

impl<'a, R: Read> Records<'a, R> {
    pub(super) fn new(path: &'a Path, text: R, dialect: Dialect) -> Self {
        // With a newline after every record, the reader is always one line past it.
        let last_newline: &[u8] = if dialect.newline == b'\n' { b"\n" } else { b"\r" };
        let csv = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(dialect.delimiter)
            .terminator(csv::Terminator::Any(dialect.newline))
            .buffer_capacity(1 << 16)
            .from_reader(text.chain(last_newline));
        Self { path, csv, dialect, record: Record::default() }
    }

    pub(super) fn next(&mut self) -> Result<Option<&Record>> {
        let failure = |error| Error::reading(self.path)(super::io_error(error));
        while self.csv.read_byte_record(&mut self.record.fields).map_err(failure)? {
            let position = self.csv.position();
            self.record.line = match self.dialect.newline {
                b'\n' => position.line() - 1,
                _ => position.record(),
            };
            if self.dialect.delimiter == b' ' {
                // Columns are lined up with any number of spaces.
                self.record.fields = self.record.fields().filter(|it| !it.is_empty()).collect();
            }
            if self.record.width() > 0 {
                return Ok(Some(&self.record));
            }
        }
        Ok(None)
    }
}
