//! What stands for the driver in a build without it: a card that cannot be had.

// The signatures are those of the driver.
#![allow(unsafe_code)]

use std::{convert::Infallible, marker::PhantomData, sync::Arc};

use qdiff_core::{Error, Result};

use crate::launch::{Address, Launch};

const ABSENT: Error =
    Error::Unsupported("this build has no CUDA back end; turn on qdiff-cuda's feature `driver`");

pub(crate) struct Card(Infallible);

impl Card {
    pub(crate) fn usable() -> Result<Vec<u32>> {
        Err(ABSENT)
    }

    pub(crate) fn open(_: u32) -> Result<Self> {
        Err(ABSENT)
    }

    pub(crate) fn number(&self) -> u32 {
        match self.0 {}
    }

    pub(crate) fn name(&self) -> &str {
        match self.0 {}
    }

    pub(crate) fn shared_bytes(&self) -> usize {
        match self.0 {}
    }

    pub(crate) fn free_bytes(&self) -> Result<usize> {
        match self.0 {}
    }

    pub(crate) unsafe fn run<Job>(&self, _: Launch<Job>) -> Result<()> {
        match self.0 {}
    }
}

pub(crate) struct Buffer<T>(Arc<Card>, PhantomData<T>);

impl<T> Buffer<T> {
    pub(crate) fn new(card: &Arc<Card>) -> Self {
        Self(Arc::clone(card), PhantomData)
    }

    pub(crate) fn address(&self) -> Address {
        match self.0.0 {}
    }

    pub(crate) fn reserve(&mut self, _: usize) -> Result<()> {
        match self.0.0 {}
    }

    pub(crate) fn write(&mut self, _: &[T]) -> Result<()> {
        match self.0.0 {}
    }

    pub(crate) fn write_joined(&mut self, _: &[&[T]]) -> Result<()> {
        match self.0.0 {}
    }

    pub(crate) fn set_all_bits(&mut self, _: usize) -> Result<()> {
        match self.0.0 {}
    }

    pub(crate) fn read(&self, _: usize) -> Result<Vec<T>> {
        match self.0.0 {}
    }
}
