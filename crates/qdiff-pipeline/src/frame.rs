use ndarray::Array2;
use qdiff_io::{Field, Value};

use crate::{Result, Table};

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
        table.write(self.0.iter().map(|column| &column.0), |table| {
            let rows = (0..)
                .map_while(|row| self.0.iter().map(|it| it.1.get(row)).collect::<Option<Vec<_>>>());
            rows.take_while(|row| !row.is_empty()).try_for_each(|row| table.row(&row))
        })
    }
}

impl Entries {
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
