//! Sparse matrices in HDF5, as h5ad and 10x files hold them: `data`, `indices` and `indptr`.

use std::ops::Range;

use qdiff_core::Monitor;
use rayon::prelude::*;

use crate::{
    Result, allocate,
    hdf5::{Array, File},
    read::STAGE,
    sparse::{ENTRY_BYTES, SparseRows},
};

/// The fewest entries held at a time while columns are turned into rows.
const BATCH: usize = 1 << 20;
/// The rows that one task fills: few enough that the end of each stays in the cache.
const TILE: usize = 1 << 9;

/// A stored sparse matrix whose offsets have been read and checked. Its lines are rows or columns.
pub(crate) struct Compressed<'a> {
    file: &'a File,
    name: &'a str,
    offsets: Vec<usize>,
    indices: Array<'a>,
    values: Array<'a>,
}

impl<'a> Compressed<'a> {
    pub(crate) fn open(file: &'a File, name: &'a str, n_lines: usize) -> Result<Self> {
        let part = |part| file.array(&format!("{name}/{part}"));
        let (offsets, indices, values) = (part("indptr")?, part("indices")?, part("data")?);
        if offsets.list_len()? != n_lines + 1 {
            let problem = format!("has {} offsets; expected {}", offsets.len(), n_lines + 1);
            return Err(file.malformed(name, problem));
        }
        let (offsets, len) = (offsets.numbers::<usize>()?, values.list_len()?);
        if indices.list_len()? != len {
            let problem = format!("has {} indices for {len} values", indices.len());
            return Err(file.malformed(name, problem));
        }
        if offsets[0] != 0 || offsets[n_lines] != len || !offsets.is_sorted() {
            let problem = format!("has offsets that do not rise from 0 to its {len} values");
            return Err(file.malformed(name, problem));
        }
        allocate::ensure(len, ENTRY_BYTES)?;
        Ok(Self { file, name, offsets, indices, values })
    }

    /// Reads a matrix whose lines are rows, straight into its final place.
    pub(crate) fn read_rows(self, monitor: &Monitor) -> Result<SparseRows> {
        let len = self.values.len();
        monitor.begin(STAGE, 2 * len as u64);
        let (mut indices, mut values) = (allocate::zeros(len)?, allocate::zeros(len)?);
        self.read_entries(0, &mut indices, &mut values, monitor)?;
        Ok(SparseRows { offsets: self.offsets, indices, values })
    }

    /// Reads a matrix whose lines are columns, as rows.
    ///
    /// The indices are read twice, first to size the rows, so that the columns are never in memory.
    pub(crate) fn read_columns(self, n_rows: usize, monitor: &Monitor) -> Result<SparseRows> {
        monitor.begin(STAGE, 3 * self.values.len() as u64);
        let mut rows = SparseRows::with_lengths(self.row_lengths(n_rows, monitor)?)?;
        let mut tiles = Tile::cover(&mut rows);
        let (mut indices, mut values) = (Vec::new(), Vec::new());
        for columns in self.batches() {
            let entries = self.offsets[columns.start]..self.offsets[columns.end];
            indices.resize(entries.len(), 0);
            values.resize(entries.len(), 0.0);
            self.read_entries(entries.start, &mut indices, &mut values, monitor)?;
            let (mut indices, mut values) = (&mut indices[..], &mut values[..]);
            let mut batch: Vec<_> = columns
                .map(|column| {
                    let len = ..self.offsets[column + 1] - self.offsets[column];
                    let rows = indices.split_off_mut(len).unwrap_or_default();
                    let values = values.split_off_mut(len).unwrap_or_default();
                    StoredColumn { index: column as u32, rows, values }
                })
                .collect();
            batch.par_iter_mut().for_each(StoredColumn::sort);
            tiles.par_iter_mut().for_each(|tile| batch.iter().for_each(|column| tile.add(column)));
        }
        Ok(rows)
    }

    fn read_entries(
        &self,
        start: usize,
        indices: &mut [u32],
        values: &mut [f32],
        monitor: &Monitor,
    ) -> Result<()> {
        let (indices, values) = rayon::join(
            || self.indices.read_range(start, indices, monitor),
            || self.values.read_range(start, values, monitor),
        );
        indices.and(values)
    }

    fn row_lengths(&self, n_rows: usize, monitor: &Monitor) -> Result<Vec<usize>> {
        let mut lengths = vec![0; n_rows];
        let mut rows = Vec::<u32>::new();
        for start in (0..self.indices.len()).step_by(BATCH) {
            rows.resize(BATCH.min(self.indices.len() - start), 0);
            self.indices.read_range(start, &mut rows, monitor)?;
            for &row in &rows {
                *lengths.get_mut(row as usize).ok_or_else(|| {
                    let problem = format!("has the cell index {row}; there are {n_rows} cells");
                    self.file.malformed(self.name, problem)
                })? += 1;
            }
        }
        Ok(lengths)
    }

    /// Runs of whole columns. Each run visits every row, so there are only a few.
    fn batches(&self) -> impl Iterator<Item = Range<usize>> {
        let entries = BATCH.max(self.values.len() / 16);
        let (mut start, n_columns) = (0, self.offsets.len() - 1);
        std::iter::from_fn(move || {
            let limit = self.offsets[start] + entries;
            let end = self.offsets.partition_point(|&offset| offset < limit).min(n_columns);
            (start < end).then(|| std::mem::replace(&mut start, end)..end)
        })
    }
}

struct StoredColumn<'a> {
    index: u32,
    rows: &'a mut [u32],
    values: &'a mut [f32],
}

impl StoredColumn<'_> {
    fn sort(&mut self) {
        if self.rows.is_sorted() {
            return;
        }
        let mut entries: Vec<_> = self.rows.iter().copied().zip(self.values.to_vec()).collect();
        entries.sort_by_key(|&(row, _)| row);
        for (slot, entry) in entries.into_iter().enumerate() {
            (self.rows[slot], self.values[slot]) = entry;
        }
    }
}

/// Consecutive rows that are being filled.
struct Tile<'a> {
    first_row: usize,
    /// Where each row's next entry goes.
    next: Vec<usize>,
    indices: &'a mut [u32],
    values: &'a mut [f32],
}

impl<'a> Tile<'a> {
    fn cover(rows: &'a mut SparseRows) -> Vec<Self> {
        let (offsets, n_rows) = (&rows.offsets, rows.offsets.len() - 1);
        let (mut indices, mut values) = (&mut rows.indices[..], &mut rows.values[..]);
        let tile = |first_row: usize| {
            let (start, end_row) = (offsets[first_row], (first_row + TILE).min(n_rows));
            let len = ..offsets[end_row] - start;
            Self {
                first_row,
                next: offsets[first_row..end_row].iter().map(|offset| offset - start).collect(),
                indices: indices.split_off_mut(len).unwrap_or_default(),
                values: values.split_off_mut(len).unwrap_or_default(),
            }
        };
        (0..n_rows).step_by(TILE).map(tile).collect()
    }

    /// Takes this tile's share of a sorted column.
    fn add(&mut self, column: &StoredColumn<'_>) {
        let start = column.rows.partition_point(|&row| (row as usize) < self.first_row);
        for (&row, &value) in column.rows[start..].iter().zip(&column.values[start..]) {
            let Some(next) = self.next.get_mut(row as usize - self.first_row) else { break };
            (self.indices[*next], self.values[*next]) = (column.index, value);
            *next += 1;
        }
    }
}
