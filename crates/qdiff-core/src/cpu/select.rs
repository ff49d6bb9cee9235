//! Keeping each cell's nearest candidates while several threads offer them.

use std::sync::{
    Mutex, PoisonError,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use fearless_simd::prelude::*;

use super::sweep::{MAX_WIDTH, Sink};
use crate::neighbors::Neighbor;

/// The candidates that a tiled cell collects before it takes its lock.
const BATCH: usize = 16;

/// Shortlists for all cells. The outcome does not depend on the order of offers.
pub(crate) struct Selection<'a> {
    count: usize,
    offsets: &'a [f64],
    /// The ranks of candidates, by their separation less their offset.
    lists: Vec<Mutex<Vec<u128>>>,
    /// The bits of a score that `count` entries of the list reach already.
    limits: Vec<AtomicU64>,
}

impl<'a> Selection<'a> {
    /// `count` must be from 1 to the number of other cells.
    pub(crate) fn new(count: usize, offsets: &'a [f64]) -> Self {
        let lists = offsets.iter().map(|_| Mutex::new(Vec::with_capacity(2 * count))).collect();
        let limits = offsets.iter().map(|_| f64::INFINITY.to_bits().into()).collect();
        Self { count, offsets, lists, limits }
    }

    fn limit(&self, cell: u32) -> f64 {
        f64::from_bits(self.limits[cell as usize].load(Relaxed))
    }

    /// Adds candidates to a cell's list, and returns its limit.
    fn offer(&self, cell: u32, candidates: impl Iterator<Item = u128>) -> f64 {
        let mut list = self.lists[cell as usize].lock().unwrap_or_else(PoisonError::into_inner);
        for candidate in candidates {
            list.push(candidate);
            // Trimming a list of twice the size now and then is cheaper than keeping a heap.
            if list.len() == 2 * self.count {
                let last = Neighbor::from_rank(*list.select_nth_unstable(self.count - 1).1);
                list.truncate(self.count);
                self.limits[cell as usize].store(last.separation.to_bits(), Relaxed);
            }
        }
        self.limit(cell)
    }

    /// Offers two cells to each other.
    pub(crate) fn offer_pair(&self, a: u32, b: u32, separation: f64) {
        for (own, cell) in [(a, b), (b, a)] {
            let separation = separation - self.offsets[cell as usize];
            if separation <= self.limit(own) {
                self.offer(own, [Neighbor { cell, separation }.rank()].into_iter());
            }
        }
    }

    /// Each cell's candidates, with their scores.
    pub(crate) fn finish(self) -> Vec<impl Iterator<Item = (u32, f64)> + Send + use<>> {
        let unpack = |list: Mutex<Vec<u128>>| {
            let ranks = list.into_inner().unwrap_or_else(PoisonError::into_inner).into_iter();
            ranks.map(Neighbor::from_rank).map(|it| (it.cell, it.separation))
        };
        self.lists.into_iter().map(unpack).collect()
    }

    /// The sink for one sweep. The tile starts at `tile_start` in the order of `streamed`, and a
    /// streamed cell is paired only with the tiled cells after it.
    pub(super) fn sink<'s>(
        &'s self,
        streamed: &'s [u32],
        tiled: &'s [u32],
        tile_start: usize,
    ) -> impl Sink + 's {
        let lanes = |value: &dyn Fn(u32) -> f64| {
            std::array::from_fn(|lane| tiled.get(lane).map_or(0.0, |&cell| value(cell)))
        };
        let limits = lanes(&|cell| self.limit(cell));
        let offsets = lanes(&|cell| self.offsets[cell as usize]);
        let waiting = tiled.iter().map(|_| Vec::with_capacity(BATCH)).collect();
        Offers { selection: self, streamed, tiled, tile_start, limits, offsets, waiting }
    }
}

struct Offers<'a> {
    selection: &'a Selection<'a>,
    streamed: &'a [u32],
    tiled: &'a [u32],
    tile_start: usize,
    limits: [f64; MAX_WIDTH],
    offsets: [f64; MAX_WIDTH],
    /// The candidates of each tiled cell that have yet to be offered.
    waiting: Vec<Vec<u128>>,
}

impl Offers<'_> {
    fn offer_waiting(&mut self, lane: usize) {
        self.limits[lane] = self.selection.offer(self.tiled[lane], self.waiting[lane].drain(..));
    }
}

impl Sink for Offers<'_> {
    #[inline(always)]
    fn take<S: Simd>(&mut self, simd: S, position: usize, separations: &[f64]) {
        let cell = self.streamed[position];
        let (limit, offset) = (self.selection.limit(cell), self.selection.offsets[cell as usize]);
        let (mut for_streamed, mut for_tiled) = (0, 0);
        for at in (0..separations.len()).step_by(S::f64s::LEN) {
            let lanes = at..at + S::f64s::LEN;
            let separations = S::f64s::from_slice(simd, &separations[lanes.clone()]);
            let offsets = S::f64s::from_slice(simd, &self.offsets[lanes.clone()]);
            let limits = S::f64s::from_slice(simd, &self.limits[lanes]);
            for_streamed |= (separations - offsets).simd_le(limit).to_bitmask() << at;
            for_tiled |= (separations - offset).simd_le(limits).to_bitmask() << at;
        }

        let below = |lane: usize| ((1u128 << lane) - 1) as u64;
        let paired =
            below(self.tiled.len()) & !below((position + 1).saturating_sub(self.tile_start));
        if for_streamed & paired != 0 {
            let candidates = set_bits(for_streamed & paired).map(|lane| Neighbor {
                cell: self.tiled[lane],
                separation: separations[lane] - self.offsets[lane],
            });
            self.selection.offer(cell, candidates.map(|it| it.rank()));
        }
        for lane in set_bits(for_tiled & paired) {
            let candidate = Neighbor { cell, separation: separations[lane] - offset };
            self.waiting[lane].push(candidate.rank());
            if self.waiting[lane].len() == BATCH {
                self.offer_waiting(lane);
            }
        }
    }

    fn flush(&mut self) {
        (0..self.tiled.len()).for_each(|lane| self.offer_waiting(lane));
    }
}

fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
