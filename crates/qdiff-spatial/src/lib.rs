//! The domains of a tissue, and the genes whose expression depends on the place in it.
//!
//! | To | Use |
//! |---|---|
//! | link neighbouring cells, from coordinates alone | [`TissueGraph`], which gives a [`Tissue`] |
//! | segment a tissue into domains | [`Lds`] |
//! | compare sets of cells as distributions | [`Mmd`] |
//! | divide a tissue into small, compact regions | [`Parcellation`] |
//! | put counts or log-normalised values on a tissue | [`TissueExpression`] |
//! | find the spatially variable genes | [`ScGco`] |
//! | see where one gene is high and low | [`SpatialGenes::segments`] |
//! | group those genes by pattern, and map them | [`PatternSearch`] |
//! | draw cells, and the borders between segments | [`Voronoi`] |
//!
//! ```
//! use qdiff_sim::{Layout, TissueSimulator};
//! use qdiff_spatial::{ScGco, TissueExpression, TissueGraph, Voronoi};
//!
//! let data = TissueSimulator::new(1000, 50).layout(Layout::Disc { share: 0.2 }).simulate()?;
//! let tissue = TissueGraph::default().build(data.coordinates.view())?;
//! let expression = TissueExpression::from_counts(&tissue, &data.counts)?;
//!
//! let found = ScGco::default().fit(&expression)?;
//! let best = found.significant(0.05)[0];
//! assert!(data.is_spatial(best));
//!
//! let segmentation = found.segments(&expression, best)?;
//! assert!(!Voronoi::new(&tissue)?.borders(&segmentation.labels)?.is_empty());
//! # Ok::<(), qdiff_spatial::Error>(())
//! ```

mod error;
mod lds;
mod measured;
mod mmd;
mod patterns;
mod rexels;
mod scgco;
mod tissue;
mod voronoi;

pub use error::{Error, Result};
pub use lds::{Comparison, Domains, Grouping, Lds, Trial};
pub use measured::{Depths, TissueExpression};
pub use mmd::{Discrepancy, Estimator, Mmd, MmdTest};
pub use patterns::{PatternSearch, Patterns};
pub use rexels::{Parcellation, Rexels};
pub use scgco::{GeneResult, ScGco, Segment, Segmentation, SpatialGenes, Status};
pub use tissue::{Tissue, TissueGraph};
pub use voronoi::Voronoi;
