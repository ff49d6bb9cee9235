//! Reading arrays of numbers and strings, whatever their stored type.

use std::ops::Range;

use bytemuck::Pod;
use qdiff_core::Monitor;
use rayon::prelude::*;
use rust_hdf5::{DatatypeMessage, H5Dataset};

use super::File;
use crate::{Result, allocate};

/// The elements that one task reads: enough to hide the cost of a call, few enough for the cache.
const BLOCK: usize = 1 << 17;

/// The kind of an array's elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    Integer,
    Float,
    Bool,
    Text,
    Record,
    Other,
}

impl Element {
    pub(super) fn of(datatype: &DatatypeMessage) -> Self {
        match datatype {
            DatatypeMessage::FixedPoint { .. } => Self::Integer,
            DatatypeMessage::FloatingPoint { .. } => Self::Float,
            DatatypeMessage::Enum { members, .. } if members.len() == 2 => Self::Bool,
            DatatypeMessage::FixedString { .. } | DatatypeMessage::VarLenString { .. } => {
                Self::Text
            }
            DatatypeMessage::Compound { .. } => Self::Record,
            _ => Self::Other,
        }
    }
}

/// A type that any stored number can be read as.
pub(crate) trait Number: Pod + Send + Sync {
    /// The stored kind whose four-byte form has the very bits of this type.
    const SAME_BITS: Option<Element> = None;
    fn from_integer(value: i64) -> Self;
    fn from_float(value: f64) -> Self;
}

macro_rules! quantity {
    ($type:ty, $same_bits:expr) => {
        impl Number for $type {
            const SAME_BITS: Option<Element> = $same_bits;
            fn from_integer(value: i64) -> Self {
                value as Self
            }
            fn from_float(value: f64) -> Self {
                value as Self
            }
        }
    };
}

/// What is no index becomes the largest one, which every range check refuses.
macro_rules! index {
    ($type:ty, $same_bits:expr) => {
        impl Number for $type {
            const SAME_BITS: Option<Element> = $same_bits;
            fn from_integer(value: i64) -> Self {
                value.try_into().unwrap_or(Self::MAX)
            }
            fn from_float(value: f64) -> Self {
                if value.fract() == 0.0 { Self::from_integer(value as i64) } else { Self::MAX }
            }
        }
    };
}

quantity!(f32, Some(Element::Float));
quantity!(f64, None);
quantity!(i64, None);
index!(u32, Some(Element::Integer));
index!(usize, None);

/// An HDF5 dataset.
pub(crate) struct Array<'a> {
    pub(super) file: &'a File,
    pub(super) name: String,
    pub(super) handle: H5Dataset,
    pub(super) datatype: DatatypeMessage,
    shape: Vec<usize>,
}

impl<'a> Array<'a> {
    pub(super) fn open(file: &'a File, name: &str) -> Result<Self> {
        let handle = file.handle.dataset(name).map_err(file.failure(name))?;
        let datatype = handle.datatype().map_err(file.failure(name))?;
        let shape = handle.shape().map_err(file.failure(name))?;
        let shape = if handle.is_null() { vec![0] } else { to_usizes(shape) };
        Ok(Self { file, name: name.into(), handle, datatype, shape })
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().fold(1, |len, &side| len.saturating_mul(side))
    }

    pub(crate) fn element(&self) -> Element {
        Element::of(&self.datatype)
    }

    /// Checks that the array is a list, and gives its length.
    pub(crate) fn list_len(&self) -> Result<usize> {
        if let [len] = self.shape[..] {
            return Ok(len);
        }
        Err(self.file.malformed(&self.name, format!("has shape {:?}; expected a list", self.shape)))
    }

    /// The shape of the block to read in one go: whole chunks, since each is compressed as one.
    pub(crate) fn block_shape(&self) -> Vec<usize> {
        let mut block = self.handle.chunk_dims().map_or_default(to_usizes);
        block.resize(self.shape.len(), 1);
        for axis in (0..block.len()).rev() {
            let len = block.iter().fold(1, |len: usize, &side| len.saturating_mul(side.max(1)));
            block[axis] = (block[axis] * (BLOCK / len).max(1)).min(self.shape[axis]).max(1);
        }
        block
    }

