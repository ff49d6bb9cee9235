//! Telling from a table's names whether its rows are cells or genes.

use super::layout::Layout;
use crate::{Orientation, coordinates::parse_spot};

const CELL_WORDS: [&str; 5] = ["cell", "barcode", "spot", "sample", "patient"];
const GENE_WORDS: [&str; 5] = ["gene", "symbol", "feature", "ensembl", "entrez"];
/// Words that go with either.
const NEUTRAL_WORDS: [&str; 4] = ["name", "id", "index", "row"];
/// Genes that nearly every human or mouse table has, under names that no cell would be given.
const COMMON_GENES: [&str; 6] = ["ACTB", "GAPDH", "MALAT1", "B2M", "EEF1A1", "TMSB4X"];

/// The orientation that the names show, unless they show none or contradict each other.
pub(super) fn detect(layout: &Layout) -> Option<Orientation> {
    let (rows, columns) = (&layout.first_rows, &layout.columns);
    let corner = words(&layout.corner);
    let is_called = |kind: &[&str]| corner.iter().flatten().any(|word| kind.contains(word));
    let in_rows = is_called(&CELL_WORDS) || are_cells(rows) || are_genes(columns);
    let in_columns = is_called(&GENE_WORDS) || are_genes(rows) || are_cells(columns);
    match (in_rows, in_columns) {
        (true, false) => Some(Orientation::Rows),
        (false, true) => Some(Orientation::Columns),
        _ => None,
    }
}

/// Whether a header field says that its column holds names, as `Gene_ID` does.
pub(super) fn is_label(field: &str) -> bool {
    words(field).is_some()
}

/// The known words that a field is made of. `cell_1` is a name and has none.
fn words(field: &str) -> Option<Vec<&'static str>> {
    let letters = field.to_lowercase().replace([' ', '_', '.', '-', '#'], "");
    let (mut rest, mut words) = (letters.as_str(), Vec::new());
    while !rest.is_empty() || words.is_empty() {
        let mut known = CELL_WORDS.iter().chain(&GENE_WORDS).chain(&NEUTRAL_WORDS);
        let word = known.find(|word| rest.starts_with(*word))?;
        words.push(*word);
        rest = &rest[word.len()..];
        rest = rest.strip_prefix('s').filter(|rest| rest.is_empty()).unwrap_or(rest);
    }
    Some(words)
}

fn are_cells(names: &[String]) -> bool {
    most(names, |name| has_barcode(name) || parse_spot(name).is_some() || is_numbered(name, "cell"))
}

fn are_genes(names: &[String]) -> bool {
    let is_common = |name: &&String| COMMON_GENES.iter().any(|it| it.eq_ignore_ascii_case(name));
    most(names, |name| is_ensembl_id(name) || is_numbered(name, "gene"))
        || names.iter().filter(is_common).count() >= 2
}

fn most(names: &[String], test: impl Fn(&str) -> bool) -> bool {
    2 * names.iter().filter(|name| test(name)).count() > names.len()
}

/// As `pbmc_AAACCTGAGAAACCAT-1`.
fn has_barcode(name: &str) -> bool {
    name.split(|letter| !matches!(letter, 'A' | 'C' | 'G' | 'T')).any(|run| run.len() >= 8)
}

/// As `ENSG00000141510` or `ENSMUSG00000059552.13`.
fn is_ensembl_id(name: &str) -> bool {
    let number = name.trim_start_matches(|letter: char| letter.is_ascii_uppercase());
    name.starts_with("ENS") && number.bytes().take_while(u8::is_ascii_digit).count() == 11
}

/// As `cell_17`.
fn is_numbered(name: &str, word: &str) -> bool {
    let stem = name.trim_end_matches(|digit: char| digit.is_ascii_digit());
    stem.len() < name.len()
        && stem.trim_end_matches([' ', '_', '.', '-']).eq_ignore_ascii_case(word)
}
