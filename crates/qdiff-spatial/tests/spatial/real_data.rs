//! Spatial genes and domains of published tissues, in the folder that `QDIFF_DATA` names.

use std::path::PathBuf;

use ndarray::{Array1, Array2};
use qdiff_io::{Dataset, ReadSettings};
use qdiff_spatial::Lds;
use qdiff_stats::adjusted_rand_index;

use crate::support::*;

fn path(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("QDIFF_DATA").expect("QDIFF_DATA is not set")).join(name)
}

fn rows(name: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(path(name)).unwrap();
    text.lines().map(|line| line.split(',').map(String::from).collect()).collect()
}

fn load(name: &str) -> (Dataset, Array2<f64>) {
    let read = |file: &str| qdiff_io::read(path(file), &ReadSettings::default()).unwrap();
    if !name.starts_with("visium") {
        let data = read(&format!("spatial/{name}.h5ad"));
        let coordinates = data.metadata.embedding("spatial").unwrap().mapv(f64::from);
        return (data, coordinates);
    }
    let data = read(&format!("spatial/{name}/filtered_feature_bc_matrix.h5"));
    let spots = rows(&format!("spatial/{name}/spatial/tissue_positions_list.csv"));
    let pixel = |(cell, axis): (usize, usize)| {
        let spot = spots.iter().find(|spot| spot[0] == data.metadata.cell_names[cell]);
        spot.unwrap()[4 + axis].parse().unwrap()
    };
    let coordinates = Array2::from_shape_fn((data.matrix.n_cells(), 2), pixel);
    (data, coordinates)
}

/// Both nulls, each pooled until `genes` have been tested.
fn assert_calibrated(name: &str, genes: usize) {
    let (mut data, coordinates) = load(name);
    let every = data.matrix.n_genes().div_ceil(4000);
    data.matrix.retain_genes(|gene| gene % every == 0);
    Nulls::shuffled(&coordinates, &data.matrix, genes)
        .assert_calibrated(&format!("{name}, shuffled"));
    Nulls::constant_share(&coordinates, &data.matrix, genes)
        .assert_calibrated(&format!("{name}, depth"));
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn spots_are_calibrated() {
    for (name, genes) in [("mob_rep11", 3000), ("visium_mouse_brain", 1500), ("visium_tiny", 1500)]
    {
        assert_calibrated(name, genes);
    }
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn imaged_cells_are_calibrated() {
    for name in [
        "starmap_mpfc_bz5",
        "starmap_mpfc_bz9",
        "starmap_visual_cortex",
        "seqfish_hippocampus_field43",
    ] {
        assert_calibrated(name, 1500);
    }
    assert_calibrated("osmfish_cortex", 1000);
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn a_volume_is_calibrated() {
    assert_calibrated("starmap_3d_cortex", 700);
}

// The counts to beat are those of `benches/peers/moran.py`.

#[test]
#[ignore = "needs QDIFF_DATA"]
fn the_olfactory_bulb_gives_more_than_morans_i_and_the_known_genes() {
    let (data, coordinates) = load("mob_rep11");
    let found = fit(&tissue(&coordinates), &data.matrix).significant(0.05);
    let is_found = |name: &str| found.iter().any(|&gene| data.metadata.gene_names[gene] == name);
    assert!(found.len() >= 642, "{}", found.len());
    assert!(["Pcp4", "Apod", "Slc17a7", "Glul"].into_iter().all(is_found));

    let mut spatialde = rows("expected/mob11_spatialde.csv").split_off(1);
    spatialde.retain(|row| row[2].parse::<f64>().unwrap() < 0.05);
    assert_eq!(spatialde.len(), 67);
    assert!(spatialde.iter().filter(|row| is_found(&row[0])).count() >= 59);
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn the_prefrontal_cortex_gives_more_than_morans_i() {
    let (data, coordinates) = load("starmap_mpfc_bz5");
    let found = fit(&tissue(&coordinates), &data.matrix).significant(0.05);
    assert!(found.len() >= 96, "{}", found.len());
}

/// Each section, its domains, and the best ARI that is published or that neighbour averaging gets.
const SECTIONS: [(&str, usize, f64); 4] = [
    ("starmap_mpfc_bz5", 4, 0.84),
    ("starmap_mpfc_bz9", 4, 0.63),
    ("starmap_visual_cortex", 7, 0.73),
    ("osmfish_cortex", 11, 0.50),
];

/// The ARI of each segmentation against the section's published domains.
fn agreements(name: &str, settings: impl IntoIterator<Item = Lds>) -> Array1<f64> {
    let (data, coordinates) = load(name);
    let (truth, tissue) =
        (data.metadata.column("domain").unwrap().to_categorical().0, tissue(&coordinates));
    let expression = normalized(data.matrix);
    let agreement = |lds: Lds| {
        adjusted_rand_index(&lds.fit(&tissue, &expression).unwrap().labels, &truth).unwrap()
    };
    settings.into_iter().map(agreement).collect()
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn domains_agree_with_the_published_ones_at_any_seed() {
    let means = SECTIONS.map(|(name, n_domains, best)| {
        let found =
            agreements(name, (0..3).map(|seed| Lds::default().domains(n_domains).seed(seed)));
        let mean = found.mean().unwrap();
        assert!(mean >= best - 0.05 && found.std(1.0) < 0.03, "{name}: {found:.3}");
        mean
    });
    assert!(means.iter().sum::<f64>() / 4.0 >= 0.78, "{means:.3?}");
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn domains_agree_without_their_number() {
    let found = SECTIONS.map(|(name, ..)| agreements(name, [Lds::default()])[0]);
    assert!(found.iter().sum::<f64>() / 4.0 >= 0.68, "{found:.3?}");
}
