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
const FETCHED_CELLS: usize = 32;

/// One band of genes after another, in a pool of cells.
pub(super) struct Columns<'a> {
    tiles: Vec<Tile<'a>>,
    band: Range<usize>,
    band_entries: usize,
    n_genes: usize,
}

struct Tile<'a> {
    /// What earlier bands have left of each cell, and the cell's group.
    unread: Vec<(Row<'a>, u32)>,
    /// The number of these cells that have each gene of the matrix.
    counts: Vec<u32>,
    /// Where each gene of the band starts in `entries`, and where the last ends.
    offsets: Vec<usize>,
    entries: Vec<Entry>,
}

impl<'a> Columns<'a> {
    /// About the most memory that the columns of this matrix take.
    pub(super) fn bytes(matrix: &Matrix) -> u64 {
        let tiles = matrix.n_cells().div_ceil(LEAST_TILE_CELLS).min(MOST_TILES);
        let per_gene = tiles * (size_of::<u32>() + size_of::<usize>());
        per_gene as u64 * matrix.n_genes() as u64
            + band_entries(matrix.n_nonzero()) as u64 * size_of::<Entry>() as u64
            + matrix.n_cells() as u64 * size_of::<(Row<'_>, u32)>() as u64
    }

    /// `cells` are rows of the matrix, each with its group.
    pub(super) fn new(matrix: &'a Matrix, cells: &[(u32, u32)]) -> Self {
        let tile_cells = cells.len().div_ceil(MOST_TILES).max(LEAST_TILE_CELLS);
        let entries = cells.iter().map(|&(cell, _)| matrix.row(cell as usize).len()).sum();
        Self {
            tiles: cells.par_chunks(tile_cells).map(|cells| Tile::new(matrix, cells)).collect(),
            band: 0..0,
            band_entries: band_entries(entries),
            n_genes: matrix.n_genes(),
        }
    }

    /// Moves on to the next band, and returns its genes.
    pub(super) fn next_band(&mut self) -> Option<Range<usize>> {
        let (start, mut entries) = (self.band.end, 0);
        let fills_band = |&gene: &usize| {
            entries += self.tiles.iter().map(|tile| tile.counts[gene] as usize).sum::<usize>();
            entries >= self.band_entries || gene + 1 == self.n_genes
        };
        let last = (start..self.n_genes).find(fills_band)?;
        self.band = start..last + 1;
        self.tiles.par_iter_mut().for_each(|tile| tile.advance(self.band.clone()));
        Some(self.band.clone())
    }

    /// The entries of a gene of the current band, in pieces.
    pub(super) fn pieces(&self, gene: usize) -> impl Iterator<Item = &[Entry]> {
        let at = gene - self.band.start;
        self.tiles.iter().map(move |tile| &tile.entries[tile.offsets[at]..tile.offsets[at + 1]])
    }
}

fn band_entries(n_entries: usize) -> usize {
    (n_entries / BANDS).max(LEAST_BAND_ENTRIES)
}

impl<'a> Tile<'a> {
    fn new(matrix: &'a Matrix, cells: &[(u32, u32)]) -> Self {
        let rows = cells.iter().map(|&(cell, group)| (matrix.row(cell as usize), group));
        let unread: Vec<_> = rows.collect();
        let mut counts = vec![0; matrix.n_genes()];
        for (row, _) in &unread {
            for &gene in row.genes {
                counts[gene as usize] += 1;
            }
        }
        Self { unread, counts, offsets: Vec::new(), entries: Vec::new() }
    }

    fn advance(&mut self, band: Range<usize>) {
        // Each gene's slot holds its start, which the copying moves to its end.
        let mut total = 0;
        self.offsets.clear();
        self.offsets.push(0);
        for &count in &self.counts[band.clone()] {
            self.offsets.push(total);
            total += count as usize;
        }
        self.entries.reserve_exact(total.saturating_sub(self.entries.len()));
        self.entries.resize(total, Entry::default());

        let per_cell = total / self.unread.len();
        let (next, entries) = (&mut self.offsets[1..], self.entries.as_mut_slice());
        for cells in self.unread.chunks_mut(FETCHED_CELLS) {
            fetch(cells, per_cell);
            for (row, group) in cells {
                let (mut read, group) = (0, *group);
                for (gene, value) in row.iter() {
                    let Some(slot) = next.get_mut(gene - band.start) else { break };
                    let at = std::mem::replace(slot, *slot + 1);
                    entries[at] = Entry::new(value, group);
                    read += 1;
                }
                *row = Row { genes: &row.genes[read..], values: &row.values[read..] };
            }
        }
    }
}

/// Brings the next `entries` of each cell into the cache. These loads overlap, where the copying
/// would wait for one cell after another.
fn fetch(cells: &[(Row<'_>, u32)], entries: usize) {
    const PER_CACHE_LINE: usize = 16;
    let mut seen = 0;
    for at in (0..entries + 2 * PER_CACHE_LINE).step_by(PER_CACHE_LINE) {
        for (row, _) in cells.iter().filter(|(row, _)| at < row.len()) {
            seen ^= row.genes[at] ^ row.values[at].to_bits();
        }
    }
    std::hint::black_box(seen);
}
