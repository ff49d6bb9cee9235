//! From affinities to potentials, and the distances between them.

use ndarray::{Array2, ArrayView1, Axis, linalg::general_mat_mul, s};
use qdiff_core::{
    Monitor, Result,
    linalg::{product, truncated_svd},
    random::Generator,
};
use rayon::prelude::*;

use super::walk::{NEGLIGIBLE, Walk};

/// Added to every chance, so that a place out of reach has a finite potential.
const FLOOR: f32 = 1e-7;

/// Potentials that differ by no more than this differ only by rounding.
const ROUNDING: f32 = 2e-5;

/// The columns of the operator that are diffused together, in registers.
const PANEL: usize = 64;

/// The rows of the distance matrix that one task computes.
const BAND: usize = 128;

/// About how many more multiplications a dense product does in a given time than a sparse one.
const DENSE_ADVANTAGE: f64 = 3.0;

/// Each point's row of `-ln(Pᵗ + floor)`, less the mean row.
pub(super) struct Potentials(Array2<f32>);

impl Potentials {
    pub(super) fn new(affinities: Array2<f64>, time: usize, monitor: &Monitor) -> Result<Self> {
        let n = affinities.nrows();
        let weights_of = |row| (0..).zip(affinities.row(row).into_iter().copied());
        let walk = Walk::new(n, |row| weights_of(row).filter(|it| it.1 > 0.0));
        drop(affinities);
        let products = time.ilog2() + time.count_ones() - 1;
        let stepping = DENSE_ADVANTAGE * time as f64 * walk.n_entries() as f64;
        let mut rows = if stepping < f64::from(products) * (n * n) as f64 {
            by_stepping(&walk, time, monitor)?
        } else {
            monitor.begin("Diffusing", products.into());
            by_squaring(&walk, time, monitor)?
        };

        let views: Vec<_> = rows.rows_mut().into_iter().collect();
        views.into_par_iter().for_each(|mut row| row.mapv_inplace(|it| -(it + FLOOR).ln()));
        // The second pass takes out the rounding of the first.
        for _ in 0..2 {
            rows -= &(rows.sum_axis(Axis(0)) / n as f32);
        }
        if rows.iter().all(|potential| potential.abs() <= ROUNDING) {
            rows.fill(0.0);
        }
        Ok(Self(rows))
    }

    /// Classical scaling of the distances, which is the PCA of the rows. Axes that the potentials
    /// lack are zero.
    pub(super) fn principal_coordinates(
        &self,
        count: usize,
        random: &mut Generator,
    ) -> Array2<f32> {
        let axes = truncated_svd(&self.0.view(), count, random).right;
        let mut coordinates = Array2::zeros((self.0.nrows(), count));
        coordinates.slice_mut(s![.., ..axes.ncols()]).assign(&product(self.0.view(), axes.view()));
        coordinates
    }

    pub(super) fn distances(self) -> Array2<f32> {
        let (n, rows) = (self.0.nrows(), self.0);
        let mut matrix = Array2::zeros((n, n));
        let bands: Vec<_> = matrix.axis_chunks_iter_mut(Axis(0), BAND).enumerate().collect();
        bands.into_par_iter().for_each(|(number, mut band)| {
            let (first, end) = (number * BAND, number * BAND + band.nrows());
            let (own, earlier) = (rows.slice(s![first..end, ..]), rows.slice(s![..end, ..]));
            general_mat_mul(1.0, &own, &earlier.t(), 0.0, &mut band.slice_mut(s![.., ..end]));
        });
        let squares = matrix.diag().to_owned();
        for row in 0..n {
            for column in 0..=row {
                let square = squares[row] + squares[column] - 2.0 * matrix[[row, column]];
                matrix[[row, column]] = square.max(0.0).sqrt();
                matrix[[column, row]] = matrix[[row, column]];
            }
        }
        matrix
    }
}

fn by_stepping(walk: &Walk, time: usize, monitor: &Monitor) -> Result<Array2<f32>> {
    let n = walk.n_places();
    monitor.begin("Diffusing", n.div_ceil(PANEL) as u64);
    let mut power = Array2::zeros((n, n));
    let panels: Vec<_> = power.axis_chunks_iter_mut(Axis(1), PANEL).enumerate().collect();
    panels.into_par_iter().try_for_each(|(number, mut panel)| {
        let arrivals = walk.arrivals::<PANEL>(number * PANEL, time);
        let width = panel.ncols();
        for (mut row, chances) in panel.rows_mut().into_iter().zip(arrivals) {
            row.assign(&ArrayView1::from(&chances[..width]));
        }
        monitor.advance(1)
    })?;
    Ok(power)
}

fn by_squaring(walk: &Walk, time: usize, monitor: &Monitor) -> Result<Array2<f32>> {
    let mut step = Array2::zeros((walk.n_places(), walk.n_places()));
    for (place, mut row) in step.rows_mut().into_iter().enumerate() {
        walk.steps_from(place).iter().for_each(|&(to, chance)| row[to as usize] = chance);
    }
    let compose = |a: &Array2<f32>, b: &Array2<f32>| {
        let mut both = product(a.view(), b.view());
        for mut row in both.rows_mut() {
            // Rounding in the sums would double with every squaring.
            let scale = row.sum().recip();
            row.mapv_inplace(|chance| if chance > NEGLIGIBLE { chance * scale } else { 0.0 });
        }
        monitor.advance(1).map(|()| both)
    };
    let mut power = step.clone();
    for bit in (0..time.ilog2()).rev() {
        power = compose(&power, &power)?;
        if time >> bit & 1 == 1 {
            power = compose(&power, &step)?;
        }
    }
    Ok(power)
}
