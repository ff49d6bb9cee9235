//! Tables of delimited text.

mod formula;
mod write;

pub use self::write::{Field, TableWriter, write_matrix_table};
