//! Creating a file, and adding to one.

use std::path::Path;

use rust_hdf5::{H5File, H5Type, HBool, VarLenUnicode};

use super::{File, split};
use crate::{Error, Result};

/// A number that can be written as it lies in memory.
pub(crate) trait Storable: H5Type {}

impl<T: H5Type> Storable for T {}

impl File {
    /// Starts a file at `path`, which errors call `shown`.
    pub(crate) fn create(path: &Path, shown: &Path) -> Result<Self> {
        Self::writable(H5File::options().no_locking().create(path), shown)
    }

    /// Opens the file at `path`, which errors call `shown`, to add to it.
    pub(crate) fn edit(path: &Path, shown: &Path) -> Result<Self> {
        Self::writable(H5File::options().no_locking().open_rw(path), shown)
    }

    fn writable(handle: rust_hdf5::Result<H5File>, shown: &Path) -> Result<Self> {
        Ok(Self { handle: handle.map_err(write_failure(shown))?, path: shown.into() })
    }

    /// Completes the file. Flushing it to disk is left to the caller.
    pub(crate) fn close(self) -> Result<()> {
        self.handle.close_no_sync().map_err(write_failure(&self.path))
    }

    /// Removes an object, if it is there.
    pub(crate) fn remove(&self, name: &str) -> Result<()> {
        if !self.contains(name) {
            return Ok(());
        }
        self.handle.delete_link(name).map_err(self.failure(name))
    }

    pub(crate) fn create_group(&self, name: &str) -> Result<()> {
        let (parent, leaf) = split(name);
        let group = self.group(parent).and_then(|parent| parent.create_group(leaf));
        group.map(drop).map_err(self.failure(name))
    }

    /// An empty `shape` makes a scalar, here and below.
    pub(crate) fn write_numbers<T: Storable>(
        &self,
        name: &str,
        shape: &[usize],
        values: &[T],
    ) -> Result<()> {
        let array = self.handle.new_dataset::<T>().shape(to_u64s(shape)).create(name);
        array.and_then(|array| array.write_raw(values)).map_err(self.failure(name))
    }

    pub(crate) fn write_bools(&self, name: &str, shape: &[usize], flags: &[bool]) -> Result<()> {
        let flags: Vec<_> = flags.iter().map(|&flag| HBool::from(flag)).collect();
        self.write_numbers(name, shape, &flags)
    }

    pub(crate) fn write_texts(&self, name: &str, shape: &[usize], texts: &[String]) -> Result<()> {
        let (parent, leaf) = split(name);
        self.group(parent)
            .and_then(|parent| parent.write_vlen_strings_nd(leaf, &to_strs(texts), &to_u64s(shape)))
            .map(drop)
            .map_err(self.failure(name))
    }

    pub(crate) fn set_text_attribute(&self, object: &str, name: &str, text: &str) -> Result<()> {
        let outcome = match self.group(object) {
            Ok(group) => group.set_attr_string(name, text),
            Err(_) => self.handle.dataset(object).and_then(|array| {
                array.new_attr::<VarLenUnicode>().shape(()).create(name)?.write_string(text)
            }),
        };
        outcome.map_err(self.failure(object))
    }

    pub(crate) fn set_texts_attribute(
        &self,
        group: &str,
        name: &str,
        texts: &[String],
    ) -> Result<()> {
        let outcome =
            self.group(group).and_then(|it| it.set_attr_string_array(name, &to_strs(texts)));
        outcome.map_err(self.failure(group))
    }

    pub(crate) fn set_sizes_attribute(
        &self,
        group: &str,
        name: &str,
        sizes: &[usize],
    ) -> Result<()> {
        let sizes: Vec<_> = sizes.iter().map(|&size| size as i64).collect();
        let outcome = self.group(group).and_then(|it| it.set_attr_array_numeric(name, &sizes));
        outcome.map_err(self.failure(group))
    }

    pub(crate) fn set_bool_attribute(&self, group: &str, name: &str, flag: bool) -> Result<()> {
        let outcome =
            self.group(group).and_then(|it| it.set_attr_numeric(name, &HBool::from(flag)));
        outcome.map_err(self.failure(group))
    }
}

fn write_failure(path: &Path) -> impl Fn(rust_hdf5::Hdf5Error) -> Error {
    move |error| Error::io(path)(std::io::Error::other(error.to_string()))
}

fn to_u64s(shape: &[usize]) -> Vec<u64> {
    shape.iter().map(|&side| side as u64).collect()
}

fn to_strs(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}
