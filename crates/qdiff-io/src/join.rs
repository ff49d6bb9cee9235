//! Joining a table of annotations to the cells.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use crate::{Column, Error, Metadata, Note, Result, Sheet, SheetColumn, error::list};

impl Metadata {
    /// Adds the columns of a table to `obs`, and a note on how many cells and rows matched.
    ///
    /// If the table's first heading is a column of `obs`, such as `sample`, each row describes the
    /// cells with that label; `cluster` also stands for `qdiff_cluster`. Otherwise each row
    /// describes a cell, named in whichever column matches most. A cell without a row gets missing
    /// values, and a column that `obs` has already is replaced.
    ///
    /// # Errors
    /// As [`Sheet::read`]; or if no row matches, or a cell or a label has two rows.
    ///
    /// ```
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("ages.csv");
    /// std::fs::write(&path, "cell,age\nb,61\na,47\n")?;
    ///
    /// let mut cells = qdiff_io::Metadata::new(vec!["a".into(), "b".into()], Vec::new());
    /// cells.join(&path)?;
    /// assert_eq!(cells.column("age")?, qdiff_io::Column::Integer(vec![47, 61]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn join(&mut self, table: impl AsRef<Path>) -> Result<()> {
        let (sheet, known) = (Sheet::read(table)?, self.column_names()?);
        let Match { key, on, rows } = match self.match_labels(&sheet, &known)? {
            Some(by_label) => by_label,
            None => self.match_cells(&sheet)?,
        };
        let mut replaced = Vec::new();
        for (_, column) in named_columns(&sheet).filter(|it| it.0 != key) {
            sheet.column(column.heading())?;
            // HDF5 would take a slash for a folder.
            let name = column.heading().replace('/', "_");
            replaced.extend(known.contains(&name).then(|| name.clone()));
            self.add_column(name, annotation(column).take(rows.iter().copied()))?;
        }

        let mut used: Vec<_> = rows.iter().flatten().collect();
        let n_matched = used.len();
        used.sort_unstable();
        used.dedup();
        let name = sheet.path().file_name().unwrap_or_default().display();
        let mut words = vec![format!(
            "joined {name} on {on}: {n_matched} of {} cells match {} of its {} rows",
            rows.len(),
            used.len(),
            sheet.n_rows()
        )];
        words.extend((!replaced.is_empty()).then(|| format!("replaced {}", list(&replaced))));
        self.notes.push(Note::Remark(words.join("; ")));
        Ok(())
    }

    fn match_labels(&self, sheet: &Sheet, known: &[String]) -> Result<Option<Match>> {
        let Some((key, column)) = named_columns(sheet).next() else { return Ok(None) };
        let wanted = [column.heading().to_owned(), format!("qdiff_{}", column.heading())];
        let find = |name: &String| known.iter().find(|it| it.eq_ignore_ascii_case(name));
        let Some(on) = wanted.iter().find_map(find) else { return Ok(None) };
        let (codes, labels) = self.column(on)?.to_categorical();
        let of_label = match rows_of(sheet, column, &labels) {
            Ok(rows) if rows.iter().any(Option::is_some) => rows,
            // It is a table of cells that starts with one of their columns.
            _ if self.match_cells(sheet).is_ok() => return Ok(None),
            Ok(_) => return Err(no_match(sheet, column, on, &labels)),
            Err(repeated) => return Err(repeated),
        };
        let rows = codes.into_iter().map(|code| of_label[code? as usize]).collect();
        Ok(Some(Match { key, on: on.clone(), rows }))
    }

    fn match_cells(&self, sheet: &Sheet) -> Result<Match> {
        let cells: HashSet<_> = self.cell_names.iter().map(String::as_str).collect();
        let hits = |column: SheetColumn<'_>| {
            let found = column.texts().flatten().filter(|text| cells.contains(text));
            found.collect::<HashSet<_>>().len()
        };
        let counted = sheet.columns().enumerate().map(|(key, it)| (hits(it), key, it));
        let best = counted.min_by_key(|it| (usize::MAX - it.0, it.1)).filter(|it| it.0 > 0);
        let Some((_, key, column)) = best else {
            return Err(no_match(
                sheet,
                sheet.first_column(),
                "the cells' names",
                &self.cell_names,
            ));
        };
        let rows = rows_of(sheet, column, &self.cell_names)?;
        Ok(Match { key, on: "the cells' names".into(), rows })
    }
}

/// Each cell's row, by the table's column at `key`.
struct Match {
    key: usize,
    on: String,
    rows: Vec<Option<usize>>,
}

pub(crate) fn named_columns(sheet: &Sheet) -> impl Iterator<Item = (usize, SheetColumn<'_>)> {
    sheet.columns().enumerate().filter(|it| !it.1.heading().is_empty())
}

fn rows_of(sheet: &Sheet, key: SheetColumn<'_>, names: &[String]) -> Result<Vec<Option<usize>>> {
    let mut rows = HashMap::with_capacity(sheet.n_rows());
    for (row, name) in key.texts().enumerate().filter_map(|(row, name)| Some((row, name?))) {
        if rows.insert(name, row).is_some() {
            let problem = format!("{name:?} has a second row; expected one for each");
            return Err(Error::line(sheet.path(), sheet.lines()[row], problem));
        }
    }
    Ok(names.iter().map(|name| rows.get(name.as_str()).copied()).collect())
}

fn no_match(sheet: &Sheet, key: SheetColumn<'_>, on: &str, names: &[String]) -> Error {
    let problem = format!(
        "nothing in the column {:?}, such as {:?}, matches {on}, such as {:?}; expected the \
         cells' names, or a first column that is headed like one of the input's",
        key.heading(),
        key.text(0).unwrap_or_default(),
        names.first().map_or("", String::as_str)
    );
    Error::unsupported(sheet.path(), problem)
}

/// Numbers where that loses nothing, as it would of the donor `007`, and otherwise labels.
pub(crate) fn annotation(column: SheetColumn<'_>) -> Column {
    const EXACT_DIGITS: usize = 15;
    let is_digits = |text: &str| text.bytes().all(|it| it.is_ascii_digit());
    let is_code = |text: &str| {
        is_digits(text) && (text.len() > EXACT_DIGITS || text.len() > 1 && text.starts_with('0'))
    };
    match column.numbers() {
        Ok(numbers) if column.is_numeric() && !column.texts().flatten().any(is_code) => {
            if column.texts().all(|text| text.is_some_and(is_digits)) {
                Column::Integer(numbers.into_iter().map(|it| it as i64).collect())
            } else {
                Column::Float(numbers)
            }
        }
        _ => {
            let texts =
                Column::Text(column.texts().map(|it| it.unwrap_or_default().into()).collect());
            let (codes, categories) = texts.to_categorical_where(|row| column.text(row).is_some());
            Column::Categorical { codes, categories }
        }
    }
}
