use std::io::Write;

use qdiff_io::{Annotations, Metadata, TableWriter};
use rayon::prelude::*;

use crate::{Frame, Result};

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

    /// Writes the rows that `frame_of` gives for each piece. A long table is then formatted in
    /// parallel, and never held whole.
    pub(crate) fn write_pieces<T: Sync>(
        self,
        pieces: &[T],
        frame_of: impl Fn(&[T]) -> Frame + Sync,
    ) -> Result<()> {
        let Self { writer, delimiter } = self;
        let format = |(pieces, text): (&[T], &mut Vec<u8>)| {
            text.clear();
            frame_of(pieces).write(Table::new(text, delimiter))
        };
        let mut header = Vec::new();
        format((&[], &mut header))?;
        writer.write_all(&header).map_err(qdiff_io::Error::Write)?;
        let mut texts = vec![Vec::new(); 2 * rayon::current_num_threads()];
        for batch in pieces.chunks(texts.len()) {
            batch.par_chunks(1).zip(&mut texts).try_for_each(format)?;
            for text in &texts[..batch.len()] {
                writer.write_all(&text[header.len()..]).map_err(qdiff_io::Error::Write)?;
            }
        }
        Ok(writer.flush().map_err(qdiff_io::Error::Write)?)
    }
}
