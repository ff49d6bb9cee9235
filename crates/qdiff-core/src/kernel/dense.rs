//! Dense matrices of cells by cells, for callers who ask for them.

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::{Engine, Kernel, weights::repair};
use crate::{Cells, Expression, Metric, Result, memory, neighbors::Neighbor};

/// The rows that are repaired at once.
const BAND: usize = 256;

/// The relative error that a separation may have.
const TOLERANCE: f64 = 1e-4;

/// What the entries of a dense matrix are.
#[derive(Clone, Copy)]
enum Entries {
    Separations,
    Affinities,
}

impl Kernel {
    /// The separations of all pairs of cells, to a relative error of 10⁻⁴. Their square roots are
    /// distances. The method, and so its corrections, play no part.
    ///
    /// # Errors
    /// If a setting is out of range, the matrix does not fit in memory, or the monitor cancels.
    ///
    /// ```
    /// use ndarray::array;
    /// use qdiff_core::{Expression, InnerBandwidth, Kernel, Matrix};
    ///
    /// let cells = Expression::from_log(Matrix::from_dense(array![[3.0, 0.0], [0.0, 4.0]].view())?);
    /// let gaussian = Kernel::paper().q(1.0).inner_bandwidth(InnerBandwidth::Fixed(1.0));
    /// assert_eq!(gaussian.separations(&cells)?, array![[0.0, 25.0], [25.0, 0.0]]);
    /// # Ok::<(), qdiff_core::Error>(())
    /// ```
    pub fn separations(&self, cells: &Expression) -> Result<Array2<f64>> {
        self.dense(None, cells, Entries::Separations).map(symmetrize)
    }

    /// The separations of the cells `from` (rows) from the cells `to` (columns), which alone set
    /// the inner bandwidth.
    ///
    /// # Errors
    /// As [`separations`](Self::separations), or if the two differ in their number of genes.
    pub fn separations_between(&self, from: &Expression, to: &Expression) -> Result<Array2<f64>> {
        self.dense(Some(from), to, Entries::Separations)
    }

    /// The paper's symmetric affinities `(K + K') / 2` of all pairs of cells, each to within 10⁻³,
    /// with ones on the diagonal. Unlike [`graph`](Self::graph), this takes empty cells as any other.
    ///
    /// # Errors
    /// As [`separations`](Self::separations).
    pub fn affinities(&self, cells: &Expression) -> Result<Array2<f64>> {
        self.dense(None, cells, Entries::Affinities).map(symmetrize)
    }

    /// The affinities `K` of the cells `from` (rows) to the cells `to` (columns). Each row's outer
    /// bandwidth reaches its `k`-th nearest among `to`.
    ///
    /// # Errors
    /// As [`separations_between`](Self::separations_between).
    pub fn affinities_between(&self, from: &Expression, to: &Expression) -> Result<Array2<f64>> {
        self.dense(Some(from), to, Entries::Affinities)
    }

