//! Arrays in a card's memory.

use std::{marker::PhantomData, sync::Arc, thread};

use bytemuck::Pod;
use cust::{
    memory::{DeviceBuffer, LockedBuffer, memcpy_htod},
    sys,
};
use qdiff_core::Result;

use super::{Card, failure::Doing};
use crate::{
    launch::Address,
    prepared::{lock, side_by_side},
};

/// The words in one piece of a large copy: 2 MB.
const PIECE: usize = 1 << 19;

/// One thread cannot gather cells as fast as the bus carries them.
const MAX_COPIERS: usize = 8;

/// An array that grows on demand, and forgets its contents when it does.
pub(crate) struct Buffer<T> {
    bytes: Option<DeviceBuffer<u8>>,
    card: Arc<Card>,
    item: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    pub(crate) fn new(card: &Arc<Card>) -> Self {
        Self { bytes: None, card: Arc::clone(card), item: PhantomData }
    }

    /// It holds until the buffer grows.
    pub(crate) fn address(&self) -> Address {
        self.bytes.as_ref().map_or(0, |bytes| bytes.as_device_ptr().as_raw())
    }

    fn capacity(&self) -> usize {
        self.bytes.as_ref().map_or(0, |bytes| bytes.len() / size_of::<T>())
    }

    /// Makes room for `len` items.
    pub(crate) fn reserve(&mut self, len: usize) -> Result<()> {
        self.card.enter()?;
        if self.capacity() < len {
            self.bytes = None;
            // SAFETY: Any bits are a `T`.
            let bytes = unsafe { DeviceBuffer::uninitialized(len * size_of::<T>()) };
            self.bytes = Some(bytes.doing("allocate memory on", &self.card.name)?);
        }
        Ok(())
    }

    pub(crate) fn write(&mut self, items: &[T]) -> Result<()> {
        self.reserve(items.len())?;
        self.write_at(0, items)
    }

    fn write_at(&self, start: usize, items: &[T]) -> Result<()> {
        assert!(start + items.len() <= self.capacity());
        if items.is_empty() {
            return Ok(());
        }
        let address = self.address() + (start * size_of::<T>()) as Address;
        // SAFETY: Both ranges are in bounds, and `items` has been read when this returns.
        let status = unsafe { memcpy_htod(address, items.as_ptr().cast(), size_of_val(items)) };
        status.doing("copy to", &self.card.name)
    }

    /// Makes room for `len` items, and sets every bit of them.
    pub(crate) fn set_all_bits(&mut self, len: usize) -> Result<()> {
        self.reserve(len)?;
        // SAFETY: There is room for them.
        let status = unsafe { sys::cuMemsetD8_v2(self.address(), u8::MAX, len * size_of::<T>()) };
        status.doing("write to", &self.card.name)
    }

    /// The first `len` items.
    pub(crate) fn read(&self, len: usize) -> Result<Vec<T>> {
        assert!(len <= self.capacity());
        self.card.enter()?;
        let mut items = vec![T::zeroed(); len];
        let (to, bytes) = (items.as_mut_ptr().cast(), len * size_of::<T>());
        // SAFETY: Both ranges are in bounds, and any bits are a `T`.
        unsafe { sys::cuMemcpyDtoH_v2(to, self.address(), bytes) }
            .doing("copy from", &self.card.name)?;
        Ok(items)
    }
}

impl Buffer<u32> {
    /// Writes `parts` end to end. Threads gather them a piece at a time in page-locked memory,
    /// from where the card fetches one piece while the next are gathered.
    pub(crate) fn write_joined(&mut self, parts: &[&[u32]]) -> Result<()> {
        let mut starts = vec![0];
        for part in parts {
            starts.push(starts[starts.len() - 1] + part.len());
        }
        let len = starts[parts.len()];
        self.reserve(len)?;

        let cores = thread::available_parallelism().map_or(1, usize::from);
        let copiers = len.div_ceil(PIECE).min(cores).min(MAX_COPIERS);
        let mut staging = lock(&self.card.staging);
        while staging.len() < copiers {
            let piece = LockedBuffer::new(&0, PIECE).doing("lock memory for", &self.card.name)?;
            staging.push(piece);
        }
        side_by_side(staging.iter_mut().take(copiers).enumerate(), |(copier, piece)| {
            self.card.enter()?;
            for start in (copier * PIECE..len).step_by(copiers * PIECE) {
                let piece = &mut piece[..PIECE.min(len - start)];
                let first = starts.partition_point(|&it| it <= start) - 1;
                gather(&parts[first..], start - starts[first], piece);
                self.write_at(start, piece)?;
            }
            Ok(())
        })?;
        Ok(())
    }
}

/// Fills `piece` from `parts`, less their first `skipped` words.
fn gather(parts: &[&[u32]], mut skipped: usize, mut piece: &mut [u32]) {
    for part in parts {
        let part = &part[std::mem::take(&mut skipped)..];
        let Some(filled) = piece.split_off_mut(..part.len()) else {
            return piece.copy_from_slice(&part[..piece.len()]);
        };
        filled.copy_from_slice(part);
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        // For `bytes`. A card that cannot be reached has nothing left to free.
        let _ = self.card.enter();
    }
}
