use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use super::Sheet;
use crate::{Column, Field, Result, TableWriter};

fn read(bytes: impl AsRef<[u8]>) -> Result<Sheet> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Sheet::read(&file)
}

#[test]
fn every_dialect_gives_the_same_columns() {
    let plain = "id,dose,site\na,0.5,left colon\nb,NA,rectum\nc,2,\n";
    let utf16 = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        plain,
        "id;dose;site\r\na;0,5;left colon\r\nb;-;rectum\r\nc;2;N/A\r\n",
        "Our samples,,\nExported,today,\n,,\nid,dose,site,\na,0.5,left colon,\n\nb,,rectum,\nc,2,,\n",
        "#Name\tDose\tSite\n#STRING\tNUMBER\tSTRING\nid\tdose\tsite\na\t.5\tleft colon\nb\t[Not Available]\trectum\nc\t2\t\n",
        "\"id\" \"dose\" \"site\"\n\"1\" \"a\" 0.5 \"left colon\"\n\"2\" \"b\" NA \"rectum\"\n\"3\" \"c\" 2 NA\n",
        "dose,site\na,0.5,left colon\nb,nan,rectum\nc,2.0,NA\n",
    ];
    for bytes in texts.map(Vec::from).into_iter().chain([utf16]) {
        let sheet = read(&bytes).unwrap();
        let doses = sheet.column("dose").unwrap().numbers().unwrap();
        assert_eq!(format!("{doses:?}"), "[0.5, NaN, 2.0]");
        let sites: Vec<_> = sheet.column("site").unwrap().texts().collect();
        assert_eq!(sites, [Some("left colon"), Some("rectum"), None]);
    }
}

#[test]
fn a_table_needs_no_numbers() {
    for text in
        ["cell,type\na,B; naive\nb,T; memory\n", "Types\ncell\ttype\na\tB; naive\nb\tT; memory\n"]
    {
        let sheet = read(text).unwrap();
        assert_eq!(sheet.headings(), ["cell", "type"]);
        assert_eq!(sheet.column("type").unwrap().labels().1, ["B; naive", "T; memory"]);
    }
    assert_eq!(read("type,site\na,B,left\nb,T,right\n").unwrap().headings(), ["", "type", "site"]);
}

#[test]
fn labels_and_numbers_are_told_apart() {
    let sheet = read("id,er,stage,age\n1,+,10,61\n2,-,2.0,>89\n3,None,2,70\n").unwrap();
    let column = |name| sheet.column(name).unwrap();
    assert!(
        matches!(column("er").typed().unwrap(), Column::Categorical { categories, .. } if categories.len() == 3)
    );
    assert_eq!(
        column("stage").labels(),
        (vec![Some(1), Some(0), Some(0)], vec!["2".into(), "10".into()])
    );
    assert!(
        column("age").typed().unwrap_err().to_string().contains("line 3: \"age\" holds \">89\"")
    );
}

#[test]
fn doubtful_tables_are_refused_with_the_cause() {
    let doses = |text: &str| read(text).and_then(|it| it.column("dose")?.numbers());
    for (text, cause) in [
        ("id;dose\na;1,234\nb;5\n", "could be a fraction or thousands"),
        ("id,dose\na,1\nb,2,5\nc,3\n", "line 3: 3 fields; expected 2"),
        ("id,dose,x\na,1,1\nb,2\nc,3,1\n", "line 3: 2 fields; expected 3"),
        ("id,dose\na,1\nTotal,1\n", "row of sums"),
        ("id,dose\na,inf\n", "expected a number"),
        ("a,1,2\nb,3,4\n", "expected a header"),
        ("id,dose,dose\na,1,2\n", "two columns"),
        ("id,doses\na,1\n", "it has id, doses"),
        ("id,dose\n", "no rows"),
    ] {
        let message = doses(text).unwrap_err().to_string();
        assert!(message.contains(cause), "{text:?}: {message}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_written_is_read_back(rows in vec(("[=+'x][a-c,;\" é]{0,6}z", -1e9..1e9), 1..20)) {
        let mut table = TableWriter::new(Vec::new(), ["name", "value"], b',').unwrap();
        for (name, value) in &rows {
            table.row(&[Field::Text(name), Field::Double(*value)]).unwrap();
        }
        let sheet = read(table.finish().unwrap()).unwrap();
        let names = sheet.column("name").unwrap().texts().flatten().map(String::from);
        prop_assert_eq!(names.zip(sheet.column("value").unwrap().numbers().unwrap()).collect::<Vec<_>>(), rows);
    }

    #[test]
    fn no_text_panics(text in "[a1#,;\t \"\r\n.-]{0,40}") {
        if let Ok(sheet) = read(text) {
            prop_assert!(sheet.first_column().texts().len() > 0);
            prop_assert!(sheet.columns().all(|it| it.labels().0.len() == sheet.n_rows()));
        }
    }
}
