//! AnnData's HDF5 layout, from version 0.5 on.

mod element;
mod features;
mod frame;
mod matrix;
mod spatial;
mod uns;
mod upgrade;
pub(crate) mod write;

use ndarray::Array2;
use qdiff_core::Monitor;
use sprs::CsMatI;

use self::frame::Frame;
use crate::{
    Column, Dataset, Error, Metadata, Note, ReadSettings, Result, Scale, Value,
    error::require,
    hdf5::{File, Number, Records},
    read::Contents,
};

/// Reads the matrix that the settings choose, and its names.
pub(crate) fn read(file: &File, settings: &ReadSettings) -> Result<Contents> {
    let mut layers = layers(file)?;
    let place = Place::of(file, settings);
    match settings.layer.as_deref() {
        None | Some("X") if has_matrix(file, &place.matrix) => {}
        None | Some("X") => return Err(Error::NoMatrix { path: file.path().into(), layers }),
        Some(layer) => require("layer", layer, &layers)?,
    }
    layers.retain(|layer| Some(layer) != settings.layer.as_ref());

    let mut metadata = names(file, place.genes)?;
    let shape = [metadata.cell_names.len(), metadata.gene_names.len()];
    if let Some(&[_, raw]) = matrix::shape(file, &Place::raw(file).matrix).as_deref()
        && raw > shape[1]
    {
        metadata.notes.push(Note::RawHasMoreGenes { raw, read: shape[1] });
    }

    let rows = matrix::read(file, &place.matrix, shape, &settings.monitor)?;
    let matrix = rows.into_matrix(file.path(), &metadata)?;
    let mut dataset = Dataset { matrix, scale: Scale::Counts, metadata };
    features::keep_genes(&Frame::open(file, place.genes)?, &mut dataset)?;
    let log_base = match uns::read(file, "log1p/base")? {
        Some(Value::Float(base)) => Some(base),
        Some(Value::Integer(base)) => Some(base as f64),
        _ => None,
    };
    Ok(Contents {
        marked_as_log: file.contains("uns/log1p"),
        log_base: log_base.filter(|&base| base > 1.0 && base.is_finite()),
        other_layers: layers,
        ..Contents::new(dataset.matrix, dataset.metadata)
    })
}

/// The names of the cells, and those of the genes in the table `genes`.
pub(crate) fn names(file: &File, genes: &'static str) -> Result<Metadata> {
    let genes = Frame::open(file, genes)?;
    let mut metadata = Metadata::new(Frame::open(file, "obs")?.index()?, genes.index()?);
    features::identify(&genes, &mut metadata)?;
    Ok(metadata)
}

/// The names that [`ReadSettings::layer`] accepts.
fn layers(file: &File) -> Result<Vec<String>> {
    let mut layers = file.members("layers")?;
    if has_matrix(file, &Place::raw(file).matrix) && !file.contains("layers/raw") {
        layers.push("raw".into());
    }
    Ok(layers)
}

fn has_matrix(file: &File, name: &str) -> bool {
    file.contains(name) && element::encoding(file, name).as_deref() != Some("null")
}

/// Where a matrix is, and the table of its genes.
struct Place {
    matrix: String,
    genes: &'static str,
}

impl Place {
    fn of(file: &File, settings: &ReadSettings) -> Self {
        let matrix = match settings.layer.as_deref() {
            None | Some("X") => "X".into(),
            Some("raw") if !file.contains("layers/raw") => return Self::raw(file),
            Some(layer) => format!("layers/{layer}"),
        };
        Self { matrix, genes: "var" }
    }

    fn raw(file: &File) -> Self {
        if file.contains("raw.X") {
            Self { matrix: "raw.X".into(), genes: "raw.var" }
        } else {
            Self { matrix: "raw/X".into(), genes: "raw/var" }
        }
    }
}

/// An h5ad that was read before, opened again for what it holds about its cells.
pub(crate) struct H5ad {
    file: File,
    n_cells: usize,
}

impl H5ad {
    pub(crate) fn new(file: File, n_cells: usize) -> Self {
        Self { file, n_cells }
    }

    pub(crate) fn cell_names(&self) -> Result<Vec<String>> {
        Frame::open(&self.file, "obs")?.index()
    }

    pub(crate) fn column_names(&self) -> Result<Vec<String>> {
        Ok(Frame::open(&self.file, "obs")?.columns().into())
    }

    pub(crate) fn column(&self, name: &str) -> Result<Column> {
        Frame::open(&self.file, "obs")?.column(name, self.n_cells)
    }

    pub(crate) fn graph_keys(&self) -> Result<Vec<String>> {
        let mut keys = self.file.members("obsp")?;
        let old = ["connectivities", "distances"].into_iter();
        keys.extend(old.filter(|key| self.file.contains(&old_graph(key))).map(String::from));
        Ok(keys)
    }

    pub(crate) fn graph(&self, key: &str) -> Result<CsMatI<f32, u32, usize>> {
        let name = format!("obsp/{key}");
        let name = if self.file.contains(&name) { name } else { old_graph(key) };
        let shape = [self.n_cells; 2];
        let rows = matrix::read(&self.file, &name, shape, &Monitor::default())?;
        CsMatI::new_from_unsorted(shape.into(), rows.offsets, rows.indices, rows.values).map_err(
            |(.., error)| self.file.malformed(&name, format!("is no sparse matrix ({error})")),
        )
    }

    pub(crate) fn embedding_keys(&self) -> Result<Vec<String>> {
        match records(&self.file, "obsm")? {
            Some(records) => Ok(records.names()),
            None => self.file.members("obsm"),
        }
    }

    pub(crate) fn embedding<T: Number>(&self, key: &str) -> Result<Array2<T>> {
        let name = format!("obsm/{key}");
        let misfit = || {
            let problem = format!("is not an array of numbers with {} rows", self.n_cells);
            self.file.malformed(&name, problem)
        };
        let (shape, values) = if let Some(records) = records(&self.file, "obsm")? {
            let field = records.field(&self.file, key)?;
            let values = match field.values(&self.file)? {
                Column::Float(values) => values.into_iter().map(T::from_float).collect(),
                Column::Integer(values) => values.into_iter().map(T::from_integer).collect(),
                _ => return Err(misfit()),
            };
            (field.shape, values)
        } else if self.file.is_group(&name) {
            return Err(misfit());
        } else {
            let array = self.file.array(&name)?;
            (array.shape().into(), array.numbers()?)
        };
        let width = shape.get(1).copied().unwrap_or(1);
        Array2::from_shape_vec((self.n_cells, width), values).map_err(|_| misfit())
    }

    pub(crate) fn uns(&self, path: &str) -> Result<Option<Value>> {
        uns::read(&self.file, path)
    }
}

/// Where scanpy kept its graphs before there was an `obsp`.
fn old_graph(key: &str) -> String {
    format!("uns/neighbors/{key}")
}

/// The records at `name`, if the file has them there in place of a group, as before anndata 0.7.
fn records(file: &File, name: &str) -> Result<Option<Records>> {
    if file.is_group(name) || !file.contains(name) {
        return Ok(None);
    }
    file.array(name)?.records().map(Some)
}
