//! The three queries, cut into sweeps and spread over threads.

use std::sync::{Mutex, PoisonError};

use fearless_simd::{Level, Simd};
use ndarray::{Array2, ArrayViewMut2, Axis};
use rayon::prelude::*;

use super::{
    exact::Anchor,
    fold::HEADROOM_BITS,
    select::Selection,
    stream::{BLOCK_GENES, Stream},
    sweep::{Arithmetic, Plan, Scratch, Sink},
};
use crate::{
    Cells, Error, Metric, Monitor, Neighbors, Pairwise, Result, error::check_same, memory,
};

/// The most cells streamed at once. Their copy is the only one made of the matrix.
const STREAM_CELLS: usize = 1024;

/// The largest scaled difference. Its square must fit in `f32`, with room to add many.
const MAX_SPAN: f64 = 1e14;

/// The genes summed apart at `q = 1`.
const GAUSSIAN_RUN: usize = 64;

pub(super) struct Prepared<'a> {
    plan: Plan<'a>,
    metric: Metric,
    /// The bits in the largest factor, or `None` at `q = 1`.
    factor_bits: Option<f64>,
    rounding: Vec<f64>,
    streams: Pool<Stream>,
    scratches: Pool<Scratch>,
}

impl<'a> Prepared<'a> {
    pub(super) fn new(cells: &Cells<'a>, metric: Metric, level: Level) -> Result<Self> {
        let (a, bandwidth, span) = (metric.q() - 1.0, metric.inner_bandwidth(), cells.span());
        if span / bandwidth > MAX_SPAN || !bandwidth.recip().is_finite() {
            let expected = "at least 1e-14 times the range of the values";
            return Err(Error::Setting { name: "the inner bandwidth", value: bandwidth, expected });
        }
        let unit = if a == 0.0 { 1.0 } else { a.recip() };
        let scale = unit.recip().sqrt() / bandwidth;
        let factor_bits = (a > 0.0).then(|| (1.0 + (span * scale).powi(2)).log2());
        let (arithmetic, run) = match factor_bits {
            None => (Arithmetic::Gaussian, GAUSSIAN_RUN),
            Some(bits) => {
                let is_dense = 3 * cells.n_nonzero() > 2 * cells.n_cells() * cells.n_genes();
                let run = ((HEADROOM_BITS / bits) as usize).min(BLOCK_GENES);
                (if is_dense { Arithmetic::Dense } else { Arithmetic::Sparse }, run)
            }
        };

        let anchor = || Anchor::new(level, cells.n_genes(), scale, factor_bits);
        let rows = cells.rows().par_iter().with_min_len(256);
        let bases: Vec<f64> = rows.map_init(anchor, |anchor, &row| anchor.base(row)).collect();
        let rounding = cells.rows().iter().zip(&bases).map(|(row, &base)| {
            f64::from(f32::EPSILON)
                * unit
                * rounding_steps(arithmetic, row.len(), base, cells.n_genes())
        });
        Ok(Self {
            rounding: rounding.collect(),
            plan: Plan { cells: cells.clone(), level, arithmetic, scale, unit, run, bases },
            metric,
            factor_bits,
            streams: Pool::default(),
            scratches: Pool::default(),
        })
    }

