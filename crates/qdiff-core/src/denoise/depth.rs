//! Taking the effect of sequencing depth out of coordinates.
//!
//! Scaling counts to one total does not remove it: a deeper cell shows more of its rare genes. But
//! types differ in depth too, so the trend is measured only within groups of similar cells.

use ndarray::{Array1, Array2, Axis, s};

use super::{directions::Directions, kmeans::kmeans};
use crate::{
    Row,
    linalg::least_squares,
    random::{Generator, sample},
};

/// The most cells that the trend is fitted on.
const FITTED_CELLS: usize = 20_000;

const MAX_GROUPS: usize = 20;
const MIN_GROUP_SIZE: usize = 30;

/// The degree of the polynomial. A lower one leaves enough to split a thirtyfold range of depth.
const TERMS: usize = 4;

/// Cells beyond this many standard deviations would bend the polynomial all by themselves.
const MAX_DEVIATION: f32 = 4.0;

/// A polynomial in the logarithm of the number of genes detected, for each coordinate.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct DepthTrend {
    mean: f32,
    deviation: f32,
    /// The standardised depths seen, beyond which the trend is flat.
    range: (f32, f32),
    /// Terms by dimensions.
    slopes: Array2<f32>,
}

impl DepthTrend {
    pub(super) fn fit(
        cells: &[Row<'_>],
        coordinates: &Array2<f32>,
        random: &mut Generator,
    ) -> Self {
        let chosen = sample(cells.len(), FITTED_CELLS, random);
        let chosen: Vec<usize> = chosen.into_iter().map(|cell| cell as usize).collect();
        let cells: Vec<Row<'_>> = chosen.iter().map(|&cell| cells[cell]).collect();
        let coordinates = coordinates.select(Axis(0), &chosen);

        let depths: Array1<f64> = cells.iter().map(|&cell| f64::from(depth(cell))).collect();
        let (mean, deviation) = depths.mean().map_or((0.0, 0.0), |mean| (mean, depths.std(0.0)));
        let (mean, deviation) = (mean as f32, (deviation as f32).max(1e-3));
        let standardized = depths.iter().map(|&it| (it as f32 - mean) / deviation);
        let range = standardized.fold((0.0, 0.0), |(low, high), z| (z.min(low), z.max(high)));
        let range = (range.0.max(-MAX_DEVIATION), range.1.min(MAX_DEVIATION));
        let mut trend =
            Self { mean, deviation, range, slopes: Array2::zeros((TERMS, coordinates.ncols())) };
        let terms = trend.terms(&cells);
        let slopes_within = |groups: &[u32], degree: usize| {
            let mut terms = within(&terms, groups);
            terms.slice_mut(s![.., degree..]).fill(0.0);
            least_squares(&terms, &within(&coordinates, groups))
        };

        // Groups and trend are fitted in turn, since each spoils the other. The degree rises slowly,
        // or the polynomial would take the deepest cell's type for an effect of its depth.
        trend.slopes = slopes_within(&vec![0; cells.len()], 2);
        let n_groups = (cells.len() / MIN_GROUP_SIZE).clamp(2, MAX_GROUPS);
        for degree in 2..=TERMS {
            let corrected = Directions::of(&(&coordinates - terms.dot(&trend.slopes)), 0.0);
            trend.slopes = slopes_within(&kmeans(&corrected, n_groups, random).1, degree);
        }
        trend
    }

    /// What depth adds to the coordinates of these cells.
    pub(super) fn effect(&self, cells: &[Row<'_>]) -> Array2<f32> {
        self.terms(cells).dot(&self.slopes)
    }

    /// Hermite polynomials, so that the terms average about zero.
    fn terms(&self, cells: &[Row<'_>]) -> Array2<f32> {
        Array2::from_shape_fn((cells.len(), TERMS), |(cell, term)| {
            let z = ((depth(cells[cell]) - self.mean) / self.deviation)
                .clamp(self.range.0, self.range.1);
            [z, z * z - 1.0, z * (z * z - 3.0), z * z * (z * z - 6.0) + 3.0][term]
        })
    }
}

/// Genes detected stand for depth, because log-normalised input has them too.
fn depth(cell: Row<'_>) -> f32 {
    (cell.len() as f32).ln()
}

/// Each row less the mean of its group.
fn within(rows: &Array2<f32>, groups: &[u32]) -> Array2<f32> {
    let n_groups = groups.iter().max().map_or(0, |&last| last as usize + 1);
    let (mut sums, mut sizes) =
        (Array2::<f64>::zeros((n_groups, rows.ncols())), vec![0.0; n_groups]);
    for (row, &group) in rows.rows().into_iter().zip(groups) {
        sums.row_mut(group as usize).zip_mut_with(&row, |sum, &value| *sum += f64::from(value));
        sizes[group as usize] += 1.0;
    }
    Array2::from_shape_fn(rows.dim(), |(row, column)| {
        let group = groups[row] as usize;
        rows[[row, column]] - (sums[[group, column]] / sizes[group]) as f32
    })
}
