//! Gene programs, embeddings and the projection of new samples.
//!
//! | Module | For |
//! |---|---|
//! | [`programs`] | Sets of genes that are used together: qNMF and its baselines |
//! | [`embedding`] | A picture of the cells that keeps trajectories whole (qPHATE), and its branches |
//! | [`projection`] | Scoring other cells, or bulk samples, on either |

pub mod embedding;
mod error;
pub mod programs;
pub mod projection;

pub use error::{Error, Result};
