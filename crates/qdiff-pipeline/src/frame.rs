use ndarray::Array2;
use qdiff_io::{Fate, Field, Metadata, Value};

use crate::{Result, Table, quality::KEPT};

/// A table in memory.
///
/// In an h5ad it is a dictionary of columns under `uns`, which `pandas.DataFrame` takes as it is.
#[derive(Debug, Clone, Default, PartialEq)]
#[must_use]
pub struct Frame(Vec<(String, Entries)>);

#[derive(Debug, Clone, PartialEq)]
enum Entries {
    Texts(Vec<String>),
    /// NaN stands for a missing value.
    Doubles(Vec<f64>),
    Floats(Vec<f32>),
}

impl Frame {
    pub(crate) fn texts(
        self,
        heading: &str,
        texts: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        self.with(heading, Entries::Texts(texts.into_iter().map(Into::into).collect()))
    }

    pub(crate) fn doubles(self, heading: &str, numbers: impl IntoIterator<Item = f64>) -> Self {
        self.with(heading, Entries::Doubles(numbers.into_iter().collect()))
    }

    pub(crate) fn floats(self, heading: &str, numbers: impl IntoIterator<Item = f32>) -> Self {
        self.with(heading, Entries::Floats(numbers.into_iter().collect()))
    }

    /// Adds each column of an array.
    pub(crate) fn array(self, headings: &[String], array: &Array2<f32>) -> Self {
        let columns = headings.iter().zip(array.columns());
        columns.fold(self, |frame, (heading, column)| frame.floats(heading, column.iter().copied()))
    }

    fn with(mut self, heading: &str, entries: Entries) -> Self {
        self.0.push((heading.into(), entries));
        self
    }

    /// Writes the table.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write(&self, table: Table<'_>) -> Result<()> {
        let mut fields = Vec::new();
        table.write(self.headings(), |table| {
            (0..self.n_rows()).try_for_each(|row| {
                fields.clear();
                fields.extend(self.row(row));
                table.row(&fields)
            })
        })
    }

    /// Writes these columns after the cells' names. A cell that was set aside keeps its row, blank
    /// but for the reason in a last column `qc`.
    pub(crate) fn write_per_cell(
        &self,
        heading: &str,
        input: &Metadata,
        table: Table<'_>,
    ) -> Result<()> {
        let cells = input.listing();
        let has_reasons = cells.iter().any(|it| it.1.reason().is_some());
        let headings =
            [heading].into_iter().chain(self.headings()).chain(has_reasons.then_some("qc"));
        let mut fields = Vec::new();
        table.write(headings, |table| {
            cells.into_iter().try_for_each(|(name, fate)| {
                let row = if let Fate::Kept(row) = fate { Some(row) } else { None };
                fields.clear();
                fields.push(Field::Text(name));
                fields.extend(
                    self.0
                        .iter()
                        .map(|it| row.and_then(|row| it.1.get(row)).unwrap_or(Field::Missing)),
                );
                fields.extend(has_reasons.then(|| Field::Text(fate.reason().unwrap_or(KEPT))));
                table.row(&fields)
            })
        })
    }

    pub(crate) fn headings(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|column| column.0.as_str())
    }

    pub(crate) fn rows(&self) -> impl Iterator<Item = Vec<Field<'_>>> {
        (0..self.n_rows()).map(|row| self.row(row).collect())
    }

    fn row(&self, row: usize) -> impl Iterator<Item = Field<'_>> {
        self.0.iter().filter_map(move |column| column.1.get(row))
    }

    fn n_rows(&self) -> usize {
        self.0.iter().map(|column| column.1.len()).min().unwrap_or(0)
    }
}

impl Entries {
    fn len(&self) -> usize {
        match self {
            Self::Texts(texts) => texts.len(),
            Self::Doubles(numbers) => numbers.len(),
            Self::Floats(numbers) => numbers.len(),
        }
    }

    fn get(&self, row: usize) -> Option<Field<'_>> {
        Some(match self {
            Self::Texts(texts) => Field::Text(texts.get(row)?),
            Self::Doubles(numbers) if numbers.get(row)?.is_nan() => Field::Missing,
            Self::Floats(numbers) if numbers.get(row)?.is_nan() => Field::Missing,
            Self::Doubles(numbers) => Field::Double(numbers[row]),
            Self::Floats(numbers) => Field::Float(numbers[row]),
        })
    }
}

impl From<Frame> for Value {
    fn from(frame: Frame) -> Self {
        let column = |entries| match entries {
            Entries::Texts(texts) => Self::Texts(texts),
            Entries::Doubles(numbers) => Self::Floats(numbers),
            Entries::Floats(numbers) => Self::Floats(numbers.into_iter().map(f64::from).collect()),
        };
        frame.0.into_iter().map(|(heading, entries)| (heading, column(entries))).collect()
    }
}
