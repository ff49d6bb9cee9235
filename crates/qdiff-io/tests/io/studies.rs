//! Several inputs, joined tables, and parts of an input.

use std::fs;

use ndarray::{Axis, array};
use proptest::prelude::*;
use qdiff_io::{
    Annotations, Base, Column, Dataset, Fate, Output, ReadSettings, Result, Sample,
    read_sample_sheet, read_samples,
};

use crate::support::*;

fn labels(dataset: &Dataset, name: &str) -> Vec<String> {
    let (codes, names) = dataset.metadata.column(name).unwrap().to_categorical();
    codes.into_iter().map(|it| it.map_or("NA".into(), |it| names[it as usize].clone())).collect()
}

fn together(paths: &[std::path::PathBuf]) -> Result<Dataset> {
    read_samples(&Sample::named_by_path(paths), &ReadSettings::default())
}

fn saved(dataset: &Dataset, results: &Annotations<'_>, scratch: &Scratch) -> Dataset {
    let path = scratch.path("saved.h5ad");
    Output::create(&path).unwrap().write_h5ad(Base::Input(&dataset.metadata), results).unwrap();
    read(path).unwrap()
}

fn tenx(scratch: &Scratch, name: &str, features: &str, counts: &[u32]) -> std::path::PathBuf {
    fs::create_dir_all(scratch.path(name)).unwrap();
    let entries: Vec<_> =
        (1..).zip(counts).map(|(gene, count)| format!("{gene} 1 {count}\n")).collect();
    let head =
        format!("%%MatrixMarket matrix coordinate integer general\n{0} 1 {0}\n", counts.len());
    scratch.file(&format!("{name}/matrix.mtx"), head + &entries.concat());
    scratch.file(&format!("{name}/features.tsv"), features);
    scratch.file(&format!("{name}/barcodes.tsv"), "AAAC-1\n");
    scratch.path(name)
}

#[test]
fn genes_are_matched_by_id_and_the_unshared_are_kept_for_the_output() {
    let scratch = Scratch::new();
    let a =
        tenx(&scratch, "a/outs", "ENSG1\tSEPT1\nENSG2\tX\nENSG3\tX\nENSG4\tOLD\n", &[1, 2, 3, 4]);
    let b = tenx(&scratch, "b/outs", "ENSG3.7\tX\nENSG1.2\tSEPTIN1\nENSG2.1\tX\n", &[30, 10, 20]);
    let both = together(&[a, b]).unwrap();
    assert_eq!(dense(&both), array![[1.0, 2.0, 3.0], [10.0, 20.0, 30.0]]);
    assert_eq!(both.metadata.cell_names, ["a_AAAC-1", "b_AAAC-1"]);
    assert_eq!(
        both.metadata.notes[0].to_string().split("; ").nth(1),
        Some("left out 1 gene that another input lacks")
    );

    let output = saved(&both, &Annotations::default(), &scratch);
    assert_eq!(dense(&output).column(3).to_vec(), [4.0, 0.0]);
    assert_eq!(labels(&output, "sample"), ["a", "b"]);
}

#[test]
fn inputs_that_do_not_go_together_are_refused() {
    let scratch = Scratch::new();
    let other = scratch.file("other.csv", "cell,Cd3e,Lyz2\nx,1,2\n");
    assert_refused(together(&[data("csr.h5ad"), other]), "only 0 of its genes");
    assert_refused(together(&[data("csr.h5ad"), data("10x/../csr.h5ad")]), "twice");
    assert_refused(together(&[]), "no input");
    let logs = Dataset {
        scale: qdiff_io::Scale::Log,
        matrix: qdiff_core::Matrix::from_dense((counts() / 7.0).view()).unwrap(),
        ..read(data("csr.h5ad")).unwrap()
    };
    Output::create(scratch.path("logs.h5ad"))
        .unwrap()
        .write_h5ad(Base::Matrix(&logs), &Annotations::default())
        .unwrap();
    assert_refused(together(&[data("csr.h5ad"), scratch.path("logs.h5ad")]), "expected one scale");
}

