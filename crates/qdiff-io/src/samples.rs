//! Several inputs as one dataset.

mod genes;
mod names;
mod sheet;

use std::path::PathBuf;

use ndarray::{Array2, s};

use self::genes::Union;
pub use self::sheet::read_sample_sheet;
use crate::{
    Column, Dataset, Error, Metadata, Note, ReadSettings, Result, Scale, read, source::Source,
    sparse::SparseRows,
};

/// The column of `obs` that tells which sample a cell is from.
pub const SAMPLE_COLUMN: &str = "sample";

/// The column of `obs` that tells which input a cell is from. Several may be of one sample.
pub const INPUT_COLUMN: &str = "qdiff_input";

/// One of several inputs.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Sample {
    /// Any [readable](read) file or folder.
    pub path: PathBuf,
    /// What its cells' names start with. No two samples may share it.
    pub name: String,
    /// What holds for all its cells, such as the donor: columns of one row each.
    pub columns: Vec<(String, Column)>,
}

impl Sample {
    /// A sample without further columns.
    pub fn new(path: impl Into<PathBuf>, name: impl Into<String>) -> Self {
        Self { path: path.into(), name: name.into(), columns: Vec::new() }
    }

    /// Names each input by as much of its path as tells it from the others.
    ///
    /// ```
    /// let samples = qdiff_io::Sample::named_by_path(["a/outs/raw_feature_bc_matrix", "b.h5ad"]);
    /// assert_eq!([&samples[0].name, &samples[1].name], ["a", "b"]);
    /// ```
    pub fn named_by_path(paths: impl IntoIterator<Item = impl Into<PathBuf>>) -> Vec<Self> {
        let paths: Vec<PathBuf> = paths.into_iter().map(Into::into).collect();
        let names = names::distinct(&paths);
        paths.into_iter().zip(names).map(|(path, name)| Self::new(path, name)).collect()
    }
}

/// Reads several inputs as one dataset, like `anndata.concat`.
///
/// A cell is called `SAMPLE_BARCODE`. Columns of `obs` and coordinates are carried over, each
/// sample's own columns are added, and so are `qdiff_input`, and `sample` where an input has none.
///
/// Genes are matched by id, or else by name. The matrix has those that every input has, since a
/// gene that was not measured is not a zero. An h5ad written from the result has the others too,
/// with the number of inputs that have each in `var/qdiff_n_inputs`.
///
/// # Errors
/// As [`read`]; or if there is no sample, two share a name or a path, some hold counts and others
/// logarithms, or one has few of the others' genes.
///
/// ```
/// use qdiff_io::{Sample, read_samples};
///
/// let samples = Sample::named_by_path(["tests/data/10x", "tests/data/csr.h5ad"]);
/// let cells = read_samples(&samples, &Default::default())?;
/// assert_eq!(cells.metadata.column("sample")?.to_categorical().1, ["10x", "csr"]);
/// # Ok::<(), qdiff_io::Error>(())
/// ```
pub fn read_samples(samples: &[Sample], settings: &ReadSettings) -> Result<Dataset> {
    let (mut dataset, inputs_per_gene) = read_union(samples, settings)?;
    dataset.metadata.source =
        Some(Source::samples(samples, settings, &dataset.metadata.cell_names)?);
    if inputs_per_gene.iter().any(|&inputs| inputs < samples.len()) {
        let counts = Column::Integer(inputs_per_gene.iter().map(|&it| it as i64).collect());
        dataset.metadata.added.var.push(("qdiff_n_inputs".into(), counts));
        dataset.retain_genes(|gene| inputs_per_gene[gene] == samples.len());
    }
    Ok(dataset)
}

/// All genes that any input has, and how many inputs have each.
pub(crate) fn read_union(
    samples: &[Sample],
    settings: &ReadSettings,
) -> Result<(Dataset, Vec<usize>)> {
    check_distinct(samples)?;
    let (mut union, mut rows, mut parts) = (Union::default(), SparseRows::new(), Vec::new());
    let mut first_scale = None;
    for sample in samples {
        let Dataset { matrix, scale, metadata } = read(&sample.path, settings)?;
        let first = *first_scale.get_or_insert(scale);
        if first != scale {
            let problem = format!(
                "its scale is {scale}, but that of {} is {first}; expected one scale",
                samples[0].name
            );
            return Err(Error::unsupported(&sample.path, problem));
        }
        let (places, start) = (union.add(&sample.path, &metadata)?, rows.values.len());
        rows.extend((matrix.genes(), matrix.values()))?;
        rows.indices[start..].iter_mut().for_each(|gene| *gene = places[*gene as usize]);
        rows.offsets.extend(matrix.offsets()[1..].iter().map(|end| start + end));
        parts.push(metadata);
    }

    let named = samples.iter().zip(&parts).flat_map(|(sample, part)| {
        part.cell_names.iter().map(|cell| format!("{}_{cell}", sample.name))
    });
    let mut metadata = Metadata::new(named.collect(), union.genes.names.clone());
    metadata.gene_ids = union.ids();
    metadata.positions = stack_coordinates(samples, &parts)?;
    metadata.added.obs = stack_columns(samples, &parts)?;
    metadata.notes = notes(samples, &parts, union.n_shared());
    let matrix = rows.into_matrix(&samples[0].path, &metadata)?;
    Ok((Dataset { matrix, scale: first_scale.unwrap_or(Scale::Counts), metadata }, union.inputs))
}

