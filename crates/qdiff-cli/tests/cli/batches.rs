//! `--batch` and `--replicate`.

use std::fs;

use qdiff::{
    io::{Annotations, Column, Dataset, Metadata, Scale},
    pipeline::Destination,
    sim::{CellSimulator, SimulatedStudy, StudySimulator},
};

use crate::support::{Folder, Printed, real};

const TREATED: &str = "markers study.h5ad --by condition --between 1 0";

/// Writes `study.h5ad`, with the columns `label`, `condition`, and `donors` for the donors.
fn folder_with(study: &StudySimulator, donors: &str) -> (Folder, SimulatedStudy) {
    let (folder, study) = (Folder::new(), study.simulate().unwrap());
    let matrix = study.cells.counts.clone();
    let names = |count: usize| (0..count).map(|it| format!("n{it}")).collect();
    let metadata = Metadata::new(names(matrix.n_cells()), names(matrix.n_genes()));
    let mut columns = Annotations::default();
    for (name, codes) in
        [("label", &study.cells.types), ("condition", &study.conditions), (donors, &study.donors)]
    {
        columns.obs(name, Column::Integer(codes.iter().map(|&it| it.into()).collect()));
    }
    let (file, dataset) =
        (folder.path("study.h5ad"), Dataset { matrix, scale: Scale::Counts, metadata });
    Destination::file(file).unwrap().save_dataset(&dataset, &columns).unwrap();
    (folder, study)
}

/// Four types in two lanes, of which one type is in one lane alone.
fn lanes() -> Folder {
    let cells = CellSimulator::new(400, 1500).types(4);
    folder_with(&StudySimulator::new(cells, 2).effect(0.3).private_types(1), "lane").0
}

fn donors(count: usize) -> StudySimulator {
    StudySimulator::new(CellSimulator::new(800, 600).types(2).genes_per_cell(250.0), count)
}

fn discoveries(printed: &Printed) -> Vec<usize> {
    let rows = printed.column("gene").into_iter().zip(printed.column("fdr"));
    let found = rows.filter(|it| it.1.parse::<f64>().unwrap() <= 0.05);
    found.map(|it| it.0[1..].parse().unwrap()).collect()
}

#[test]
fn clusters_are_types_and_not_batches() {
    let folder = lanes();
    folder.run("cluster study.h5ad -o plain.h5ad");
    let summary = folder.run("cluster study.h5ad --batch lane -o corrected.h5ad").summary;
    assert!(summary.contains("the 2 batches of \"lane\""), "{summary}");
    let [plain, corrected] =
        ["plain.h5ad", "corrected.h5ad"].map(|it| folder.agreement(it, "qdiff_cluster"));
    assert!(plain < 0.85 && corrected > 0.98, "{plain}, {corrected}");
}

#[test]
fn a_stored_graph_serves_only_the_same_batches() {
    let folder = lanes();
    folder.run("graph study.h5ad --batch lane -o stored.h5ad");
    for command in ["cluster", "programs --rank 4", "embed"] {
        let [built, reused] =
            ["study", "stored"].map(|it| folder.run(&format!("{command} {it}.h5ad --batch lane")));
        assert!(reused.summary.contains("Reused") && reused.table == built.table, "{command}");
        let plain = folder.run(&format!("{command} stored.h5ad"));
        assert!(plain.summary.contains("Built") && plain.table != built.table, "{command}");
    }
    assert!(folder.run("graph stored.h5ad --batch label").summary.contains("Built"));
}

#[test]
fn batches_that_cannot_be_corrected_are_refused() {
    let folder = lanes();
    folder.refuses("cluster study.h5ad --batch plate", "lane");
    folder.refuses("cluster study.h5ad --batch lane --method paper", "no correction for batches");
    folder.refuses("cluster study.h5ad --batch lane --graph connectivities", "--batch");
}

#[test]
fn groups_of_whole_samples_are_tested_on_sums_unless_told_otherwise() {
    let folder = folder_with(&donors(8), "donor_id").0;
    let default = folder.run(TREATED);
    assert!(default.summary.contains("4 against 4 replicates"), "{}", default.summary);
    assert_eq!(default.table, folder.run(&format!("{TREATED} --replicate donor_id")).table);
    assert_eq!(discoveries(&default), [0; 0]);

    let of_cells = folder.run(&format!("{TREATED} --per-cell"));
    assert!(discoveries(&of_cells).len() > 20 && of_cells.summary.contains("--replicate donor_id"));
    let of_types = folder.run("markers study.h5ad --by label").summary;
    assert!(of_types.contains("cells count as independent"), "{of_types}");
}

#[test]
fn pairs_are_tested_within_types_and_their_sums_exported() {
    let (folder, study) = folder_with(&donors(4).paired(true).responding(60, 3.0), "who");
    let printed = folder.run(&format!("{TREATED} --replicate who --within label --sums sums.csv"));
    assert_eq!(printed.summary.matches("4 pairs").count(), 2, "{}", printed.summary);
    let (right, wrong): (Vec<_>, Vec<_>) =
        discoveries(&printed).into_iter().partition(|&gene| study.log2_folds[gene] != 0.0);
    assert!(right.len() > 60 && 8 * wrong.len() < right.len(), "{right:?}, {wrong:?}");

    let sums = fs::read_to_string(folder.path("sums.csv")).unwrap();
    assert!(sums.starts_with("replicate,group,level,cells,n0,") && sums.lines().count() == 17);
    for line in sums.lines().skip(1) {
        let row: Vec<f32> = line.split(',').map(|it| it.parse().unwrap()).collect();
        let key =
            |cell: usize| [study.donors[cell], study.conditions[cell], study.cells.types[cell]];
        let mut wanted = vec![0.0; 601];
        for cell in (0..800).filter(|&cell| key(cell).map(|it| it as f32) == row[..3]) {
            wanted[0] += 1.0;
            study.cells.counts.row(cell).iter().for_each(|(gene, it)| wanted[1 + gene] += it);
        }
        assert!(row[3..] == wanted, "{:?}", &row[..4]);
    }
}

#[test]
fn tests_without_replicates_are_refused() {
    let folder = folder_with(&donors(2), "sample").0;
    folder.refuses(TREATED, "--per-cell");
    folder.refuses(&format!("{TREATED} --replicate patient"), "sample");
    folder.refuses(&format!("{TREATED} --replicate sample --per-cell"), "--replicate");
    folder.refuses("markers study.h5ad --by label --sums sums.csv", "--replicate");
    assert!(!folder.path("sums.csv").exists());
}

#[test]
fn clusters_that_coincide_with_samples_have_markers() {
    let cells = CellSimulator::new(200, 1000).types(2);
    let folder = folder_with(&StudySimulator::new(cells, 2).private_types(2), "sample").0;
    let summary = folder.run("run study.h5ad -o found").summary;
    assert!(summary.contains("in 2 comparisons"), "{summary}");
    folder.run("cluster study.h5ad -o study.h5ad");
    assert!(folder.agreement("study.h5ad", "qdiff_cluster") > 0.999);
    assert!(discoveries(&folder.run("markers study.h5ad")).len() > 20);
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn stimulated_and_resting_blood_cells_cluster_by_type() {
    let folder = Folder::new();
    let mut command = folder.command("cluster --quiet --batch condition -o kang.h5ad");
    assert!(command.arg(real("cells/kang_ifnb.h5ad")).status().unwrap().success());
    // Without the correction it is 0.5, and scanpy with Harmony reaches 0.6.
    assert!(folder.agreement("kang.h5ad", "qdiff_cluster") > 0.75);
}
