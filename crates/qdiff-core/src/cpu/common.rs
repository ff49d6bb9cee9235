//! The genes that most cells have.
//!
//! Streaming a gene's zeros too halves the work per value, since nothing has to be taken back out
//! of `S(0, y)`. That pays once more than half the cells have the gene.

use super::stream::BLOCK_GENES;
use crate::Cells;

/// The share of cells from which a gene is common. The streamed cells are the sparser ones.
const MIN_SHARE: f64 = 0.6;

/// The cells on which shares are estimated.
const SAMPLE: usize = 256;

pub(super) struct CommonGenes {
    /// For each block, its common genes, counted from its first gene.
    pub(super) of_block: Vec<Vec<u32>>,
    /// Each gene's place in that list, or [`Self::RARE`].
    pub(super) places: Vec<u16>,
}

impl CommonGenes {
    pub(super) const RARE: u16 = u16::MAX;

    pub(super) fn none(n_genes: usize) -> Self {
        Self {
            of_block: vec![Vec::new(); n_genes.div_ceil(BLOCK_GENES)],
            places: vec![Self::RARE; n_genes],
        }
    }

    pub(super) fn of(cells: &Cells<'_>) -> Self {
        let sample = cells.rows().iter().step_by(cells.n_cells().div_ceil(SAMPLE).max(1));
        let least = MIN_SHARE * sample.len() as f64;
        let mut counts = vec![0u16; cells.n_genes()];
        sample.flat_map(|row| row.genes).for_each(|&gene| counts[gene as usize] += 1);

        let mut common = Self::none(cells.n_genes());
        for gene in (0..cells.n_genes()).filter(|&gene| f64::from(counts[gene]) > least) {
            let block = &mut common.of_block[gene / BLOCK_GENES];
            common.places[gene] = block.len() as u16;
            block.push((gene % BLOCK_GENES) as u32);
        }
        common
    }
}
