//! Inputs and checks that several tests share.

use std::fmt::Debug;

use ndarray::Array2;
use proptest::test_runner::{Config, RngSeed};
use qdiff_core::{Expression, Matrix, Monitor, Progress};
use qdiff_stats::{Comparison, Marker, MarkerTest, Result, Statistic};

/// The same cases on every run.
pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}

pub(crate) fn numbers(text: &str) -> Vec<Vec<f64>> {
    text.lines().map(|line| line.split(' ').map(|it| it.parse().unwrap()).collect()).collect()
}

pub(crate) fn expression(values: &Array2<f32>) -> Expression {
    Expression::from_log(Matrix::from_dense(values.view()).unwrap())
}

pub(crate) fn labels(codes: impl IntoIterator<Item = u32>) -> Vec<Option<u32>> {
    codes.into_iter().map(Some).collect()
}

pub(crate) fn earth_mover() -> MarkerTest {
    MarkerTest::default().statistic(Statistic::EarthMover)
}

pub(crate) fn both_tests() -> [MarkerTest; 2] {
    [MarkerTest::default(), earth_mover()]
}

pub(crate) fn marker(comparison: &Comparison, feature: usize) -> Marker {
    *comparison.markers.iter().find(|it| it.feature as usize == feature).unwrap()
}

pub(crate) fn share_at_most(p_values: &[f64], level: f64) -> f64 {
    p_values.iter().filter(|&&p| p <= level).count() as f64 / p_values.len() as f64
}

pub(crate) fn cancelling() -> Monitor {
    struct Stop;
    impl Progress for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    Monitor::new(Stop)
}

#[track_caller]
pub(crate) fn assert_refused<T: Debug>(outcome: Result<T>, expected: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(expected), "{message}");
}

/// The area between two distribution functions, step by step.
pub(crate) fn naive_distance(a: &[f64], b: &[f64]) -> f64 {
    let mut all = [a, b].concat();
    all.sort_by(f64::total_cmp);
    all.dedup();
    let area = |x: &[f64]| (x[1] - x[0]) * (share_at_most(a, x[0]) - share_at_most(b, x[0])).abs();
    all.windows(2).map(area).sum()
}
