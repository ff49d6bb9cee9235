//! The three queries, cut into launches and spread over the cards.
//!
//! Callers may be in a rayon pool, and several at once. A thread that waited for rayon while it
//! held a card could be handed a task that wants the same card, so the cards get plain threads.

use std::{
    iter,
    panic::resume_unwind,
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    thread,
};

use ndarray::{Array2, ArrayViewMut2, Axis};
use qdiff_core::{Error, Monitor, Neighbors, Pairwise, Result};

use crate::{driver::Card, plan::Plan, worker::Worker};

pub(crate) struct Prepared<'a> {
    plan: Plan<'a>,
    workers: Vec<Mutex<Worker>>,
    /// The card whose turn it is, so that small queries from many threads use all cards.
    turn: AtomicUsize,
}

impl<'a> Prepared<'a> {
    pub(crate) fn new(plan: Plan<'a>, cards: &[Arc<Card>]) -> Result<Self> {
        let workers = side_by_side(cards, |card| Worker::new(card, &plan).map(Mutex::new))?;
        Ok(Self { plan, workers, turn: AtomicUsize::new(0) })
    }

    /// Runs `work` on up to one card per job. Each takes jobs until none is left, or one fails.
    fn share<Job: Send, T: Send>(
        &self,
        jobs: Vec<Job>,
        work: impl Fn(&mut Worker, &mut dyn Iterator<Item = Job>) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let (n_cards, wanted) = (self.workers.len(), self.workers.len().min(jobs.len()));
        let first = self.turn.fetch_add(wanted, Relaxed) % n_cards;
        let queue = Mutex::new(jobs.into_iter());
        side_by_side(self.workers.iter().cycle().skip(first).take(wanted), |worker| {
            let mut jobs = iter::from_fn(|| lock(&queue).next());
            work(&mut lock(worker), &mut jobs).inspect_err(|_| jobs.for_each(drop))
        })
    }
}

impl Pairwise for Prepared<'_> {
    fn block(&self, rows: &[u32], columns: &[u32], monitor: &Monitor) -> Result<Array2<f64>> {
        let mut block = self.plan.cells.blank_block(rows, columns)?;
        let (rows, columns) = (self.plan.bands(rows), self.plan.bands(columns));
        let mut jobs = Vec::new();
        for (rows, band) in split(block.view_mut(), Axis(0), &rows) {
            jobs.extend(
                split(band, Axis(1), &columns).map(|(columns, part)| ([rows, columns], part)),
            );
        }
        self.share(jobs, |worker, jobs| {
            for (sides, mut part) in jobs {
                let separations = worker.block(&self.plan, sides)?;
                for (mut row, found) in
                    iter::zip(part.rows_mut(), separations.chunks(sides[1].len()))
                {
                    row.assign(&ndarray::aview1(found));
                }
                monitor.advance(separations.len() as u64)?;
            }
            Ok(())
        })?;
        Ok(block)
    }

    fn nearest(
        &self,
        count: usize,
        offsets: Option<&[f64]>,
        monitor: &Monitor,
    ) -> Result<Neighbors> {
        let (plan, n_cells) = (&self.plan, self.plan.cells.n_cells());
        let mut found = Vec::new();
        let found = &mut found;
        Neighbors::search(n_cells, count, offsets, move |count, offsets| {
            plan.check_lists(count)?;
            // Each pair is computed once, with the sparser cell streamed. Sparse cells are near to
            // many, so in this order the lists soon turn most candidates away.
            let order = plan.cells.sparsest_first();
            let bands = plan.bands(&order);
            let with_later = |row: usize| {
                let rows = bands[row];
                bands[row..].iter().map(move |&columns| [rows, columns])
            };
            *found =
                self.share((0..bands.len()).flat_map(with_later).collect(), |worker, jobs| {
                    let mut search = worker.search(plan, count, offsets)?;
                    for sides in jobs {
                        monitor.advance(search.compare(sides)?)?;
                    }
                    search.finish()
                })?;
            let found = &*found;
            Ok((0..n_cells).map(|cell| found.iter().flat_map(move |it| it.of(cell))).collect())
        })
    }

    fn pairs(&self, pairs: &[(u32, u32)], monitor: &Monitor) -> Result<Vec<f64>> {
        self.plan.cells.check(pairs.iter().map(|&(a, b)| a.max(b)))?;
        let mut separations = vec![0.0; pairs.len()];
        let mut rest = &mut separations[..];
        let batches = self.plan.batches(pairs).into_iter();
        let jobs = batches.filter_map(|batch| Some((batch, rest.split_off_mut(..batch.len())?)));
        self.share(jobs.collect(), |worker, jobs| {
            for (batch, part) in jobs {
                part.copy_from_slice(&worker.pairs(&self.plan, batch)?);
                monitor.advance(batch.len() as u64)?;
            }
            Ok(())
        })?;
        Ok(separations)
    }

    fn rounding(&self) -> &[f64] {
        &self.plan.rounding
    }
}

/// Each band of cells, with its part of a block.
fn split<'b, 'c>(
    block: ArrayViewMut2<'b, f64>,
    axis: Axis,
    bands: &[&'c [u32]],
) -> impl Iterator<Item = (&'c [u32], ArrayViewMut2<'b, f64>)> {
    bands.iter().scan(Some(block), move |rest, &band| {
        let (part, later) = rest.take()?.split_at(axis, band.len());
        *rest = Some(later);
        Some((band, part))
    })
}

/// Does `work` for all items at once, the first on this thread.
pub(crate) fn side_by_side<Item: Send, T: Send>(
    items: impl IntoIterator<Item = Item>,
    work: impl Fn(Item) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (mut items, work) = (items.into_iter(), &work);
    let first = items.next();
    thread::scope(|scope| {
        let start = |item| thread::Builder::new().spawn_scoped(scope, move || work(item));
        let others = items.map(start).collect::<Result<Vec<_>, _>>();
        let others = others.map_err(|it| Error::Backend(format!("cannot start a thread: {it}")))?;
        let joined = others.into_iter().map(|it| it.join().unwrap_or_else(|it| resume_unwind(it)));
        first.map(work).into_iter().chain(joined).collect()
    })
}

/// A panic in a progress hook leaves a card fit for the next query.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
