//! Reading the tables `obs` and `var`.

use crate::{
    Column, Result,
    hdf5::{Element, File, Records},
};

/// A stored data frame: a group of columns or, before anndata 0.7, a list of records.
pub(super) struct Frame<'a> {
    file: &'a File,
    name: &'a str,
    pub(super) index_name: String,
    columns: Vec<String>,
    pub(super) records: Option<Records>,
}

impl<'a> Frame<'a> {
    pub(super) fn open(file: &'a File, name: &'a str) -> Result<Self> {
        if !file.is_group(name) {
            let records = file.array(name)?.records()?;
            let mut columns = records.names();
            let index_name = columns.remove(0);
            return Ok(Self { file, name, index_name, columns, records: Some(records) });
        }
        let index_name = file.text_attribute(name, "_index");
        let (index_name, columns) = index_name
            .zip(file.texts_attribute(name, "column-order"))
            .ok_or_else(|| file.malformed(name, "does not name its index and columns"))?;
        Ok(Self { file, name, index_name, columns, records: None })
    }

    pub(super) fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The name of each row.
    pub(super) fn index(&self) -> Result<Vec<String>> {
        Ok(self.read(&self.index_name)?.into_texts())
    }

    /// The number of rows.
    pub(super) fn len(&self) -> Result<usize> {
        match self.file.array(&format!("{}/{}", self.name, self.index_name)) {
            Ok(index) => index.list_len(),
            Err(_) => Ok(self.read(&self.index_name)?.len()),
        }
    }

    /// A column, which must have `len` rows.
    pub(super) fn column(&self, key: &str, len: usize) -> Result<Column> {
        let column = self.read(key)?;
        if column.len() != len {
            let problem = format!("has {} values of {key} for {len} names", column.len());
            return Err(self.file.malformed(self.name, problem));
        }
        Ok(column)
    }

    pub(super) fn read(&self, key: &str) -> Result<Column> {
        let (file, name) = (self.file, format!("{}/{key}", self.name));
        if let Some(records) = &self.records {
            let column = records.field(file, key)?.values(file)?;
            let categories = old_categories(key);
            if !matches!(column, Column::Integer(_)) || !file.contains(&categories) {
                return Ok(column);
            }
            // `obs` and `var` share these entries, so they are this column's only if its codes fit.
            let categories = read_list(file, &categories)?;
            return Ok(categorical(&column, categories).unwrap_or(column));
        }
        let categories_of_0_7 = format!("{}/__categories/{key}", self.name);
        let (codes, categories) = if file.contains(&format!("{name}/codes")) {
            (format!("{name}/codes"), format!("{name}/categories"))
        } else if file.contains(&categories_of_0_7) {
            (name.clone(), categories_of_0_7)
        } else {
            return read_nullable(file, &name);
        };
        categorical(&read_list(file, &codes)?, read_nullable(file, &categories)?)
            .ok_or_else(|| file.malformed(&name, "has a code that is none of its categories"))
    }
}

/// Where a column's categories were kept before anndata 0.7.
pub(super) fn old_categories(key: &str) -> String {
    format!("uns/{key}_categories")
}

fn categorical(codes: &Column, categories: Column) -> Option<Column> {
    let Column::Integer(codes) = codes else { return None };
    let categories = categories.into_texts();
    let valid = -1..categories.len() as i64;
    let codes = codes.iter().map(|code| valid.contains(code).then(|| u32::try_from(*code).ok()));
    Some(Column::Categorical { codes: codes.collect::<Option<_>>()?, categories })
}

/// Reads a plain list, or a group of `values` and a `mask` of the missing ones.
fn read_nullable(file: &File, name: &str) -> Result<Column> {
    if !file.is_group(name) {
        return read_list(file, name);
    }
    let values = read_list(file, &format!("{name}/values"))?;
    let missing = match read_list(file, &format!("{name}/mask"))? {
        Column::Bool(missing) if missing.len() == values.len() => missing,
        _ => return Err(file.malformed(name, "has a mask that does not fit its values")),
    };
    let or_nan = |(value, &missing): (f64, &bool)| if missing { f64::NAN } else { value };
    Ok(match values {
        _ if !missing.contains(&true) => values,
        Column::Float(values) => {
            Column::Float(values.into_iter().zip(&missing).map(or_nan).collect())
        }
        Column::Integer(values) => {
            Column::Float(values.iter().map(|&it| it as f64).zip(&missing).map(or_nan).collect())
        }
        _ => {
            let (codes, categories) = values.to_categorical_where(|row| !missing[row]);
            Column::Categorical { codes, categories }
        }
    })
}

fn read_list(file: &File, name: &str) -> Result<Column> {
    let array = file.array(name)?;
    array.list_len()?;
    Ok(match array.element() {
        Element::Text => Column::Text(array.strings()?),
        Element::Integer => Column::Integer(array.numbers()?),
        Element::Float => Column::Float(array.numbers()?),
        Element::Bool => Column::Bool(array.numbers::<i64>()?.iter().map(|&it| it != 0).collect()),
        Element::Record | Element::Other => {
            return Err(file.malformed(name, "holds neither text, numbers nor flags"));
        }
    })
}
