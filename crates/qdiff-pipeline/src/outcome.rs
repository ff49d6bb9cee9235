use std::io::Write;

use qdiff_io::{Annotations, Metadata, TableWriter};

use crate::Result;

/// The result of a step, in the three forms that a user may want it.
pub trait Outcome {
    /// A headline, then a line for each thing worth knowing.
    fn summary(&self) -> Vec<String>;

    /// Adds the result, and the record of its settings, to an h5ad's slots.
    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>);

    /// Writes the step's main table, with the input's names.
    ///
    /// # Errors
    /// If writing fails.
    fn write_table(&self, names: &Metadata, table: Table<'_>) -> Result<()>;
}

/// Where a table is about to be written.
pub struct Table<'a> {
    writer: &'a mut dyn Write,
    delimiter: u8,
}

impl<'a> Table<'a> {
    /// A table with this byte between its fields.
    pub fn new(writer: &'a mut dyn Write, delimiter: u8) -> Self {
        Self { writer, delimiter }
    }

    /// Writes the header, then has `rows` write the rest.
    ///
    /// # Errors
    /// If writing fails.
    pub fn write(
        self,
        header: impl IntoIterator<Item = impl AsRef<str>>,
        rows: impl FnOnce(&mut TableWriter<&'a mut dyn Write>) -> qdiff_io::Result<()>,
    ) -> Result<()> {
        let mut table = TableWriter::new(self.writer, header, self.delimiter)?;
        rows(&mut table)?;
        table.finish()?;
        Ok(())
    }
}
