use std::path::Path;

use qdiff_core::Matrix;

use crate::{Metadata, Result, allocate};

/// The arrays of a compressed sparse row matrix, as a reader collects them: not yet checked.
pub(crate) struct SparseRows {
    pub(crate) offsets: Vec<usize>,
    pub(crate) indices: Vec<u32>,
    pub(crate) values: Vec<f32>,
}

impl SparseRows {
    pub(crate) fn new() -> Self {
        Self { offsets: vec![0], indices: Vec::new(), values: Vec::new() }
    }

    /// Zeroed rows of the given lengths, to be filled in any order.
    pub(crate) fn with_lengths(lengths: impl IntoIterator<Item = usize>) -> Result<Self> {
        let offsets = offsets_of(lengths);
        let len = offsets[offsets.len() - 1];
        allocate::ensure(len, ENTRY_BYTES)?;
        Ok(Self { offsets, indices: allocate::zeros(len)?, values: allocate::zeros(len)? })
    }

    /// Adds entries to the current row.
    pub(crate) fn extend(&mut self, (indices, values): (&[u32], &[f32])) -> Result<()> {
        allocate::append(&mut self.indices, indices)?;
        allocate::append(&mut self.values, values)
    }

    /// Adds the values that are not zero to the current row, numbering them from `first`.
    pub(crate) fn extend_dense(&mut self, first: usize, dense: &[f32]) -> Result<()> {
        allocate::reserve(&mut self.indices, dense.len())?;
        allocate::reserve(&mut self.values, dense.len())?;
        // A branch on each value would be unpredictable, so the non-zeros are found from a mask.
        for (first, group) in (first..).step_by(32).zip(dense.chunks(32)) {
            let bits = group.iter().enumerate().map(|(at, &value)| u32::from(value != 0.0) << at);
            let mut mask = bits.fold(0, |mask, bit| mask | bit);
            while mask != 0 {
                let at = mask.trailing_zeros() as usize;
                self.indices.push((first + at) as u32);
                self.values.push(group[at]);
                mask &= mask - 1;
            }
        }
        Ok(())
    }

    pub(crate) fn end_row(&mut self) {
        self.offsets.push(self.values.len());
    }

    pub(crate) fn row(&self, row: usize) -> (&[u32], &[f32]) {
        let entries = self.offsets[row]..self.offsets[row + 1];
        (&self.indices[entries.clone()], &self.values[entries])
    }

    /// Checks the rows as the cells of `metadata`.
    pub(crate) fn into_matrix(self, path: &Path, metadata: &Metadata) -> Result<Matrix> {
        Matrix::from_csr(metadata.gene_names.len(), self.offsets, self.indices, self.values)
            .map_err(|error| metadata.explain(path, error))
    }
}

/// The memory that one stored value takes, with its index.
pub(crate) const ENTRY_BYTES: usize = size_of::<u32>() + size_of::<f32>();

pub(crate) fn offsets_of(lengths: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let ends = lengths.into_iter().scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}
