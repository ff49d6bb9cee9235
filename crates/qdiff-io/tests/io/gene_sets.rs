//! Gene sets in the GMT format.

use proptest::{collection::vec, prelude::*};
use qdiff_io::{GeneSet, Result, read_gene_sets};

use crate::support::*;

const PLAIN: &str = "T cell\tα, β\tCD3E\tCD4\nB cell\t\tMS4A1\n";

fn parse(bytes: impl AsRef<[u8]>) -> Result<Vec<GeneSet>> {
    read_gene_sets(Scratch::new().file("sets.gmt", bytes))
}

fn fields(set: GeneSet) -> Vec<String> {
    [vec![set.name, set.description], set.genes].concat()
}

#[test]
fn the_ways_of_saving_a_file_give_the_same_sets() {
    let utf16 = format!("\u{feff}{PLAIN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants: [Vec<u8>; 10] = [
        PLAIN.into(),
        PLAIN.trim_end().into(),
        PLAIN.replace('\n', "\r\n").into(),
        PLAIN.replace('\n', "\r").into(),
        PLAIN.replace('\n', "\t\t\n\t\t\n\n").replace('\t', " \t ").into(),
        PLAIN.replace("α, β", "\"α, β\"").into(),
        PLAIN.replace("CD4", "CD4,1.0").into(),
        format!("\u{feff}# version 2\n{PLAIN}").into(),
        gzip(PLAIN.as_bytes()),
        utf16,
    ];
    for (at, variant) in variants.iter().enumerate() {
        let sets: Vec<_> = parse(variant).unwrap().into_iter().map(fields).collect();
        let expected = [&["T cell", "α, β", "CD3E", "CD4"][..], &["B cell", "", "MS4A1"]];
        assert_eq!(sets, expected, "variant {at}");
    }
}

#[test]
fn a_set_may_be_empty() {
    assert_eq!(parse(format!("{PLAIN}none\tna\n")).unwrap()[2].genes, [] as [String; 0]);
}

#[test]
fn other_files_are_refused_with_the_cause() {
    assert_refused(parse(""), "found no gene sets");
    assert_refused(parse("T cell\tCD3E\nT cell\tCD4\n"), "found no gene sets");
    assert_refused(parse("T cell,na,CD3E\n"), "line 1: \"T cell,na,CD3E\" has no tab");
    assert_refused(parse(format!("{PLAIN}\tna\tLYZ\n")), "line 3: the first field is empty");
    assert_refused(parse(format!("A\t\"open\tLYZ\n{PLAIN}")), "is not closed");
    assert_refused(parse(b"A\tna\tL\xffZ\n"), "is not UTF-8");
    assert_refused(parse(&gzip(PLAIN.as_bytes())[..20]), "truncated");
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn what_is_written_is_read(lines in vec(vec("[A-Zé][a-z0-9 ._-]{0,6}[0-9]", 3..9), 1..6)) {
        let text: Vec<_> = lines.iter().map(|fields| fields.join("\t")).collect();
        let sets: Vec<_> = parse(text.join("\n"))?.into_iter().map(fields).collect();
        prop_assert_eq!(sets, lines);
    }

    #[test]
    fn any_text_gives_named_sets_or_an_error_with_the_path(text in "[A1,\"# \t\t\r\n]{0,40}") {
        match parse(text) {
            Ok(sets) => prop_assert!(sets.iter().all(|set| !set.name.is_empty())),
            Err(error) => prop_assert!(error.to_string().contains("sets.gmt")),
        }
    }
}
