use std::{fs, path::Path};

use ndarray::Array2;
use proptest::prelude::*;
use qdiff_io::{Annotations, Base, Column, Dataset, Metadata, Output, Result, Scale, Value};
use sprs::CsMatI;

use crate::support::*;

fn save(path: &Path, input: &Metadata, annotations: &Annotations<'_>) -> Result<()> {
    Output::create(path)?.write_h5ad(Base::Input(input), annotations)
}

fn clusters(first: &str) -> Column {
    let codes = vec![Some(1), None, Some(0), Some(0), Some(1), Some(1)];
    Column::Categorical { codes, categories: strings(&[first, "<é>"]) }
}

#[test]
fn results_read_back_from_any_input_which_stays_whole() {
    let embedding = Array2::from_shape_fn((3, 6), |(axis, cell)| (10 * axis + cell) as f32);
    let graph =
        CsMatI::new_csc((6, 6), vec![0, 2, 2, 2, 2, 2, 3], vec![1, 4, 0], vec![0.0, 2.0, 3.0]);
    let settings = Value::from_iter([
        ("seed", 7.into()),
        ("q", 1.2.into()),
        ("exact", false.into()),
        ("one", vec![0.5].into()),
        ("none", Value::Floats(Vec::new())),
        ("nested", Value::from_iter([("text", "".into())])),
    ]);
    let mut results = Annotations::default();
    results
        .obs("qdiff_cluster", clusters("0"))
        .var("qdiff_used", Column::Bool(vec![true; 4]))
        .obsm("X_qdiff", embedding.t())
        .obsp("qdiff_distances", graph.view())
        .uns("qdiff/cluster", settings.clone());

    for name in ["csr.h5ad", "nullable.h5ad", "v0.7.h5ad", "v0.5.h5ad", "10x", "cells.csv"] {
        let scratch = Scratch::new();
        let (input, path) = (read(data(name)).unwrap(), scratch.path("out.h5ad"));
        save(&path, &input.metadata, &results).unwrap();
        let output = read(&path).unwrap();
        assert_same(&input, &output);

        let (before, after) = (input.metadata, output.metadata);
        let mut columns = before.column_names().unwrap();
        for column in &columns {
            let labels = |metadata: &Metadata| metadata.column(column).unwrap().to_categorical();
            assert_eq!(labels(&before), labels(&after), "{name}: {column}");
        }
        columns.push("qdiff_cluster".into());
        assert_eq!(after.column_names().unwrap(), columns);
        assert_eq!(after.embedding("X_pca").ok(), before.embedding("X_pca").ok());
        assert_eq!(after.column("qdiff_cluster").unwrap(), clusters("0"));
        assert_eq!(after.embedding("X_qdiff").unwrap(), embedding.t());
        assert_eq!(after.graph("qdiff_distances").unwrap(), graph.to_csr());
        assert_eq!(after.uns("qdiff/cluster").unwrap().as_ref(), Some(&settings));
    }
}

#[test]
fn a_rerun_onto_the_input_replaces_its_own_keys_and_keeps_the_others() {
    for name in ["csr.h5ad", "v0.7.h5ad", "v0.5.h5ad"] {
        let scratch = Scratch::new();
        let path = scratch.copy(name);
        let metadata = read(&path).unwrap().metadata;
        let step = |key: &str| Value::from_iter([(key, 1.into())]);

        let mut first = Annotations::default();
        first.obs("kind", clusters("first")).remove_uns("qdiff").remove_uns("absent/too");
        first.uns("qdiff/a", step("old")).uns("qdiff/b", step("kept")).uns("qdiff/c", 1.into());
        save(&path, &metadata, &first).unwrap();
        let mut second = Annotations::default();
        second.obs("kind", clusters("second")).uns("qdiff/a", step("new"));
        second.uns("qdiff/c/inner", 1.into());
        save(&path, &metadata, &second).unwrap();

        assert_is_the_fixture(&read(&path).unwrap());
        assert_eq!(metadata.column("kind").unwrap(), clusters("second"));
        assert_eq!(metadata.column_names().unwrap().iter().filter(|it| *it == "kind").count(), 1);
        let expected = [("a", step("new")), ("b", step("kept")), ("c", step("inner"))];
        assert_eq!(metadata.uns("qdiff").unwrap(), Some(Value::from_iter(expected)));
        assert_eq!(scratch.n_files(), 1);
    }
}

