use std::io;

use ndarray::array;
use proptest::prelude::*;
use qdiff_io::{
    Dataset, Field, Note, Orientation, ReadSettings, Result, Scale, TableWriter, write_matrix_table,
};

use crate::support::*;

fn read_text(text: impl AsRef<[u8]>) -> Result<Dataset> {
    let settings = ReadSettings::default().scale(Scale::Counts);
    qdiff_io::read(Scratch::new().file("table", text), &settings)
}

#[test]
fn tables_from_pandas_read_either_way_round() {
    for name in ["cells.csv", "genes.tsv.gz", "german.csv"] {
        assert_is_the_fixture(&read(data(name)).unwrap());
    }
}

#[test]
fn every_way_of_saving_a_table_gives_the_same() {
    let plain = "cell,A,B\ncell1,1.5,0\ncell2,0,20\n";
    let utf16_be = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    let texts = [
        plain.trim_end().into(),
        plain.replace(',', "\t"),
        plain.replace(',', "|"),
        plain.replace(',', " , "),
        plain.replace(',', "   "),
        plain.replace(',', ";").replace('.', ","),
        plain.replace("1.5", "\"1,5\""),
        plain.replace("1.5", "+15e-1"),
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', ",,\n\n,,,,\n"),
        format!("\u{feff}{plain}"),
        format!("Counts\n\n{plain}"),
        format!("Counts,,\nof March, 2024\n{plain}"),
        "\"A\" \"B\"\r\n\"cell1\" 1.5 0\r\n\"cell2\" 0 20\r\n".into(),
        "# from R\nA\tB\ncell1\t1.5\t0\ncell2\t0\t20\n".into(),
        "Gene.Symbol,cell1,cell2\nA,1.5,0\nB,0,20\n".into(),
    ];
    let (start, end) = plain.as_bytes().split_at(12);
    let encoded = [utf16_be(&format!("\u{feff}{plain}")), [gzip(start), gzip(end)].concat()];
    for bytes in texts.map(String::into_bytes).into_iter().chain(encoded) {
        let text = String::from_utf8_lossy(&bytes);
        let dataset = read_text(&bytes).unwrap_or_else(|error| panic!("{text:?}: {error}"));
        assert_eq!(dense(&dataset), array![[1.5, 0.0], [0.0, 20.0]], "{text:?}");
        assert_eq!(dataset.metadata.cell_names, ["cell1", "cell2"], "{text:?}");
        assert_eq!(dataset.metadata.gene_names, ["A", "B"], "{text:?}");
    }
    assert_eq!(
        read_text(format!("Title\n{plain}")).unwrap().metadata.notes,
        [Note::TitleSkipped(1)]
    );
}

#[test]
fn the_orientation_comes_from_the_names_or_is_asked_for() {
    let table = |corner: &str, [a, b]: [&str; 2], [x, y]: [&str; 2]| {
        format!("{corner},{x},{y}\n{a},1,2\n{b},3,4\n")
    };
    let cells_in = |text: String| {
        let is_transposed = dense(&read_text(text)?)[[0, 1]] == 3.0;
        Ok(if is_transposed { Orientation::Columns } else { Orientation::Rows })
    };
    let plain = ["p", "q"];
    for (names, as_rows, as_columns) in [
        (["s1_AAACCTGAGAAA-1", "s1_TTTCCTGAGAAA-1"], Orientation::Rows, Orientation::Columns),
        (["16.92x9.015", "17x9"], Orientation::Rows, Orientation::Columns),
        (["ENSG00000141510", "ENSMUSG00000059552.13"], Orientation::Columns, Orientation::Rows),
        (["Actb", "Gapdh"], Orientation::Columns, Orientation::Rows),
    ] {
        assert_eq!(cells_in(table("", names, plain)).unwrap(), as_rows);
        assert_eq!(cells_in(table("", plain, names)).unwrap(), as_columns);
    }
    assert_eq!(cells_in(table("Barcodes", plain, plain)).unwrap(), Orientation::Rows);
    assert_eq!(cells_in(table("gene_id", ["7", "9"], ["0", "1"])).unwrap(), Orientation::Columns);

    for unclear in [table("name", plain, plain), table("cell", ["Actb", "Gapdh"], plain)] {
        assert_refused(cells_in(unclear.clone()), "--cells-in rows|columns");
        let settings = ReadSettings::default().cells_in(Orientation::Columns);
        let dataset = qdiff_io::read(Scratch::new().file("table", unclear), &settings).unwrap();
        assert_eq!(dense(&dataset), array![[1.0, 3.0], [2.0, 4.0]]);
    }
}

