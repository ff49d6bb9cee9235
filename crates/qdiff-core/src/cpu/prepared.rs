//! The three queries, cut into sweeps and spread over threads.

use std::sync::{Mutex, PoisonError};

use fearless_simd::Simd;
use ndarray::{Array2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::{
    plan::Plan,
    select::Selection,
    stream::Stream,
    sweep::{Scratch, Sink},
};
use crate::{Cancelled, Monitor, Neighbors, Pairwise, Result};

/// The most cells streamed at once. Their copy, the only one made, stays in the last-level cache.
const STREAM_CELLS: usize = 1024;

pub(super) struct Prepared<'a> {
    plan: Plan<'a>,
    streams: Pool<Stream>,
    scratches: Pool<Scratch>,
}

impl<'a> Prepared<'a> {
    pub(super) fn new(plan: Plan<'a>) -> Self {
        Self { plan, streams: Pool::default(), scratches: Pool::default() }
    }

    fn with_stream<T>(&self, cells: &[u32], work: impl FnOnce(&Stream) -> T) -> T {
        self.streams.lend(|stream| {
            stream.load(&self.plan, cells);
            work(stream)
        })
    }

    fn sweep(&self, streamed: (&Stream, &[u32]), tiled: &[u32], mut sink: impl Sink) {
        self.scratches.lend(|scratch| self.plan.sweep(streamed, tiled, scratch, &mut sink));
    }

    /// Fills `block`, streaming the rows and tiling the columns.
    fn fill(
        &self,
        (rows, columns): (&[u32], &[u32]),
        mut block: ArrayViewMut2<'_, f64>,
        monitor: &Monitor,
    ) -> Result<()> {
        let width = self.plan.width();
        let bands: Vec<_> = block.axis_chunks_iter_mut(Axis(0), STREAM_CELLS).collect();
        rows.par_chunks(STREAM_CELLS).zip(bands).try_for_each(|(streamed, mut band)| {
            let panels: Vec<_> = band.axis_chunks_iter_mut(Axis(1), width).collect();
            self.with_stream(streamed, |stream| {
                columns.par_chunks(width).zip(panels).try_for_each(|(tiled, panel)| {
                    self.sweep((stream, streamed), tiled, panel);
                    Ok(monitor.advance((streamed.len() * tiled.len()) as u64)?)
                })
            })
        })
    }

    /// Computes each pair once, with the sparser cell streamed.
    fn offer_all_pairs(
        &self,
        selection: &Selection<'_>,
        monitor: &Monitor,
    ) -> Result<(), Cancelled> {
        let (order, width) = (self.plan.cells.sparsest_first(), self.plan.width());
        // In order, since sparse cells are near to many and soon make the limits tight.
        (0..order.len()).step_by(STREAM_CELLS).par_bridge().try_for_each(|start| {
            let later = &order[start..];
            let streamed = &later[..later.len().min(STREAM_CELLS)];
            self.with_stream(streamed, |stream| {
                later.chunks(width).enumerate().par_bridge().try_for_each(|(tile, tiled)| {
                    let tile_start = tile * width;
                    let streamed = &streamed[..streamed.len().min(tile_start + tiled.len())];
                    self.sweep(
                        (stream, streamed),
                        tiled,
                        selection.sink(streamed, tiled, tile_start),
                    );
                    let pairs = (0..tiled.len()).map(|lane| streamed.len().min(tile_start + lane));
                    monitor.advance(pairs.sum::<usize>() as u64)
                })
            })
        })
    }
}

impl Pairwise for Prepared<'_> {
    fn block(&self, rows: &[u32], columns: &[u32], monitor: &Monitor) -> Result<Array2<f64>> {
        let mut block = self.plan.cells.blank_block(rows, columns)?;
        // Laying out a tile costs the same however few cells are streamed over it.
        if rows.len() >= columns.len().min(STREAM_CELLS) {
            self.fill((rows, columns), block.view_mut(), monitor)?;
        } else {
            self.fill((columns, rows), block.view_mut().reversed_axes(), monitor)?;
        }
        Ok(block)
    }

    fn nearest(
        &self,
        count: usize,
        offsets: Option<&[f64]>,
        monitor: &Monitor,
    ) -> Result<Neighbors> {
        Neighbors::search(self.plan.cells.n_cells(), count, offsets, |count, offsets| {
            let selection = Selection::new(count, offsets);
            self.offer_all_pairs(&selection, monitor)?;
            Ok(selection.finish())
        })
    }

    fn pairs(&self, pairs: &[(u32, u32)], monitor: &Monitor) -> Result<Vec<f64>> {
        const BATCH: usize = 512;
        let (plan, cells) = (&self.plan, &self.plan.cells);
        cells.check(pairs.iter().map(|&(a, b)| a.max(b)))?;
        let mut separations = vec![0.0; pairs.len()];
        let anchor = || plan.anchor();
        let batches = pairs.par_chunks(BATCH).zip(separations.par_chunks_mut(BATCH));
        batches.try_for_each_init(anchor, |anchor, (pairs, separations)| {
            let mut slots = separations.iter_mut();
            for group in pairs.chunk_by(|a, b| a.0 == b.0) {
                anchor.holding(cells.rows()[group[0].0 as usize], |anchor| {
                    for (&(y, x), slot) in group.iter().zip(&mut slots) {
                        *slot = plan.pair(anchor, x as usize, y as usize);
                    }
                });
            }
            monitor.advance(pairs.len() as u64)
        })?;
        Ok(separations)
    }

    fn rounding(&self) -> &[f64] {
        &self.plan.rounding
    }
}

impl Sink for ArrayViewMut2<'_, f64> {
    #[inline(always)]
    fn take<S: Simd>(&mut self, _: S, position: usize, separations: &[f64]) {
        let width = self.ncols();
        self.row_mut(position).assign(&ndarray::aview1(&separations[..width]));
    }
}

/// Buffers that tasks borrow and return, so that their pages are touched once.
#[derive(Default)]
struct Pool<T>(Mutex<Vec<T>>);

impl<T: Default> Pool<T> {
    fn lend<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        let idle = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut buffer = idle().pop().unwrap_or_default();
        let result = work(&mut buffer);
        idle().push(buffer);
        result
    }
}