#[test]
fn unknown_groups_survive() {
    let scratch = Scratch::new();
    let path = scratch.copy("csr.h5ad");
    let file = rust_hdf5::H5File::open_rw(&path).unwrap();
    file.create_group("lab").unwrap().write_vlen_strings("notes", &["keep me"]).unwrap();
    file.close().unwrap();

    let mut results = Annotations::default();
    save(&path, &read(&path).unwrap().metadata, results.obs("new", clusters("0"))).unwrap();
    let notes = rust_hdf5::H5File::open(&path).unwrap().dataset("lab/notes").unwrap();
    assert_eq!(notes.read_strings().unwrap(), ["keep me"]);
}

#[test]
fn gene_columns_follow_the_genes_that_were_read() {
    let scratch = Scratch::new();
    let (input, path) = (data("processed.h5ad"), scratch.path("out.h5ad"));
    let ids = strings(&["a", "b", "c", "d"]);
    let mut results = Annotations::default();
    results.var("gene_ids", Column::Text(ids.clone()));

    let selected = read_layer(&input, "counts").unwrap().metadata;
    assert_refused(
        save(&path, &selected, &results),
        "var/gene_ids: its shape is [4]; expected [3]",
    );
    save(&path, &read_layer(&input, "raw").unwrap().metadata, &results).unwrap();
    assert_eq!(read_layer(&path, "raw").unwrap().metadata.gene_ids, Some(ids));
}

#[test]
fn what_anndata_could_not_read_is_refused_and_the_target_stays() {
    let scratch = Scratch::new();
    let path = scratch.copy("csr.h5ad");
    let metadata = read(&path).unwrap().metadata;
    let refused = |results: &Annotations<'_>, expected| {
        assert_refused(save(&path, &metadata, results), expected);
    };
    let (short, small) = (Array2::zeros((5, 2)), CsMatI::eye(5));
    let unlisted = Column::Categorical { codes: vec![Some(1); 6], categories: strings(&["a"]) };
    let new = Annotations::default;
    refused(new().obs("a", Column::Integer(vec![1])), "obs/a: its shape is [1]; expected [6]");
    refused(new().obs("a", unlisted), "the code 1 but only 1 categories");
    refused(new().obs("a", clusters("<é>")), "twice");
    refused(new().obs("a/b", clusters("0")), "without a slash");
    refused(new().obs("_index", clusters("0")), "the name of the index");
    refused(new().obsm("a", short.view()), "expected [6, 2]");
    refused(new().obsp("a", small.view()), "expected [6, 6]");
    refused(new().remove_uns(""), "the key \"\" in uns");
    refused(new().uns("a", Value::from_iter([("b/c", 1.into())])), "the key \"b/c\"");
    assert_refused(save(&path, &Metadata::new(vec![], vec![]), &new()), "use Base::Matrix");
    assert_eq!(fs::read(&path).unwrap(), fs::read(data("csr.h5ad")).unwrap());
    assert_eq!(scratch.n_files(), 1);
}

#[test]
fn results_are_not_attached_to_other_cells() {
    for name in ["csr.h5ad", "cells.csv"] {
        let scratch = Scratch::new();
        let path = scratch.copy(name);
        let mut dataset = read(&path).unwrap();
        dataset.metadata.cell_names.reverse();
        let nothing = Annotations::default();
        Output::create(&path).unwrap().write_h5ad(Base::Matrix(&dataset), &nothing).unwrap();
        assert_refused(save(&scratch.path("out.h5ad"), &dataset.metadata, &nothing), "has changed");
    }
}

fn round_trip(dataset: &Dataset, read: impl Fn(&Path) -> Result<Dataset>) -> Result<Dataset> {
    let scratch = Scratch::new();
    let path = scratch.path("out.h5ad");
    Output::create(&path)?.write_h5ad(Base::Matrix(dataset), &Annotations::default())?;
    read(&path)
}

#[test]
fn a_log_matrix_is_marked_so_that_it_is_not_logged_twice() {
    let mut dataset = read_layer(data("processed.h5ad"), "raw").unwrap();
    assert_eq!(round_trip(&dataset, |path| read(path)).unwrap().scale, Scale::Log);
    dataset.metadata.gene_names.pop();
    assert_refused(round_trip(&dataset, |path| read(path)), "its shape is [6, 4]; expected [6, 3]");
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn any_matrix_round_trips(dataset in datasets(0)) {
        assert_same(&round_trip(&dataset, |path| read_any_scale(path)).unwrap(), &dataset);
    }
}
