//! The checked ways to make a [`Matrix`].

use std::ops::BitAnd;

use ndarray::ArrayView2;
use rayon::prelude::*;
use sprs::{CsMatViewI, SpIndex};

use super::Matrix;
use crate::{
    Error, Result,
    error::{check_index, check_len},
    segments::{offsets_of, split_mut},
};

impl Matrix {
    /// Takes over the three arrays of a compressed sparse row matrix, without a copy.
    ///
    /// # Errors
    /// If the offsets do not run from 0 to the number of values without decreasing, a gene is out
    /// of range, or a value is NaN or infinite.
    pub fn from_csr(
        n_genes: usize,
        offsets: Vec<usize>,
        genes: Vec<u32>,
        values: Vec<f32>,
    ) -> Result<Self> {
        check_len("gene", n_genes)?;
        check_offsets(&offsets, genes.len(), values.len())?;
        check_len("cell", offsets.len() - 1)?;
        let mut matrix = Self { n_genes, offsets, genes, values };
        matrix.tidy();
        let past_end =
            |genes: &[u32]| genes.last().filter(|&&gene| gene as usize >= n_genes).copied();
        if let Some(gene) = matrix.rows().find_map(|row| past_end(row.genes)) {
            check_index("gene", gene as usize, n_genes)?;
        }
        matrix.check_values("a finite number", f32::is_finite)?;
        Ok(matrix)
    }

    /// Converts the three arrays of a compressed sparse column matrix: one segment per gene.
    ///
    /// # Errors
    /// As [`from_csr`](Self::from_csr).
    pub fn from_csc(
        n_cells: usize,
        offsets: Vec<usize>,
        cells: Vec<u32>,
        values: Vec<f32>,
    ) -> Result<Self> {
        let other = |axis| if axis == "cell" { "gene" } else { "cell" };
        match Self::from_csr(n_cells, offsets, cells, values) {
            Ok(by_gene) => Ok(by_gene.transpose()),
            Err(Error::Value { cell, gene, value, expected }) => {
                Err(Error::Value { cell: gene, gene: cell, value, expected })
            }
            Err(Error::OutOfRange { axis, index, len }) => {
                Err(Error::OutOfRange { axis: other(axis), index, len })
            }
            Err(Error::TooLarge { axis, len }) => Err(Error::TooLarge { axis: other(axis), len }),
            Err(error) => Err(error),
        }
    }

    /// Copies the non-zero values of a dense array of cells by genes, rounded to `f32`.
    ///
    /// # Errors
    /// If a value is NaN, infinite or too large for `f32`.
    pub fn from_dense<T: Copy + Into<f64> + Sync>(dense: ArrayView2<'_, T>) -> Result<Self> {
        check_len("cell", dense.nrows())?;
        let entries = |cell: usize| {
            let values = dense.row(cell).into_iter().map(|&value| value.into() as f32);
            values.enumerate().filter(|&(_, value)| value != 0.0)
        };
        let cells = (0..dense.nrows()).into_par_iter();
        let offsets = offsets_of(cells.map(|cell| entries(cell).count()).collect::<Vec<_>>());
        let mut genes = vec![0; offsets[dense.nrows()]];
        let mut values = vec![0.0; genes.len()];
        (split_mut(&mut genes, &offsets), split_mut(&mut values, &offsets))
            .into_par_iter()
            .enumerate()
            .for_each(|(cell, (genes, values))| {
                for (slot, (gene, value)) in entries(cell).enumerate() {
                    (genes[slot], values[slot]) = (gene as u32, value);
                }
            });
        Self::from_csr(dense.ncols(), offsets, genes, values)
    }

    /// Copies a `sprs` matrix of cells by genes, in either storage order, rounded to `f32`.
    ///
    /// # Errors
    /// If a value is NaN, infinite or too large for `f32`.
    pub fn from_sprs<T: Copy + Into<f64>, I: SpIndex, P: SpIndex>(
        sparse: CsMatViewI<'_, T, I, P>,
    ) -> Result<Self> {
        let offsets = sparse.proper_indptr().iter().map(|offset| offset.index()).collect();
        let indices = sparse.indices().iter().map(|index| index.index() as u32).collect();
        let values = sparse.data().iter().map(|&value| value.into() as f32).collect();
        let build = if sparse.is_csr() { Self::from_csr } else { Self::from_csc };
        build(sparse.inner_dims(), offsets, indices, values)
    }

    /// Names the first stored value that `accept` refuses.
    pub(crate) fn check_values(
        &self,
        expected: &'static str,
        accept: impl Fn(f32) -> bool + Sync,
    ) -> Result<()> {
        let refused = self.par_rows().enumerate().find_map_first(|(cell, row)| {
            // Folding without an early exit lets the common case run on vector instructions.
            if row.values.iter().fold(true, |all, &value| all & accept(value)) {
                return None;
            }
            let (gene, value) = row.iter().find(|&(_, value)| !accept(value))?;
            Some(Error::Value { cell, gene, value, expected })
        });
        refused.map_or(Ok(()), Err)
    }

    /// Sorts each row, adds up repeated genes and drops zeros.
    fn tidy(&mut self) {
        let has_zeros =
            (split_mut(&mut self.genes, &self.offsets), split_mut(&mut self.values, &self.offsets))
                .into_par_iter()
                .map_init(Vec::new, |scratch, (genes, values)| {
                    let steps = genes.iter().zip(genes.iter().skip(1));
                    if !steps.map(|(before, after)| before < after).fold(true, bool::bitand) {
                        sort_row(genes, values, scratch);
                    }
                    values.contains(&0.0)
                })
                .reduce(|| false, |a, b| a | b);
        if has_zeros {
            self.drop_zeros();
        }
    }
}

/// Sorts by gene. A repeated gene's sum goes to its last entry, and zeros to the others.
fn sort_row(genes: &mut [u32], values: &mut [f32], scratch: &mut Vec<(u32, f32)>) {
    scratch.clear();
    scratch.extend(genes.iter().copied().zip(values.iter().copied()));
    scratch.sort_by_key(|&(gene, _)| gene);
    for (slot, &(gene, value)) in scratch.iter().enumerate() {
        (genes[slot], values[slot]) = (gene, value);
        if slot > 0 && genes[slot - 1] == gene {
            values[slot] += std::mem::take(&mut values[slot - 1]);
        }
    }
}

fn check_offsets(offsets: &[usize], n_indices: usize, n_values: usize) -> Result<()> {
    let problem = if n_indices != n_values {
        format!("{n_indices} indices for {n_values} values")
    } else if offsets.first() != Some(&0) || offsets.last() != Some(&n_values) {
        format!("the offsets must run from 0 to the number of values, {n_values}")
    } else if let Some(at) = offsets.windows(2).position(|ends| ends[0] > ends[1]) {
        format!("offset {} is smaller than the one before it", at + 1)
    } else {
        return Ok(());
    };
    Err(Error::Malformed(problem))
}
