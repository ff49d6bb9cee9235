//! Tables of delimited text: a header of names, then a name and its numbers on each line.

mod formula;
mod gmt;
mod layout;
mod numbers;
mod orientation;
mod positions;
mod records;
mod sheet;
mod write;

use std::path::Path;

use qdiff_core::Matrix;

pub use self::gmt::{GeneSet, read_gene_list, read_gene_sets};
pub use self::positions::read_coordinates;
pub use self::sheet::{Sheet, SheetColumn};
pub use self::write::{Field, TableWriter, write_matrix_table};
use self::{layout::Layout, numbers::Numbers, records::Records};
use crate::{
    Error, Metadata, Note, Orientation, ReadSettings, Result, allocate,
    read::{Contents, STAGE},
    sparse::{ENTRY_BYTES, SparseRows},
    text::{self, quote},
};

pub(crate) fn read(path: &Path, settings: &ReadSettings) -> Result<Contents> {
    let layout = Layout::detect(path)?;
    let cells_in = settings.cells_in.or_else(|| orientation::detect(&layout));
    let cells_in = cells_in.ok_or_else(|| Error::UnknownOrientation {
        path: path.into(),
        row: layout.first_rows[0].clone(),
        column: layout.columns[0].clone(),
    })?;
    let (names, rows) = read_rows(path, &layout, cells_in, settings)?;

    let width = layout.columns.len();
    let SparseRows { offsets, indices, values } = rows;
    let (mut metadata, matrix) = match cells_in {
        Orientation::Rows => (
            Metadata::new(names, layout.columns),
            Matrix::from_csr(width, offsets, indices, values),
        ),
        Orientation::Columns => {
            allocate::ensure(values.len(), ENTRY_BYTES)?;
            (
                Metadata::new(layout.columns, names),
                Matrix::from_csc(width, offsets, indices, values),
            )
        }
    };
    let matrix = matrix.map_err(|error| metadata.explain(path, error))?;
    if layout.titles > 0 {
        metadata.notes.push(Note::TitleSkipped(layout.titles));
    }
    Ok(Contents::new(matrix, metadata))
}

/// The name and the values of each line below the header.
fn read_rows(
    path: &Path,
    layout: &Layout,
    cells_in: Orientation,
    settings: &ReadSettings,
) -> Result<(Vec<String>, SparseRows)> {
    let mut records = Records::new(path, text::open(path)?, layout.dialect);
    let mut numbers = Numbers::new(layout.dialect.delimiter);
    let (mut names, mut rows) = (Vec::new(), SparseRows::new());
    let mut values = vec![0.0; layout.columns.len()];
    settings.monitor.begin(STAGE, 0);
    for _ in 0..=layout.titles {
        records.next()?;
    }
    while let Some(record) = records.next()? {
        let name = record.row_name(path)?;
        let refuse = |problem: String| Err(Error::line(path, record.line, problem));
        if record.len() < 1 + values.len() || record.width() > 1 + values.len() {
            let (found, expected) = (record.width() - 1, values.len());
            return refuse(format!(
                "{name:?} has {found} values; expected {expected}, one per column"
            ));
        }
        for ((field, value), column) in
            record.fields().skip(1).zip(&mut values).zip(&layout.columns)
        {
            let Some(number) = numbers.parse(field, record.line) else {
                let (cell, gene) = match cells_in {
                    Orientation::Rows => (&name, column),
                    Orientation::Columns => (column, &name),
                };
                let field = quote(field);
                return refuse(format!(
                    "cell {cell:?}, gene {gene:?} holds {field}; expected a number"
                ));
            };
            *value = number;
        }
        rows.extend_dense(0, &values)?;
        rows.end_row();
        names.push(name);
        settings.monitor.advance(1)?;
    }
    numbers.check(path)?;
    Ok((names, rows))
}

/// The failure of the reader or writer beneath. Nothing else fails with raw, flexible records.
fn io_error(error: csv::Error) -> std::io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(cause) => cause,
        other => std::io::Error::other(format!("{other:?}")),
    }
}
