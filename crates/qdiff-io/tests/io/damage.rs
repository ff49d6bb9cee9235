use std::{fs, path::Path};

use proptest::{collection::vec, prelude::*, sample::Index};
use qdiff_io::{Annotations, Base, Column, Output, Result};
use rust_hdf5::H5File;

use crate::support::*;

/// Replaces an array of a fixture, and reads the file.
fn read_with(fixture: &str, array: &str, len: u64, numbers: &[i64], layer: &str) -> Result<()> {
    let scratch = Scratch::new();
    let path = scratch.copy(fixture);
    let file = H5File::open_rw(&path).unwrap();
    file.delete_link(array).unwrap();
    // Chunks that are never written take no space, so the length can be anything.
    let array =
        file.new_dataset::<i64>().shape([len]).max_shape(&[None]).chunk(&[16]).create(array);
    array.unwrap().write_slice(&[0], &[numbers.len() as u64], numbers).unwrap();
    file.close().unwrap();
    let dataset = if layer.is_empty() { read(&path) } else { read_layer(&path, layer) }?;
    dataset.metadata.column("kind").map(drop)
}

#[test]
fn arrays_that_contradict_each_other_are_refused() {
    let csr =
        |array, numbers: &[i64]| read_with("csr.h5ad", array, numbers.len() as u64, numbers, "");
    assert_refused(csr("X/indptr", &[0, 2, 1, 4, 5, 8, 9]), "offsets that do not rise");
    assert_refused(csr("X/indptr", &[0, -2, 2, 4, 5, 8, 9]), "offsets that do not rise");
    assert_refused(csr("X/indptr", &[0, 9]), "X has 2 offsets; expected 7");
    assert_refused(csr("X/indices", &[0; 8]), "8 indices for 9 values");
    assert_refused(csr("X/indices", &[4; 9]), "gene index 4 is out of range");
    assert_refused(csr("X/indices", &[1 << 32; 9]), "out of range");
    assert_refused(csr("X/indices", &[-1; 9]), "out of range");
    assert_refused(csr("obs/_index", &[0; 5]), "shape [6, 4], but its names call for [5, 4]");
    assert_refused(csr("obs/kind/codes", &[3; 6]), "obs/kind has a code that is none of its");
    assert_refused(csr("obs/kind/codes", &[0; 2]), "2 values of kind for 6 names");

    let csc = read_with("layers.h5ad", "layers/csc_u1_i4_u8/indices", 9, &[6], "csc_u1_i4_u8");
    assert_refused(csc, "the cell index 6; there are 6 cells");
    assert_refused(read_with("10x_v2.h5", "hg19/indices", 6, &[2], ""), "out of range");
}

#[test]
fn a_trillion_cells_are_refused_without_being_allocated() {
    const TRILLION: u64 = 1_000_000_000_000;
    assert_refused(read_with("csr.h5ad", "obs/_index", TRILLION, &[0], ""), "GB of memory");
    assert_refused(read_with("csr.h5ad", "X/data", TRILLION, &[0], ""), "for 1000000000000 values");
    let shape = [5, TRILLION as i64];
    assert_refused(read_with("10x_v3.h5", "matrix/shape", 2, &shape, ""), "6 entries in barcodes");
}

#[test]
fn truncated_files_are_refused() {
    let scratch = Scratch::new();
    for name in ["csr.h5ad", "v0.5.h5ad", "10x_v3.h5", "genes.tsv.gz"] {
        let bytes = fs::read(data(name)).unwrap();
        for len in [12, bytes.len() / 2, bytes.len() - 1] {
            assert_refused(read(scratch.file(name, &bytes[..len])), "truncated or damaged");
        }
    }
}

/// Asks everything of a file. Errors are expected; what does come back must be consistent.
fn exercise(path: &Path, scratch: &Scratch) {
    let Ok(dataset) = read_any_scale(path) else { return };
    let (n_cells, metadata) = (dataset.matrix.n_cells(), &dataset.metadata);
    assert_eq!(metadata.cell_names.len(), n_cells);
    assert_eq!(metadata.gene_names.len(), dataset.matrix.n_genes());
    for name in metadata.column_names().unwrap_or_default() {
        assert!(metadata.column(&name).iter().all(|it| it.to_categorical().0.len() == n_cells));
    }
    assert!(metadata.graph("csc").iter().all(|graph| graph.rows() == n_cells));
    assert!(metadata.embedding("X_pca").iter().all(|array| array.nrows() == n_cells));
    drop(metadata.uns("qdiff"));

    let (target, mut results) = (scratch.path("out.h5ad"), Annotations::default());
    results.obs("kind", Column::Bool(vec![true; n_cells])).uns("qdiff/graph", 1.into());
    let outcome = Output::create(&target).unwrap().write_h5ad(Base::Input(metadata), &results);
    assert_eq!(outcome.is_ok(), target.exists());
}

const FIXTURES: [&str; 10] = [
    "csr.h5ad",
    "nullable.h5ad",
    "processed.h5ad",
    "v0.5.h5ad",
    "v0.7.h5ad",
    "10x_v2.h5",
    "10x_v3.h5",
    "cells.csv",
    "german.csv",
    "genes.tsv.gz",
];

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn damaged_bytes_cause_no_panic(fixture: Index, changes in vec(any::<(Index, u8)>(), 1..6)) {
        let mut bytes = fs::read(data(FIXTURES[fixture.index(FIXTURES.len())])).unwrap();
        // Most of a small HDF5 file is padding, so aim at the bytes in use and their neighbours.
        let used: Vec<_> = (1..bytes.len()).filter(|&at| bytes[at - 1] | bytes[at] != 0).collect();
        for (at, byte) in changes {
            bytes[*at.get(&used)] = byte;
        }
        let scratch = Scratch::new();
        exercise(&scratch.file("damaged", bytes), &scratch);
    }

    #[test]
    fn any_text_causes_no_panic(text in "(cell|[x12 ,,;\t\"\n\n\r.é-]){0,40}") {
        let scratch = Scratch::new();
        exercise(&scratch.file("table", text), &scratch);
    }

    #[test]
    fn any_matrix_market_text_causes_no_panic(entries in "2 2 [0-3]\n([0-3] [12] [1e.x -]\n){0,3}") {
        let scratch = Scratch::new();
        scratch.file("genes.tsv", "A\nB");
        scratch.file("barcodes.tsv", "x\ny");
        let banner = "%%MatrixMarket matrix coordinate real general\n";
        exercise(&scratch.file("matrix.mtx", [banner, &entries].concat()), &scratch);
    }
}