#[test]
fn inputs_are_named_by_what_tells_them_apart() {
    let names = |paths: &[&str]| {
        Sample::named_by_path(paths).into_iter().map(|it| it.name).collect::<Vec<_>>()
    };
    assert_eq!(
        names(&["GSM1_matrix.mtx.gz", "GSM2_filtered_feature_bc_matrix.h5"]),
        ["GSM1", "GSM2"]
    );
    assert_eq!(names(&["a/count/outs", "b/count/outs"]), ["a", "b"]);
    assert_eq!(names(&["a/1.csv", "a/2.csv", "b/1.csv"]), ["a_1", "a_2", "b_1"]);
    assert_eq!(names(&["scouts.csv", "scouts.h5ad"]), ["input1", "input2"]);
}

#[test]
fn a_sample_sheet_gives_its_columns_and_may_list_lanes() {
    let scratch = Scratch::new();
    scratch.file("x.csv", "cell,A,B\nc,1,2\n");
    scratch.file("y.csv", "cell,B,A\nc,3,4\n");
    let of_sheet = |text| {
        read_samples(&read_sample_sheet(scratch.file("sheet.csv", text))?, &ReadSettings::default())
    };
    let cells =
        of_sheet("Our study\n\nSample;Path;donor;dose\ns1;x.csv;007;0,5\ns2;y.csv;7;\n").unwrap();
    assert_eq!(cells.metadata.cell_names, ["s1_c", "s2_c"]);
    assert_eq!([labels(&cells, "donor"), labels(&cells, "dose")], [["007", "7"], ["0.5", "NA"]]);

    let lanes = of_sheet("sample,path\ns,x.csv\ns,y.csv\n").unwrap();
    assert_eq!([labels(&lanes, "sample"), lanes.metadata.cell_names], [["s", "s"], ["x_c", "y_c"]]);
    assert_refused(of_sheet("sample,where\ns,x.csv\n"), "headed \"path\"");
    assert_refused(of_sheet("sample,path\ns,x.csv\nt,\n"), "line 3");
}

#[test]
fn a_table_is_joined_on_cells_or_on_labels() {
    let scratch = Scratch::new();
    let mut cells = read(scratch.file("cells.csv", "cell,A,B\na,1,2\nb,3,4\nc,5,6\n")).unwrap();
    let mut join = |text| cells.metadata.join(scratch.file("table.csv", text));
    join("qdiff_cluster,barcode\n1,c\n0,a\n1,b\n0,gone\n").unwrap();
    join("Cluster,type/state\n1,T cell\n9,none\n").unwrap();
    assert_refused(join("cell,age\na,1\na,2\n"), "line 3");
    assert_refused(join("cell,age\na-1,1\n"), "\"a-1\"");
    assert_refused(join("cluster,name\n1,T\n1,B\n"), "second row");
    assert!(cells.metadata.notes[1].to_string().ends_with("2 of 3 cells match 1 of its 2 rows"));
    assert_eq!(
        labels(&saved(&cells, &Annotations::default(), &scratch), "type_state"),
        ["NA", "T cell", "T cell"]
    );
}

#[test]
fn a_xenium_folder_gives_its_genes_and_its_cells() {
    let scratch = Scratch::new();
    let features = "ENSG1\tA\tGene Expression\nP\tNegControlProbe_00042\tNegative Control Probe\n\
        U\tUnassignedCodeword_0001\tUnassigned Codeword\nENSG2\tB\tGene Expression\n";
    tenx(&scratch, "cell_feature_matrix", features, &[5, 1, 1, 7]);
    let table = "\"cell_id\",\"x_centroid\",\"y_centroid\",\"cell_area\"\n\"other-1\",0,0,1\n\"AAAC-1\",12.5,40.25,33.5\n";
    scratch.file("cells.csv.gz", gzip(table.as_bytes()));
    let cells = read(scratch.folder()).unwrap();
    assert_eq!(dense(&cells), array![[5.0, 7.0]]);
    assert_eq!(cells.metadata.notes[0].to_string(), "left out 1 Negative Control Probe feature");
    let output = saved(&cells, &Annotations::default(), &scratch).metadata;
    assert_eq!(output.coordinates().unwrap(), Some(array![[12.5, 40.25]]));
    assert_eq!(output.column("cell_area").unwrap(), Column::Float(vec![33.5]));
}

