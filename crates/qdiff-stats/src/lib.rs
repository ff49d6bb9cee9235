//! Statistics for comparing clusterings of cells.
//!
//! [`adjusted_rand_index`] says how well two labellings agree, and [`Bootstrap`] how much that
//! figure owes to the cells that happened to be sampled.
//!
//! ```
//! let types = ["B", "B", "T", "T", "NK"];
//! let clusters = [1, 1, 0, 0, 2];
//! assert_eq!(qdiff_stats::adjusted_rand_index(&types, &clusters)?, 1.0);
//! # Ok::<(), qdiff_stats::Error>(())
//! ```

mod bootstrap;
mod contingency;
mod error;
mod rand_index;

pub use bootstrap::{Bootstrap, Estimate};
pub use error::{Error, Result};
pub use rand_index::adjusted_rand_index;
