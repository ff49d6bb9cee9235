//! The little of HDF5 that the formats need. Only this module names the HDF5 library.
//!
//! Objects are addressed by their path from the root, such as `obs/_index`; the root is `""`.

mod array;
mod records;
mod write;

use std::{
    fmt::Display,
    path::{Path, PathBuf},
};

use rust_hdf5::{H5Attribute, H5File, H5Group, Hdf5Error};

pub(crate) use self::{
    array::{Array, Element, Number},
    records::Records,
    write::Storable,
};
use crate::{Error, Result};

/// An open HDF5 file, which threads can read side by side.
pub(crate) struct File {
    handle: H5File,
    /// The name that errors give the file.
    path: PathBuf,
}

impl File {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        // Locks fail on many network file systems, and a reader needs none.
        let handle = H5File::options().no_locking().open(path).map_err(|error| {
            Error::malformed(path, format!("the HDF5 file is truncated or damaged ({error})"))
        })?;
        Ok(Self { handle, path: path.into() })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn is_group(&self, name: &str) -> bool {
        self.group(name).is_ok()
    }

    /// Whether there is such an object, even a damaged one.
    pub(crate) fn contains(&self, name: &str) -> bool {
        let (parent, leaf) = split(name);
        self.group(parent).is_ok_and(|parent| parent.link_class(leaf).is_ok())
    }

    /// The names in a group; none if there is no such group.
    pub(crate) fn members(&self, name: &str) -> Result<Vec<String>> {
        let Ok(group) = self.group(name) else { return Ok(Vec::new()) };
        group.link_names().map_err(self.failure(name))
    }

    pub(crate) fn array(&self, name: &str) -> Result<Array<'_>> {
        Array::open(self, name)
    }

    pub(crate) fn text_attribute(&self, object: &str, name: &str) -> Option<String> {
        self.texts_attribute(object, name)?.pop()
    }

    /// An empty array has no texts whatever its type: h5py stores an empty list as floats.
    pub(crate) fn texts_attribute(&self, object: &str, name: &str) -> Option<Vec<String>> {
        let attribute = self.attribute(object, name)?;
        if attribute.is_null().ok()? || attribute.shape().ok()?.contains(&0) {
            return Some(Vec::new());
        }
        attribute.read_strings_lossy().ok()
    }

    pub(crate) fn sizes_attribute(&self, object: &str, name: &str) -> Option<Vec<u64>> {
        self.attribute(object, name)?.read_numeric_as().ok()
    }

    /// An error about the object `name`.
    pub(crate) fn malformed(&self, name: &str, problem: impl Display) -> Error {
        Error::malformed(&self.path, format!("{name} {problem}"))
    }

    fn attribute(&self, object: &str, name: &str) -> Option<H5Attribute> {
        match self.group(object) {
            Ok(group) => group.attr(name).ok(),
            Err(_) => self.handle.dataset(object).ok()?.attr(name).ok(),
        }
    }

    fn group(&self, name: &str) -> rust_hdf5::Result<H5Group> {
        let root = self.handle.root_group();
        if name.is_empty() { Ok(root) } else { root.group(name) }
    }

    fn failure(&self, name: &str) -> impl Fn(Hdf5Error) -> Error {
        move |error| match error {
            Hdf5Error::NotFound(_) => self.malformed(name, "is missing"),
            error if self.handle.is_writable() => {
                let cause = std::io::Error::other(format!("cannot write {name} ({error})"));
                Error::io(&self.path)(cause)
            }
            error => self.malformed(name, format!("cannot be read ({error})")),
        }
    }
}

/// The group that holds an object, and the object's name in it.
pub(crate) fn split(name: &str) -> (&str, &str) {
    name.rsplit_once('/').unwrap_or(("", name))
}
