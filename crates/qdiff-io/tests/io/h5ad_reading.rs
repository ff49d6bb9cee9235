use std::sync::atomic::{AtomicU64, Ordering};

use ndarray::{Array2, s};
use qdiff_core::{Matrix, Monitor, Progress};
use qdiff_io::{Column, Error, Note, ReadSettings, Scale, Value};
use rust_hdf5::H5File;

use crate::support::*;

fn categorical(codes: [i32; 6], categories: &[&str]) -> Column {
    let codes = codes.map(|code| code.try_into().ok()).into();
    Column::Categorical { codes, categories: strings(categories) }
}

#[test]
fn every_layout_gives_the_same_matrix_and_labels() {
    for (name, rare) in [("csr", "Mø"), ("nullable", "Mø"), ("v0.7", "Mø"), ("v0.5", "Mo")] {
        let dataset = read(data(&format!("{name}.h5ad"))).unwrap();
        assert_is_the_fixture(&dataset);
        let expected = categorical([2, 0, 2, -1, 1, 0], &["B", rare, "T"]);
        assert_eq!(dataset.metadata.column("kind").unwrap(), expected, "{name}");
    }
}

#[test]
fn a_file_without_x_offers_its_layers_and_each_storage_form_reads() {
    let path = data("layers.h5ad");
    assert_refused(read(&path), "no expression matrix X; --layer NAME");
    let Err(Error::NoMatrix { layers, .. }) = read(&path) else { panic!("expected NoMatrix") };
    assert_eq!(layers.len(), 14);
    for layer in layers {
        let largest = if layer == "dense_bool" { 1.0 } else { f32::MAX };
        let expected = counts().mapv(|count| count.min(largest));
        assert_eq!(dense(&read_layer(&path, &layer).unwrap()), expected, "{layer}");
    }
}

#[test]
fn columns_keep_their_kind() {
    let metadata = read(data("csr.h5ad")).unwrap().metadata;
    let column = |name| metadata.column(name).unwrap();
    assert_eq!(column("dose"), categorical([1, 0, 1, 0, 1, 0], &["2", "10"]));
    assert_eq!(column("depth"), Column::Float(vec![3.0, 0.0, 7.0, 5.0, 21.0, 100.0]));
    assert_eq!(column("lane"), Column::Integer((0..6).collect()));
    assert_eq!(column("passed"), Column::Bool(vec![true, false, true, true, true, true]));
    assert_eq!(column("well"), Column::Text(strings(&["a", "b", "c", "d", "e", "f"])));
    assert_eq!(column("smoker"), categorical([1, -1, 0, 0, 0, 0], &["False", "True"]));
    assert!(matches!(column("age"), Column::Float(ages) if ages[0] == 1.0 && ages[1].is_nan()));
    assert_eq!(column("Kind"), column("kind"));
    assert_refused(metadata.column("type"), "no column \"type\"; it has kind, dose, depth");
    assert_eq!(metadata.gene_ids.unwrap()[3], "ENSG00000000004");
}

#[test]
fn graphs_are_sorted_and_keep_explicit_zeros() {
    for (file, key) in [("csr.h5ad", "csr"), ("csr.h5ad", "csc"), ("v0.5.h5ad", "distances")] {
        let metadata = read(data(file)).unwrap().metadata;
        let graph = metadata.graph(key).unwrap();
        let entries: Vec<_> = graph.iter().map(|(&weight, ends)| (ends, weight)).collect();
        assert!(graph.is_csr());
        assert_eq!(entries, [((0, 1), 0.25), ((0, 2), 0.5), ((1, 0), 0.0)]);
        assert_refused(metadata.graph("other"), key);
    }
}

#[test]
fn embeddings_read_from_groups_and_from_records() {
    let expected = Array2::from_shape_fn((6, 2), |(cell, axis)| (2 * cell + axis) as f32);
    for file in ["csr.h5ad", "v0.5.h5ad"] {
        let metadata = read(data(file)).unwrap().metadata;
        assert_eq!(metadata.embedding("X_pca").unwrap(), expected);
        assert_refused(metadata.embedding("X_umap"), "it has X_pca");
    }
}

#[test]
fn uns_gives_what_a_value_can_hold() {
    let uns = |file, path| read(data(file)).unwrap().metadata.uns(path).unwrap();
    let graph = Value::from_iter([
        ("q", 1.2.into()),
        ("k", 15.into()),
        ("exact", true.into()),
        ("name", "é".into()),
        ("list", vec![1.0, 2.0].into()),
    ]);
    assert_eq!(uns("csr.h5ad", "qdiff").unwrap().get("graph"), Some(&graph));
    assert!(matches!(uns("csr.h5ad", "qdiff/names"), Some(Value::Texts(it)) if it.len() == 3));
    assert_eq!(uns("csr.h5ad", "qdiff/graph/q/deeper"), None);
    assert_eq!(uns("v0.5.h5ad", "neighbors/params/n_neighbors"), Some(15.into()));
    assert_eq!(uns("cells.csv", "qdiff"), None);
}

