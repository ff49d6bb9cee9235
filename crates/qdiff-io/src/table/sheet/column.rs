//! Reading one column of a sheet as text, numbers or labels.

use super::Sheet;
use crate::{
    Column, Error, Result,
    table::numbers::{Numbers, is_missing, is_number},
    text::quote,
};

/// Among numbers these mean a missing one. Among labels they are labels.
const NO_NUMBER: [&str; 4] = ["-", "–", "?", "None"];

/// One column of a [`Sheet`].
///
/// A value is missing if it is empty, `NA`, `NaN`, `N/A`, `#N/A`, `<NA>`, `NULL`, `.`, `--` or
/// `[Not Available]`, in any case. So is `-`, `?` or `None` among numbers.
#[derive(Debug, Clone, Copy)]
pub struct SheetColumn<'a> {
    pub(super) sheet: &'a Sheet,
    pub(super) at: usize,
}

impl<'a> SheetColumn<'a> {
    /// The heading.
    pub fn heading(&self) -> &'a str {
        &self.sheet.headings[self.at]
    }

    /// A row's text without the spaces around it, unless it is missing or there is no such row.
    pub fn text(&self, row: usize) -> Option<&'a str> {
        let Sheet { fields, bounds, headings, lines, .. } = self.sheet;
        let field = (row < lines.len()).then(|| row * headings.len() + self.at)?;
        Some(&fields[bounds[field]..bounds[field + 1]]).filter(|it| !is_missing(it.as_bytes()))
    }

    /// Each row's [`text`](Self::text).
    pub fn texts(self) -> impl ExactSizeIterator<Item = Option<&'a str>> {
        (0..self.sheet.n_rows()).map(move |row| self.text(row))
    }

    /// Each row's number, with a decimal point or a decimal comma, or NaN where it is missing.
    ///
    /// # Errors
    /// If a value is not a finite number, or its point or comma could group thousands.
    pub fn numbers(&self) -> Result<Vec<f64>> {
        let mut numbers = Numbers::new(self.sheet.delimiter);
        let parse = |(text, &line): (Option<&str>, &u64)| {
            let Some(text) = text.filter(|it| !NO_NUMBER.contains(it)) else { return Ok(f64::NAN) };
            numbers.parse_wide(text.as_bytes(), line).filter(|it| it.is_finite()).ok_or_else(|| {
                let (heading, text) = (self.heading(), quote(text.as_bytes()));
                let problem = format!("{heading:?} holds {text}; expected a number");
                Error::line(&self.sheet.path, line, problem)
            })
        };
        let values = self.texts().zip(&self.sheet.lines).map(parse).collect::<Result<_>>()?;
        numbers.check(&self.sheet.path)?;
        Ok(values)
    }

    /// Each row's code, and the distinct labels, ascending. If all are numbers they ascend as
    /// numbers, and `1.0` is `1`.
    pub fn labels(&self) -> (Vec<Option<u32>>, Vec<String>) {
        match self.numbers() {
            Ok(numbers) if self.is_numeric() => Column::Float(numbers).to_categorical(),
            _ => Column::Text(self.texts().map(|it| it.unwrap_or_default().into()).collect())
                .to_categorical_where(|row| self.text(row).is_some()),
        }
    }

    /// Whether most values that are present are numbers, or none is present.
    pub fn is_numeric(&self) -> bool {
        let (mut n_numbers, mut n_words, mut n_dashes) = (0, 0, 0);
        for text in self.texts().flatten() {
            *match text {
                _ if is_number(text.as_bytes()) => &mut n_numbers,
                _ if NO_NUMBER.contains(&text) => &mut n_dashes,
                _ => &mut n_words,
            } += 1_usize;
        }
        n_numbers > n_words || n_words + n_dashes == 0
    }

    /// The [`numbers`](Self::numbers) if it [is numeric](Self::is_numeric), and otherwise the
    /// [`labels`](Self::labels).
    ///
    /// # Errors
    /// As [`numbers`](Self::numbers), so that a stray `>89` does not turn ages into labels.
    pub fn typed(&self) -> Result<Column> {
        if self.is_numeric() {
            return self.numbers().map(Column::Float);
        }
        let (codes, categories) = self.labels();
        Ok(Column::Categorical { codes, categories })
    }
}
