//! Reading a matrix of cells by genes gene by gene, without a transposed copy of it.
//!
//! Genes are taken a band at a time. Each run of cells transposes its own part of the band, a tile,
//! so threads share nothing and write within their caches.

use std::ops::Range;

use qdiff_core::{Matrix, Row};
use rayon::prelude::*;

use super::column::Entry;

/// More bands take less memory, and visit each cell more often.
const BANDS: usize = 16;
const LEAST_BAND_ENTRIES: usize = 1 << 18;
const MOST_TILES: usize = 128;
const LEAST_TILE_CELLS: usize = 512;

/// About the most entries that a band holds.
pub(super) fn band_entries(matrix: &Matrix) -> usize {
    (matrix.n_nonzero() / BANDS).max(LEAST_BAND_ENTRIES)
}

/// Cuts the genes into bands with about equal numbers of entries.
pub(super) fn bands(matrix: &Matrix) -> Vec<Range<usize>> {
    let (mut bands, mut start, mut entries) = (Vec::new(), 0, 0);
    for (end, cells) in (1..).zip(matrix.cells_per_gene()) {
        entries += cells as usize;
        if entries >= band_entries(matrix) || end == matrix.n_genes() {
            bands.push(start..end);
            (start, entries) = (end, 0);
        }
    }
    bands
}

/// One band of genes in a pool of cells.
pub(super) struct Columns<'a> {
    tiles: Vec<Tile<'a>>,
    first_gene: usize,
}

#[derive(Default)]
struct Tile<'a> {
    /// What earlier bands have left of each cell, and the cell's group.
    unread: Vec<(Row<'a>, u32)>,
    /// Where each gene's entries start, and where the last end.
    offsets: Vec<usize>,
    entries: Vec<Entry>,
}

impl<'a> Columns<'a> {
    /// `cells` are rows of the matrix, each with its group.
    pub(super) fn new(matrix: &'a Matrix, cells: &[(u32, u32)]) -> Self {
        let tile = |cells: &[(u32, u32)]| {
            let rows = cells.iter().map(|&(cell, group)| (matrix.row(cell as usize), group));
            Tile { unread: rows.collect(), ..Tile::default() }
        };
        let tile_cells = cells.len().div_ceil(MOST_TILES).max(LEAST_TILE_CELLS);
        Self { tiles: cells.chunks(tile_cells).map(tile).collect(), first_gene: 0 }
    }

    /// Moves on to `band`, which must start where the last one ended.
    pub(super) fn advance(&mut self, band: &Range<usize>) {
        self.first_gene = band.start;
        self.tiles.par_iter_mut().for_each(|tile| tile.advance(band));
    }

    /// The entries of a gene of the current band, in pieces.
    pub(super) fn pieces(&self, gene: usize) -> impl Iterator<Item = &[Entry]> {
        let at = gene - self.first_gene;
        self.tiles.iter().map(move |tile| &tile.entries[tile.offsets[at]..tile.offsets[at + 1]])
    }
}

impl Tile<'_> {
    fn advance(&mut self, band: &Range<usize>) {
        self.offsets.clear();
        self.offsets.resize(band.len() + 1, 0);
        // Each gene's slot holds its count, then its start, and after the copying its end.
        let next = &mut self.offsets[1..];
        let count = |(row, _): &(Row<'_>, u32)| {
            let genes = row.genes.iter().map(|&gene| gene as usize);
            let in_band = genes.take_while(|&gene| gene < band.end);
            in_band.inspect(|gene| next[gene - band.start] += 1).count()
        };
        let lengths: Vec<usize> = self.unread.iter().map(count).collect();
        let total = next.iter_mut().fold(0, |start, size| start + std::mem::replace(size, start));

        self.entries.reserve_exact(total.saturating_sub(self.entries.len()));
        self.entries.resize(total, Entry::default());
        let entries = self.entries.as_mut_slice();
        for ((row, group), length) in self.unread.iter_mut().zip(lengths) {
            for (gene, value) in row.iter().take(length) {
                let slot = &mut next[gene - band.start];
                entries[*slot] = Entry::new(value, *group);
                *slot += 1;
            }
            *row = Row { genes: &row.genes[length..], values: &row.values[length..] };
        }
    }
}
