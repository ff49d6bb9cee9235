use std::{collections::HashSet, path::Path};

use ndarray::Array2;
use sprs::CsMatI;

use crate::{Column, Error, Note, Result, Value, error::require, h5ad::H5ad, source::Source};

/// Everything about a dataset but its matrix.
///
/// Names are read at once. Columns, graphs, embeddings and `uns` entries, which only an h5ad has,
/// are fetched from the file when asked for; the file is not held open in between.
#[derive(Debug, Clone)]
pub struct Metadata {
    /// The name of each row, as the file has it. Names may repeat.
    pub cell_names: Vec<String>,
    /// The name of each column, as the file has it. Names may repeat.
    pub gene_names: Vec<String>,
    /// A stable identifier for each gene, such as Ensembl's, if the file has them besides.
    pub gene_ids: Option<Vec<String>>,
    /// What a summary should tell the user about the input.
    pub notes: Vec<Note>,
    /// Space Ranger's, read at once so that a bad table stops a run before the work.
    pub(crate) positions: Option<Array2<f64>>,
    pub(crate) source: Option<Source>,
}

impl Metadata {
    /// Names for a matrix that comes from no file.
    pub fn new(cell_names: Vec<String>, gene_names: Vec<String>) -> Self {
        Self {
            cell_names,
            gene_names,
            gene_ids: None,
            notes: Vec::new(),
            positions: None,
            source: None,
        }
    }

    /// Gives the cells these coordinates, which an h5ad that is written from them will hold.
    #[must_use]
    pub fn with_coordinates(self, coordinates: Array2<f64>) -> Self {
        Self { positions: Some(coordinates), ..self }
    }

    /// The names of the columns of `obs`.
    ///
    /// # Errors
    /// If the file can no longer be read.
    pub fn column_names(&self) -> Result<Vec<String>> {
        self.h5ad()?.map_or(Ok(Vec::new()), |h5ad| h5ad.column_names())
    }

    /// A column of `obs`.
    ///
    /// # Errors
    /// [`Error::NotFound`], which lists the columns; or if the file can no longer be read.
    pub fn column(&self, name: &str) -> Result<Column> {
        self.find("column", name, H5ad::column_names)?.column(name)
    }

    /// A matrix of cells by cells from `obsp`, in CSR order, with its explicit zeros.
    ///
    /// # Errors
    /// [`Error::NotFound`], which lists the graphs; or if the graph is malformed.
    pub fn graph(&self, key: &str) -> Result<CsMatI<f32, u32, usize>> {
        self.find("graph", key, H5ad::graph_keys)?.graph(key)
    }

    /// An array with a row per cell, from `obsm`.
    ///
    /// # Errors
    /// [`Error::NotFound`], which lists the embeddings; or if the entry is no numeric array.
    pub fn embedding(&self, key: &str) -> Result<Array2<f32>> {
        self.find("embedding", key, H5ad::embedding_keys)?.embedding(key)
    }

    /// The entry of `uns` at a path such as `"qdiff/graph"`.
    ///
    /// `None` if there is none, or the source is not an h5ad. What [`Value`] cannot hold, such as
    /// a data frame, counts as absent.
    ///
    /// # Errors
    /// If the file can no longer be read.
    pub fn uns(&self, path: &str) -> Result<Option<Value>> {
        self.h5ad()?.map_or(Ok(None), |h5ad| h5ad.uns(path))
    }

    pub(crate) fn h5ad(&self) -> Result<Option<H5ad>> {
        self.source.as_ref().map_or(Ok(None), Source::reopen_h5ad)
    }

    /// The source, provided that it has `name` among its `names`.
    fn find(
        &self,
        kind: &'static str,
        name: &str,
        names: fn(&H5ad) -> Result<Vec<String>>,
    ) -> Result<H5ad> {
        let absent = || Error::NotFound { kind, name: name.into(), available: Vec::new() };
        let h5ad = self.h5ad()?.ok_or_else(absent)?;
        require(kind, name, &names(&h5ad)?)?;
        Ok(h5ad)
    }

    /// Puts an error about the matrix in the user's terms: names for numbers.
    pub(crate) fn explain(&self, path: &Path, error: qdiff_core::Error) -> Error {
        let name = |names: &[String], at: usize| names.get(at).cloned().unwrap_or_default();
        match error {
            qdiff_core::Error::Value { cell, gene, value, expected } => Error::Value {
                path: path.into(),
                cell: name(&self.cell_names, cell),
                gene: name(&self.gene_names, gene),
                value,
                expected,
            },
            qdiff_core::Error::OutOfMemory(error) => error.into(),
            error => Error::malformed(path, error),
        }
    }

    pub(crate) fn duplicate_names(&self) -> impl Iterator<Item = Note> + use<> {
        let (cells, genes) = rayon::join(
            || duplicates("cell", &self.cell_names),
            || duplicates("gene", &self.gene_names),
        );
        cells.into_iter().chain(genes)
    }
}

fn duplicates(axis: &'static str, names: &[String]) -> Option<Note> {
    let mut seen = HashSet::with_capacity(names.len());
    let mut repeated = names.iter().filter(|name| !seen.insert(name.as_str()));
    let example = repeated.next()?.clone();
    Some(Note::DuplicateNames { axis, count: 1 + repeated.count(), example })
}
