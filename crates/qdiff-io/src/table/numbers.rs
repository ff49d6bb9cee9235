//! Numbers with a decimal point or a decimal comma, never mistaken for grouped thousands.

use std::{path::Path, str::FromStr};

use crate::{
    Error, Result,
    text::{parse_digits, parse_number, quote},
};

/// How pandas, R, SAS, databases, spreadsheets and cancer registries write a missing value.
const MISSING: [&str; 10] =
    ["", "NA", "NaN", "N/A", "#N/A", "<NA>", "NULL", ".", "--", "[Not Available]"];

pub(super) fn is_missing(field: &[u8]) -> bool {
    MISSING.iter().any(|word| field.eq_ignore_ascii_case(word.as_bytes()))
}

pub(super) fn is_number(field: &[u8]) -> bool {
    parse_number(field).or_else(|| parse_with_comma(field)).is_some()
}

fn parse_with_comma<T: FromStr>(field: &[u8]) -> Option<T> {
    str::from_utf8(field).ok()?.replacen(',', ".", 1).parse().ok()
}

/// Parses the values of one table, and keeps track of how they use points and commas.
pub(super) struct Numbers {
    point: Mark,
    comma: Mark,
}

/// How a table uses the point or the comma.
struct Mark {
    /// The line and the text of the first number that has it.
    first: Option<(u64, String)>,
    /// Whether it has been seen where it cannot group thousands.
    is_decimal: bool,
}

impl Numbers {
    pub(super) fn new(delimiter: u8) -> Self {
        // Semicolons come from the countries in which a point groups thousands.
        let point = Mark { first: None, is_decimal: delimiter != b';' };
        Self { point, comma: Mark { first: None, is_decimal: false } }
    }

    #[inline]
    pub(super) fn parse(&mut self, field: &[u8], line: u64) -> Option<f32> {
        match parse_digits(field) {
            Some(whole) => Some(whole as f32),
            None => self.parse_fraction(field, line),
        }
    }

    /// As [`parse`](Self::parse), in double precision.
    pub(super) fn parse_wide(&mut self, field: &[u8], line: u64) -> Option<f64> {
        self.parse_fraction(field, line)
    }

    fn parse_fraction<T: FromStr>(&mut self, field: &[u8], line: u64) -> Option<T> {
        let parse_plain = || str::from_utf8(field).ok()?.parse().ok();
        let Some(at) = field.iter().position(|byte| matches!(byte, b'.' | b',')) else {
            return parse_plain();
        };
        let (mark, number) = match field[at] {
            b'.' => (&mut self.point, parse_plain()?),
            _ => (&mut self.comma, parse_with_comma(field)?),
        };
        mark.first.get_or_insert_with(|| (line, quote(field)));
        mark.is_decimal = mark.is_decimal || !could_be_thousands(&field[..at], &field[at + 1..]);
        Some(number)
    }

    /// Checks, once all are parsed, that each number had only one meaning.
    pub(super) fn check(&self, path: &Path) -> Result<()> {
        let advice = "write the numbers with decimal points and without thousands separators";
        if let (Some((_, point)), Some((line, comma))) = (&self.point.first, &self.comma.first) {
            let problem = format!("{comma} has a comma, but {point} has a point; {advice}");
            return Err(Error::line(path, *line, problem));
        }
        for mark in [&self.point, &self.comma] {
            if let Mark { first: Some((line, number)), is_decimal: false } = mark {
                let problem = format!(
                    "{number} could be a fraction or thousands; separate the fields with commas \
                     or tabs, and {advice}"
                );
                return Err(Error::line(path, *line, problem));
            }
        }
        Ok(())
    }
}

fn could_be_thousands(before: &[u8], after: &[u8]) -> bool {
    let before = before.strip_prefix(b"-").unwrap_or(before);
    matches!(before, [b'1'..=b'9', rest @ ..] if rest.len() < 3)
        && after.len() == 3
        && parse_digits(after).is_some()
}
