//! One card's part in a query: a launch at a time.

// Kernels are handed bare addresses.
#![allow(unsafe_code)]

use std::sync::Arc;

use qdiff_core::Result;

use crate::{
    driver::{Buffer, Card},
    launch::{Among, Chosen, PairsJob, SelectJob, SweepJob},
    plan::Plan,
    store::Store,
};

/// The two sides of a launch: rows and columns, or the first and second cells of pairs.
pub(crate) type Sides<'c> = [&'c [u32]; 2];

/// The cell of a vacant entry in a list.
const VACANT: u32 = u32::MAX;

pub(crate) struct Worker {
    card: Arc<Card>,
    /// The cells of each side, or all cells in the first.
    stores: [Store; 2],
    /// Each side's cells, by their position in its store and by their number.
    positions: [Buffer<u32>; 2],
    numbers: [Buffer<u32>; 2],
    separations: Buffer<f64>,
}

impl Worker {
    pub(crate) fn new(card: &Arc<Card>, plan: &Plan<'_>) -> Result<Self> {
        let mut stores = [Store::new(card), Store::new(card)];
        if plan.band_entries.is_none() {
            stores[0].load(plan, (0..plan.cells.n_cells() as u32).collect())?;
        }
        let two = || [Buffer::new(card), Buffer::new(card)];
        let (positions, numbers, separations) = (two(), two(), Buffer::new(card));
        Ok(Self { card: Arc::clone(card), stores, positions, numbers, separations })
    }

    /// Brings one side's cells to the card. They stay until that side is chosen again.
    fn choose(&mut self, plan: &Plan<'_>, side: usize, cells: &[u32]) -> Result<Chosen> {
        let store = if plan.band_entries.is_some() {
            self.positions[side].write(&self.stores[side].admit(plan, cells)?)?;
            &self.stores[side]
        } else {
            self.positions[side].write(cells)?;
            &self.stores[0]
        };
        let count = cells.len() as u32;
        Ok(Chosen { store: store.addresses(), cells: self.positions[side].address(), count })
    }

    /// Leaves the separations of rows from columns on the card.
    fn sweep(&mut self, plan: &Plan<'_>, sides: Sides<'_>, is_triangle: bool) -> Result<()> {
        self.separations.reserve(sides[0].len() * sides[1].len())?;
        let job = SweepJob {
            rows: self.choose(plan, 0, sides[0])?,
            columns: self.choose(plan, 1, sides[1])?,
            separations: self.separations.address(),
            unit: plan.unit,
            n_genes: plan.cells.n_genes() as u32,
            stretch: plan.stretch as u32,
            run: plan.run as u32,
            is_triangle: is_triangle.into(),
        };
        // SAFETY: Both sides are on the card, and there is room for rows times columns.
        unsafe { self.card.run(job.launch(plan.is_gaussian)) }
    }

    /// The separations of rows from columns, row after row.
    pub(crate) fn block(&mut self, plan: &Plan<'_>, sides: Sides<'_>) -> Result<Vec<f64>> {
        self.sweep(plan, sides, false)?;
        self.separations.read(sides[0].len() * sides[1].len())
    }

    pub(crate) fn pairs(&mut self, plan: &Plan<'_>, pairs: &[(u32, u32)]) -> Result<Vec<f64>> {
        let (firsts, seconds): (Vec<u32>, Vec<u32>) = pairs.iter().copied().unzip();
        self.separations.reserve(pairs.len())?;
        let job = PairsJob {
            firsts: self.choose(plan, 0, &firsts)?,
            seconds: self.choose(plan, 1, &seconds)?,
            geometry: plan.geometry,
            separations: self.separations.address(),
        };
        // SAFETY: Both sides are on the card, and there is room for a result for each pair.
        unsafe { self.card.run(job.launch()) }?;
        self.separations.read(pairs.len())
    }

    /// Starts a search for `length` neighbours of each cell, with an offset for each cell.
    pub(crate) fn search<'w>(
        &'w mut self,
        plan: &'w Plan<'_>,
        length: usize,
        offsets: &[f64],
    ) -> Result<Search<'w>> {
        let card = &self.card;
        let (offsets_there, scores, cells) =
            (Buffer::new(card), Buffer::new(card), Buffer::new(card));
        let mut search =
            Search { worker: self, plan, length, offsets: offsets_there, scores, cells };
        search.offsets.write(offsets)?;
        search.scores.set_all_bits(search.n_entries())?;
        search.cells.set_all_bits(search.n_entries())?;
        Ok(search)
    }
}

/// Each cell's nearest among the pairs that one card has seen.
pub(crate) struct Search<'w> {
    worker: &'w mut Worker,
    plan: &'w Plan<'w>,
    length: usize,
    offsets: Buffer<f64>,
    scores: Buffer<f64>,
    cells: Buffer<u32>,
}

impl Search<'_> {
    fn n_entries(&self) -> usize {
        self.plan.cells.n_cells() * self.length
    }

    /// Offers rows and columns to each other, and counts the pairs. The two are distinct cells,
    /// and either the same list or disjoint.
    pub(crate) fn compare(&mut self, sides: Sides<'_>) -> Result<u64> {
        let (worker, is_triangle) = (&mut *self.worker, sides[0] == sides[1]);
        worker.sweep(self.plan, sides, is_triangle)?;
        worker.numbers[0].write(sides[0])?;
        worker.numbers[1].write(sides[1])?;

        let counts = sides.map(|cells| cells.len() as u32);
        let strides = [counts[1], 1];
        for (own, other, in_triangle) in [(0, 1, Among::Later), (1, 0, Among::Earlier)] {
            let job = SelectJob {
                separations: worker.separations.address(),
                owners: worker.numbers[own].address(),
                candidates: worker.numbers[other].address(),
                offsets: self.offsets.address(),
                scores: self.scores.address(),
                cells: self.cells.address(),
                length: self.length as u32,
                n_owners: counts[own],
                n_candidates: counts[other],
                owner_stride: strides[own],
                candidate_stride: strides[other],
                among: if is_triangle { in_triangle } else { Among::All },
            };
            // SAFETY: The sweep has filled what is read, and every cell has an offset and a list.
            unsafe { worker.card.run(job.launch()) }?;
        }
        let [rows, columns] = counts.map(u64::from);
        Ok(if is_triangle { rows * (rows - 1) / 2 } else { rows * columns })
    }

    pub(crate) fn finish(self) -> Result<Shortlists> {
        let (cells, scores) =
            (self.cells.read(self.n_entries()), self.scores.read(self.n_entries()));
        Ok(Shortlists { length: self.length, cells: cells?, scores: scores? })
    }
}

/// What one card's search found.
pub(crate) struct Shortlists {
    length: usize,
    cells: Vec<u32>,
    scores: Vec<f64>,
}

impl Shortlists {
    /// A cell's candidates, with their scores.
    pub(crate) fn of(&self, cell: usize) -> impl Iterator<Item = (u32, f64)> {
        let entries = cell * self.length..(cell + 1) * self.length;
        entries.map(|at| (self.cells[at], self.scores[at])).take_while(|it| it.0 != VACANT)
    }
}
