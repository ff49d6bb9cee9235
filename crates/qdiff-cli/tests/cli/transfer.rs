use qdiff::{
    io::{Annotations, Column, Dataset, Metadata, Scale},
    pipeline::Destination,
    prelude::*,
};

use crate::support::{Folder, real};

/// Saves every other cell of a labelled data set, from `first`, with the given genes.
fn save_half(all: &Dataset, first: u32, genes: &[u32], scale: Scale, path: std::path::PathBuf) {
    let cells: Vec<u32> = (first..all.matrix.n_cells() as u32).step_by(2).collect();
    let mut matrix = all.matrix.select_cells(&cells).unwrap().select_genes(genes).unwrap();
    if scale == Scale::Log {
        matrix = Expression::from_counts(matrix, Normalization::MedianTotal).unwrap().into_matrix();
    }
    let pick = |names: &[String], chosen: &[u32]| {
        chosen.iter().map(|&it| names[it as usize].clone()).collect()
    };
    let metadata = Metadata::new(
        pick(&all.metadata.cell_names, &cells),
        pick(&all.metadata.gene_names, genes),
    );
    let (codes, categories) = all.metadata.column("label").unwrap().to_categorical();
    let codes = cells.iter().map(|&cell| codes[cell as usize]).collect();
    let mut labels = Annotations::default();
    labels.obs("label", Column::Categorical { codes, categories });
    Destination::file(path)
        .unwrap()
        .save_dataset(&Dataset { matrix, scale, metadata }, &labels)
        .unwrap();
}

/// The share of cells that get their own label, from a logged reference with other genes.
fn accuracy(folder: &Folder, all: &Dataset) -> f64 {
    let genes = 0..all.matrix.n_genes() as u32;
    let shuffled: Vec<u32> = genes.clone().rev().filter(|gene| gene % 10 != 0).collect();
    save_half(all, 0, &genes.collect::<Vec<_>>(), Scale::Log, folder.path("reference.h5ad"));
    save_half(all, 1, &shuffled, Scale::Counts, folder.path("new.h5ad"));
    folder.run("transfer reference.h5ad new.h5ad --labels label -o new.h5ad");
    let (found, wanted) =
        (folder.codes("new.h5ad", "qdiff_label"), folder.codes("new.h5ad", "label"));
    found.iter().zip(&wanted).filter(|(a, b)| a == b).count() as f64 / wanted.len() as f64
}

#[test]
fn labels_cross_to_other_genes_and_another_scale() {
    let folder = Folder::with_cells();
    assert_eq!(accuracy(&folder, &folder.read("cells.h5ad")), 1.0);
    let printed = folder.run("transfer reference.h5ad new.h5ad --labels label");
    assert!(printed.table.starts_with("cell,label,confidence\ncell_1,type_"));
}

#[test]
fn a_missing_column_and_foreign_genes_are_named() {
    let folder = Folder::with_cells();
    folder.write("other.csv", "cell,CD3E,MS4A1\nx,1,2\n");
    folder.refuses("transfer cells.h5ad cells.h5ad", "it has label");
    folder.refuses("transfer cells.h5ad other.csv --labels label", "only 0 genes");
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn sorted_blood_cells_get_their_labels() {
    let all =
        qdiff::io::read(real("cells/zheng_sorted_pbmc.h5ad"), &ReadSettings::default()).unwrap();
    let accuracy = accuracy(&Folder::new(), &all);
    assert!(accuracy > 0.85, "{accuracy}");
}
