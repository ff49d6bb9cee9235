//! Rewriting the record tables of anndata 0.5 and 0.6 as groups, which can take new entries.

use super::{
    element::{self, Encoding},
    frame::{Frame, old_categories},
    records,
};
use crate::{
    Column, Result,
    hdf5::{Element, File},
};

/// Replaces each table of records in `copy` with its modern form, as read from `original`.
pub(super) fn upgrade(original: &File, copy: &File) -> Result<()> {
    // anndata applies the categories in `uns` only while `obs` is old, so all tables change as one.
    for name in ["obs", "var", "raw.var"].into_iter().filter(|name| original.contains(name)) {
        let frame = Frame::open(original, name)?;
        let Some(records) = &frame.records else { continue };
        copy.remove(name)?;
        element::write_frame(copy, name, (&frame.index_name, &frame.index()?), frame.columns())?;
        for key in frame.columns() {
            let (column, target) = (frame.read(key)?, format!("{name}/{key}"));
            if let Column::Categorical { .. } = column {
                element::write_column(copy, &target, &column)?;
                copy.remove(&old_categories(key))?;
                continue;
            }
            let field = records.field(original, key)?;
            if field.element() == Element::Text {
                element::write_column(copy, &target, &column)?;
            } else {
                field.copy_to(copy, &target)?;
                Encoding::Array.tag(copy, &target)?;
            }
        }
    }
    for name in ["obsm", "varm", "raw.varm"] {
        let Some(records) = records(original, name)? else { continue };
        copy.remove(name)?;
        element::write_group(copy, name, Encoding::Dictionary)?;
        for key in records.names() {
            let target = format!("{name}/{key}");
            records.field(original, &key)?.copy_to(copy, &target)?;
            Encoding::Array.tag(copy, &target)?;
        }
    }
    Ok(())
}
