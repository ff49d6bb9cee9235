//! Choosing the arithmetic for some cells, and bounding its rounding error.

use fearless_simd::Level;
use rayon::prelude::*;

use super::{common::CommonGenes, exact::Anchor, fold::HEADROOM_BITS, stream::BLOCK_GENES};
use crate::{Cells, Error, Metric, Result, Row};

/// The largest difference over the bandwidth. Its square must fit in `f32`.
const MAX_SPAN: f64 = 1e14;

/// Where no `a v²` exceeds this, a sum of squares is nearer the truth than a product in `f32`.
const NEARLY_GAUSSIAN: f64 = 1e-4;

/// The genes summed apart in a sum of squares.
const GAUSSIAN_RUN: usize = 64;

/// Which [`Fold`](super::fold::Fold) computes the separations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Arithmetic {
    /// A sum of squares.
    Gaussian,
    /// A product, for a sum of logarithms.
    Product,
}

/// How to turn cells into separations: `unit * (fold + streamed base + tiled base)`.
pub(super) struct Plan<'a> {
    pub(super) cells: Cells<'a>,
    pub(super) metric: Metric,
    pub(super) level: Level,
    pub(super) arithmetic: Arithmetic,
    /// The factor on every value.
    pub(super) scale: f64,
    pub(super) unit: f64,
    /// The largest `a v²`.
    largest_term: f64,
    pub(super) common: CommonGenes,
    pub(super) cell_terms: Vec<CellTerms>,
    /// Each cell's share of the error of a sweep.
    pub(super) rounding: Vec<f64>,
}

/// A cell's separation from an empty cell, over the plan's unit.
pub(super) struct CellTerms {
    pub(super) base: f64,
    /// The part from the genes that are not common.
    pub(super) rare_base: f64,
}

impl<'a> Plan<'a> {
    pub(super) fn new(cells: &Cells<'a>, metric: Metric, level: Level) -> Result<Self> {
        let (a, bandwidth) = (metric.q() - 1.0, metric.inner_bandwidth());
        let span = Some(cells.span()).filter(|&span| span > 0.0).unwrap_or(bandwidth);
        if span / bandwidth > MAX_SPAN {
            let expected = "at least 1e-14 times the range of the values";
            return Err(Error::Setting { name: "the inner bandwidth", value: bandwidth, expected });
        }
        let largest_square = (span / bandwidth).powi(2);
        let largest_term = a * largest_square;
        let (arithmetic, scale, unit, common) = if largest_term < NEARLY_GAUSSIAN {
            (Arithmetic::Gaussian, span.recip(), largest_square, CommonGenes::none(cells.n_genes()))
        } else {
            (Arithmetic::Product, a.sqrt() / bandwidth, a.recip(), CommonGenes::of(cells))
        };

        let (cells, cell_terms, rounding) = (cells.clone(), Vec::new(), Vec::new());
        let plan = Self {
            cells,
            metric,
            level,
            arithmetic,
            scale,
            unit,
            largest_term,
            common,
            cell_terms,
            rounding,
        };
        let common = plan.common.places.iter().map(|&place| place != CommonGenes::RARE);
        let common: Vec<f32> = common.map(f32::from).collect();
        let measure = |anchor: &mut Anchor, &row| {
            let base = anchor.base(row);
            let rare_base = base - anchor.weighted_base(row, &common);
            (CellTerms { base, rare_base }, plan.rounding_of(row, base))
        };
        let rows = plan.cells.rows().par_iter().with_min_len(256);
        let (cell_terms, rounding) = rows.map_init(|| plan.anchor(), measure).unzip();
        Ok(Self { cell_terms, rounding, ..plan })
    }

    /// The most genes between two carries.
    pub(super) fn run(&self) -> usize {
        self.factor_bits()
            .map_or(GAUSSIAN_RUN, |bits| BLOCK_GENES.min((HEADROOM_BITS / bits) as usize))
    }

    pub(super) fn anchor(&self) -> Anchor {
        Anchor::new(self.level, self.cells.n_genes(), self.scale, self.factor_bits())
    }

    /// The separation of `x` from `y`, which `anchor` holds, in double precision.
    pub(super) fn pair(&self, anchor: &mut Anchor, x: usize, y: usize) -> f64 {
        let rows = self.cells.rows();
        let separation = (self.cell_terms[y].base + anchor.correction(rows[x])) * self.unit;
        // Between near-duplicates the sum cancels, even in double precision.
        let cancels = separation <= 2.0 * (self.rounding[x] + self.rounding[y]);
        let is_approximate = self.arithmetic == Arithmetic::Gaussian && self.largest_term > 1e-9;
        if cancels || is_approximate {
            self.metric.separation(rows[x], rows[y])
        } else {
            separation
        }
    }

    /// The bits in the largest factor of a product.
    fn factor_bits(&self) -> Option<f64> {
        (self.arithmetic != Arithmetic::Gaussian).then(|| (1.0 + self.largest_term).log2())
    }

    fn rounding_of(&self, row: Row<'_>, base: f64) -> f64 {
        let half_ulp = f64::from(f32::EPSILON) / 2.0;
        let error = if self.arithmetic == Arithmetic::Gaussian {
            // Additions within a run and of the runs, on a total no larger than the two bases.
            let runs = row.len() / GAUSSIAN_RUN + self.cells.n_genes().div_ceil(BLOCK_GENES);
            base * (half_ulp * (GAUSSIAN_RUN.min(row.len()) + runs + 3) as f64 + self.largest_term)
        } else {
            // Eight roundings a gene at most, of which half fall to each cell. Scaling a value
            // moves it by its last place, and a term has a slope of 1 at most.
            half_ulp * (4.0 * row.len() as f64 + magnitude(row.values) * self.scale + 8.0)
        };
        error * self.unit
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