#[test]
fn the_scale_follows_the_values_and_the_log_mark() {
    let path = data("processed.h5ad");
    assert_refused(read(&path), "negative");
    assert_refused(read(&path), "--scale counts|log; --layer NAME");
    assert_refused(read(&path), "broken, counts, normalised, raw");
    assert_refused(read_layer(&path, "normalised"), "too large for logarithms");
    assert_refused(read_layer(&path, "Counts"), "no layer \"Counts\"; it has broken, counts");
    assert_eq!(read_any_scale(&path).unwrap().matrix.row(1).values, [-1.0; 3]);
    let as_counts = qdiff_io::read(&path, &ReadSettings::default().scale(Scale::Counts));
    assert_refused(as_counts, "gene \"CD3E\" holds -0.3");

    let layer = read_layer(&path, "counts").unwrap();
    assert_eq!((dense(&layer).view(), layer.scale), (counts().slice(s![.., ..3]), Scale::Counts));
    assert_eq!(layer.metadata.notes, [Note::RawHasMoreGenes { raw: 4, read: 3 }]);
    let raw = read_layer(&path, "raw").unwrap();
    assert_eq!((raw.scale, raw.matrix.n_genes(), raw.metadata.notes.len()), (Scale::Log, 4, 0));
}

#[test]
fn nan_is_refused_by_name() {
    let outcome = read_layer(data("processed.h5ad"), "broken");
    assert_refused(outcome, "cell \"AAACCTGAGAAACCAG-1\", gene \"MS4A1\" holds NaN");
}

#[test]
fn a_monitor_can_cancel_any_reader() {
    struct StopAtOnce(AtomicU64);
    impl Progress for StopAtOnce {
        fn advance(&self, steps: u64) {
            self.0.fetch_add(steps, Ordering::Relaxed);
        }
        fn is_cancelled(&self) -> bool {
            self.0.load(Ordering::Relaxed) > 0
        }
    }
    for name in ["csr.h5ad", "v0.7.h5ad", "10x", "10x_v3.h5", "cells.csv"] {
        let settings = ReadSettings::default().monitor(Monitor::new(StopAtOnce(0.into())));
        assert!(
            matches!(qdiff_io::read(data(name), &settings), Err(Error::Cancelled(_))),
            "{name}"
        );
    }
}

/// Large enough for several blocks, batches and tiles, with chunks that line up with none of them.
#[test]
fn large_matrices_read_the_same_in_each_form_and_at_any_thread_count() {
    let (n_cells, n_genes) = (1301, 4003);
    let values = Array2::from_shape_fn((n_cells, n_genes), |(i, j)| ((i * 31 + j * j) % 11) as f32);
    let expected = Matrix::from_dense(values.view()).unwrap();

    let scratch = Scratch::new();
    let path = scratch.path("large.h5ad");
    let file = H5File::create(&path).unwrap();
    for (name, len) in [("obs", n_cells), ("var", n_genes)] {
        let frame = file.create_group(name).unwrap();
        frame.set_attr_string("_index", "_index").unwrap();
        frame.set_attr_string_array("column-order", &[]).unwrap();
        frame.write_vlen_strings("_index", &vec!["name"; len]).unwrap();
    }
    let layers = file.create_group("layers").unwrap();
    let array = layers.new_dataset::<f32>().shape([n_cells as u64, n_genes as u64]);
    let array = array.chunk(&[300, 170]).create("dense").unwrap();
    array.write_raw(values.as_slice().unwrap()).unwrap();
    for (name, matrix) in [("csr", &expected), ("csc", &expected.transpose())] {
        let group = layers.create_group(name).unwrap();
        group.set_attr_string("encoding-type", &format!("{name}_matrix")).unwrap();
        group.set_attr_array_numeric("shape", &[n_cells as i64, n_genes as i64]).unwrap();
        let offsets = matrix.offsets().iter().map(|&offset| offset as u32).collect();
        let counts = matrix.values().iter().map(|&value| value as u32).collect();
        let parts = [("indptr", offsets), ("indices", matrix.genes().to_vec()), ("data", counts)];
        for (part, numbers) in parts {
            let array = group.new_dataset::<u32>().shape([numbers.len() as u64]).chunk(&[1009]);
            array.create(part).unwrap().write_raw(&numbers).unwrap();
        }
    }
    file.close_no_sync().unwrap();

    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        for layer in ["dense", "csr", "csc"] {
            let matrix = pool.install(|| read_layer(&path, layer)).unwrap().matrix;
            assert!(matrix == expected, "{layer} with {threads} threads");
        }
    }
}
