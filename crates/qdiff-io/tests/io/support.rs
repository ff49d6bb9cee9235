use std::{
    fmt::Debug,
    fs,
    path::{Path, PathBuf},
};

use ndarray::{Array2, array};
use proptest::{prelude::*, test_runner::RngSeed};
use qdiff_core::Matrix;
use qdiff_io::{Dataset, Metadata, ReadSettings, Result, Scale};
use tempfile::TempDir;

pub(crate) const GENES: [&str; 4] = ["CD3E", "MS4A1", "LYZ", "NKG7"];

/// The matrix in every file of `tests/data`.
pub(crate) fn counts() -> Array2<f32> {
    array![[1, 0, 2, 0], [0, 0, 0, 0], [3, 4, 0, 0], [0, 0, 5, 0], [6, 7, 8, 0], [0, 100, 0, 0]]
        .mapv(|count: u8| count.into())
}

pub(crate) fn cells() -> [String; 6] {
    ["AA", "AC", "AG", "AT", "CA", "CC"].map(|end| format!("AAACCTGAGAAACC{end}-1"))
}

pub(crate) fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name)
}

pub(crate) fn read(path: impl AsRef<Path>) -> Result<Dataset> {
    qdiff_io::read(path, &ReadSettings::default())
}

pub(crate) fn read_layer(path: impl AsRef<Path>, layer: &str) -> Result<Dataset> {
    qdiff_io::read(path, &ReadSettings::default().layer(layer))
}

/// Reads without regard to what the values are.
pub(crate) fn read_any_scale(path: impl AsRef<Path>) -> Result<Dataset> {
    qdiff_io::read(path, &ReadSettings::default().scale(Scale::Log))
}

pub(crate) fn dense(dataset: &Dataset) -> Array2<f32> {
    dataset.matrix.to_dense().unwrap()
}

pub(crate) fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

#[track_caller]
pub(crate) fn assert_is_the_fixture(dataset: &Dataset) {
    assert_eq!((dense(dataset), dataset.scale), (counts(), Scale::Counts));
    assert_eq!(dataset.metadata.cell_names, cells());
    assert_eq!(dataset.metadata.gene_names, GENES);
}

#[track_caller]
pub(crate) fn assert_same(a: &Dataset, b: &Dataset) {
    assert_eq!(a.matrix, b.matrix);
    assert_eq!(a.metadata.cell_names, b.metadata.cell_names);
    assert_eq!(a.metadata.gene_names, b.metadata.gene_names);
    assert_eq!(a.metadata.gene_ids, b.metadata.gene_ids);
}

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(outcome: Result<T>, expected: &str) {
    let message = outcome.expect_err(expected).to_string();
    assert!(message.contains(expected), "{message:?} does not say {expected:?}");
}

/// A folder that goes away with the test.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn folder(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    pub(crate) fn file(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        fs::write(self.path(name), bytes).unwrap();
        self.path(name)
    }

    pub(crate) fn copy(&self, fixture: &str) -> PathBuf {
        self.file(fixture, fs::read(data(fixture)).unwrap())
    }

    pub(crate) fn n_files(&self) -> usize {
        fs::read_dir(self.folder()).unwrap().count()
    }
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Datasets with sides of at least `min_side`, values of any size, and awkward names.
pub(crate) fn datasets(min_side: usize) -> impl Strategy<Value = Dataset> {
    use proptest::{collection::vec, num::f32::*};
    const NAME: &str = "[a-c=+@'\"é<,;|0-9-]([ab,;\t\"' \n]{0,3}[a-c1'])?";
    let value = || prop_oneof![Just(0.0), Just(3.0), NORMAL | POSITIVE | NEGATIVE];
    (min_side..6, min_side..6)
        .prop_flat_map(move |(n, m)| (vec(NAME, n), vec(NAME, m), vec(value(), n * m)))
        .prop_map(|(cells, genes, values)| {
            let values = Array2::from_shape_vec((cells.len(), genes.len()), values).unwrap();
            let matrix = Matrix::from_dense(values.view()).unwrap();
            Dataset { matrix, scale: Scale::Log, metadata: Metadata::new(cells, genes) }
        })
}