#[test]
fn what_could_be_misread_is_refused_with_its_line() {
    for (text, expected) in [
        ("cell,A,B\r\n\r\nx,1,2\r\ny,NA,2\r\n", "line 4: cell \"y\", gene \"A\" holds \"NA\""),
        ("gene,x,y\nA,1,\nB,1,\n", "line 2: cell \"y\", gene \"A\" holds \"\""),
        ("gene,x,y\nA,1,nan\n", "cell \"y\", gene \"A\" holds NaN"),
        ("cell,A\nx,1e50\n", "holds inf"),
        ("cell,A,B\nx,1,2\ny,1,2\nz,1", "line 4: \"z\" has 1 values; expected 2"),
        ("cell,A,B\nx,1,2\ny,1,2,3\nz,1,2\n", "line 3: \"y\" has 3 values; expected 2"),
        ("cell,A,B\nx,1,2,3\ny,1,2,3\n", "the header has 3 fields, but the lines below have 4"),
        ("cell,A,,C\nx,1,2,3\n", "field 3 of the header is empty"),
        ("cell,A\n,1\n", "line 2: the first field is empty"),
        ("cell,A\nx,1\nTotal,1\n", "line 3: \"Total\" is neither a cell nor a gene"),
        ("cell,A,total\nx,1,1\n", "line 1: the column \"total\""),
        ("cell1,1,2\ncell2,3,4\n", "line 1: this line holds numbers"),
        ("ACTB,GAPDH,B2M\n1,2,3\n", "the first column, \"ACTB\", holds numbers"),
        ("cell\tA\nx\t1,234\n", "line 2: \"1,234\" could be a fraction or thousands"),
        ("cell;A\nx;1.234\n", "line 2: \"1.234\" could be a fraction or thousands"),
        ("cell;A\nx;1.5\ny;1,5\n", "line 3: \"1,5\" has a comma, but \"1.5\" has a point"),
        ("cell,A,B\n", "found no table of numbers"),
    ] {
        assert_refused(read_text(text), expected);
    }
    assert_refused(read_text(b"cell,M\xf8\nx,1\n"), "save the file as UTF-8");
    assert_refused(read(Scratch::new().file("table", "cell,A\nx,0.5\n")), "--scale counts|log");
}

#[test]
fn fields_are_written_short_and_never_as_formulas() {
    let mut table = TableWriter::new(Vec::new(), ["@a", "b", "c"], b'\t').unwrap();
    table.row(&[Field::Integer(-3), Field::Float(-2.0), Field::Double(1e-300)]).unwrap();
    table.row(&[Field::Text("-3"), Field::Float(f32::NAN), Field::Text("'+\"")]).unwrap();
    assert_refused(table.row(&[Field::Missing]), "1 fields for 3 columns");
    let text = String::from_utf8(table.finish().unwrap()).unwrap();
    assert_eq!(text, "'@a\tb\tc\n-3\t-2\t1e-300\n'-3\t\t\"''+\"\"\"\n");
}

#[test]
fn a_closed_pipe_is_an_error_that_says_so() {
    let (reader, writer) = io::pipe().unwrap();
    drop(reader);
    let mut table = TableWriter::new(writer, ["a"], b',').unwrap();
    let error = std::iter::repeat_with(|| table.row(&[Field::Integer(1)])).find_map(Result::err);
    assert!(error.unwrap().is_broken_pipe());
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_table_round_trips(dataset in datasets(1), tabs: bool) {
        let text = write_matrix_table(Vec::new(), &dataset, if tabs { b'\t' } else { b',' }).unwrap();
        assert_same(&read_any_scale(Scratch::new().file("table", text)).unwrap(), &dataset);
    }
}
