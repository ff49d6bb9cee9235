//! The interface between the kernel and the hardware that computes separations.

use std::fmt::Debug;

use ndarray::Array2;

use crate::{Cells, Metric, Monitor, Neighbors, Result};

/// A device that computes separations (see [`Metric`]), and nothing else.
///
/// Bandwidths, weights and the repair of rounding errors are written once, above this trait.
/// [`Cpu`](crate::Cpu) is the default.
pub trait Backend: Debug + Send + Sync {
    /// The device, in words.
    fn name(&self) -> String;

    /// Readies cells for any number of queries.
    ///
    /// # Errors
    /// If the device cannot hold the cells, or cannot represent their range at this bandwidth.
    fn prepare<'a>(&self, cells: &Cells<'a>, metric: Metric) -> Result<Box<dyn Pairwise + 'a>>;
}

/// Cells that a [`Backend`] has prepared. They are addressed by their position in [`Cells`].
///
/// [`block`](Self::block) and [`nearest`](Self::nearest) may round, within
/// [`rounding`](Self::rounding). No result is negative, or depends on the number of threads.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{Backend, Cells, Cpu, Expression, Matrix, Metric, Monitor};
///
/// let line = Expression::from_log(Matrix::from_dense(array![[1.0], [2.0], [4.0]].view())?);
/// let prepared = Cpu::default().prepare(&Cells::from(&line), Metric::new(1.0, 1.0)?)?;
/// assert_eq!(prepared.pairs(&[(0, 2)], &Monitor::default())?, [9.0]);
/// assert_eq!(prepared.nearest(1, None, &Monitor::default())?.cells(), array![[1], [0], [1]]);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
pub trait Pairwise: Send + Sync {
    /// The separation of each of `rows` from each of `columns`. The monitor advances by one step
    /// per entry.
    ///
    /// # Errors
    /// If a cell is out of range, the block does not fit in memory, or the monitor cancels.
    fn block(&self, rows: &[u32], columns: &[u32], monitor: &Monitor) -> Result<Array2<f64>>;

    /// Each cell's `count` nearest other cells, or all others if there are fewer. The monitor
    /// advances by one step per unordered pair of cells.
    ///
    /// Candidates rank by their separation minus their entry in `offsets`, and then by position.
    /// The result holds plain separations, in that order.
    ///
    /// # Errors
    /// If `offsets` does not hold one finite number per cell, the result does not fit in memory,
    /// or the monitor cancels.
    fn nearest(
        &self,
        count: usize,
        offsets: Option<&[f64]>,
        monitor: &Monitor,
    ) -> Result<Neighbors>;

    /// The separations of listed pairs, to a relative error of 10⁻⁸, so exactly 0 for equal cells.
    /// It is fastest when pairs with the same first cell are adjacent. The monitor advances by one
    /// step per pair.
    ///
    /// # Errors
    /// If a cell is out of range, or the monitor cancels.
    fn pairs(&self, pairs: &[(u32, u32)], monitor: &Monitor) -> Result<Vec<f64>>;

    /// Each cell's share of the rounding error: a rounded separation is off by at most the sum of
    /// its two cells' shares.
    fn rounding(&self) -> &[f64];
}
