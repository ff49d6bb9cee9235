//! Cells in a card's memory.

use std::sync::Arc;

use bytemuck::cast_slice;
use qdiff_core::Result;

use crate::{
    driver::{Buffer, Card},
    launch::{self, MeasureJob},
    plan::Plan,
};

pub(crate) struct Store {
    card: Arc<Card>,
    /// The cells that are here, ascending.
    held: Vec<u32>,
    starts: Buffer<u32>,
    genes: Buffer<u32>,
    values: Buffer<u32>,
    scaled: Buffer<f32>,
    bases: Buffer<f64>,
}

impl Store {
    pub(crate) fn new(card: &Arc<Card>) -> Self {
        Self {
            card: Arc::clone(card),
            held: Vec::new(),
            starts: Buffer::new(card),
            genes: Buffer::new(card),
            values: Buffer::new(card),
            scaled: Buffer::new(card),
            bases: Buffer::new(card),
        }
    }

    /// The positions of `cells` in the store. Unless all are here, they replace those that are.
    pub(crate) fn admit(&mut self, plan: &Plan<'_>, cells: &[u32]) -> Result<Vec<u32>> {
        let find = |held: &[u32]| -> Option<Vec<u32>> {
            cells.iter().map(|cell| Some(held.binary_search(cell).ok()? as u32)).collect()
        };
        if let Some(positions) = find(&self.held) {
            return Ok(positions);
        }
        let mut distinct = cells.to_vec();
        distinct.sort_unstable();
        distinct.dedup();
        self.load(plan, distinct)?;
        Ok(cells.iter().map(|cell| self.held.partition_point(|it| it < cell) as u32).collect())
    }

    /// Replaces the cells by `cells`, which ascend.
    #[allow(unsafe_code)]
    pub(crate) fn load(&mut self, plan: &Plan<'_>, cells: Vec<u32>) -> Result<()> {
        // If anything fails, no cell is here.
        self.held.clear();
        let rows = || cells.iter().map(|&cell| plan.row(cell));
        let mut starts = vec![0];
        rows().for_each(|row| starts.push(starts[starts.len() - 1] + row.len() as u32));

        self.starts.write(&starts)?;
        self.genes.write_joined(&rows().map(|row| row.genes).collect::<Vec<_>>())?;
        self.values.write_joined(&rows().map(|row| cast_slice(row.values)).collect::<Vec<_>>())?;
        self.scaled.reserve(starts[cells.len()] as usize)?;
        self.bases.reserve(cells.len())?;
        let (store, count) = (self.addresses(), cells.len() as u32);
        let job = MeasureJob { store, geometry: plan.geometry, scale: plan.scale, count };
        // SAFETY: The five buffers were just sized for these cells.
        unsafe { self.card.run(job.launch()) }?;
        self.held = cells;
        Ok(())
    }

    pub(crate) fn addresses(&self) -> launch::Store {
        launch::Store {
            starts: self.starts.address(),
            genes: self.genes.address(),
            values: self.values.address(),
            scaled: self.scaled.address(),
            bases: self.bases.address(),
        }
    }
}
