//! Streaming many cells over one tile.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{dispatch, prelude::*};

use super::{
    fold::{Dot, Fold, Product},
    plan::Plan,
    stream::{BLOCK_GENES, Entry, Stream, blocks, take_block},
};
use crate::Row;

/// The vectors that a tile is wide. Four give enough independent products to hide their latency.
const VECTORS: usize = 4;

/// The most cells in a tile, with any instruction set.
pub(super) const MAX_WIDTH: usize = VECTORS * 16;

/// Buffers that one thread reuses from tile to tile.
#[derive(Default)]
pub(super) struct Scratch {
    tile: Vec<CacheLine>,
    totals: Vec<CacheLine>,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f32; 16]);

/// Grows a buffer to `len` floats, and lends them.
fn floats(buffer: &mut Vec<CacheLine>, len: usize) -> &mut [f32] {
    buffer.resize(buffer.len().max(len.div_ceil(16)), CacheLine::zeroed());
    &mut bytemuck::cast_slice_mut(buffer)[..len]
}

/// Receives the separations from one tile.
pub(super) trait Sink {
    /// Takes those of streamed cell number `position`, from each tiled cell in turn. Lanes past
    /// the last tiled cell hold nonsense.
    fn take<S: Simd>(&mut self, simd: S, position: usize, separations: &[f64]);

    /// Ends the sweep.
    fn flush(&mut self) {}
}

impl Plan<'_> {
    /// The number of cells in a full tile.
    pub(super) fn width(&self) -> usize {
        fn width<S: Simd>(_: S) -> usize {
            VECTORS * S::f32s::LEN
        }
        dispatch!(self.level, simd => width(simd))
    }

    /// Streams `streamed`, the first cells of `stream`, over the cells `tiled`.
    pub(super) fn sweep(
        &self,
        (stream, streamed): (&Stream, &[u32]),
        tiled: &[u32],
        scratch: &mut Scratch,
        sink: &mut impl Sink,
    ) {
        let job = Sweep { plan: self, stream, streamed, tiled };
        if self.scaling.is_gaussian {
            dispatch!(self.level, simd => job.run::<_, Dot<_>>(simd, scratch, sink));
        } else {
            dispatch!(self.level, simd => job.run::<_, Product<_>>(simd, scratch, sink));
        }
    }
}

struct Sweep<'a> {
    plan: &'a Plan<'a>,
    stream: &'a Stream,
    streamed: &'a [u32],
    tiled: &'a [u32],
}

impl Sweep<'_> {
    #[inline(always)]
    fn run<S: Simd, F: Fold<S>>(&self, simd: S, scratch: &mut Scratch, sink: &mut impl Sink) {
        let (plan, lanes) = (self.plan, S::f32s::LEN);
        let (width, run) = (VECTORS * lanes, plan.run());
        let tile = floats(&mut scratch.tile, BLOCK_GENES * width);
        let totals = floats(&mut scratch.totals, self.streamed.len() * 2 * width);
        for total in totals.chunks_exact_mut(2 * lanes) {
            store::<S>(F::empty(simd), total);
        }

        let mut rows: Vec<Row<'_>> =
            self.tiled.iter().map(|&cell| plan.cells.rows()[cell as usize]).collect();
        for (block, genes) in blocks(plan.cells.n_genes()).enumerate() {
            let n_common = plan.common.of_block[block].len();
            tile[..genes.len() * width].fill(0.0);
            for (lane, row) in rows.iter_mut().enumerate() {
                for entry in take_block(row, &genes, plan.scaling.factor) {
                    tile[entry.gene as usize * width + lane] = entry.value;
                }
            }
            for (totals, entries) in
                totals.chunks_exact_mut(2 * width).zip(self.stream.block(block))
            {
                accumulate::<S, F>(simd, tile, entries.split_at(n_common), run, totals);
            }
        }
        self.finish::<S, F>(simd, totals, sink);
        sink.flush();
    }

    #[inline(always)]
    fn finish<S: Simd, F: Fold<S>>(&self, simd: S, totals: &[f32], sink: &mut impl Sink) {
        let (plan, lanes) = (self.plan, S::f32s::LEN);
        let mut tiled_bases = [0.0; MAX_WIDTH];
        for (slot, &cell) in tiled_bases.iter_mut().zip(self.tiled) {
            *slot = plan.cell_terms[cell as usize].rare_base;
        }

        let mut separations = [0.0; MAX_WIDTH];
        for (position, totals) in totals.chunks_exact(2 * VECTORS * lanes).enumerate() {
            let own_base = if plan.scaling.is_gaussian {
                plan.cell_terms[self.streamed[position] as usize].base
            } else {
                0.0
            };
            for vector in 0..VECTORS {
                let halves = F::finish(simd, load(simd, &totals[2 * vector * lanes..]));
                for (half, folded) in halves.into_iter().enumerate() {
                    let at = (2 * vector + half) * lanes / 2;
                    let bases = S::f64s::from_slice(simd, &tiled_bases[at..][..lanes / 2]);
                    let sum = (folded + bases + own_base) * plan.scaling.unit;
                    sum.max(S::f64s::splat(simd, 0.0))
                        .store_slice(&mut separations[at..][..lanes / 2]);
                }
            }
            sink.take(simd, position, &separations[..VECTORS * lanes]);
        }
    }
}

