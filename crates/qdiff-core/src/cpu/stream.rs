//! Cells laid out to be streamed over tiles.

use std::hint::select_unpredictable;

use super::{common::CommonGenes, plan::Plan};
use crate::Row;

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
    /// Lays out the `chosen` cells. In each block, all common genes come first, zeros included.
    pub(super) fn load(&mut self, plan: &Plan<'_>, chosen: &[u32]) {
        let mut rows: Vec<Row<'_>> =
            chosen.iter().map(|&it| plan.cells.rows()[it as usize]).collect();
        let n_common: usize = plan.common.of_block.iter().map(Vec::len).sum();
        let room = rows.iter().map(|row| row.len() + n_common).sum();
        self.entries.resize(self.entries.len().max(room), Entry { gene: 0, value: 0.0 });
        self.n_cells = rows.len();
        self.offsets.clear();
        self.offsets.push(0);

        let mut end = 0;
        for (genes, common) in blocks(plan.cells.n_genes()).zip(&plan.common.of_block) {
            let places = &plan.common.places[genes.clone()];
            for row in &mut rows {
                let slots = &mut self.entries[end..];
                slots
                    .iter_mut()
                    .zip(common)
                    .for_each(|(slot, &gene)| *slot = Entry { gene, value: 0.0 });
                let mut filled = common.len();
                for entry in take_block(row, &genes, plan.scaling.factor) {
                    let place = places[entry.gene as usize];
                    let is_rare = place == CommonGenes::RARE;
                    slots[select_unpredictable(is_rare, filled, place.into())] = entry;
                    filled += usize::from(is_rare);
                }
                end += filled;
                self.offsets.push(end);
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
