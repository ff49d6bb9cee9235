use std::collections::HashSet;

use ndarray::ArrayView2;
use sprs::CsMatViewI;

use crate::{Column, Error, Result, Value};

/// Results to add to an h5ad, in the slots that scanpy uses. Large ones are borrowed.
///
/// An entry replaces whatever the file holds under its key. Shapes and keys are checked by
/// [`Output::write_h5ad`](crate::Output::write_h5ad), which has an example.
#[derive(Debug, Clone, Default)]
pub struct Annotations<'a> {
    pub(crate) obs: Vec<(String, Column)>,
    pub(crate) var: Vec<(String, Column)>,
    pub(crate) obsm: Vec<(String, ArrayView2<'a, f32>)>,
    pub(crate) varm: Vec<(String, ArrayView2<'a, f32>)>,
    pub(crate) obsp: Vec<(String, CsMatViewI<'a, f32, u32, usize>)>,
    /// Changes in the order in which they apply; `None` removes.
    pub(crate) uns: Vec<(String, Option<Value>)>,
}

impl<'a> Annotations<'a> {
    /// Adds a column with a value per cell.
    pub fn obs(&mut self, key: impl Into<String>, column: Column) -> &mut Self {
        self.obs.push((key.into(), column));
        self
    }

    /// Adds a column with a value per gene read. It goes to `raw.var` if `raw` was read.
    pub fn var(&mut self, key: impl Into<String>, column: Column) -> &mut Self {
        self.var.push((key.into(), column));
        self
    }

    /// Adds an array with a row per cell.
    pub fn obsm(&mut self, key: impl Into<String>, array: ArrayView2<'a, f32>) -> &mut Self {
        self.obsm.push((key.into(), array));
        self
    }

    /// Adds an array with a row per gene read. It goes to `raw.varm` if `raw` was read.
    pub fn varm(&mut self, key: impl Into<String>, array: ArrayView2<'a, f32>) -> &mut Self {
        self.varm.push((key.into(), array));
        self
    }

    /// Adds a sparse matrix of cells by cells. Explicit zeros are kept.
    pub fn obsp(
        &mut self,
        key: impl Into<String>,
        graph: CsMatViewI<'a, f32, u32, usize>,
    ) -> &mut Self {
        self.obsp.push((key.into(), graph));
        self
    }

    /// Replaces what `uns` holds at a path such as `"qdiff/graph"`, and keeps its siblings.
    pub fn uns(&mut self, path: impl Into<String>, value: Value) -> &mut Self {
        self.uns.push((path.into(), Some(value)));
        self
    }

    /// Removes what `uns` holds at a path, if anything. Changes to `uns` apply in order.
    pub fn remove_uns(&mut self, path: impl Into<String>) -> &mut Self {
        self.uns.push((path.into(), None));
        self
    }

    /// The paths in `uns` that get a value, with those.
    pub fn uns_entries(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.uns.iter().filter_map(|(path, value)| Some((path.as_str(), value.as_ref()?)))
    }

    /// Checks that anndata would read these entries in a file of that shape.
    pub(crate) fn check(&self, [n_cells, n_genes]: [usize; 2]) -> Result<()> {
        for (slot, columns, len) in [("obs", &self.obs, n_cells), ("var", &self.var, n_genes)] {
            for (key, column) in columns {
                check_entry(slot, key, &[column.len()], &[len])?;
                check_categories(column)
                    .map_err(|it| Error::mismatch(format!("{slot}/{key}"), it))?;
            }
        }
        for (key, array) in &self.obsm {
            check_entry("obsm", key, array.shape(), &[n_cells, array.ncols()])?;
        }
        for (key, array) in &self.varm {
            check_entry("varm", key, array.shape(), &[n_genes, array.ncols()])?;
        }
        for (key, graph) in &self.obsp {
            check_entry("obsp", key, &[graph.rows(), graph.cols()], &[n_cells; 2])?;
        }
        for (path, value) in &self.uns {
            path.split('/').try_for_each(|key| check_key("uns", key))?;
            value.iter().try_for_each(check_nested_keys)?;
        }
        Ok(())
    }
}

fn check_entry(slot: &str, key: &str, shape: &[usize], expected: &[usize]) -> Result<()> {
    check_key(slot, key)?;
    check_shape(&format!("{slot}/{key}"), shape, expected)
}

pub(crate) fn check_shape(name: &str, shape: &[usize], expected: &[usize]) -> Result<()> {
    if shape == expected {
        return Ok(());
    }
    Err(Error::mismatch(name, format!("its shape is {shape:?}; expected {expected:?}")))
}

fn check_key(slot: &str, key: &str) -> Result<()> {
    if matches!(key, "" | "." | "__categories") || key.contains(['/', '\0']) {
        let problem = "a key must be a name without a slash";
        return Err(Error::mismatch(format!("the key {key:?} in {slot}"), problem));
    }
    Ok(())
}

fn check_nested_keys(value: &Value) -> Result<()> {
    let Value::Map(entries) = value else { return Ok(()) };
    entries.iter().try_for_each(|(key, value)| check_key("uns", key).and(check_nested_keys(value)))
}

fn check_categories(column: &Column) -> Result<(), String> {
    let Column::Categorical { codes, categories } = column else { return Ok(()) };
    if let Some(code) = codes.iter().flatten().find(|&&code| code as usize >= categories.len()) {
        return Err(format!("it has the code {code} but only {} categories", categories.len()));
    }
    let mut seen = HashSet::new();
    match categories.iter().find(|category| !seen.insert(*category)) {
        Some(category) => Err(format!("the category {category:?} is there twice")),
        None => Ok(()),
    }
}
