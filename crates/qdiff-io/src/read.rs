use std::{collections::BTreeMap, path::Path};

use qdiff_core::Matrix;

use crate::{
    Dataset, Metadata, Note, Orientation, ReadSettings, Result, Scale, Value,
    error::require,
    format::{self, Format},
    h5ad,
    part::retain_by_position,
    scale,
    source::Source,
    table, tenx, vendor,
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
/// | Xenium or MERSCOPE folder | the genes without blanks and controls, and the table of cells | `squidpy.read.vizgen` |
/// | CSV or TSV, gzip or not | either way round, as its names show | `pandas.read_csv` |
///
/// Whole numbers are taken for [counts](Scale::Counts). Other values are taken for
/// [logarithms](Scale::Log) if they are not negative and come from an h5ad that has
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
    let mut contents = read_contents(path.as_ref(), settings)?;
    let scale = scale::decide(path.as_ref(), &contents, settings.scale)?;
    if scale == Scale::Log {
        scale::make_natural(path.as_ref(), &mut contents)?;
    }
    Ok(Dataset { matrix: contents.matrix, scale, metadata: contents.metadata })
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

/// Reads all but the scale, which may be in doubt.
pub(crate) fn read_contents(path: &Path, settings: &ReadSettings) -> Result<Contents> {
    let inside = vendor::matrix_in(path);
    let path = inside.as_deref().unwrap_or(path);
    let format = format::detect(path)?;
    if let (Format::TenxText | Format::Table, Some(layer)) = (&format, &settings.layer) {
        require("layer", layer, &[])?;
    }
    let mut contents = match &format {
        Format::H5ad(file) => h5ad::read(file, settings),
        Format::TenxH5(file) => tenx::h5::read(file, settings),
        Format::TenxText => tenx::folder::read(path, &settings.monitor),
        Format::Table => read_table(path, settings),
    }?;
    let (metadata, is_h5ad) = (&mut contents.metadata, matches!(format, Format::H5ad(_)));
    metadata.notes.extend(metadata.duplicate_names());
    if !is_h5ad {
        let cells = vendor::cells_of(path);
        if let Some(table) = cells.clone().or_else(|| vendor::positions_of(path)) {
            metadata.positions = Some(table::read_coordinates(table, &metadata.cell_names)?);
        }
        cells.into_iter().try_for_each(|table| metadata.join(table))?;
    }
    metadata.source = Some(Source::file(path, settings, is_h5ad, &metadata.cell_names)?);
    Ok(contents)
}

fn read_table(path: &Path, settings: &ReadSettings) -> Result<Contents> {
    let by_name = vendor::is_merscope(path).then_some(Orientation::Rows);
    let settings = ReadSettings { cells_in: settings.cells_in.or(by_name), ..settings.clone() };
    let mut contents = table::read(path, &settings)?;
    let kinds: Vec<_> =
        contents.metadata.gene_names.iter().map(|it| vendor::non_gene(it)).collect();
    contents.leave_out(|feature| kinds[feature]);
    Ok(contents)
}

/// What a reader found, before the scale is decided.
pub(crate) struct Contents {
    pub(crate) matrix: Matrix,
    pub(crate) metadata: Metadata,
    /// Whether the file says that it was log-normalised.
    pub(crate) marked_as_log: bool,
    /// The base of those logarithms, if it says that they are not natural ones.
    pub(crate) log_base: Option<f64>,
    pub(crate) other_layers: Vec<String>,
}

impl Contents {
    /// For a format that holds nothing but a matrix and its names.
    pub(crate) fn new(matrix: Matrix, metadata: Metadata) -> Self {
        Self { matrix, metadata, marked_as_log: false, log_base: None, other_layers: Vec::new() }
    }

    /// Drops and counts the features for which `kind` names something other than a gene.
    pub(crate) fn leave_out<'a>(&mut self, kind: impl Fn(usize) -> Option<&'a str>) {
        note_left_out((0..self.matrix.n_genes()).filter_map(&kind), &mut self.metadata);
        let Metadata { gene_names, gene_ids, .. } = &mut self.metadata;
        let is_gene = |feature| kind(feature).is_none();
        self.matrix.retain_genes(is_gene);
        for labels in std::iter::once(gene_names).chain(gene_ids) {
            retain_by_position(labels, is_gene);
        }
    }
}

/// Counts the features of each kind.
pub(crate) fn note_left_out<'a>(kinds: impl Iterator<Item = &'a str>, metadata: &mut Metadata) {
    let mut counts = BTreeMap::<&str, usize>::new();
    for kind in kinds {
        *counts.entry(kind).or_default() += 1;
    }
    let note = |(kind, count): (&str, _)| Note::FeaturesLeftOut { kind: kind.into(), count };
    metadata.notes.extend(counts.into_iter().map(note));
}
