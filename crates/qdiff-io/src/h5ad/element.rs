//! Writing the elements of anndata's on-disk format, each tagged with its encoding.

use ndarray::ArrayView2;

use crate::{
    Column, Result,
    hdf5::{File, Storable},
};

#[derive(Clone, Copy)]
pub(super) enum Encoding {
    AnnData,
    Dictionary,
    DataFrame,
    Categorical,
    CsrMatrix,
    Array,
    NumericScalar,
    StringArray,
    String,
}

impl Encoding {
    pub(super) fn tag(self, file: &File, name: &str) -> Result<()> {
        let (kind, version) = match self {
            Self::AnnData => ("anndata", "0.1.0"),
            Self::Dictionary => ("dict", "0.1.0"),
            Self::DataFrame => ("dataframe", "0.2.0"),
            Self::Categorical => ("categorical", "0.2.0"),
            Self::CsrMatrix => ("csr_matrix", "0.1.0"),
            Self::Array => ("array", "0.2.0"),
            Self::NumericScalar => ("numeric-scalar", "0.2.0"),
            Self::StringArray => ("string-array", "0.2.0"),
            Self::String => ("string", "0.2.0"),
        };
        file.set_text_attribute(name, "encoding-type", kind)?;
        file.set_text_attribute(name, "encoding-version", version)
    }

    fn of_numbers(shape: &[usize]) -> Self {
        if shape.is_empty() { Self::NumericScalar } else { Self::Array }
    }
}

/// The encoding that a stored element is tagged with.
pub(super) fn encoding(file: &File, name: &str) -> Option<String> {
    file.text_attribute(name, "encoding-type")
}

pub(super) fn write_group(file: &File, name: &str, encoding: Encoding) -> Result<()> {
    file.create_group(name)?;
    encoding.tag(file, name)
}

pub(super) fn write_numbers<T: Storable>(
    file: &File,
    name: &str,
    shape: &[usize],
    values: &[T],
) -> Result<()> {
    file.write_numbers(name, shape, values)?;
    Encoding::of_numbers(shape).tag(file, name)
}

pub(super) fn write_array<T: Storable>(
    file: &File,
    name: &str,
    array: ArrayView2<'_, T>,
) -> Result<()> {
    let array = array.as_standard_layout();
    write_numbers(file, name, array.shape(), array.as_slice().unwrap_or_default())
}

pub(super) fn write_bools(file: &File, name: &str, shape: &[usize], flags: &[bool]) -> Result<()> {
    file.write_bools(name, shape, flags)?;
    Encoding::of_numbers(shape).tag(file, name)
}

pub(super) fn write_texts(
    file: &File,
    name: &str,
    shape: &[usize],
    texts: &[String],
) -> Result<()> {
    file.write_texts(name, shape, texts)?;
    if shape.is_empty() { Encoding::String } else { Encoding::StringArray }.tag(file, name)
}

pub(super) fn write_column(file: &File, name: &str, column: &Column) -> Result<()> {
    let shape = [column.len()];
    match column {
        Column::Text(texts) => write_texts(file, name, &shape, texts),
        Column::Integer(values) => write_numbers(file, name, &shape, values),
        Column::Float(values) => write_numbers(file, name, &shape, values),
        Column::Bool(flags) => write_bools(file, name, &shape, flags),
        Column::Categorical { codes, categories } => {
            write_group(file, name, Encoding::Categorical)?;
            file.set_bool_attribute(name, "ordered", false)?;
            let codes: Vec<_> =
                codes.iter().map(|code| code.map_or(-1, u32::cast_signed)).collect();
            write_numbers(file, &format!("{name}/codes"), &shape, &codes)?;
            write_texts(file, &format!("{name}/categories"), &[categories.len()], categories)
        }
    }
}

/// Starts a data frame, to which the caller adds the `columns`.
pub(super) fn write_frame(
    file: &File,
    name: &str,
    (index_name, index): (&str, &[String]),
    columns: &[String],
) -> Result<()> {
    write_group(file, name, Encoding::DataFrame)?;
    file.set_text_attribute(name, "_index", index_name)?;
    file.set_texts_attribute(name, "column-order", columns)?;
    write_texts(file, &format!("{name}/{index_name}"), &[index.len()], index)
}

/// Writes a CSR matrix uncompressed, straight from memory.
pub(super) fn write_csr(
    file: &File,
    name: &str,
    shape: [usize; 2],
    (offsets, indices, values): (&[usize], &[u32], &[f32]),
) -> Result<()> {
    write_group(file, name, Encoding::CsrMatrix)?;
    file.set_sizes_attribute(name, "shape", &shape)?;
    // SciPy wants signed indices. Each column has a name in memory, so there are fewer than 2^31.
    let indices: &[i32] = bytemuck::cast_slice(indices);
    file.write_numbers(&format!("{name}/data"), &[values.len()], values)?;
    file.write_numbers(&format!("{name}/indices"), &[indices.len()], indices)?;
    // Wide offsets would make SciPy widen the indices too, so they are narrow where they can be.
    let (name, shape) = (format!("{name}/indptr"), [offsets.len()]);
    if i32::try_from(values.len()).is_ok() {
        let narrow: Vec<_> = offsets.iter().map(|&offset| offset as i32).collect();
        file.write_numbers(&name, &shape, &narrow)
    } else {
        let wide: Vec<_> = offsets.iter().map(|&offset| offset as i64).collect();
        file.write_numbers(&name, &shape, &wide)
    }
}
