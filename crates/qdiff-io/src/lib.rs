//! Reads single-cell expression data, and writes results where scanpy finds them.
//!
//! [`read`] takes an h5ad, a 10x Genomics folder or `.h5` file, or a CSV or TSV table, and decides
//! by content which it is. [`Output`] writes an h5ad that holds the input and your [`Annotations`];
//! [`TableWriter`] writes tables, and [`Sheet`] reads those of named columns, such as clinical data.
//! No system library is needed.
//!
//! ```
//! use qdiff_io::{Annotations, Base, Column, Output, ReadSettings, Scale, read};
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("result.h5ad");
//!
//! let input = read("tests/data/csr.h5ad", &ReadSettings::default())?;
//! assert_eq!((input.matrix.n_cells(), input.scale), (6, Scale::Counts));
//!
//! let output = Output::create(&path)?;
//! let detected = input.matrix.rows().map(|cell| cell.len() as i64).collect();
//! let mut results = Annotations::default();
//! results.obs("n_genes", Column::Integer(detected));
//! output.write_h5ad(Base::Input(&input.metadata), &results)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod allocate;
mod annotations;
mod column;
mod compressed;
mod coordinates;
mod dataset;
mod error;
mod format;
mod h5ad;
mod hdf5;
mod inspect;
mod join;
mod metadata;
mod note;
mod output;
mod part;
mod read;
mod samples;
mod scale;
mod settings;
mod source;
mod sparse;
mod subset;
mod table;
mod tenx;
mod text;
mod value;
mod vendor;

pub use annotations::Annotations;
pub use column::Column;
pub use dataset::Dataset;
pub use error::{Error, Result};
pub use inspect::{Inspection, inspect};
pub use metadata::Metadata;
pub use note::Note;
pub use output::{Base, Output};
pub use read::{read, read_uns};
pub use samples::{INPUT_COLUMN, SAMPLE_COLUMN, Sample, read_sample_sheet, read_samples};
pub use scale::Scale;
pub use settings::{Orientation, ReadSettings};
pub use subset::Fate;
pub use table::{
    Field, GeneSet, Sheet, SheetColumn, TableWriter, read_coordinates, read_gene_list,
    read_gene_sets, write_matrix_table,
};
pub use value::Value;
pub use vendor::is_read_with;
