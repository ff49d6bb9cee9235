//! Tables of named columns of any type, such as sample sheets and clinical data.

mod column;
mod header;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

pub use self::column::SheetColumn;
use self::header::Header;
use super::{
    formula,
    records::{Records, is_total},
};
use crate::{
    Error, Note, Result,
    format::{self, Format},
    text,
};

/// A table with a header, whose columns are typed when they are asked for.
///
/// So a name like `007` stays as it is, and an odd value matters only in a column that is used.
/// The separator and the encoding are any that [`read`](crate::read) accepts. Titles above the
/// header and blank lines are skipped. The row names that R writes without a heading are a column
/// headed `""`.
///
/// ```
/// use qdiff_io::{Column, Sheet};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("samples.csv");
/// std::fs::write(&path, "Our samples\n\nsample;dose;site\n007;0,5;colon\n008;NA;\n")?;
///
/// let sheet = Sheet::read(&path)?;
/// assert_eq!(sheet.column("sample")?.text(0), Some("007"));
/// assert_eq!(sheet.column("dose")?.numbers()?[0], 0.5);
/// let sites = Column::Categorical { codes: vec![Some(0), None], categories: vec!["colon".into()] };
/// assert_eq!(sheet.column("site")?.typed()?, sites);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Cost
/// It holds the text of the file, and 8 bytes per field.
#[derive(Debug, Clone)]
pub struct Sheet {
    path: PathBuf,
    delimiter: u8,
    titles: usize,
    headings: Vec<String>,
    /// The fields, row after row, and where each starts and the last ends.
    fields: String,
    bounds: Vec<usize>,
    lines: Vec<u64>,
}

impl Sheet {
    /// Reads a CSV or TSV file, gzip or not.
    ///
    /// # Errors
    /// If the file is no text table, has no header or no rows, or a line has too many or too few
    /// fields, or is a row of totals.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        if !matches!(format::detect(path)?, Format::Table) {
            return Err(Error::unsupported(path, "this is no text table; expected CSV or TSV"));
        }
        let Header { dialect, titles, headings } = Header::detect(path)?;
        let mut records = Records::new(path, text::open(path)?, dialect);
        for _ in 0..=titles {
            records.next()?;
        }
        let (mut fields, mut bounds, mut lines) = (String::new(), vec![0], Vec::new());
        let width = headings.len();
        while let Some(record) = records.next()? {
            let refuse = |problem: String| Err(Error::line(path, record.line, problem));
            if record.len() < width || record.width() > width {
                let found = record.width();
                return refuse(format!("{found} fields; expected {width}, one per column"));
            }
            for (at, field) in record.fields().take(width).enumerate() {
                let field = formula::unescape(text::name(path, record.line, field)?.trim());
                if at == 0 && is_total(field) {
                    return refuse(format!("{field:?} looks like a row of sums; remove it"));
                }
                fields.push_str(field);
                bounds.push(fields.len());
            }
            lines.push(record.line);
        }
        if lines.is_empty() {
            return Err(Error::unsupported(path, "the table has a header, but no rows"));
        }
        let (path, delimiter) = (path.into(), dialect.delimiter);
        Ok(Self { path, delimiter, titles, headings, fields, bounds, lines })
    }

    /// The file that was read.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The number of rows; at least one.
    pub fn n_rows(&self) -> usize {
        self.lines.len()
    }

    /// The line of the file that each row ends on, counted from 1, for messages.
    pub fn lines(&self) -> &[u64] {
        &self.lines
    }

    /// The heading of each column; at least one. They may be empty, or repeat.
    pub fn headings(&self) -> &[String] {
        &self.headings
    }

    /// What a summary should tell the user about the table.
    pub fn notes(&self) -> Vec<Note> {
        (self.titles > 0).then_some(Note::TitleSkipped(self.titles)).into_iter().collect()
    }

    /// Every column, in order.
    pub fn columns(&self) -> impl ExactSizeIterator<Item = SheetColumn<'_>> {
        (0..self.headings.len()).map(|at| SheetColumn { sheet: self, at })
    }

    /// The first column, which usually names the rows.
    pub fn first_column(&self) -> SheetColumn<'_> {
        SheetColumn { sheet: self, at: 0 }
    }

    /// The column with that heading, or else with that heading in another letter case.
    ///
    /// # Errors
    /// [`Error::NotFound`], which lists the first columns; or if the heading is there twice.
    pub fn column(&self, heading: &str) -> Result<SheetColumn<'_>> {
        const LISTED: usize = 60;
        let is_exact = self.headings.iter().any(|it| it == heading);
        let fits = |it: &str| it == heading || !is_exact && it.eq_ignore_ascii_case(heading);
        let mut found = self.columns().filter(|column| fits(column.heading()));
        match (found.next(), found.next()) {
            (Some(column), None) => Ok(column),
            (Some(_), Some(_)) => {
                let problem = format!("two columns are headed {heading:?}; rename one");
                Err(Error::unsupported(&self.path, problem))
            }
            (None, _) => {
                let mut available: Vec<_> = self.headings.iter().take(LISTED).cloned().collect();
                available.extend((self.headings.len() > LISTED).then(|| "...".into()));
                Err(Error::NotFound { kind: "column", name: heading.into(), available })
            }
        }
    }
}
