//! Choosing how long to diffuse.

use ndarray::{Array2, Axis};
use qdiff_core::{Monitor, Result, linalg::symmetric_eigenvalues};

use super::walk::NEGLIGIBLE;

const MAX_TIME: usize = 100;

/// The entropy of the walk's eigenvalues, raised to each time from 1 on and scaled to sum to 1.
pub(super) fn entropies(affinities: &Array2<f64>, monitor: &Monitor) -> Result<Vec<f64>> {
    monitor.begin("Choosing the diffusion time", affinities.nrows() as u64);
    // This symmetric matrix has the eigenvalues of the walk.
    let scales = affinities.sum_axis(Axis(1)).sqrt().recip();
    let symmetric = Array2::from_shape_fn(affinities.dim(), |(row, column)| {
        let entry = (affinities[[row, column]] * scales[row] * scales[column]) as f32;
        if entry > NEGLIGIBLE { entry } else { 0.0 }
    });
    let values = symmetric_eigenvalues(symmetric.view(), monitor)?;
    let logs: Vec<f64> = values.iter().filter(|&&it| it != 0.0).map(|it| it.abs().ln()).collect();

    let entropy = |time: usize| {
        let powers = logs.iter().map(|log| log * time as f64).map(|log| (log.exp(), log));
        let (total, moment) =
            powers.fold((0.0, 0.0), |sums, (power, log)| (sums.0 + power, sums.1 + power * log));
        if total > 0.0 { (total.ln() - moment / total).max(0.0) } else { 0.0 }
    };
    Ok((1..=MAX_TIME).map(entropy).collect())
}

/// The point at which two straight lines, one up to it and one from it, fit the curve best.
pub(super) fn knee(curve: &[f64]) -> usize {
    let errors = (1..curve.len() - 1).map(|at| (misfit(&curve[..=at]) + misfit(&curve[at..]), at));
    errors.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |best| best.1)
}

/// The total absolute deviation of evenly spaced values from their least-squares line.
fn misfit(values: &[f64]) -> f64 {
    let n = values.len() as f64;
    let mean = values.iter().sum::<f64>() / n;
    let centered = (0..).zip(values).map(|(at, y)| (f64::from(at) - (n - 1.0) / 2.0, y - mean));
    let slope = centered.clone().map(|(x, y)| x * y).sum::<f64>() / (n * (n * n - 1.0) / 12.0);
    centered.map(|(x, y)| (y - slope * x).abs()).sum()
}
