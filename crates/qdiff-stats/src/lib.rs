//! Statistics of single-cell data: markers, gene-set enrichment and the agreement of clusterings.
//!
//! | Question | Start at |
//! |---|---|
//! | Which genes or programs differ between groups of cells? | [`MarkerTest`] |
//! | How alike are two such answers? | [`Markers::overlap`], [`jaccard`] |
//! | Which known gene sets does a list or a program draw on? | [`EnrichmentTest`] |
//! | Which of many p-values are discoveries? | [`benjamini_hochberg`], [`benjamini_hochberg_log`] |
//! | How well do two labellings agree? | [`adjusted_rand_index`], [`Bootstrap`] |
//! | How well does each item fit its cluster? | [`silhouettes`] |
//!
//! Results keep the logarithm of each p-value and are ranked by it, so they stay in order far below
//! the smallest `f64`. Cells are taken to be independent: a p-value says nothing of whether another
//! donor would show the same, and is optimistic for clusters that were found in the same data.
//!
//! ```
//! use ndarray::Array2;
//! use qdiff_core::{Expression, Matrix};
//! use qdiff_stats::{Groups, MarkerTest};
//!
//! // Gene 2 is expressed in the first 20 of 60 cells, and the others everywhere.
//! let value = |(cell, gene)| if gene == 2 && cell >= 20 { 0.0 } else { 1.0 };
//! let values = Array2::from_shape_fn((60, 3), value);
//! let expression = Expression::from_log(Matrix::from_dense(values.view())?);
//! let clusters: Vec<_> = (0..60).map(|cell| Some(cell / 20)).collect();
//!
//! let found = MarkerTest::default().genes(&expression, Groups::new(&clusters))?;
//! let best = &found.comparisons[0].markers[0];
//! assert_eq!((best.feature, best.share, best.reference_share), (2, 1.0, 0.0));
//! assert!(best.fdr < 1e-12);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bootstrap;
mod contingency;
mod enrichment;
mod error;
mod fdr;
mod hypergeometric;
mod jaccard;
mod markers;
mod probability;
mod rand_index;
mod replicates;
mod silhouette;

pub use bootstrap::{Bootstrap, Estimate};
pub use enrichment::{EnrichedList, EnrichedSet, Enrichment, EnrichmentTest, GeneChoice, GeneSets};
pub use error::{Error, Result};
pub use fdr::{benjamini_hochberg, benjamini_hochberg_log};
pub use jaccard::jaccard;
pub use markers::{Comparison, Groups, Marker, MarkerTest, Markers, Statistic};
pub use rand_index::adjusted_rand_index;
pub use replicates::{ReplicateMarkers, ReplicateTest, Replication, Sum, Sums};
pub use silhouette::silhouettes;
