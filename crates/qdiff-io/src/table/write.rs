use std::io::Write;

use super::{formula, io_error};
use crate::{Dataset, Error, Result};

/// One value in a row of a table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Field<'a> {
    /// Text. If a spreadsheet would take it for a formula, it gets a leading apostrophe, which
    /// [`read`](crate::read) removes again.
    Text(&'a str),
    /// A whole number.
    Integer(i64),
    /// The shortest digits that read back as the same `f32`. NaN is missing.
    Float(f32),
    /// The shortest digits that read back as the same `f64`. NaN is missing.
    Double(f64),
    /// An empty field.
    Missing,
}

/// Writes a CSV or TSV table row by row. It buffers, so the writer need not.
///
/// ```
/// use qdiff_io::{Field, TableWriter};
///
/// let mut table = TableWriter::new(Vec::new(), ["cell", "score"], b',')?;
/// table.row(&[Field::Text("a, b"), Field::Float(0.1)])?;
/// table.row(&[Field::Text("=1+1"), Field::Missing])?;
/// assert_eq!(table.finish()?, b"cell,score\n\"a, b\",0.1\n'=1+1,\n");
/// # Ok::<(), qdiff_io::Error>(())
/// ```
#[derive(Debug)]
pub struct TableWriter<W: Write> {
    csv: csv::Writer<W>,
    /// The row being written, kept for its memory.
    record: csv::ByteRecord,
    width: usize,
}

impl<W: Write> TableWriter<W> {
    /// Starts a table with these column names.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn new(
        writer: W,
        header: impl IntoIterator<Item = impl AsRef<str>>,
        delimiter: u8,
    ) -> Result<Self> {
        let header: Vec<_> = header.into_iter().collect();
        let csv = csv::WriterBuilder::new()
            .delimiter(delimiter)
            .buffer_capacity(1 << 18)
            .from_writer(writer);
        let mut table = Self { csv, record: csv::ByteRecord::new(), width: header.len() };
        let names: Vec<_> = header.iter().map(|name| Field::Text(name.as_ref())).collect();
        table.row(&names)?;
        Ok(table)
    }

    /// Writes a row.
    ///
    /// # Errors
    /// If it has not one field per column, or the writer fails.
    pub fn row(&mut self, fields: &[Field<'_>]) -> Result<()> {
        if fields.len() != self.width {
            let problem = format!("it has {} fields for {} columns", fields.len(), self.width);
            return Err(Error::mismatch("a row of the table", problem));
        }
        self.record.clear();
        let (mut integer, mut real) = (itoa::Buffer::new(), ryu::Buffer::new());
        for field in fields {
            let digits = match *field {
                Field::Text(text) => {
                    self.record.push_field(formula::escape(text).as_bytes());
                    continue;
                }
                Field::Integer(value) => integer.format(value),
                Field::Float(value) if !value.is_nan() => real.format(value),
                Field::Double(value) if !value.is_nan() => real.format(value),
                _ => "",
            };
            self.record.push_field(digits.strip_suffix(".0").unwrap_or(digits).as_bytes());
        }
        self.csv.write_byte_record(&self.record).map_err(|error| Error::Write(io_error(error)))
    }

    /// Flushes the table and hands back the writer.
    ///
    /// # Errors
    /// If the writer fails.
    pub fn finish(self) -> Result<W> {
        self.csv.into_inner().map_err(|error| Error::Write(error.into_error()))
    }
}

/// Writes a matrix as a table with a row per cell, in a form that [`read`](crate::read) takes.
///
/// # Errors
/// If the names do not fit the matrix, or the writer fails.
///
/// ```
/// use qdiff_io::{ReadSettings, read, write_matrix_table};
///
/// let dataset = read("tests/data/csr.h5ad", &ReadSettings::default())?;
/// let tsv = write_matrix_table(Vec::new(), &dataset, b'\t')?;
/// assert!(tsv.starts_with(b"cell\tCD3E\t"));
/// # Ok::<(), qdiff_io::Error>(())
/// ```
pub fn write_matrix_table<W: Write>(writer: W, dataset: &Dataset, delimiter: u8) -> Result<W> {
    dataset.check()?;
    let genes = dataset.metadata.gene_names.iter().map(String::as_str);
    let mut table = TableWriter::new(writer, std::iter::once("cell").chain(genes), delimiter)?;
    let mut fields = vec![Field::Missing; table.width];
    for (name, row) in dataset.metadata.cell_names.iter().zip(dataset.matrix.rows()) {
        fields.fill(Field::Integer(0));
        fields[0] = Field::Text(name);
        for (gene, value) in row.iter() {
            fields[1 + gene] = Field::Float(value);
        }
        table.row(&fields)?;
    }
    table.finish()
}