    fn with_stream<T>(&self, cells: &[u32], work: impl FnOnce(&Stream) -> T) -> T {
        let plan = &self.plan;
        self.streams.lend(|stream| {
            stream.load(&plan.cells, cells, plan.scale, plan.arithmetic == Arithmetic::Dense);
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

    /// The separation of `x` from `y`, which `anchor` holds.
    fn pair(&self, anchor: &mut Anchor, x: usize, y: usize) -> f64 {
        let (plan, rows) = (&self.plan, self.plan.cells.rows());
        let separation = (plan.bases[y] + anchor.correction(rows[x])) * plan.unit;
        // Between near-duplicates the sum cancels, even in double precision.
        if separation > 2.0 * (self.rounding[x] + self.rounding[y]) {
            separation
        } else {
            self.metric.separation(rows[x], rows[y])
        }
    }
}

/// A cell's share of the rounding error, in units of `f32::EPSILON`.
fn rounding_steps(arithmetic: Arithmetic, n_nonzero: usize, base: f64, n_genes: usize) -> f64 {
    match arithmetic {
        // Additions within a run and of the runs, on a total no larger than the two bases.
        Arithmetic::Gaussian => {
            let runs = n_nonzero / GAUSSIAN_RUN + n_genes.div_ceil(BLOCK_GENES);
            base * (GAUSSIAN_RUN.min(n_nonzero) + runs + 3) as f64 / 2.0
        }
        // About two roundings per factor and product, and one of the scaled value.
        Arithmetic::Sparse | Arithmetic::Dense => 2.0 * n_nonzero as f64 + base + 4.0,
    }
}

impl Pairwise for Prepared<'_> {
    fn block(&self, rows: &[u32], columns: &[u32], monitor: &Monitor) -> Result<Array2<f64>> {
        self.plan.cells.check(rows.iter().chain(columns).copied())?;
        let size = rows.len() as u64 * columns.len() as u64;
        memory::ensure(
            size,
            8,
            "a dense block of cells by cells",
            "ask for fewer cells, or for the sparse graph",
        )?;
        let mut block = Array2::zeros((rows.len(), columns.len()));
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
        let (rows, width) = (self.plan.cells.rows(), self.plan.width());
        let zeros = vec![0.0; rows.len()];
        let offsets = check_offsets(offsets.unwrap_or(&zeros), rows.len())?;
        let count = count.min(rows.len().saturating_sub(1));
        if count == 0 {
            return Ok(Neighbors::from_lists(&vec![[]; rows.len()], 0));
        }
        let entries = rows.len() as u64 * count as u64;
        memory::ensure(entries, 44, "the search for neighbours", "ask for fewer neighbours")?;

        // Each pair is computed once, with the sparser cell streamed.
        let mut order: Vec<u32> = (0..rows.len() as u32).collect();
        order.sort_by_key(|&cell| rows[cell as usize].len());
        let selection = Selection::new(count, offsets);
        // In order, since sparse cells are near to many and soon make the limits tight.
        let starts = (0..order.len()).step_by(STREAM_CELLS).par_bridge();
        starts.try_for_each(|start| {
            let later = &order[start..];
            let streamed = &later[..later.len().min(STREAM_CELLS)];
            self.with_stream(streamed, |stream| {
                later.par_chunks(width).enumerate().with_max_len(1).try_for_each(|(tile, tiled)| {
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
        })?;
        Ok(selection.finish())
    }

    fn pairs(&self, pairs: &[(u32, u32)], monitor: &Monitor) -> Result<Vec<f64>> {
        const BATCH: usize = 512;
        let (plan, cells) = (&self.plan, &self.plan.cells);
        cells.check(pairs.iter().map(|&(a, b)| a.max(b)))?;
        let mut separations = vec![0.0; pairs.len()];
        let anchor = || Anchor::new(plan.level, cells.n_genes(), plan.scale, self.factor_bits);
        let batches = pairs.par_chunks(BATCH).zip(separations.par_chunks_mut(BATCH));
        batches.try_for_each_init(anchor, |anchor, (pairs, separations)| {
            let mut slots = separations.iter_mut();
            for group in pairs.chunk_by(|a, b| a.0 == b.0) {
                anchor.holding(cells.rows()[group[0].0 as usize], |anchor| {
                    for (&(y, x), slot) in group.iter().zip(&mut slots) {
                        *slot = self.pair(anchor, x as usize, y as usize);
                    }
                });
            }
            monitor.advance(pairs.len() as u64)
        })?;
        Ok(separations)
    }

    fn rounding(&self) -> &[f64] {
        &self.rounding
    }
}

fn check_offsets(offsets: &[f64], n_cells: usize) -> Result<&[f64]> {
    check_same("offsets", offsets.len(), n_cells)?;
    match offsets.iter().find(|offset| !offset.is_finite()) {
        Some(&value) => {
            Err(Error::Setting { name: "an offset", value, expected: "a finite number" })
        }
        None => Ok(offsets),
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