fn check_distinct(samples: &[Sample]) -> Result<()> {
    if samples.is_empty() {
        return Err(Error::NoInput);
    }
    let real: Vec<_> = samples.iter().map(|it| it.path.canonicalize().ok()).collect();
    for (at, sample) in samples.iter().enumerate() {
        if real[at].is_some() && real[..at].contains(&real[at]) {
            return Err(Error::unsupported(&sample.path, "it is among the inputs twice"));
        }
        if samples[..at].iter().any(|it| it.name == sample.name) {
            let problem = format!("another input is also called {:?}", sample.name);
            return Err(Error::unsupported(&sample.path, problem));
        }
    }
    Ok(())
}

fn stack_columns(samples: &[Sample], parts: &[Metadata]) -> Result<Vec<(String, Column)>> {
    let mut pieces: Vec<(String, Vec<Option<Column>>)> = Vec::new();
    for (at, (sample, part)) in samples.iter().zip(parts).enumerate() {
        let repeat = |column: &Column| column.take(vec![Some(0); part.cell_names.len()]);
        let mut columns = Vec::from(
            [SAMPLE_COLUMN, INPUT_COLUMN]
                .map(|it| (it.into(), repeat(&Column::label(&sample.name)))),
        );
        // An earlier run's results mean nothing across inputs: cluster 0 differs in each.
        for name in part.column_names()?.into_iter().filter(|it| !is_result(it)) {
            let column = part.column(&name)?;
            columns.push((name, column));
        }
        columns.extend(sample.columns.iter().map(|(name, it)| (name.clone(), repeat(it))));
        for (name, column) in columns {
            let known = pieces.iter().position(|it| it.0 == name).unwrap_or_else(|| {
                pieces.push((name, vec![None; parts.len()]));
                pieces.len() - 1
            });
            pieces[known].1[at] = Some(column);
        }
    }
    let stack = |columns: Vec<Option<Column>>| {
        let filled = columns.into_iter().zip(parts).map(|(column, part)| {
            column.unwrap_or_else(|| Column::Float(vec![f64::NAN; part.cell_names.len()]))
        });
        Column::concat(&filled.collect::<Vec<_>>())
    };
    Ok(pieces.into_iter().map(|(name, columns)| (name, stack(columns))).collect())
}

fn is_result(column: &str) -> bool {
    column.starts_with("qdiff_") && column != "qdiff_qc"
}

fn stack_coordinates(samples: &[Sample], parts: &[Metadata]) -> Result<Option<Array2<f64>>> {
    let n_cells = parts.iter().map(|part| part.cell_names.len()).sum();
    let (mut stacked, mut start) = (None, 0);
    for (sample, part) in samples.iter().zip(parts) {
        if let Some(own) = part.coordinates()? {
            let all: &mut Array2<f64> =
                stacked.get_or_insert_with(|| Array2::from_elem((n_cells, own.ncols()), f64::NAN));
            if all.ncols() != own.ncols() {
                let problem =
                    format!("it has {} coordinates; expected {}", own.ncols(), all.ncols());
                return Err(Error::unsupported(&sample.path, problem));
            }
            all.slice_mut(s![start..start + own.nrows(), ..]).assign(&own);
        }
        start += part.cell_names.len();
    }
    Ok(stacked)
}

fn notes(samples: &[Sample], parts: &[Metadata], n_shared: usize) -> Vec<Note> {
    let note = |(sample, part): (&Sample, &Metadata)| Note::Sample {
        name: sample.name.clone(),
        cells: part.cell_names.len(),
        unshared_genes: part.gene_names.len() - n_shared,
        notes: part.notes.clone(),
    };
    samples.iter().zip(parts).map(note).collect()
}