    pub(crate) fn strings(&self) -> Result<Vec<String>> {
        allocate::ensure(self.len(), 2 * size_of::<String>() + self.handle.element_size())?;
        self.handle.read_strings_lossy().map_err(self.file.failure(&self.name))
    }

    /// All elements, in row-major order.
    pub(crate) fn numbers<T: Number>(&self) -> Result<Vec<T>> {
        let mut numbers = allocate::zeros(self.len())?;
        if self.shape.len() == 1 {
            self.read_range(0, &mut numbers, &Monitor::default())?;
        } else {
            let whole: Vec<_> = self.shape.iter().map(|&side| 0..side).collect();
            self.read_block(&whole, &mut numbers)?;
        }
        Ok(numbers)
    }

    /// Fills `out` from a list, from `start` on, in parallel. Each element is a step of progress.
    pub(crate) fn read_range<T: Number>(
        &self,
        start: usize,
        out: &mut [T],
        monitor: &Monitor,
    ) -> Result<()> {
        self.list_len()?;
        let block = self.block_shape()[0];
        let (head, aligned) =
            out.split_at_mut((start.next_multiple_of(block) - start).min(out.len()));
        let aligned_start = start + head.len();
        let blocks = aligned.par_chunks_mut(block).enumerate();
        let blocks = blocks.map(|(nth, out)| (aligned_start + nth * block, out));
        rayon::iter::once((start, head)).chain(blocks).try_for_each(|(start, out)| {
            self.read_block(std::slice::from_ref(&(start..start + out.len())), out)?;
            Ok(monitor.advance(out.len() as u64)?)
        })
    }

    /// Fills `out` with the box that has the given range on each axis.
    pub(crate) fn read_block<T: Number>(
        &self,
        ranges: &[Range<usize>],
        out: &mut [T],
    ) -> Result<()> {
        if out.is_empty() {
            return Ok(());
        }
        let starts: Vec<_> = ranges.iter().map(|range| range.start as u64).collect();
        let counts: Vec<_> = ranges.iter().map(|range| range.len() as u64).collect();
        let (handle, element) = (&self.handle, self.element());
        let is_direct = T::SAME_BITS == Some(element) && handle.element_size() == size_of::<u32>();
        // The library reads a scalar only whole, not as a box without axes.
        let outcome = match (element, ranges.is_empty()) {
            (_, false) if is_direct => {
                if handle.is_chunked() {
                    // Decompression reads ahead of itself, and a fresh page that is first read
                    // and then written is mapped twice.
                    out.fill(T::zeroed());
                }
                handle.read_slice_into::<u32>(bytemuck::cast_slice_mut(out), &starts, &counts)
            }
            (Element::Float, false) => {
                convert(handle.read_numeric_slice_as(&starts, &counts), out, T::from_float)
            }
            (Element::Integer | Element::Bool, false) => {
                convert(handle.read_numeric_slice_as(&starts, &counts), out, T::from_integer)
            }
            (Element::Float, true) => convert(handle.read_numeric_as(), out, T::from_float),
            (Element::Integer | Element::Bool, true) => {
                convert(handle.read_numeric_as(), out, T::from_integer)
            }
            _ => return Err(self.file.malformed(&self.name, "does not hold numbers")),
        };
        outcome.map_err(self.file.failure(&self.name))
    }
}

fn convert<S, T>(
    stored: rust_hdf5::Result<Vec<S>>,
    out: &mut [T],
    convert: impl Fn(S) -> T,
) -> rust_hdf5::Result<()> {
    for (out, stored) in out.iter_mut().zip(stored?) {
        *out = convert(stored);
    }
    Ok(())
}

fn to_usizes(sizes: Vec<u64>) -> Vec<usize> {
    sizes.into_iter().map(|size| size.try_into().unwrap_or(usize::MAX)).collect()
}
