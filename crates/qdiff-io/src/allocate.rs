//! Allocations whose size comes from a file, and so must be able to fail.

use bytemuck::Zeroable;
use qdiff_core::memory;

use crate::{Error, Result};

/// Checks that `len` items of `bytes_each` bytes fit in memory.
pub(crate) fn ensure(len: usize, bytes_each: usize) -> Result<()> {
    let advice = "read a subset of the cells, or use a larger machine";
    Ok(memory::ensure(len as u64, bytes_each as u64, "reading the input", advice)?)
}

/// A vector of zeros. The system supplies its pages only as they are written.
pub(crate) fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>> {
    ensure(len, size_of::<T>())?;
    bytemuck::try_zeroed_vec(len).map_err(|()| refused::<T>(len))
}

/// Makes room for `additional` more items. Growing by a quarter keeps the check near the need.
pub(crate) fn reserve<T>(items: &mut Vec<T>, additional: usize) -> Result<()> {
    if items.capacity() - items.len() >= additional {
        return Ok(());
    }
    let growth = additional.max(items.len() / 4);
    ensure(growth, size_of::<T>())?;
    items.try_reserve_exact(growth).map_err(|_| refused::<T>(growth))
}

pub(crate) fn append<T: Copy>(items: &mut Vec<T>, more: &[T]) -> Result<()> {
    reserve(items, more.len())?;
    items.extend_from_slice(more);
    Ok(())
}

fn refused<T>(len: usize) -> Error {
    Error::Allocation { bytes: len.saturating_mul(size_of::<T>()) as u64 }
}
