//! Finding which columns of a table hold the names and the coordinates.

use std::path::Path;

use crate::{
    Error, Result,
    error::list,
    table::{
        layout::{DELIMITERS, read_sample},
        numbers::is_number,
        orientation::is_label,
        records::{Dialect, Record, Records},
    },
    text::{parse_digits, quote},
};

const AXES: [&str; 3] = ["x", "y", "z"];
/// Words that may go with an axis. `umap` and `min` are not among them. Longer forms come first.
const QUALIFIERS: &str = "coordinates coordinate coords coord centroid center centre position \
    location spatial global local pixels pixel microns micron cell pos px um µm μm mm";

pub(super) struct Columns {
    pub(super) dialect: Dialect,
    /// The number of records above the first cell.
    pub(super) skipped: usize,
    /// The heading of each column.
    pub(super) headings: Vec<String>,
    /// The columns of x, y and perhaps z.
    pub(super) axes: Vec<usize>,
}

impl Columns {
    pub(super) fn detect(path: &Path) -> Result<Self> {
        let sample = read_sample(path)?;
        for delimiter in DELIMITERS {
            let dialect = Dialect::new(delimiter, &sample);
            if let Some((skipped, headings)) = find_header(path, &sample, dialect)? {
                let axes = AXES.iter().filter_map(|axis| column(path, &headings, axis).transpose());
                let axes = axes.collect::<Result<_>>()?;
                return Ok(Self { dialect, skipped, headings, axes });
            }
        }
        let first_line = sample.trim_ascii().split(|&byte| byte == b'\n').next();
        let problem = format!(
            "cannot tell which columns are the coordinates; expected a header such as \
             cell,x,y but the file starts with {}",
            quote(first_line.unwrap_or_default())
        );
        Err(Error::unsupported(path, problem))
    }

    /// The columns that may hold the cells' names: the first, and those headed like `cell_id`.
    pub(super) fn names(&self) -> impl Iterator<Item = usize> {
        (0..self.headings.len())
            .filter(|&at| !self.axes.contains(&at) && (at == 0 || is_label(&self.headings[at])))
    }
}

/// The number of records down to the first that has headings for x and y, and its headings.
fn find_header(
    path: &Path,
    sample: &[u8],
    dialect: Dialect,
) -> Result<Option<(usize, Vec<String>)>> {
    const MOST_TITLES: usize = 20;
    let mut records = Records::new(path, sample, dialect);
    for titles in 0..=MOST_TITLES {
        let Some(record) = records.next()? else { break };
        if titles == 0 && is_visium_spot(record) {
            let headings = ["barcode", "in_tissue", "array_row", "array_col", "y", "x"];
            return Ok(Some((0, headings.map(String::from).into())));
        }
        let fields = record.fields().take(record.width());
        let mut headings: Vec<String> =
            fields.map(|field| String::from_utf8_lossy(field).into()).collect();
        if AXES[..2].iter().all(|axis| headings.iter().any(|it| axis_of(it) == *axis)) {
            // R leaves out the heading of the names.
            let is_short = records.next()?.is_some_and(|row| row.width() > headings.len());
            if is_short && !is_label(&headings[0]) {
                headings.insert(0, String::new());
            }
            return Ok(Some((titles + 1, headings)));
        }
    }
    Ok(None)
}

/// Whether this is a line of Space Ranger's positions, which had no header before version 2.
fn is_visium_spot(record: &Record) -> bool {
    let fields: Vec<_> = record.fields().take(record.width()).collect();
    matches!(fields[..], [barcode, b"0" | b"1", row, column, y, x]
        if !is_number(barcode)
            && parse_digits(row).and(parse_digits(column)).is_some()
            && is_number(y)
            && is_number(x))
}

/// The one column of an axis, if it has any.
fn column(path: &Path, headings: &[String], axis: &str) -> Result<Option<usize>> {
    let found: Vec<_> = (0..headings.len()).filter(|&at| axis_of(&headings[at]) == axis).collect();
    if found.len() > 1 {
        let rivals: Vec<_> = found.iter().map(|&at| format!("{:?}", headings[at])).collect();
        let problem = format!("several columns could be {axis}: {}; keep one", list(&rivals));
        return Err(Error::unsupported(path, problem));
    }
    Ok(found.first().copied())
}

/// What is left of a heading without its qualifiers: `x` of `CenterX_global_px`.
fn axis_of(heading: &str) -> String {
    let letters = heading.to_lowercase().replace(|it: char| !it.is_alphanumeric(), "");
    match letters.as_str() {
        "pxlcolinfullres" | "imagecol" => "x".into(),
        "pxlrowinfullres" | "imagerow" => "y".into(),
        _ => QUALIFIERS.split(' ').fold(letters, |rest, word| rest.replace(word, "")),
    }
}
