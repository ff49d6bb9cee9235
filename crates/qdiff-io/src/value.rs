use std::collections::BTreeMap;

use ndarray::Array2;

/// An entry of an h5ad's `uns`: a scalar, an array, or a map of further entries.
///
/// ```
/// use qdiff_io::Value;
///
/// let params = Value::from_iter([("n_neighbors", 15.into()), ("method", "gauss".into())]);
/// assert_eq!(params.get("n_neighbors"), Some(&Value::Integer(15)));
/// ```
#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    /// A string.
    Text(String),
    /// A whole number.
    Integer(i64),
    /// A real number.
    Float(f64),
    /// A flag.
    Bool(bool),
    /// A one-dimensional array of numbers.
    Floats(Vec<f64>),
    /// A one-dimensional array of strings.
    Texts(Vec<String>),
    /// A two-dimensional array of numbers, in single precision.
    Array(Array2<f32>),
    /// A dictionary.
    Map(BTreeMap<String, Value>),
}

impl Value {
    /// The entry under `key`, if this is a map that has one.
    pub fn get(&self, key: &str) -> Option<&Self> {
        if let Self::Map(entries) = self { entries.get(key) } else { None }
    }
}

macro_rules! convert {
    ($($source:ty => $variant:ident),*) => {$(
        impl From<$source> for Value {
            fn from(value: $source) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

convert!(
    &str => Text, String => Text,
    i32 => Integer, u32 => Integer, i64 => Integer,
    f32 => Float, f64 => Float,
    bool => Bool,
    Vec<f64> => Floats, Vec<String> => Texts, Array2<f32> => Array,
    BTreeMap<String, Value> => Map
);

impl<K: Into<String>> FromIterator<(K, Value)> for Value {
    fn from_iter<I: IntoIterator<Item = (K, Value)>>(entries: I) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }
}
