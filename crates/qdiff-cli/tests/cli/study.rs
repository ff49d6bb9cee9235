use crate::support::{Folder, real};

const CELLS: &str =
    "cell,MT-CO1,a,b,c\ngood,1,5,2,2\ndying,8,1,1,0\nthin,0,3,0,0\nfine,0,1,6,3\nokay,1,2,3,4\n";

#[test]
fn cells_that_fail_keep_their_rows_and_stay_out() {
    let folder = Folder::new();
    folder.write("cells.csv", CELLS);
    let printed = folder.run("qc cells.csv --min-genes 2 --max-mito 20%");
    assert_eq!(printed.column("mito_share"), ["0.1", "0.8", "0", "0", "0.1"]);
    assert_eq!(printed.column("n_counts"), ["10", "10", "3", "10", "10"]);
    assert_eq!(
        printed.column("qc"),
        ["kept", "too mitochondrial", "too few genes", "kept", "kept"]
    );

    folder.run("qc cells.csv --min-genes 2 --max-mito 0.2 --exclude-genes mt-* -o marked.h5ad");
    assert_eq!(folder.read("marked.h5ad").matrix, folder.read("cells.csv").matrix);
    let looser = folder.run("qc marked.h5ad --min-genes 1");
    assert_eq!(looser.column("qc"), ["kept", "too mitochondrial", "kept", "kept", "kept"]);
    let later = folder.run("cluster marked.h5ad");
    assert_eq!(later.column("cluster"), ["0", "", "", "0", "0"]);
    assert_eq!(later.column("qc"), printed.column("qc"));
    assert!(later.summary.contains("3 cells x 3 genes"), "{}", later.summary);
    assert!(
        folder
            .run("cluster marked.h5ad --min-genes 0 --max-mito 1 --exclude-genes=")
            .summary
            .contains("5 cells x 4 genes")
    );
}

#[test]
fn filters_that_cannot_be_meant_are_refused() {
    let folder = Folder::with_cells();
    folder.refuses("qc cells.h5ad --max-mito 10", "0 to 1");
    folder.refuses("qc cells.h5ad --max-mito 10%", "no gene is named like");
    folder.refuses("qc cells.h5ad --exclude-genes absent.txt", "absent.txt");
    folder.refuses("qc cells.h5ad --min-genes 99999", "no cell passes");
    folder.refuses("qc cells.h5ad --where label=type_9", "type_2");
    folder.refuses("qc cells.h5ad --where kind=B", "label");
    folder.refuses("qc cells.h5ad --where label", "=");
}

#[test]
fn a_selection_gives_what_a_file_of_those_cells_gives() {
    let folder = Folder::with_cells();
    folder.run("simulate cells --cells 300 --genes 1500 --types 3 -o cells.csv");
    let (text, codes) = (
        std::fs::read_to_string(folder.path("cells.csv")).unwrap(),
        folder.codes("cells.h5ad", "label"),
    );
    let lines = text.lines().zip([None].into_iter().chain(codes)).filter(|it| it.1 != Some(1));
    folder.write("part.csv", &lines.map(|it| it.0).collect::<Vec<_>>().join("\n"));
    for command in ["graph", "embed"] {
        let selected = folder.run(&format!("{command} cells.h5ad --where label!=type_1"));
        assert!(selected.table == folder.run(&format!("{command} part.csv")).table, "{command}");
    }
    folder.run("cluster cells.h5ad --where LABEL=type_0,type_2 -o cells.h5ad");
    assert!(folder.agreement("cells.h5ad", "qdiff_cluster") > 0.95);
    assert!(folder.run("embed cells.h5ad --where label!=type_1").summary.contains("Reused"));
}

#[test]
fn new_results_leave_the_whole_graph_and_remove_what_they_outdate() {
    let folder = Folder::with_cells();
    let has = |entry| folder.read("cells.h5ad").metadata.uns(entry).unwrap().is_some();
    folder.run("cluster cells.h5ad -o cells.h5ad");
    folder.run("markers cells.h5ad -o cells.h5ad --plot dots.svg");
    folder.run("cluster cells.h5ad --where qdiff_cluster=0 --key-added sub -o cells.h5ad");
    assert!(folder.run("cluster cells.h5ad -o cells.h5ad").summary.contains("Reused"));
    assert!(
        has("qdiff/markers") && has("qdiff_selection/graph") && folder.path("dots.svg").exists()
    );
    folder.run("cluster cells.h5ad --resolution 5 -o cells.h5ad");
    assert!(!has("qdiff/markers"));
}

#[test]
fn a_droplet_matrix_is_refused_until_it_is_filtered() {
    let folder = Folder::new();
    let entries: Vec<_> = (1..=2000)
        .flat_map(|cell| {
            (1..=if cell <= 40 { 300 } else { cell % 4 })
                .map(move |gene| format!("{gene} {cell} {}\n", 1 + gene * cell % 5))
        })
        .collect();
    let names = |count| (0..count).map(|it| format!("n{it}")).collect::<Vec<_>>().join("\n");
    folder.write(
        "matrix.mtx",
        &format!(
            "%%MatrixMarket matrix coordinate integer general\n400 2000 {}\n{}",
            entries.len(),
            entries.concat()
        ),
    );
    folder.write("genes.tsv", &names(400));
    folder.write("barcodes.tsv", &names(2000));
    folder.refuses("cluster matrix.mtx", "unfiltered droplet matrix");
    folder.refuses("qc matrix.mtx --min-genes 200 -o barcodes.tsv", "would be lost");
    folder.run("cluster matrix.mtx --min-genes 200 -o cells.h5ad");
    assert!(folder.run("embed cells.h5ad").summary.contains("Read 40 cells"));
}

#[test]
fn an_output_replaces_none_of_several_inputs() {
    let folder = Folder::with_cells();
    folder.write("sheet.csv", "sample,path\na,cells.h5ad\n");
    folder.refuses("qc --sample-sheet sheet.csv -o cells.h5ad", "would be lost");
    folder.refuses("qc --sample-sheet sheet.csv -o sheet.csv", "would be lost");
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn a_ribosomal_program_is_flagged() {
    let output = Folder::new()
        .command("programs")
        .arg(real("cells/pbmc3k.h5ad"))
        .current_dir(".")
        .output()
        .unwrap();
    let summary = String::from_utf8(output.stderr).unwrap();
    assert!((1..12).contains(&summary.matches("(ribosomal): ").count()), "{summary}");
}