/// Adds one cell's entries in one block to its totals. Nearly all the time is spent here.
#[inline(always)]
fn accumulate<S: Simd, F: Fold<S>>(
    simd: S,
    tile: &[f32],
    (common, rare): (&[Entry], &[Entry]),
    run: usize,
    totals: &mut [f32],
) {
    let lanes = S::f32s::LEN;
    // `array::from_fn` may stay a call, which would be compiled without the vector instructions.
    let mut folds = [F::resume(simd, F::empty(simd)); VECTORS];
    for (vector, fold) in folds.iter_mut().enumerate() {
        *fold = F::resume(simd, load(simd, &totals[2 * vector * lanes..]));
    }
    add_all::<S, F, true>(simd, &mut folds, tile, common, run);
    add_all::<S, F, false>(simd, &mut folds, tile, rare, run);
    for (vector, fold) in folds.into_iter().enumerate() {
        store::<S>(fold.suspend(simd), &mut totals[2 * vector * lanes..]);
    }
}

#[inline(always)]
fn add_all<S: Simd, F: Fold<S>, const COMMON: bool>(
    simd: S,
    folds: &mut [F; VECTORS],
    tile: &[f32],
    entries: &[Entry],
    run: usize,
) {
    let lanes = S::f32s::LEN;
    let tile = &tile[..BLOCK_GENES * VECTORS * lanes];
    for entries in entries.chunks(run) {
        for entry in entries {
            let x = S::f32s::splat(simd, entry.value);
            // The remainder changes nothing, but spares a bounds check.
            let ys = &tile[entry.gene as usize % BLOCK_GENES * VECTORS * lanes..];
            for (vector, fold) in folds.iter_mut().enumerate() {
                let y = S::f32s::from_slice(simd, &ys[vector * lanes..][..lanes]);
                if COMMON { fold.add_common(simd, x, y) } else { fold.add(simd, x, y) }
            }
        }
        for fold in &mut *folds {
            fold.carry(simd);
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, from: &[f32]) -> [S::f32s; 2] {
    let lanes = S::f32s::LEN;
    [S::f32s::from_slice(simd, &from[..lanes]), S::f32s::from_slice(simd, &from[lanes..2 * lanes])]
}

#[inline(always)]
fn store<S: Simd>([first, second]: [S::f32s; 2], to: &mut [f32]) {
    let lanes = S::f32s::LEN;
    first.store_slice(&mut to[..lanes]);
    second.store_slice(&mut to[lanes..2 * lanes]);
}
