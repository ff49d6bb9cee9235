//! The interface between the kernel and the hardware that computes separations.

use std::fmt::Debug;

use ndarray::Array2;

use crate::{Cells, Error, Metric, Monitor, Neighbors, Result, Row};

/// The largest difference over the bandwidth. Its square must fit in `f32`.
const MAX_SPAN: f64 = 1e14;

/// Where no `a v²` exceeds this, a sum of squares is nearer the truth than a product in `f32`.
const NEARLY_GAUSSIAN: f64 = 1e-4;

const HALF_ULP: f64 = f32::EPSILON as f64 / 2.0;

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

/// How a [`Backend`] brings some cells into single precision, from [`Metric::scaling`].
///
/// With every value multiplied by `factor`, a separation is `unit` times the sum over genes of
/// `ln(1 + (x - y)²)`, or of `(x - y)²` if `is_gaussian`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Scaling {
    /// Whether a sum of squares stands in for the sum of logarithms.
    pub is_gaussian: bool,
    /// The factor on every value.
    pub factor: f64,
    /// The factor on the sum.
    pub unit: f64,
    /// The largest `a v²`.
    pub largest_term: f64,
}

impl Metric {
    /// The factors with which a [`Backend`] computes these cells' separations in single precision.
    ///
    /// # Errors
    /// If the range of the values is more than 10¹⁴ inner bandwidths.
    ///
    /// ```
    /// use ndarray::array;
    /// use qdiff_core::{Cells, Expression, Matrix, Metric};
    ///
    /// let line = Expression::from_log(Matrix::from_dense(array![[1.0], [3.0]].view())?);
    /// let scaling = Metric::new(1.25, 2.0)?.scaling(&Cells::from(&line))?;
    /// assert_eq!((scaling.factor, scaling.unit), (0.25, 4.0));
    /// # Ok::<(), qdiff_core::Error>(())
    /// ```
    pub fn scaling(self, cells: &Cells<'_>) -> Result<Scaling> {
        let (a, span) = (self.q() - 1.0, cells.span());
        // Empty cells are alike at any bandwidth, even one whose reciprocal overflows.
        let (span, bandwidth) =
            if span > 0.0 { (span, self.inner_bandwidth()) } else { (1.0, 1.0) };
        if span / bandwidth > MAX_SPAN {
            let expected = "at least 1e-14 times the range of the values";
            return Err(Error::Setting { name: "the inner bandwidth", value: bandwidth, expected });
        }
        let largest_square = (span / bandwidth).powi(2);
        let largest_term = a * largest_square;
        let is_gaussian = largest_term < NEARLY_GAUSSIAN;
        let (factor, unit) = if is_gaussian {
            (span.recip(), largest_square)
        } else {
            (a.sqrt() / bandwidth, a.recip())
        };
        Ok(Scaling { is_gaussian, factor, unit, largest_term })
    }
}

impl Scaling {
    /// The bits in the largest `1 + (x - y)²`, or `None` for a sum of squares.
    pub fn factor_bits(self) -> Option<f64> {
        (!self.is_gaussian).then(|| (1.0 + self.largest_term).log2())
    }

    /// A cell's share of the [rounding](Pairwise::rounding) in a sum of squares, given the sum of
    /// its own scaled squares and the most additions that one of its terms goes through.
    pub fn rounding_of_sum(self, squares: f64, additions: usize) -> f64 {
        // No total is larger than the two cells' squares.
        squares * (HALF_ULP * (additions + 3) as f64 + self.largest_term) * self.unit
    }

    /// A cell's share of the [rounding](Pairwise::rounding) in a product of
    /// `(1 + (x - y)²) / (1 + y²)`, given the roundings that it takes besides those of the factors.
    pub fn rounding_of_product(self, row: Row<'_>, besides: usize) -> f64 {
        // Eight roundings a gene at most, of which half fall to each cell. Scaling a value moves
        // it by its last place, and a term has a slope of 1 at most.
        let roundings = (4 * row.len() + besides) as f64 + magnitude(row.values) * self.factor;
        HALF_ULP * (roundings + 8.0) * self.unit
    }
}

/// The sum of absolute values, in lanes so that it vectorises.
fn magnitude(values: &[f32]) -> f64 {
    let mut sums = [0.0; 8];
    for values in values.chunks(8) {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += f64::from(value.abs()));
    }
    sums.iter().sum()
}
