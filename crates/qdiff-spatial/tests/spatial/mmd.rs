use ndarray::{Array2, Axis, s};
use proptest::prelude::*;
use qdiff_core::{Expression, InnerBandwidth, Kernel, Matrix};
use qdiff_spatial::{Estimator, Mmd};

use crate::support::*;

const INNER_BANDWIDTH: f64 = 0.7;

fn logged(values: &Array2<f64>) -> Expression {
    Expression::from_log(Matrix::from_dense(values.view()).unwrap())
}

fn cells(range: std::ops::Range<u32>) -> Vec<u32> {
    range.collect()
}

/// The paper's formulas, term by term. The first `split` rows are one set, and the rest the other.
fn naive_square(
    values: &Array2<f64>,
    split: usize,
    q: f64,
    kth: usize,
    estimator: Estimator,
) -> f64 {
    let (n, a) = (values.nrows(), q - 1.0);
    let norms = Array2::from_shape_fn((n, n), |(i, j)| {
        let terms = (&values.row(i) - &values.row(j)).mapv(|gap| (gap / INNER_BANDWIDTH).powi(2));
        terms.fold(0.0, |sum, term| sum + term + a * sum * term)
    });
    let directed = Array2::from_shape_fn((n, n), |(i, j)| {
        let mut sorted = norms.row(i).to_vec();
        sorted.sort_by(f64::total_cmp);
        let ratio = norms[[i, j]] / sorted[kth.min(n - 1)];
        if a == 0.0 { (-ratio).exp() } else { (1.0 + a * ratio).powf(-1.0 / a) }
    });
    let kernel = (&directed + &directed.t()) / 2.0;
    let within = |from: usize, to: usize| {
        let (sum, size) = (kernel.slice(s![from..to, from..to]).sum(), (to - from) as f64);
        match estimator {
            Estimator::Biased => sum / (size * size),
            Estimator::Unbiased => (sum - size) / (size * (size - 1.0)),
        }
    };
    within(0, split) + within(split, n) - 2.0 * kernel.slice(s![..split, split..]).mean().unwrap()
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn it_matches_a_naive_computation(
        (m, n, k) in (2_u32..14, 2_u32..14, 1_usize..20),
        q in prop::sample::select(vec![1.0, 1.2, 1.7]),
        estimator in prop::sample::select(vec![Estimator::Biased, Estimator::Unbiased]),
        seed: u64,
    ) {
        // The last cells are in neither set, and must play no part.
        let values = scatter((m + n) as usize + 5, 12, seed).mapv(|it| (3.0 * it - 1.0).max(0.0));
        let kernel = Kernel::paper().q(q).neighbors(k);
        let mmd = Mmd::new(kernel.inner_bandwidth(InnerBandwidth::Fixed(INNER_BANDWIDTH)));
        let (mmd, expression) = (mmd.estimator(estimator).permutations(1), logged(&values));
        let (a, b) = (cells(0..m), cells(m..m + n));
        let union = values.select(Axis(0), &(0..(m + n) as usize).collect::<Vec<_>>());
        let expected = naive_square(&union, m as usize, q, k, estimator);
        for found in [
            mmd.between(&expression, &a, &b).unwrap(),
            mmd.between(&expression, &b, &a).unwrap(),
            mmd.test(&expression, &a, &b).unwrap().discrepancy,
        ] {
            prop_assert!((found.squared - expected).abs() < 1e-4, "{found:?}, not {expected}");
        }
    }
}

#[test]
fn the_matrix_holds_every_pair() {
    // Enough cells for several bands, in sets from 1 cell to 200.
    let expression = logged(&scatter(620, 8, 0));
    let sets = [0..1, 1..201, 201..290, 290..293, 293..480, 480..600, 590..620].map(cells);
    let distances = Mmd::default().distances(&expression, &sets).unwrap();
    for ((a, b), &found) in distances.indexed_iter() {
        let expected = Mmd::default().between(&expression, &sets[a], &sets[b]).unwrap().distance();
        assert!((found - expected).abs() < 1e-3, "{a}, {b}: {found}, not {expected}");
    }
}

#[test]
fn the_test_is_calibrated() {
    for mmd in [Mmd::default(), Mmd::new(Kernel::paper().q(1.0)).estimator(Estimator::Unbiased)] {
        let p_value = |seed: u64| {
            let counts = poisson((40, 30), seed, |_, gene| 0.2 * (1 + gene) as f64);
            let expression = normalized(counts);
            let mmd = mmd.clone().permutations(19).seed(seed);
            mmd.test(&expression, &cells(0..12), &cells(12..40)).unwrap().p_value
        };
        let p_values: Vec<f64> = (0..300).map(p_value).collect();
        for level in [0.05_f64, 0.25, 0.5] {
            let share = p_values.iter().filter(|&&p| p <= level).count() as f64 / 300.0;
            let error = (level * (1.0 - level) / 300.0).sqrt();
            assert!((share - level).abs() < 3.0 * error, "{share} at {level}");
        }
    }
}

#[test]
fn mixtures_with_equal_means_are_told_apart() {
    // Both sets raise each gene in half of their cells, but raise different genes together.
    let noise = scatter(40, 20, 0);
    let values = Array2::from_shape_fn((80, 20), |(cell, gene)| {
        let module = if cell < 40 { gene / 10 } else { gene % 2 };
        noise[[cell % 40, gene]] + if cell % 2 == module { 1.0 } else { 0.0 }
    });
    let means = |first: usize| values.slice(s![first..first + 40, ..]).mean_axis(Axis(0)).unwrap();
    assert!((means(0) - means(40)).iter().all(|gap| gap.abs() < 1e-12));
    for q in [1.0, 1.2] {
        let mmd = Mmd::new(Kernel::paper().q(q));
        let test = |a, b| mmd.test(&logged(&values), &cells(a), &cells(b)).unwrap().p_value;
        assert!(test(0..40, 40..80) <= 0.001 && test(0..20, 20..40) > 0.05);
    }
}

#[test]
fn equal_cells_do_not_differ() {
    let (expression, mmd) = (logged(&Array2::ones((30, 4))), Mmd::default());
    let test = mmd.test(&expression, &cells(0..10), &cells(10..30)).unwrap();
    assert!(test.discrepancy.squared.abs() < 1e-12 && test.p_value > 0.999);
    assert!(mmd.between(&expression, &[0], &[1]).unwrap().squared.abs() < 1e-12);
    assert!(mmd.distances(&expression, &[[0_u32; 1]; 0]).unwrap().is_empty());
}

#[test]
fn bad_sets_are_named() {
    let (expression, mmd) = (logged(&scatter(6, 4, 0)), Mmd::default());
    assert_refused(mmd.between(&expression, &[], &[1]), "cells in a set");
    assert_refused(mmd.between(&expression, &[0], &[77]), "77");
    assert_refused(mmd.test(&expression, &[0], &[77]), "77");
    assert_refused(mmd.clone().permutations(0).test(&expression, &[0], &[1]), "permutations");
    assert_refused(
        mmd.estimator(Estimator::Unbiased).between(&expression, &[0], &[1, 2]),
        "unbiased",
    );
}
