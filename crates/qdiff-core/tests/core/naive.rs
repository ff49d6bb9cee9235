//! The paper's formulas, dense and in double precision, sharing no code with the crate.

use ndarray::{Array2, Axis};
use qdiff_core::Expression;

pub(crate) fn dense(expression: &Expression) -> Array2<f64> {
    expression.matrix().to_dense().unwrap().mapv(f64::from)
}

pub(crate) fn inner_bandwidth(x: &Array2<f64>) -> f64 {
    let varying = x.axis_iter(Axis(1)).filter(|gene| gene.iter().any(|&it| it != gene[0]));
    let mut scatters: Vec<f64> = varying.map(|gene| (2.0 * gene.var(0.0)).sqrt()).collect();
    scatters.sort_by(f64::total_cmp);
    let n = scatters.len();
    if n == 0 { 1.0 } else { f64::midpoint(scatters[(n - 1) / 2], scatters[n / 2]) }
}

pub(crate) fn separations(x: &Array2<f64>, y: &Array2<f64>, q: f64, phi: f64) -> Array2<f64> {
    let a = q - 1.0;
    Array2::from_shape_fn((x.nrows(), y.nrows()), |(i, j)| {
        let squares = x
            .row(i)
            .into_iter()
            .zip(y.row(j))
            .filter(|(x, y)| x != y)
            .map(|(x, y)| ((x - y) / phi).powi(2));
        squares.map(|it| if a == 0.0 { it } else { (a * it).ln_1p() / a }).sum::<f64>().abs()
    })
}

/// `K` of each row. Its bandwidth is `fixed`, or comes from its entry of rank `rank`, from 0.
pub(crate) fn directed(
    separations: &Array2<f64>,
    q: f64,
    rank: usize,
    fixed: Option<f64>,
) -> Array2<f64> {
    let a = q - 1.0;
    let mut kernel = separations.clone();
    for mut row in kernel.rows_mut() {
        let mut sorted = row.to_vec();
        sorted.sort_by(f64::total_cmp);
        let adaptive = sorted[rank.min(sorted.len() - 1)..].iter().copied().find(|&it| it > 0.0);
        let rho = fixed.or(adaptive).unwrap_or(1.0);
        row.mapv_inplace(|s| {
            if a == 0.0 {
                return (-s / rho).exp();
            }
            let ratio = (a * (s - rho)).exp() * (-a * s).exp_m1() / (-a * rho).exp_m1();
            (-(a * ratio).ln_1p() / a).exp()
        });
    }
    kernel
}

/// `(K + K') / 2`. A cell's own zero takes rank 0, so rank `k` is its `k`-th nearest other.
pub(crate) fn affinities(
    expression: &Expression,
    q: f64,
    k: usize,
    fixed: Option<f64>,
) -> Array2<f64> {
    let x = dense(expression);
    let kernel = directed(&separations(&x, &x, q, inner_bandwidth(&x)), q, k, fixed);
    (&kernel + &kernel.t()) / 2.0
}
