//! The minimum cuts of many arrangements of a gene at once, at every threshold.
//!
//! Let each cell start with its score `z`, and let flow of at most `λ wᵢⱼ` on each edge level the
//! cells as far as it can, leaving `u`. That one flow is maximal for the cut at every threshold
//! `t`: the cells with `u > t` minimise `Σ (t - zᵢ) + λ Σ wᵢⱼ` over a set and its border, and gain
//! `Σ (uᵢ - t)₊` over the empty set (Chambolle and Darbon 2009). Over all thresholds, the gain on
//! the better flat labelling adds up to `Σ uᵢ² / 2`.
//!
//! Levelling one edge after another has no branches, so each arrangement takes a vector lane.
//! The sweeps are counted, and every lane gets the same, so stopping early costs no validity.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use qdiff_core::AffinityGraph;

use super::mesh::balance;

pub(crate) const LANES: usize = 32;

/// The smoothings of the test, fine and coarse, and the sweeps spent on each.
pub(crate) const SMOOTHINGS: [f64; 2] = [0.16, 0.45];
const SWEEPS: [usize; 2] = [5, 9];

/// A score of 1 in fixed point, and the largest score, whose differences still fit.
pub(crate) const ONE: f32 = 1024.0;
const LARGEST_SCORE: f32 = 8.0;

/// The most cells in a tile, whose lanes then stay in a core's own cache.
const TILE: usize = 4096;

/// The cells whose edges are swept together, for the first-level cache.
const PATCH: u16 = 256;

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Lanes(pub(crate) [i16; LANES]);

pub(crate) fn fixed_point(score: f32) -> i16 {
    (score.clamp(-LARGEST_SCORE, LARGEST_SCORE) * ONE) as i16
}

struct Edge {
    ends: [u16; 2],
    capacities: [i16; 2],
}

/// A compact piece of the tissue, without the edges that leave it.
pub(crate) struct Tile {
    pub(crate) places: Range<usize>,
    edges: Vec<Edge>,
}

/// Room for the lanes of one tile.
#[derive(Default)]
pub(crate) struct Flows {
    pub(crate) cells: Vec<Lanes>,
    edges: Vec<Lanes>,
}

impl Flows {
    /// Each lane's gain over the thresholds beyond `±threshold`: `Σ (|u| - threshold)₊² / 2`.
    pub(crate) fn gains(&self, threshold: f32, level: Level) -> [f64; LANES] {
        let squares = dispatch!(level, _ => squares_beyond(&self.cells, fixed_point(threshold)));
        squares.map(|square| f64::from(square / (2.0 * ONE * ONE)))
    }
}

impl Tile {
    /// Halves `places` as the tissue's order does, until the pieces are small enough.
    pub(crate) fn ranges(places: Range<usize>) -> Vec<Range<usize>> {
        if places.len() <= TILE {
            return vec![places];
        }
        let middle = places.start + places.len() / 2;
        [Self::ranges(places.start..middle), Self::ranges(middle..places.end)].concat()
    }

    /// Takes the edges among `places` for which `keep` is true.
    pub(crate) fn new(
        graph: &AffinityGraph,
        places: Range<usize>,
        keep: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let mut pairs = Vec::new();
        for a in places.clone() {
            let others = graph.neighbors(a).map(|edge| edge.0 as usize);
            let inside = others.filter(|&b| a < b && b < places.end && keep(a, b));
            pairs.extend(inside.map(|b| [a, b].map(|place| (place - places.start) as u16)));
        }
        // Edges of one colour share no cell, so none waits for the result of the one before.
        let mut taken = vec![0u64; places.len()];
        pairs.sort_by_cached_key(|&[a, b]| {
            let colour = (taken[a as usize] | taken[b as usize]).trailing_ones().min(63);
            taken[a as usize] |= 1 << colour;
            taken[b as usize] |= 1 << colour;
            (a / PATCH, colour)
        });
        let edge = |(&ends, weight): (&[u16; 2], f32)| Edge {
            ends,
            capacities: SMOOTHINGS.map(|smoothing| fixed_point(smoothing as f32 * weight)),
        };
        Self { edges: pairs.iter().zip(balance(&pairs, places.len())).map(edge).collect(), places }
    }

    /// Levels `flows.cells` at one smoothing, going on from the one before.
    pub(crate) fn level(&self, scale: usize, flows: &mut Flows, level: Level) {
        if scale == 0 {
            flows.edges.clear();
            flows.edges.resize(self.edges.len(), Lanes::default());
        }
        dispatch!(level, _ => sweep(&self.edges, scale, &mut flows.cells, &mut flows.edges));
    }
}

#[expect(clippy::inline_always, reason = "compiled anew for each set of vector instructions")]
#[inline(always)]
fn sweep(edges: &[Edge], scale: usize, cells: &mut [Lanes], flows: &mut [Lanes]) {
    for _ in 0..SWEEPS[scale] {
        for (edge, flow) in edges.iter().zip(&mut *flows) {
            let [a, b] = edge.ends.map(usize::from);
            let (mut from, mut to, capacity) = (cells[a], cells[b], edge.capacities[scale]);
            for lane in 0..LANES {
                // Half the difference would level the pair. Overshooting converges sooner.
                let difference = from.0[lane].wrapping_sub(to.0[lane]);
                let wanted = flow.0[lane].wrapping_add(difference.wrapping_sub(difference >> 2));
                let allowed = wanted.min(capacity).max(capacity.wrapping_neg());
                let step = allowed.wrapping_sub(flow.0[lane]);
                flow.0[lane] = allowed;
                from.0[lane] = from.0[lane].wrapping_sub(step);
                to.0[lane] = to.0[lane].wrapping_add(step);
            }
            (cells[a], cells[b]) = (from, to);
        }
    }
}

#[expect(clippy::inline_always, reason = "compiled anew for each set of vector instructions")]
#[inline(always)]
fn squares_beyond(cells: &[Lanes], threshold: i16) -> [f32; LANES] {
    let mut squares = [0.0; LANES];
    for cell in cells {
        for (square, &value) in squares.iter_mut().zip(&cell.0) {
            let excess = f32::from(value.wrapping_abs().wrapping_sub(threshold).max(0));
            *square += excess * excess;
        }
    }
    squares
}
