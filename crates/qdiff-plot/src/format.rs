use std::path::Path;

use crate::{Error, Result};

/// A file format for a [`Figure`](crate::Figure).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Vector graphics, with text that can be searched and edited.
    Svg,
    /// Pixels.
    Png,
}

impl Format {
    /// The format that a file name's ending asks for, in either case.
    ///
    /// # Errors
    /// If it is neither `.svg` nor `.png`.
    ///
    /// ```
    /// use qdiff_plot::Format;
    ///
    /// assert_eq!(Format::of("figures/map.SVG")?, Format::Svg);
    /// assert!(Format::of("map.pdf").is_err());
    /// # Ok::<(), qdiff_plot::Error>(())
    /// ```
    pub fn of(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("svg") => Ok(Self::Svg),
            Some("png") => Ok(Self::Png),
            _ => Err(Error::Format(path.into())),
        }
    }
}
