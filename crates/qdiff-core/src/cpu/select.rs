//! Keeping each cell's nearest candidates while several threads offer them.

use std::sync::{
    Mutex, PoisonError,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::sweep::{MAX_WIDTH, Sink};
use crate::{Neighbors, neighbors::Neighbor};

/// Shortlists for all cells. The outcome does not depend on the order of offers.
pub(super) struct Selection<'a> {
    count: usize,
    offsets: &'a [f64],
    /// Entries hold the separation less the candidate's offset.
    lists: Vec<Mutex<Vec<Neighbor>>>,
    /// The bits of a score that `count` entries of the list reach already.
    limits: Vec<AtomicU64>,
}

impl<'a> Selection<'a> {
    /// `count` must be from 1 to the number of other cells.
    pub(super) fn new(count: usize, offsets: &'a [f64]) -> Self {
        let lists = offsets.iter().map(|_| Mutex::new(Vec::with_capacity(2 * count))).collect();
        let limits = offsets.iter().map(|_| f64::INFINITY.to_bits().into()).collect();
        Self { count, offsets, lists, limits }
    }

    fn limit(&self, cell: u32) -> f64 {
        f64::from_bits(self.limits[cell as usize].load(Relaxed))
    }

    /// Adds candidates to a cell's list, and returns its limit.
    fn offer(&self, cell: u32, candidates: impl Iterator<Item = Neighbor>) -> f64 {
        let mut list = self.lists[cell as usize].lock().unwrap_or_else(PoisonError::into_inner);
        for candidate in candidates {
            list.push(candidate);
            // Trimming a list of twice the size now and then is cheaper than keeping a heap.
            if list.len() == 2 * self.count {
                let last = *list.select_nth_unstable_by_key(self.count - 1, Neighbor::rank).1;
                list.truncate(self.count);
                self.limits[cell as usize].store(last.separation.to_bits(), Relaxed);
            }
        }
        self.limit(cell)
    }

    pub(super) fn finish(self) -> Neighbors {
        let sort = |list: Mutex<Vec<Neighbor>>| {
            let mut list = list.into_inner().unwrap_or_else(PoisonError::into_inner);
            list.sort_unstable_by_key(Neighbor::rank);
            for entry in &mut list {
                entry.separation = (entry.separation + self.offsets[entry.cell as usize]).max(0.0);
            }
            list
        };
        Neighbors::from_lists(&self.lists.into_par_iter().map(sort).collect::<Vec<_>>(), self.count)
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
        Offers { selection: self, streamed, tiled, tile_start, limits, offsets }
    }
}

struct Offers<'a> {
    selection: &'a Selection<'a>,
    streamed: &'a [u32],
    tiled: &'a [u32],
    tile_start: usize,
    limits: [f64; MAX_WIDTH],
    offsets: [f64; MAX_WIDTH],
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
            self.selection.offer(cell, candidates);
        }
        for lane in set_bits(for_tiled & paired) {
            let candidate = Neighbor { cell, separation: separations[lane] - offset };
            self.limits[lane] = self.selection.offer(self.tiled[lane], std::iter::once(candidate));
        }
    }
}

fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lowest
    })
}
