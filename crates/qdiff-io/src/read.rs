use std::path::Path;

use qdiff_core::Matrix;

use crate::{
    Dataset, Metadata, ReadSettings, Result, Value,
    error::require,
    format::{self, Format},
    h5ad, scale,
    source::Source,
    table,
    tenx::{self, space_ranger},
};

/// The stage that every reader reports to its monitor.
pub(crate) const STAGE: &str = "Reading";

/// Reads an expression matrix and its names. The format is told from the content, not the name.
///
/// | Input | What is read | Same as |
/// |---|---|---|
/// | h5ad, from anndata 0.5 on | `X`, a layer or `raw`; CSR, CSC or dense | `anndata.read_h5ad` |
/// | 10x `.h5`, folder or `matrix.mtx` | the gene expression features | `scanpy.read_10x_h5`, `read_10x_mtx` |
/// | Space Ranger folder | the filtered matrix, and the [spots' positions](Metadata::coordinates) | `scanpy.read_visium` |
/// | CSV or TSV, gzip or not | either way round, as its names show | `pandas.read_csv` |
///
/// Whole numbers are taken for [counts](crate::Scale::Counts). Other values are taken for
/// [logarithms](crate::Scale::Log) if they are not negative and come from an h5ad that has
/// `uns/log1p`. Anything else needs [`ReadSettings::scale`].
///
/// Decompression runs in the current rayon pool. The matrix takes 8 bytes per non-zero value, and
/// an h5ad needs little more while it is read.
///
/// # Errors
/// If the input is missing, damaged, too large for memory or in another format; if it holds NaN or
/// an infinity; or if its scale or orientation is neither evident nor stated.
///
/// ```
/// use qdiff_io::{ReadSettings, Scale, read};
///
/// let raw = read("tests/data/processed.h5ad", &ReadSettings::default().layer("raw"))?;
/// assert_eq!(raw.scale, Scale::Log);
/// assert_eq!(raw.metadata.gene_names, ["CD3E", "MS4A1", "LYZ", "NKG7"]);
///
/// let counts = read("tests/data/10x", &ReadSettings::default())?;
/// assert_eq!(counts.metadata.notes[0].to_string(), "left out 1 Antibody Capture feature");
/// # Ok::<(), qdiff_io::Error>(())
/// ```
pub fn read(path: impl AsRef<Path>, settings: &ReadSettings) -> Result<Dataset> {
    read_path(path.as_ref(), settings)
}

/// Reads one entry of an h5ad's `uns`, as [`Metadata::uns`] does, without reading the matrix.
///
/// # Errors
/// If the file is missing or damaged, or in a format that is not read.
///
/// ```
/// assert_eq!(qdiff_io::read_uns("tests/data/csr.h5ad", "qdiff/graph/q")?, Some(1.2.into()));
/// # Ok::<(), qdiff_io::Error>(())
/// ```
pub fn read_uns(path: impl AsRef<Path>, entry: &str) -> Result<Option<Value>> {
    match format::detect(path.as_ref())? {
        Format::H5ad(file) => h5ad::H5ad::new(file, 0).uns(entry),
        _ => Ok(None),
    }
}

fn read_path(path: &Path, settings: &ReadSettings) -> Result<Dataset> {
    let filtered = space_ranger::matrix_in(path);
    let path = filtered.as_deref().unwrap_or(path);
    let format = format::detect(path)?;
    if let (Format::TenxText | Format::Table, Some(layer)) = (&format, &settings.layer) {
        require("layer", layer, &[])?;
    }
    let contents = match &format {
        Format::H5ad(file) => h5ad::read(file, settings),
        Format::TenxH5(file) => tenx::h5::read(file, settings),
        Format::TenxText => tenx::folder::read(path, &settings.monitor),
        Format::Table => table::read(path, settings),
    }?;
    let scale = scale::decide(path, &contents, settings.scale)?;
    let Contents { matrix, mut metadata, .. } = contents;
    metadata.notes.extend(metadata.duplicate_names());
    if let (Format::TenxH5(_) | Format::TenxText, Some(table)) =
        (&format, space_ranger::positions_of(path))
    {
        metadata.positions = Some(table::read_coordinates(table, &metadata.cell_names)?);
    }
    let is_h5ad = matches!(format, Format::H5ad(_));
    metadata.source = Some(Source::new(path, settings, is_h5ad, &metadata.cell_names)?);
    Ok(Dataset { matrix, scale, metadata })
}

/// What a reader found, before the scale is decided.
pub(crate) struct Contents {
    pub(crate) matrix: Matrix,
    pub(crate) metadata: Metadata,
    /// Whether the file says that it was log-normalised.
    pub(crate) marked_as_log: bool,
    pub(crate) other_layers: Vec<String>,
}

impl Contents {
    /// For a format that holds nothing but a matrix and its names.
    pub(crate) fn new(matrix: Matrix, metadata: Metadata) -> Self {
        Self { matrix, metadata, marked_as_log: false, other_layers: Vec::new() }
    }
}
