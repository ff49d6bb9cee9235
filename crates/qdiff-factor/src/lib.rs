//! Gene programs, embeddings and the projection of new samples.

pub mod embedding;
pub mod programs;
pub mod projection;