#[test]
fn a_merscope_folder_loses_its_blanks_and_keeps_ids_too_long_for_a_float() {
    let [a, b] = ["1929200800001100001", "1929200800001100002"];
    for (suffix, corner, id) in [("", "cell", "EntityID"), ("_S1R1", "", "")] {
        let scratch = Scratch::new();
        scratch.file(
            &format!("cell_by_gene{suffix}.csv"),
            format!(
                "{corner},Gad1,Blank-0,Sst,Blank-17\n{a},3.0,1.0,0.0,0.0\n{b},0.0,0.0,2.0,1.0\n"
            ),
        );
        scratch.file(&format!("cell_metadata{suffix}.csv"), format!("{id},fov,volume,center_x,center_y,min_x,max_x\n{b},,20.5,3,4,0,9\n{a},1,10.5,1,2,0,9\n"));
        let cells = read(scratch.folder()).unwrap();
        assert_eq!(dense(&cells), array![[3.0, 0.0], [0.0, 2.0]]);
        assert_eq!(cells.metadata.notes[0].to_string(), "left out 2 Blank features");
        assert_eq!(cells.metadata.coordinates().unwrap(), Some(array![[1.0, 2.0], [3.0, 4.0]]));
        assert_eq!(labels(&cells, "volume"), ["10.5", "20.5"]);
    }
}

#[test]
fn cells_that_are_set_aside_stay_listed_and_unselected_ones_do_not() {
    let mut cells = read(data("csr.h5ad")).unwrap();
    cells.retain_cells(|cell| cell >= 3);
    cells.set_aside(|cell| (cell == 1).then_some("odd"));
    let fates: Vec<_> = cells.metadata.listing().into_iter().map(|it| it.1).collect();
    assert_eq!(fates, [Fate::Kept(0), Fate::SetAside("odd"), Fate::Kept(1)]);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn results_on_a_part_go_to_its_rows_and_come_back(keep: [bool; 6], genes: [bool; 4]) {
        let kept: Vec<usize> = (0..6).filter(|&cell| keep[cell]).collect();
        let narrow = |mut dataset: Dataset| {
            dataset.retain_cells(|cell| keep[cell]);
            dataset.retain_genes(|gene| genes[gene]);
            dataset
        };
        let (scratch, part) = (Scratch::new(), narrow(read(data("csr.h5ad")).unwrap()));
        let places = counts().select(Axis(0), &kept);
        let graph = qdiff_core::Matrix::from_dense(places.dot(&places.t()).view()).unwrap();
        let weights = dense(&part).reversed_axes();
        let mut results = Annotations::default();
        results.obs("row", Column::Integer(kept.iter().map(|&it| it as i64).collect()));
        results.obsm("places", places.view()).obsp("graph", graph.as_sprs()).varm("weights", weights.view());

        let whole = saved(&part, &results, &scratch);
        assert_is_the_fixture(&whole);
        let expected = (0..6).map(|cell| if keep[cell] { cell.to_string() } else { "NA".into() });
        prop_assert_eq!(labels(&whole, "row"), expected.collect::<Vec<_>>());
        let again = narrow(whole).metadata;
        prop_assert_eq!(again.embedding("places").unwrap(), places);
        prop_assert_eq!(again.graph("graph").unwrap().to_dense(), graph.to_dense().unwrap());
    }
}
