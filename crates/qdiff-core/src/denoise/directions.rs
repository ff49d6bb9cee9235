//! Unit vectors, and the search for those at the smallest angle.

// `fearless_simd` compiles a function for an instruction set by inlining it into the dispatcher.
#![allow(clippy::inline_always)]

use fearless_simd::{Level, dispatch, prelude::*};
use ndarray::Array2;

use super::components::DIMENSIONS;

/// The points that are compared with a query at once.
const LANES: usize = 64;

/// A vector of length 1, or of zeros.
pub(super) type Direction = [f32; DIMENSIONS + 1];

/// One direction per cell.
pub(super) struct Directions(pub(super) Vec<Direction>);

impl Directions {
    /// The direction of each row, as seen from `height` above the origin.
    pub(super) fn of(coordinates: &Array2<f32>, height: f32) -> Self {
        let lift = |row: ndarray::ArrayView1<'_, f32>| {
            let mut vector = Direction::default();
            vector[0] = height;
            vector[1..].iter_mut().zip(row).for_each(|(slot, &value)| *slot = value);
            normalize(vector)
        };
        Self(coordinates.rows().into_iter().map(lift).collect())
    }
}

pub(super) fn normalize(vector: Direction) -> Direction {
    let length = vector.iter().map(|&it| f64::from(it).powi(2)).sum::<f64>().sqrt();
    vector.map(|it| if length > 0.0 { (f64::from(it) / length) as f32 } else { 0.0 })
}

/// Numbered directions, laid out side by side for scanning.
pub(super) struct Shelf {
    ids: Vec<u32>,
    tiles: Vec<Tile>,
}

#[derive(Clone)]
#[repr(align(64))]
struct Tile([[f32; LANES]; DIMENSIONS + 1]);

impl Shelf {
    pub(super) fn new(directions: &[Direction], ids: Vec<u32>) -> Self {
        // Spare lanes hold NaN, which no comparison admits.
        let mut tiles = vec![Tile([[f32::NAN; LANES]; DIMENSIONS + 1]); ids.len().div_ceil(LANES)];
        for (slot, &id) in ids.iter().enumerate() {
            for (dimension, &value) in directions[id as usize].iter().enumerate() {
                tiles[slot / LANES].0[dimension][slot % LANES] = value;
            }
        }
        Self { ids, tiles }
    }

    pub(super) fn all(directions: &[Direction]) -> Self {
        Self::new(directions, (0..directions.len() as u32).collect())
    }

    pub(super) fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// Offers every direction to `best`.
    pub(super) fn scan(&self, query: &Direction, best: &mut Best) {
        dispatch!(best.level, simd => self.scan_with(simd, query, best));
    }

    #[inline(always)]
    fn scan_with<S: Simd>(&self, simd: S, query: &Direction, best: &mut Best) {
        // Enough sums to hide the latency of a multiply-add, and few enough for the registers.
        const MAX_VECTORS: usize = 8;
        let (lanes, vectors) = (S::f32s::LEN, MAX_VECTORS.min(LANES / S::f32s::LEN));
        for (tile, ids) in self.tiles.iter().zip(self.ids.chunks(LANES)) {
            for first in (0..LANES).step_by(vectors * lanes) {
                let mut cosines = [S::f32s::splat(simd, 0.0); MAX_VECTORS];
                for (values, &weight) in tile.0.iter().zip(query) {
                    for (vector, cosine) in cosines[..vectors].iter_mut().enumerate() {
                        let values =
                            S::f32s::from_slice(simd, &values[first + vector * lanes..][..lanes]);
                        *cosine = values.mul_add(S::f32s::splat(simd, weight), *cosine);
                    }
                }
                let (mut admitted, mut stored) = (0, [0.0; LANES]);
                for (vector, cosines) in cosines[..vectors].iter().enumerate() {
                    admitted |= cosines.simd_ge(best.floor).to_bitmask() << (vector * lanes);
                    cosines.store_slice(&mut stored[vector * lanes..][..lanes]);
                }
                while admitted != 0 {
                    let lane = admitted.trailing_zeros() as usize;
                    best.push(stored[lane], ids[first + lane]);
                    admitted &= admitted - 1;
                }
            }
        }
    }
}

/// The directions nearest to a query among those offered so far, ties by number.
pub(super) struct Best {
    level: Level,
    count: usize,
    /// A cosine that `count` entries reach already.
    floor: f32,
    /// `2 - cosine` is positive, so its bits sort as it does. The number takes the lower half.
    entries: Vec<u64>,
}

impl Best {
    /// `count` must be at least 1.
    pub(super) fn new(count: usize) -> Self {
        Self { level: Level::new(), count, floor: f32::NEG_INFINITY, entries: Vec::new() }
    }

    #[inline(always)]
    fn push(&mut self, cosine: f32, id: u32) {
        self.entries.push(u64::from((2.0 - cosine).to_bits()) << 32 | u64::from(id));
        if self.entries.len() == 2 * self.count {
            self.trim();
        }
    }

    fn trim(&mut self) {
        let last = *self.entries.select_nth_unstable(self.count - 1).1;
        self.entries.truncate(self.count);
        // The margin covers the rounding of the subtraction.
        self.floor = 2.0 - f32::from_bits((last >> 32) as u32) - 2.0 * f32::EPSILON;
    }

    /// The numbers, nearest first. It leaves this ready for another query.
    pub(super) fn drain(&mut self) -> impl Iterator<Item = u32> {
        self.entries.sort_unstable();
        self.entries.truncate(self.count);
        self.floor = f32::NEG_INFINITY;
        self.entries.drain(..).map(|entry| entry as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_vector_width_finds_the_smallest_angles() {
        let at_angle = |angle: f32| {
            let mut direction = Direction::default();
            (direction[DIMENSIONS], direction[0]) = angle.sin_cos();
            direction
        };
        // Steps of 37 scatter the nearest over the lanes of two tiles and part of a third.
        let rank = |id: u32| id * 37 % 150;
        let points: Vec<_> = (0..150).map(|id| at_angle(0.02 * rank(id) as f32)).collect();
        for level in [Level::new(), Level::baseline()] {
            let mut best = Best { level, ..Best::new(20) };
            Shelf::all(&points).scan(&at_angle(0.0), &mut best);
            assert_eq!(best.drain().map(rank).collect::<Vec<_>>(), Vec::from_iter(0..20));
        }
    }
}
