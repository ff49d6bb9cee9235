//! Writing an h5ad: a new one from a matrix, or results into a copy of the input.

use std::collections::BTreeMap;

use super::{
    H5ad, Place,
    element::{self, Encoding},
    features::ID_COLUMNS,
    frame::Frame,
    uns,
    upgrade::upgrade,
};
use crate::{Annotations, Column, Dataset, Error, ReadSettings, Result, Scale, Value, hdf5::File};

/// Fills an empty file with a dataset and its annotations.
pub(crate) fn fill(file: &File, dataset: &Dataset, annotations: &Annotations<'_>) -> Result<()> {
    let Dataset { matrix, scale, metadata } = dataset;
    let shape = [matrix.n_cells(), matrix.n_genes()];
    dataset.check()?;
    annotations.check(shape)?;

    Encoding::AnnData.tag(file, "")?;
    element::write_csr(file, "X", shape, (matrix.offsets(), matrix.genes(), matrix.values()))?;
    element::write_frame(file, "obs", ("_index", &metadata.cell_names), &[])?;
    element::write_frame(file, "var", ("_index", &metadata.gene_names), &[])?;
    if let Some(ids) = &metadata.gene_ids {
        add_columns(file, "var", &[(ID_COLUMNS[0].into(), Column::Text(ids.clone()))])?;
    }
    for name in ["layers", "obsm", "obsp", "uns", "varm", "varp"] {
        element::write_group(file, name, Encoding::Dictionary)?;
    }
    super::spatial::write(file, metadata)?;
    if *scale == Scale::Log {
        uns::write(file, "log1p", &Value::Map(BTreeMap::new()))?;
    }
    annotate(file, "var", annotations)
}

/// Adds annotations to a `copy` of the `original`, which was read with these `settings`.
pub(crate) fn extend(
    copy: &File,
    original: &H5ad,
    settings: &ReadSettings,
    annotations: &Annotations<'_>,
) -> Result<()> {
    let genes = Place::of(&original.file, settings).genes;
    annotations.check([original.n_cells, Frame::open(&original.file, genes)?.len()?])?;
    upgrade(&original.file, copy)?;
    annotate(copy, genes, annotations)
}

fn annotate(file: &File, genes: &str, annotations: &Annotations<'_>) -> Result<()> {
    add_columns(file, "obs", &annotations.obs)?;
    add_columns(file, genes, &annotations.var)?;
    for (key, array) in &annotations.obsm {
        element::write_array(file, &vacate(file, "obsm", key)?, *array)?;
    }
    for (key, array) in &annotations.varm {
        element::write_array(file, &vacate(file, &format!("{genes}m"), key)?, *array)?;
    }
    for (key, graph) in &annotations.obsp {
        let converted = graph.is_csc().then(|| graph.to_csr());
        let graph = converted.as_ref().map_or(*graph, |graph| graph.view());
        let arrays = (&*graph.proper_indptr(), graph.indices(), graph.data());
        element::write_csr(file, &vacate(file, "obsp", key)?, graph.shape().into(), arrays)?;
    }
    annotations.uns.iter().try_for_each(|(path, value)| match value {
        Some(value) => uns::write(file, path, value),
        None => file.remove(&format!("uns/{path}")),
    })
}

/// Makes room for `key` in a top-level dictionary, and gives the entry's name.
fn vacate(file: &File, dictionary: &str, key: &str) -> Result<String> {
    if !file.contains(dictionary) {
        element::write_group(file, dictionary, Encoding::Dictionary)?;
    }
    let name = format!("{dictionary}/{key}");
    file.remove(&name)?;
    Ok(name)
}

/// Appends columns to a data frame. One that replaces another takes its place.
fn add_columns(file: &File, frame: &str, columns: &[(String, Column)]) -> Result<()> {
    if columns.is_empty() {
        return Ok(());
    }
    let stored = Frame::open(file, frame)?;
    let mut order = stored.columns().to_vec();
    for (key, column) in columns {
        let name = format!("{frame}/{key}");
        if *key == stored.index_name {
            return Err(Error::mismatch(name, "that is the name of the index; choose another"));
        }
        file.remove(&name)?;
        file.remove(&format!("{frame}/__categories/{key}"))?;
        element::write_column(file, &name, column)?;
        if !order.contains(key) {
            order.push(key.clone());
        }
    }
    file.set_texts_attribute(frame, "column-order", &order)
}
