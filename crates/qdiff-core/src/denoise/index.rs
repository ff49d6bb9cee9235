//! Finding each cell's candidates: the cells at the smallest angle from it.

use rayon::prelude::*;

use super::{
    directions::{Best, Direction, Directions, Shelf},
    kmeans::kmeans,
};
use crate::{
    Monitor, Result,
    random::{Generator, sample},
};

/// The mean number of cells on a shelf.
const SHELF_CELLS: usize = 256;

/// The shelves that a query scans.
const PROBES: usize = 24;

/// The nearest shelves go first, so that the others have few cells to offer.
const FIRST_PROBES: usize = 3;

/// The cells on which recall is estimated.
const RECALL_SAMPLE: usize = 256;

/// Cells sorted onto shelves by direction, so that a query scans only the nearest shelves.
pub(super) struct Index {
    centers: Shelf,
    shelves: Vec<Shelf>,
}

impl Index {
    /// One shelf with all cells, which makes the search exact.
    fn exhaustive(cells: &Directions) -> Self {
        Self { centers: Shelf::all(&[Direction::default()]), shelves: vec![Shelf::all(&cells.0)] }
    }

    pub(super) fn new(cells: &Directions, is_exact: bool, random: &mut Generator) -> Self {
        let n_shelves = cells.0.len() / SHELF_CELLS;
        if is_exact || n_shelves <= PROBES {
            return Self::exhaustive(cells);
        }
        let (centers, groups) = kmeans(cells, n_shelves, random);
        let mut members = vec![Vec::new(); centers.len()];
        for (cell, group) in (0..).zip(groups) {
            members[group as usize].push(cell);
        }
        let shelves = members.into_par_iter().map(|ids| Shelf::new(&cells.0, ids)).collect();
        Self { centers: Shelf::all(&centers), shelves }
    }

    /// The indexed cells, shelf after shelf. Queries in this order find their data in the cache.
    pub(super) fn order(&self) -> Vec<u32> {
        self.shelves.iter().flat_map(super::directions::Shelf::ids).copied().collect()
    }

    /// For each of `chosen` among `queries`, the `count` nearest cells, nearest first, one list
    /// after another. No query is its own candidate, and there must be that many others.
    pub(super) fn search(
        &self,
        (queries, chosen): (&Directions, &[u32]),
        count: usize,
        monitor: &Monitor,
    ) -> Result<Vec<u32>> {
        const BATCH: usize = 64;
        let mut candidates = vec![0; chosen.len() * count];
        let batches =
            chosen.par_chunks(BATCH).zip(candidates.par_chunks_mut((BATCH * count).max(1)));
        batches.try_for_each(|(chosen, lists)| {
            let query = |at: usize| &queries.0[chosen[at] as usize];
            let mut visits = Vec::new();
            for at in 0..chosen.len() {
                let shelves = self.shelves_for(query(at), count).into_iter().enumerate();
                visits.extend(shelves.map(|(rank, shelf)| (rank >= FIRST_PROBES, shelf, at)));
            }
            // A shelf serves all its queries while it is in the cache.
            visits.sort_unstable();
            let mut bests: Vec<_> = chosen.iter().map(|_| Best::new(count + 1)).collect();
            for (_, shelf, at) in visits {
                self.shelves[shelf as usize].scan(query(at), &mut bests[at]);
            }
            for ((&cell, list), mut best) in chosen.iter().zip(lists.chunks_mut(count)).zip(bests) {
                let others = best.drain().filter(|&other| other != cell);
                list.iter_mut().zip(others).for_each(|(slot, other)| *slot = other);
            }
            monitor.advance(chosen.len() as u64)
        })?;
        Ok(candidates)
    }

    /// The shelves that a query scans, nearest first. They hold more than `count` cells.
    fn shelves_for(&self, query: &Direction, count: usize) -> Vec<u32> {
        let mut probes = Best::new(PROBES);
        self.centers.scan(query, &mut probes);
        let nearest: Vec<u32> = probes.drain().collect();
        let held: usize = nearest.iter().map(|&at| self.shelves[at as usize].ids().len()).sum();
        if held > count { nearest } else { (0..self.shelves.len() as u32).collect() }
    }

    /// The share of the true `count` nearest that this index finds, on a sample of its cells.
    pub(super) fn recall(
        &self,
        cells: &Directions,
        count: usize,
        random: &mut Generator,
    ) -> Result<f64> {
        let chosen = sample(cells.0.len(), RECALL_SAMPLE, random);
        let search = |index: &Self| index.search((cells, &chosen), count, &Monitor::default());
        let (found, wanted) = (search(self)?, search(&Self::exhaustive(cells))?);
        let lists = found.chunks(count.max(1)).zip(wanted.chunks(count.max(1)));
        let hits =
            lists.map(|(found, wanted)| wanted.iter().filter(|it| found.contains(it)).count());
        Ok(if wanted.is_empty() { 1.0 } else { hits.sum::<usize>() as f64 / wanted.len() as f64 })
    }
}
