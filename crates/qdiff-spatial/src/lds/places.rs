//! The cells that have a say in a segmentation, and the search for their neighbours in space.

use qdiff_core::Expression;

use crate::{Error, Result, Tissue, tissue::Tree};

/// The cells with both coordinates and counts. Elsewhere they go by their *row* in `cells`.
pub(super) struct Places<'a> {
    pub(super) tissue: &'a Tissue,
    /// Sample after sample. Near in the list is near in space.
    pub(super) cells: Vec<u32>,
    /// The same cells, for each sample that has any.
    pub(super) samples: Vec<Vec<u32>>,
    /// The empty cells of those samples.
    pub(super) empty: Vec<u32>,
    trees: Vec<Tree<'a>>,
    /// For each cell of the tissue, its sample and its row, where it has them.
    addresses: Vec<(u32, u32)>,
}

impl<'a> Places<'a> {
    pub(super) fn new(tissue: &'a Tissue, expression: &Expression) -> Result<Self> {
        let is_filled = |cell: &u32| !expression.matrix().row(*cell as usize).is_empty();
        let mut addresses = vec![(0, 0); tissue.n_cells()];
        let (mut cells, mut samples, mut empty) = (Vec::new(), Vec::new(), Vec::new());
        for sample in tissue.samples.iter().filter(|sample| sample.iter().any(is_filled)) {
            let first = cells.len();
            for &cell in sample {
                addresses[cell as usize] = (samples.len() as u32, cells.len() as u32);
                if is_filled(&cell) { &mut cells } else { &mut empty }.push(cell);
            }
            samples.push(cells[first..].to_vec());
        }
        if cells.is_empty() {
            return Err(Error::NoCells);
        }
        let trees = samples.iter().map(|cells| Tree::new(&tissue.points, cells.clone())).collect();
        Ok(Self { tissue, cells, samples, empty, trees, addresses })
    }

    pub(super) fn row_of(&self, cell: u32) -> usize {
        self.addresses[cell as usize].1 as usize
    }

    /// The rows of the `count` other cells of its sample nearest to a cell, which may be empty,
    /// after their squared distances.
    pub(super) fn nearest(&self, cell: u32, count: usize) -> Vec<(f64, u32)> {
        let mut found = self.trees[self.addresses[cell as usize].0 as usize].nearest(cell, count);
        for (_, other) in &mut found {
            *other = self.row_of(*other) as u32;
        }
        found
    }
}
