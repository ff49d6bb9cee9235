//! Tables of coordinates, joined to the cells on their names.

mod columns;

use std::{collections::HashMap, path::Path};

use ndarray::Array2;

use self::columns::Columns;
use super::{
    numbers::{Numbers, is_missing},
    records::{Record, Records},
};
use crate::{
    Error, Result,
    text::{self, quote},
};

/// Reads a table of positions, and gives x, y and any z for each of the `cell_names`, in order.
///
/// The coordinates are the columns headed `x`, `y` and optionally `z`, or the like: `x_centroid`,
/// `center_x`, `X (µm)`. Space Ranger's positions are read with or without their header; x is the
/// pixel column and y the pixel row. The names are in the first column or one headed like `cell`
/// or `barcode`, whichever matches most cells. Other columns and other cells are ignored. The
/// separator and the encoding are any that [`read`](crate::read) accepts.
///
/// A cell that the table lacks gets NaN, as does a value that is empty or `NA`.
///
/// # Errors
/// If no name matches; if the coordinates or the names could be in several columns or in none; if
/// a cell has two positions; or if a coordinate is not a finite number.
///
/// ```
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("positions.csv");
/// std::fs::write(&path, "cell,y,x\nb,4,3\na,2,1\n")?;
///
/// let positions = qdiff_io::read_coordinates(&path, &["a", "b", "c"])?;
/// assert_eq!(positions.row(0).to_vec(), [1.0, 2.0]);
/// assert!(positions[[2, 0]].is_nan());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_coordinates(
    path: impl AsRef<Path>,
    cell_names: &[impl AsRef<str>],
) -> Result<Array2<f64>> {
    read(path.as_ref(), &cell_names.iter().map(AsRef::as_ref).collect::<Vec<_>>())
}

fn read(path: &Path, cell_names: &[&str]) -> Result<Array2<f64>> {
    let columns = Columns::detect(path)?;
    let cells: HashMap<_, _> = cell_names.iter().copied().zip(0..).collect();
    let mut joins: Vec<_> = columns.names().map(|at| Join::new(at, cell_names.len())).collect();
    let mut records = Records::new(path, text::open(path)?, columns.dialect);
    let mut numbers = Numbers::new(columns.dialect.delimiter);
    for _ in 0..columns.skipped {
        records.next()?;
    }
    while let Some(record) = records.next()? {
        let position = parse_position(path, record, &columns, &mut numbers)?;
        for join in joins.iter_mut().filter(|join| join.column < record.len()) {
            let name = record.name(path, join.column)?;
            if let Some(&cell) = cells.get(name.as_str()) {
                join.add(cell, position, record.line);
            }
            join.example.get_or_insert(name);
        }
    }
    numbers.check(path)?;

    let join = best_join(path, joins, &columns.headings, cell_names)?;
    let positions: Vec<_> = cell_names.iter().map(|name| join.positions[cells[name]]).collect();
    Ok(Array2::from_shape_fn((positions.len(), columns.axes.len()), |(cell, axis)| {
        positions[cell].map_or(f64::NAN, |position| position[axis])
    }))
}

fn parse_position(
    path: &Path,
    record: &Record,
    Columns { headings, axes, .. }: &Columns,
    numbers: &mut Numbers,
) -> Result<[f64; 3]> {
    let refuse = |problem: String| Error::line(path, record.line, problem);
    let misfit = || refuse(format!("{} fields; expected {}", record.width(), headings.len()));
    if record.width() > headings.len() {
        return Err(misfit());
    }
    let mut position = [0.0; 3];
    for (value, &at) in position.iter_mut().zip(axes) {
        let field = record.fields().nth(at).ok_or_else(misfit)?;
        *value = if is_missing(field) {
            f64::NAN
        } else {
            numbers.parse_wide(field, record.line).filter(|it| it.is_finite()).ok_or_else(|| {
                refuse(format!("{:?} holds {}; expected a number", headings[at], quote(field)))
            })?
        };
    }
    Ok(position)
}

/// The cells' positions, if one column is taken for their names.
struct Join {
    column: usize,
    /// The column's first name.
    example: Option<String>,
    positions: Vec<Option<[f64; 3]>>,
    matches: usize,
    /// The first line that gives a cell a second position, and that cell.
    conflict: Option<(u64, usize)>,
}

impl Join {
    fn new(column: usize, n_cells: usize) -> Self {
        Self { column, example: None, positions: vec![None; n_cells], matches: 0, conflict: None }
    }

    fn add(&mut self, cell: usize, position: [f64; 3], line: u64) {
        let earlier = self.positions[cell].replace(position);
        if earlier.is_none() {
            self.matches += 1;
        } else if bits(earlier) != bits(Some(position)) {
            self.conflict.get_or_insert((line, cell));
        }
    }

    fn agrees_with(&self, other: &Self) -> bool {
        self.positions.iter().zip(&other.positions).all(|(&a, &b)| bits(a) == bits(b))
    }
}

/// A form in which a missing coordinate equals itself.
fn bits(position: Option<[f64; 3]>) -> Option<[u64; 3]> {
    position.map(|position| position.map(f64::to_bits))
}

/// The join that matches most cells, provided that it leaves no doubt.
fn best_join(
    path: &Path,
    mut joins: Vec<Join>,
    headings: &[String],
    cells: &[&str],
) -> Result<Join> {
    let refuse = |problem: String| Err(Error::unsupported(path, problem));
    joins.sort_by_key(|join| join.matches);
    let Some(best) = joins.pop() else {
        return refuse("no column holds the cells' names; add one headed \"cell\"".into());
    };
    let is_rival = |join: &&Join| join.matches == best.matches && !join.agrees_with(&best);
    if let Some((line, cell)) = best.conflict {
        let problem = format!("{:?} has a second position; expected one per name", cells[cell]);
        Err(Error::line(path, line, problem))
    } else if let Some(rival) = joins.iter().find(is_rival) {
        let (a, b) = (&headings[rival.column], &headings[best.column]);
        refuse(format!("the cells' names could be the column {a:?} or {b:?}; keep one"))
    } else if best.matches > 0 {
        Ok(best)
    } else if let (Some(name), Some(cell)) = (&best.example, cells.first()) {
        refuse(format!("no name here, such as {name:?}, is that of a cell, such as {cell:?}"))
    } else {
        refuse("there are no cells to give positions to".into())
    }
}
