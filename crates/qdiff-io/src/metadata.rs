use std::{
    collections::{BTreeMap, HashSet},
    path::Path,
};

use ndarray::Array2;
use qdiff_core::Genes;
use sprs::CsMatI;

use crate::{
    Column, Error, Note, Result, Value, annotations::check_shape, error::require, h5ad::H5ad,
    part::Part, source::Source,
};

/// Everything about a dataset but its matrix.
///
/// Names are read at once. An h5ad's columns, graphs, embeddings and `uns` entries are fetched
/// from the file when asked for; the file is not held open in between.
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
    /// Where the file names its genes by id, and has their symbols besides.
    pub(crate) gene_symbols: Option<Vec<String>>,
    /// Of all cells read. A vendor's are read at once, so that a bad table stops a run early.
    pub(crate) positions: Option<Array2<f64>>,
    pub(crate) source: Option<Source>,
    pub(crate) added: Added,
    pub(crate) cells: Option<Part>,
    pub(crate) genes: Option<Part>,
    /// The reason for each cell that was set aside, by its position among all that were read.
    pub(crate) set_aside: BTreeMap<usize, String>,
}

/// What no h5ad holds yet, for all cells and genes that were read.
#[derive(Debug, Clone, Default)]
pub(crate) struct Added {
    pub(crate) obs: Vec<(String, Column)>,
    pub(crate) var: Vec<(String, Column)>,
    pub(crate) uns: Vec<(String, Option<Value>)>,
}

impl Metadata {
    /// Names for a matrix that comes from no file.
    pub fn new(cell_names: Vec<String>, gene_names: Vec<String>) -> Self {
        Self {
            cell_names,
            gene_names,
            gene_ids: None,
            gene_symbols: None,
            notes: Vec::new(),
            positions: None,
            source: None,
            added: Added::default(),
            cells: None,
            genes: None,
            set_aside: BTreeMap::new(),
        }
    }

    /// Gives the cells these coordinates, which an h5ad that is written from them will hold.
    #[must_use]
    pub fn with_coordinates(self, coordinates: Array2<f64>) -> Self {
        let widened = self.cells.as_ref().map(|it| it.widen_array(coordinates.view(), f64::NAN));
        Self { positions: Some(widened.unwrap_or(coordinates)), ..self }
    }

    /// The genes' names and ids, for matching them with others.
    pub fn genes(&self) -> Genes {
        let ids = self.gene_ids.clone().filter(|ids| ids.len() == self.gene_names.len());
        match self.gene_symbols.clone().filter(|it| it.len() == self.gene_names.len()) {
            Some(names) => Genes { names, ids: Some(self.gene_names.clone()) },
            None => Genes { names: self.gene_names.clone(), ids },
        }
    }

    /// Adds or replaces a column of `obs`. An h5ad that is written from this will hold it.
    ///
    /// # Errors
    /// If it does not have one value per cell.
    pub fn add_column(&mut self, name: impl Into<String>, column: Column) -> Result<()> {
        let name = name.into();
        check_shape(&name, &[column.len()], &[self.cell_names.len()])?;
        let column = self.cells.as_ref().map(|it| it.widen_column(&column)).unwrap_or(column);
        self.added.obs.retain(|it| it.0 != name);
        self.added.obs.push((name, column));
        Ok(())
    }

    /// Has an h5ad that is written from this hold `value` at a path in `uns`.
    pub fn add_uns(&mut self, path: impl Into<String>, value: Value) {
        self.added.uns.push((path.into(), Some(value)));
    }

    /// The names of the columns of `obs`.
    ///
    /// # Errors
    /// If the file can no longer be read.
    pub fn column_names(&self) -> Result<Vec<String>> {
        let mut names = self.h5ad()?.map_or(Ok(Vec::new()), |h5ad| h5ad.column_names())?;
        let added = self.added.obs.iter().map(|it| it.0.clone());
        names.extend(added.filter(|it| !names.contains(it)).collect::<Vec<_>>());
        Ok(names)
    }

    /// The keys of `obsm`.
    ///
    /// # Errors
    /// If the file can no longer be read.
    pub fn embedding_keys(&self) -> Result<Vec<String>> {
        self.h5ad()?.map_or(Ok(Vec::new()), |h5ad| h5ad.embedding_keys())
    }

    /// The keys of `obsp`.
    ///
    /// # Errors
    /// If the file can no longer be read.
    pub fn graph_keys(&self) -> Result<Vec<String>> {
        self.h5ad()?.map_or(Ok(Vec::new()), |h5ad| h5ad.graph_keys())
    }

    /// A column of `obs`. Letter case matters only if two differ in nothing else.
    ///
    /// # Errors
    /// [`Error::NotFound`], which lists the columns; or if the file can no longer be read.
    pub fn column(&self, name: &str) -> Result<Column> {
        let column = self.whole_column(name)?;
        Ok(self.cells.as_ref().map(|it| it.narrow_column(&column)).unwrap_or(column))
    }

    /// A matrix of cells by cells from `obsp`, in CSR order, with its explicit zeros.
    ///
    /// # Errors
    /// [`Error::NotFound`], which lists the graphs; or if the graph is malformed.
    pub fn graph(&self, key: &str) -> Result<CsMatI<f32, u32, usize>> {
        let graph = self.find("graph", key, Self::graph_keys)?.graph(key)?;
        Ok(self.cells.as_ref().map(|it| it.narrow_graph(&graph)).unwrap_or(graph))
    }

    /// An array with a row per cell, from `obsm`.
    ///
    /// # Errors
    /// [`Error::NotFound`], which lists the embeddings; or if the entry is no numeric array.
    pub fn embedding(&self, key: &str) -> Result<Array2<f32>> {
        let array = self.find("embedding", key, Self::embedding_keys)?.embedding(key)?;
        Ok(self.cells.as_ref().map(|it| it.narrow_array(&array)).unwrap_or(array))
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

    pub(crate) fn whole_column(&self, name: &str) -> Result<Column> {
        let names = self.column_names()?;
        let alike: Vec<_> = names.iter().filter(|it| it.eq_ignore_ascii_case(name)).collect();
        let name = if let [only] = alike[..] { only } else { name };
        match self.added.obs.iter().find(|it| it.0 == name) {
            Some((_, column)) => Ok(column.clone()),
            None => self.find("column", name, Self::column_names)?.column(name),
        }
    }

    pub(crate) fn h5ad(&self) -> Result<Option<H5ad>> {
        self.source.as_ref().map_or(Ok(None), Source::reopen_h5ad)
    }

    /// The source, provided that it has `name` among its `names`.
    fn find(
        &self,
        kind: &'static str,
        name: &str,
        names: fn(&Self) -> Result<Vec<String>>,
    ) -> Result<H5ad> {
        require(kind, name, &names(self)?)?;
        self.h5ad()?.ok_or_else(|| Error::NotFound {
            kind,
            name: name.into(),
            available: Vec::new(),
        })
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
