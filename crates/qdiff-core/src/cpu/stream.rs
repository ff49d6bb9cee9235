//! Cells laid out to be streamed over tiles.

use crate::{Cells, Row};

/// The genes of one tile. With 64 lanes that is 256 kB, which leaves room in the second-level cache.
pub(super) const BLOCK_GENES: usize = 1024;

/// One scaled value of a streamed cell.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    /// Counted from the first gene of the block.
    pub(super) gene: u32,
    pub(super) value: f32,
}

/// The entries of some cells, block of genes after block, and within a block cell after cell: the
/// order in which a sweep reads them.
#[derive(Default)]
pub(super) struct Stream {
    n_cells: usize,
    offsets: Vec<usize>,
    entries: Vec<Entry>,
}

impl Stream {
    /// Lays out the `chosen` cells, with their zeros too if `with_zeros`.
    pub(super) fn load(&mut self, cells: &Cells<'_>, chosen: &[u32], scale: f64, with_zeros: bool) {
        let mut rows: Vec<Row<'_>> = chosen.iter().map(|&it| cells.rows()[it as usize]).collect();
        self.n_cells = rows.len();
        self.entries.clear();
        self.entries.reserve(rows.iter().map(|row| row.len()).sum());
        self.offsets.clear();
        self.offsets.push(0);
        for genes in blocks(cells.n_genes()) {
            for row in &mut rows {
                let entries = take_block(row, &genes, scale);
                if with_zeros {
                    let start = self.entries.len();
                    self.entries
                        .extend((0..genes.len() as u32).map(|gene| Entry { gene, value: 0.0 }));
                    entries.for_each(|entry| self.entries[start + entry.gene as usize] = entry);
                } else {
                    self.entries.extend(entries);
                }
                self.offsets.push(self.entries.len());
            }
        }
    }

    /// Each cell's entries in one block.
    #[inline(always)]
    pub(super) fn block(&self, block: usize) -> impl Iterator<Item = &[Entry]> {
        let offsets = &self.offsets[block * self.n_cells..=(block + 1) * self.n_cells];
        offsets.windows(2).map(|ends| &self.entries[ends[0]..ends[1]])
    }
}

/// The genes of each block.
pub(super) fn blocks(n_genes: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..n_genes).step_by(BLOCK_GENES).map(move |first| first..n_genes.min(first + BLOCK_GENES))
}

/// Takes the entries of the next block off the front of a row.
#[inline(always)]
pub(super) fn take_block<'a>(
    row: &mut Row<'a>,
    genes: &std::ops::Range<usize>,
    scale: f64,
) -> impl ExactSizeIterator<Item = Entry> + use<'a> {
    let (first, end) = (genes.start as u32, genes.end as u32);
    // Genes ascend, so whole groups can be skipped by their last. A binary search misses the cache.
    let groups = row.genes.as_chunks::<16>().0.iter();
    let skipped = 16 * groups.take_while(|group| group[15] < end).count();
    let count = skipped + row.genes[skipped..].iter().take(16).filter(|&&gene| gene < end).count();

    let (genes, values) = (row.genes.split_at(count), row.values.split_at(count));
    *row = Row { genes: genes.1, values: values.1 };
    genes.0.iter().zip(values.0).map(move |(&gene, &value)| Entry {
        gene: gene - first,
        value: (f64::from(value) * scale) as f32,
    })
}