    /// Readies cells on the back end once, and returns the function that gives the separations of
    /// any of them (rows) from any others (columns), as [`separations`](Self::separations) would
    /// with this metric. The monitor advances by one step per entry.
    ///
    /// # Errors
    /// If the back end cannot hold the cells. The function fails if a cell is out of range, the
    /// block does not fit in memory, or the monitor cancels.
    ///
    /// ```
    /// use ndarray::array;
    /// use qdiff_core::{Expression, Kernel, Matrix, Metric};
    ///
    /// let line = Expression::from_log(Matrix::from_dense(array![[1.0], [2.0], [4.0]].view())?);
    /// let block = Kernel::paper().separation_blocks(&line, Metric::new(1.0, 1.0)?)?;
    /// assert_eq!(block(&[2], &[0, 2])?, array![[9.0, 0.0]]);
    /// # Ok::<(), qdiff_core::Error>(())
    /// ```
    #[allow(clippy::type_complexity, reason = "a closure has no name")]
    pub fn separation_blocks<'a>(
        &self,
        cells: &'a Expression,
        metric: Metric,
    ) -> Result<impl Fn(&[u32], &[u32]) -> Result<Array2<f64>> + use<'a>> {
        let engine = self.engine(&Cells::from(cells), metric)?;
        Ok(move |rows: &[u32], columns: &[u32]| {
            let mut block = engine.pairwise.block(rows, columns, &engine.monitor)?;
            let pair = |(row, column): (usize, usize)| (rows[row], columns[column]);
            let is_in_doubt = |&(at, &separation): &((usize, usize), &f64)| {
                engine.rounding(rows[at.0], columns[at.1]) > TOLERANCE * separation
            };
            let doubts: Vec<_> = block.indexed_iter().filter(is_in_doubt).map(|it| it.0).collect();
            let pairs: Vec<_> = doubts.iter().copied().map(pair).collect();
            let exact = engine.pairwise.pairs(&pairs, &engine.monitor.uncounted())?;
            for (at, separation) in doubts.into_iter().zip(exact) {
                block[at] = separation;
            }
            Ok(block)
        })
    }

    fn dense(
        &self,
        from: Option<&Expression>,
        to: &Expression,
        entries: Entries,
    ) -> Result<Array2<f64>> {
        let mut cells = Cells::from(to);
        let columns: Vec<u32> = (0..cells.n_cells() as u32).collect();
        let mut rows = columns.clone();
        if let Some(from) = from {
            cells = cells.join(&Cells::from(from))?;
            rows = (columns.len() as u32..cells.n_cells() as u32).collect();
        }
        let size = rows.len() as u64 * columns.len() as u64;
        memory::ensure(size, 8, "a dense matrix of cells by cells", "ask for the sparse graph")?;

        let engine = self.engine(&cells, self.metric(to)?)?;
        self.monitor.begin("Comparing all pairs of cells", size);
        let mut matrix = engine.pairwise.block(&rows, &columns, &self.monitor)?;
        for (rows, mut band) in rows.chunks(BAND).zip(matrix.axis_chunks_iter_mut(Axis(0), BAND)) {
            let mut band: Vec<_> = band.rows_mut().into_iter().collect();
            let list = |(&own, row): (&u32, &ndarray::ArrayViewMut1<'_, f64>)| {
                let others = (0..).zip(row).filter(|&(cell, _)| cell != own);
                others.map(|(cell, &separation)| Neighbor { cell, separation }).collect()
            };
            let mut lists: Vec<Vec<Neighbor>> = rows.par_iter().zip(&band).map(list).collect();
            self.finish(&engine, rows, &mut lists, entries)?;
            band.par_iter_mut().zip(lists).for_each(|(row, list)| {
                row.fill(if matches!(entries, Entries::Affinities) { 1.0 } else { 0.0 });
                for entry in list {
                    row[entry.cell as usize] = entry.separation;
                }
            });
        }
        Ok(matrix)
    }

    /// Replaces each rounded separation by the entry that it stands for.
    fn finish(
        &self,
        engine: &Engine<'_>,
        rows: &[u32],
        lists: &mut [Vec<Neighbor>],
        entries: Entries,
    ) -> Result<()> {
        if let Entries::Separations = entries {
            return repair(engine, rows, lists, |_, error| move |_, it| error > TOLERANCE * it);
        }
        lists.par_iter_mut().for_each(|list| list.sort_unstable_by_key(Neighbor::rank));
        self.repair_for_weights(engine, rows, lists)?;
        let metric = engine.metric;
        lists.par_iter_mut().for_each(|list| {
            let bandwidth = self.bandwidth_of(list);
            for entry in list {
                entry.separation = metric.affinity(entry.separation, bandwidth);
            }
        });
        Ok(())
    }
}

fn symmetrize(mut matrix: Array2<f64>) -> Array2<f64> {
    for row in 0..matrix.nrows() {
        for column in 0..row {
            let mean = f64::midpoint(matrix[[row, column]], matrix[[column, row]]);
            (matrix[[row, column]], matrix[[column, row]]) = (mean, mean);
        }
    }
    matrix
}
