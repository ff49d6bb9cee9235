//! Figures of cells and tissue from plain arrays, as SVG or PNG.
//!
//! [`Scatter`] draws an embedding or positions, coloured by category or value. [`TissueMap`] draws
//! genes on the polygons of a tissue, [`DotPlot`] markers by group, [`Bars`] the top genes of
//! programs, and [`Histogram`] one number per cell. Each gives a [`Figure`], to encode in a
//! [`Format`]. The font is built in, so no system library or font is needed.
//!
//! ```
//! use qdiff_plot::{Coloring, Format, Scatter};
//!
//! let points = ndarray::array![[0.0, 0.0], [1.0, 2.0], [2.0, 1.0]];
//! let figure = Scatter::default().title("CD3E").draw(points.view(), Coloring::Values(&[0.0, 3.0, 1.0]))?;
//! assert!(figure.encode(Format::of("cd3e.png")?)?.starts_with(b"\x89PNG"));
//! # Ok::<(), qdiff_plot::Error>(())
//! ```

mod bars;
mod color_scale;
mod dot_plot;
mod error;
mod figure;
mod font;
mod format;
mod histogram;
mod legend;
mod palette;
mod raster;
mod scatter;
mod shape;
mod survival;
mod svg;
mod ticks;
mod tissue_map;
mod viewport;

pub use bars::Bars;
pub use dot_plot::DotPlot;
pub use error::{Error, Result};
pub use figure::Figure;
pub use format::Format;
pub use histogram::Histogram;
pub use scatter::{Coloring, Scatter};
pub use survival::*;
pub use tissue_map::{Panel, TissueMap};
