//! Choosing the arithmetic for some cells, and bounding its rounding error.

use fearless_simd::Level;
use rayon::prelude::*;

use super::{common::CommonGenes, exact::Anchor, fold::HEADROOM_BITS, stream::BLOCK_GENES};
use crate::{Cells, Metric, Result, Row, backend::Scaling};

/// The genes summed apart in a sum of squares.
const GAUSSIAN_RUN: usize = 64;

/// How to turn cells into separations: `unit * (fold + streamed base + tiled base)`.
pub(super) struct Plan<'a> {
    pub(super) cells: Cells<'a>,
    pub(super) metric: Metric,
    pub(super) level: Level,
    pub(super) scaling: Scaling,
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
        let scaling = metric.scaling(cells)?;
        let common = if scaling.is_gaussian {
            CommonGenes::none(cells.n_genes())
        } else {
            CommonGenes::of(cells)
        };

        let (cells, cell_terms, rounding) = (cells.clone(), Vec::new(), Vec::new());
        let plan = Self { cells, metric, level, scaling, common, cell_terms, rounding };
        let common = plan.common.places.iter().map(|&place| place != CommonGenes::RARE);
        let common: Vec<f32> = common.map(f32::from).collect();
        let anchor = plan.anchor();
        let measure = |&row| {
            let base = anchor.base(row);
            let rare_base = base - anchor.weighted_base(row, &common);
            (CellTerms { base, rare_base }, plan.rounding_of(row, base))
        };
        let rows = plan.cells.rows().par_iter().with_min_len(256);
        let (cell_terms, rounding) = rows.map(measure).unzip();
        Ok(Self { cell_terms, rounding, ..plan })
    }

    /// The most genes between two carries.
    pub(super) fn run(&self) -> usize {
        self.scaling
            .factor_bits()
            .map_or(GAUSSIAN_RUN, |bits| BLOCK_GENES.min((HEADROOM_BITS / bits) as usize))
    }

    pub(super) fn anchor(&self) -> Anchor {
        Anchor::new(
            self.level,
            self.cells.n_genes(),
            self.scaling.factor,
            self.scaling.factor_bits(),
        )
    }

    /// The separation of `x` from `y`, which `anchor` holds, in double precision.
    pub(super) fn pair(&self, anchor: &Anchor, x: usize, y: usize) -> f64 {
        let rows = self.cells.rows();
        let separation = (self.cell_terms[y].base + anchor.correction(rows[x])) * self.scaling.unit;
        // Between near-duplicates the sum cancels, even in double precision.
        let cancels = separation <= 2.0 * (self.rounding[x] + self.rounding[y]);
        let is_approximate = self.scaling.is_gaussian && self.scaling.largest_term > 1e-9;
        if cancels || is_approximate {
            self.metric.separation(rows[x], rows[y])
        } else {
            separation
        }
    }

    fn rounding_of(&self, row: Row<'_>, base: f64) -> f64 {
        if self.scaling.is_gaussian {
            // Additions within a run and of the runs.
            let runs = row.len() / GAUSSIAN_RUN + self.cells.n_genes().div_ceil(BLOCK_GENES);
            self.scaling.rounding_of_sum(base, GAUSSIAN_RUN.min(row.len()) + runs)
        } else {
            self.scaling.rounding_of_product(row, 0)
        }
    }
}
