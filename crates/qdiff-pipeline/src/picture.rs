use std::{io::Write, path::Path};

use qdiff_io::Output;
use qdiff_plot::{Figure, Format};

use crate::Result;

/// The file that a figure is about to go to. Like a [`Destination`](crate::Destination), it is
/// claimed before the work, and appears whole or not at all.
#[derive(Debug)]
pub struct Picture {
    format: Format,
    output: Output,
}

impl Picture {
    /// A file whose name ends in `.svg` or `.png`.
    ///
    /// # Errors
    /// If it has another ending, or cannot be written.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { format: Format::of(&path)?, output: Output::create(path)? })
    }

    /// Writes the figure.
    ///
    /// # Errors
    /// If writing fails.
    pub fn save(mut self, figure: &Figure) -> Result<()> {
        self.output.write_all(&figure.encode(self.format)?).map_err(qdiff_io::Error::Write)?;
        Ok(self.output.commit()?)
    }
}
