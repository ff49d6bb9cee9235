//! The nested dictionaries of `uns`.

use std::collections::BTreeMap;

use ndarray::Array2;

use super::element::{self, Encoding, encoding};
use crate::{
    Result, Value,
    hdf5::{Element, File},
};

/// Links can make a group its own descendant, so reading needs a bound.
const MAX_DEPTH: usize = 32;

pub(super) fn read(file: &File, path: &str) -> Result<Option<Value>> {
    let name = format!("uns/{path}");
    let name = name.trim_end_matches('/');
    if file.contains(name) { read_value(file, name, 0) } else { Ok(None) }
}

fn read_value(file: &File, name: &str, depth: usize) -> Result<Option<Value>> {
    if !file.is_group(name) {
        return read_leaf(file, name);
    }
    if !is_dictionary(file, name) {
        return Ok(None);
    }
    if depth == MAX_DEPTH {
        return Err(file.malformed(name, format!("is nested more than {MAX_DEPTH} deep")));
    }
    let mut entries = BTreeMap::new();
    for key in file.members(name)? {
        if let Some(value) = read_value(file, &format!("{name}/{key}"), depth + 1)? {
            entries.insert(key, value);
        }
    }
    Ok(Some(Value::Map(entries)))
}

fn read_leaf(file: &File, name: &str) -> Result<Option<Value>> {
    let array = file.array(name)?;
    // Before anndata 0.7 nothing had an encoding, and a scalar was a list of one.
    let is_scalar = match (array.shape(), encoding(file, name).as_deref()) {
        (&[rows, columns], _) if matches!(array.element(), Element::Integer | Element::Float) => {
            return Ok(Array2::from_shape_vec((rows, columns), array.numbers()?)
                .ok()
                .map(Value::Array));
        }
        (_, Some("null")) | ([_, _, ..], _) => return Ok(None),
        ([], _) | ([1], None) => true,
        _ => false,
    };
    Ok(match (array.element(), is_scalar) {
        (Element::Text, true) => array.strings()?.pop().map(Value::Text),
        (Element::Integer, true) => array.numbers()?.pop().map(Value::Integer),
        (Element::Float, true) => array.numbers()?.pop().map(Value::Float),
        (Element::Bool, true) => array.numbers::<i64>()?.pop().map(|flag| Value::Bool(flag != 0)),
        (Element::Integer | Element::Float, false) => Some(Value::Floats(array.numbers()?)),
        (Element::Text, false) => Some(Value::Texts(array.strings()?)),
        _ => None,
    })
}

fn is_dictionary(file: &File, name: &str) -> bool {
    file.is_group(name)
        && encoding(file, name).is_none_or(|encoding| encoding == "dict")
        && file.text_attribute(name, "h5sparse_format").is_none()
}

/// Puts `value` at `path`, in place of what is there. Dictionaries on the way keep their entries.
pub(super) fn write(file: &File, path: &str, value: &Value) -> Result<()> {
    let name = format!("uns/{path}");
    for parent in name.match_indices('/').map(|(end, _)| &name[..end]) {
        if !is_dictionary(file, parent) {
            file.remove(parent)?;
            element::write_group(file, parent, Encoding::Dictionary)?;
        }
    }
    file.remove(&name)?;
    write_value(file, &name, value)
}

fn write_value(file: &File, name: &str, value: &Value) -> Result<()> {
    match value {
        Value::Text(text) => element::write_texts(file, name, &[], std::slice::from_ref(text)),
        Value::Integer(number) => element::write_numbers(file, name, &[], &[*number]),
        Value::Float(number) => element::write_numbers(file, name, &[], &[*number]),
        Value::Bool(flag) => element::write_bools(file, name, &[], &[*flag]),
        Value::Floats(numbers) => element::write_numbers(file, name, &[numbers.len()], numbers),
        Value::Texts(texts) => element::write_texts(file, name, &[texts.len()], texts),
        Value::Array(array) => element::write_array(file, name, array.view()),
        Value::Map(entries) => {
            element::write_group(file, name, Encoding::Dictionary)?;
            entries.iter().try_for_each(|(key, it)| write_value(file, &format!("{name}/{key}"), it))
        }
    }
}
