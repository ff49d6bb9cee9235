use std::{fmt::Write, fs};

use ndarray::{Array2, array, s};
use qdiff_io::{Dataset, Note, Result};

use crate::support::*;

const BANNER: &str = "%%MatrixMarket matrix coordinate integer general\n";
const ENTRIES: &str = "% comment\n3 2 3\n1 1 5\n3 1 6\n2 2 7\n";

/// Reads a folder of two cells and three genes.
fn read_folder(matrix: &str, features: &str) -> Result<Dataset> {
    let scratch = Scratch::new();
    scratch.file("matrix.mtx", matrix);
    scratch.file("genes.tsv", features);
    scratch.file("barcodes.tsv", "x\ny\n");
    read(scratch.folder())
}

fn read_entries(entries: &str) -> Result<Dataset> {
    read_folder(&format!("{BANNER}{entries}"), "A\nB\nC\n")
}

#[test]
fn antibodies_are_left_out_and_counted() {
    for name in ["10x", "10x/matrix.mtx.gz", "10x_v3.h5"] {
        let dataset = read(data(name)).unwrap();
        assert_is_the_fixture(&dataset);
        assert_eq!(dataset.metadata.gene_ids.unwrap()[2], "ENSG00000000003");
        let note = Note::FeaturesLeftOut { kind: "Antibody Capture".into(), count: 1 };
        assert_eq!(dataset.metadata.notes, [note]);
    }
}

#[test]
fn genomes_are_joined_on_the_barcode_or_read_alone() {
    let joined = read(data("10x_v2.h5")).unwrap();
    let order = [0, 1, 2, 4, 5, 3];
    assert_eq!(joined.metadata.cell_names, order.map(|cell| cells()[cell].clone()));
    assert_eq!(dense(&joined), counts().select(ndarray::Axis(0), &order));
    assert_eq!(joined.metadata.notes, [Note::GenomesJoined(strings(&["hg19", "mm10"]))]);

    let mouse = read_layer(data("10x_v2.h5"), "mm10").unwrap();
    assert_eq!(dense(&mouse), counts().slice(s![.., 2..]).select(ndarray::Axis(0), &[0, 3, 4]));
    assert_eq!(mouse.metadata.gene_names, GENES[2..]);
}

#[test]
fn features_have_one_two_or_three_columns() {
    let matrix = format!("{BANNER}{ENTRIES}");
    let ids = Some(strings(&["a", "b", "c"]));
    let typed = "a\tA\tGene Expression\nb\tB\tGene Expression\nc\tA\tGene Expression\tchr1\n";
    for (features, ids) in
        [("A\nB\nA", &None), ("\u{feff}a\tA\r\nb\tB\r\nc\tA\r\n\r\n", &ids), (typed, &ids)]
    {
        let metadata = read_folder(&matrix, features).unwrap().metadata;
        assert_eq!((metadata.gene_names, &metadata.gene_ids), (strings(&["A", "B", "A"]), ids));
        assert_eq!(metadata.notes[0].to_string(), "kept 1 gene with a repeated name (A)");
    }
    assert_refused(read_folder(&matrix, "a\tA\nB\nc\tC\n"), "genes.tsv, line 2: 1 fields");
    assert_refused(read_folder(&matrix, "a,A\nb,B\nc,C\n"), "line 1: expected tabs");
    assert_refused(read_folder(&matrix, &"a\tA\tPeaks\n".repeat(3)), "found Peaks");
}

#[test]
fn prefixed_samples_are_found_and_several_must_be_told_apart() {
    let scratch = Scratch::new();
    assert_refused(read(scratch.folder()), "no matrix.mtx or matrix.mtx.gz");
    let part = |name: &str| fs::read(data("10x").join(name)).unwrap();
    let matrix = scratch.file("GSM1_matrix.mtx.gz", part("matrix.mtx.gz"));
    scratch.file("GSM1_features.tsv.gz", gzip(&part("features.tsv")));
    assert_refused(read(scratch.folder()), "looked for GSM1_barcodes.tsv, GSM1_barcodes.tsv.gz");
    scratch.file("GSM1_barcodes.tsv.gz", part("barcodes.tsv"));
    assert_is_the_fixture(&read(scratch.folder()).unwrap());

    scratch.file("GSM2_matrix.mtx", "");
    assert_refused(read(scratch.folder()), "one: GSM1_matrix.mtx.gz, GSM2_matrix.mtx");
    assert_is_the_fixture(&read(matrix).unwrap());
}

#[test]
fn entries_may_come_in_any_order_and_spelling() {
    for entries in [
        ENTRIES,
        "3 2 3\n2 2 7\n3 1 6\n1 1 5",
        "\r\n 3  2  4 \r\n1\t1\t2\r\n\r\n3 1 6.0\r\n2 2 0.7e1\r\n1 1 3\r\n",
        "2 3 3\n1 1 5\n1 3 6\n2 2 7\n",
    ] {
        assert_eq!(dense(&read_entries(entries).unwrap()), array![[5., 0., 6.], [0., 7., 0.]]);
    }
    assert_eq!(dense(&read_entries("3 2 0\n").unwrap()), Array2::<f32>::zeros((2, 3)));
}

#[test]
fn a_matrix_that_contradicts_itself_is_refused() {
    for (entries, expected) in [
        ("", "ends before the matrix's size"),
        ("3 2\n", "line 2: \"3 2\"; expected the rows, columns and entries"),
        ("3 1000000000000 1\n1 1 1\n", "3 x 1000000000000, but there are 3 features and 2"),
        ("3 2 1000000000000000\n1 1 1\n", "cannot have"),
        ("3 2 2\n1 1 1\n", "promises 2 entries, but there are 1"),
        ("3 2 1\n1 1 1\n2 1 1\n", "promises 1 entries, but there are 2"),
        ("3 2 1\n4 1 1\n", "line 3: \"4 1 1\"; expected a row from 1 to 3"),
        ("3 2 1\n1 0 1\n", "a column from 1 to 2"),
        ("3 2 1\n1 1\n", "line 3"),
        ("3 2 1\n3 2 inf\n", "cell \"y\", gene \"C\" holds inf"),
    ] {
        assert_refused(read_entries(entries), expected);
    }
    let symmetric = BANNER.replace("general", "symmetric") + ENTRIES;
    assert_refused(read_folder(&symmetric, "A\nB\nC\n"), "line 1");
}

#[test]
fn a_long_matrix_keeps_its_entries_and_line_numbers_across_blocks() {
    const LEN: usize = 1_000_000;
    let mut entries = format!("3 2 {LEN}\n");
    for entry in 0..LEN {
        writeln!(entries, "{} {} 1", 1 + entry % 2, 1 + 2 * entry / LEN).unwrap();
    }
    let row = [250_000.0, 250_000.0, 0.0];
    assert_eq!(dense(&read_entries(&entries).unwrap()), array![row, row]);
    assert_refused(read_entries(&(entries + "oops\n")), "line 1000003: \"oops\"");
}
