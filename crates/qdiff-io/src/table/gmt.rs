//! Gene sets in the GMT format: a name, a description and the genes on each line, between tabs.

use std::path::Path;

use super::{
    layout::read_sample,
    numbers::is_number,
    records::{Dialect, Record, Records},
};
use crate::{Error, Result, text};

const EXPECTED: &str = "expected a name, a description and genes, separated by tabs";

/// A named set of genes.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct GeneSet {
    /// The name of the set.
    pub name: String,
    /// Free text, often a link or nothing.
    pub description: String,
    /// The genes as the file names them, in its order.
    pub genes: Vec<String>,
}

impl AsRef<[String]> for GeneSet {
    fn as_ref(&self) -> &[String] {
        &self.genes
    }
}

/// Reads the gene sets in a `.gmt` file, gzip or not, in the file's order.
///
/// Each line holds a name, a description and genes, separated by tabs. Blank lines, lines that start
/// with `#`, empty fields and spaces around a field are ignored, and so are the weights that Enrichr
/// appends to genes (`CD4,1.0`). Time and memory are linear in the text.
///
/// # Errors
/// If the file cannot be read, holds no gene, or has a line without a name or without a tab.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("sets.gmt");
/// std::fs::write(&path, "T cell\tmarkers\tCD3E\tCD4\nB cell\t\tMS4A1\n")?;
/// let sets = qdiff_io::read_gene_sets(&path)?;
/// assert_eq!(sets[0].genes, ["CD3E", "CD4"]);
/// assert_eq!(sets[1].name, "B cell");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_gene_sets(path: impl AsRef<Path>) -> Result<Vec<GeneSet>> {
    let path = path.as_ref();
    let dialect = Dialect::new(b'\t', &read_sample(path)?);
    let mut records = Records::new(path, text::open(path)?, dialect);
    let mut sets = Vec::new();
    while let Some(record) = records.next()? {
        if !record.fields().next().is_some_and(|first| first.starts_with(b"#")) {
            sets.push(parse(path, record)?);
        }
    }
    if sets.iter().all(|set| set.genes.is_empty()) {
        return Err(Error::unsupported(path, format!("found no gene sets; {EXPECTED}")));
    }
    Ok(sets)
}

fn parse(path: &Path, record: &Record) -> Result<GeneSet> {
    let refuse = |problem: String| Err(Error::line(path, record.line, problem));
    // An open quotation mark would swallow the sets after it.
    if let Some(field) = record.fields().find(|field| field.contains(&b'\t')) {
        return refuse(format!("the quotation mark before {} is not closed", text::quote(field)));
    }
    let name = record.name(path, 0)?;
    if name.is_empty() {
        return refuse(format!("the first field is empty; {EXPECTED}"));
    }
    if record.len() == 1 {
        return refuse(format!("{} has no tab; {EXPECTED}", text::quote(name.as_bytes())));
    }
    let mut genes = Vec::new();
    for field in record.fields().skip(2).filter(|field| !field.is_empty()) {
        genes.push(without_weight(text::name(path, record.line, field)?).into());
    }
    Ok(GeneSet { name, description: record.name(path, 1)?, genes })
}

fn without_weight(field: &str) -> &str {
    let weighted = field.split_once(',').filter(|(_, weight)| is_number(weight.as_bytes()));
    weighted.map_or(field, |(gene, _)| gene)
}
