//! P-values mean what they say.

use ndarray::Array2;
use proptest::{collection::vec, prelude::*};
use qdiff_core::random::generator;
use qdiff_stats::{Groups, MarkerTest};
use rand::RngExt;

use crate::support::*;

/// Genes that have nothing to do with any label, each expressed in this `share` of the cells.
fn noise(n_cells: usize, n_genes: usize, share: f64) -> Array2<f32> {
    let mut random = generator(1, 0);
    let value = || f32::from(random.random_bool(share)) * random.random_range(0.5..3.0);
    Array2::from_shape_simple_fn((n_cells, n_genes), value)
}

#[test]
fn p_values_of_noise_are_uniform() {
    let (values, codes) =
        (noise(200, 3000, 0.3), labels((0..200).map(|cell| u32::from(cell < 60))));
    for test in both_tests() {
        let found = test.programs(values.view(), Groups::new(&codes)).unwrap();
        for comparison in &found.comparisons {
            let p_values: Vec<_> = comparison.markers.iter().map(|it| it.p_value).collect();
            for level in [0.01, 0.05, 0.2, 0.5] {
                let error = f64::sqrt(level * (1.0 - level) / 3000.0);
                let share = share_at_most(&p_values, level);
                assert!((share - level).abs() < 3.5 * error, "{share} at {level}");
            }
        }
    }
}

#[test]
fn rare_genes_in_a_small_group_are_no_discoveries() {
    let codes = labels((0..1000).map(|cell| u32::from(cell >= 10)));
    let discoveries = |test: MarkerTest, values: &Array2<f32>| {
        let found = test.programs(values.view(), Groups::new(&codes)).unwrap();
        found.comparisons.iter().map(|it| it.significant(0.05).count()).sum::<usize>()
    };
    let mut values = noise(1000, 1000, 0.003);
    assert!(discoveries(MarkerTest::default().guard_rare(false), &values) > 20);
    assert_eq!(discoveries(MarkerTest::default(), &values), 0);
    assert_eq!(discoveries(MarkerTest::default(), &(&values - 0.25)), 0);

    // As rare a gene is still found when it is the group's own.
    values.column_mut(0).iter_mut().zip(0..).for_each(|(it, cell)| *it = f32::from(cell < 4));
    assert_eq!(discoveries(MarkerTest::default(), &values), 2);
}

#[test]
fn a_change_of_spread_reaches_a_tiny_rate_with_the_earth_mover_alone() {
    let codes = labels((0..1000).map(|cell| cell % 2));
    let mut values = noise(1000, 50, 0.3);
    let spread = |cell: usize| [2.0, 0.0, 2.0, 4.0][cell % 4];
    values.column_mut(7).iter_mut().enumerate().for_each(|(cell, it)| *it = spread(cell));
    let [ranks, distances] = both_tests().map(|test| {
        marker(&test.programs(values.view(), Groups::new(&codes)).unwrap().comparisons[0], 7)
    });
    assert_eq!(ranks.p_value, 1.0);
    assert!(0.0 < distances.fdr && distances.fdr < 1e-20, "{distances:?}");
}

/// The share of all ways to choose the first `size` cells that give at least their distance.
fn exact_p(values: &[f32], size: u32) -> f64 {
    let distance = |chosen: u32| {
        let side = |bit| (0..values.len()).filter(move |cell| chosen >> cell & 1 == bit);
        let [a, b] = [1, 0].map(|bit| side(bit).map(|it| values[it].into()).collect::<Vec<_>>());
        -naive_distance(&a, &b)
    };
    let all = (0..1u32 << values.len()).filter(|chosen| chosen.count_ones() == size);
    share_at_most(&all.map(distance).collect::<Vec<_>>(), distance((1 << size) - 1) + 1e-9)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn shuffles_and_the_bound_agree_with_all_permutations(
        mut values in vec(prop_oneof![Just(0.0), Just(1.0), -2.0..4.0f32], 12),
        size in 1..12u32,
        is_separated: bool,
    ) {
        if is_separated {
            values.sort_by(f32::total_cmp);
        }
        let exact = exact_p(&values, size);
        let codes = labels((0..12).map(|cell| u32::from(cell >= size)));
        let copies = Array2::from_shape_fn((12, 40), |(cell, _)| values[cell]);
        let p_values = |permutations| {
            let test = earth_mover().permutations(permutations);
            let found = test.programs(copies.view(), Groups::new(&codes).between(0, 1)).unwrap();
            found.comparisons[0].markers.iter().map(|it| it.p_value).collect::<Vec<_>>()
        };
        // The shuffles until 20 have reached the distance are 20 / p on average.
        let estimate = 40.0 / p_values(1_000_000).iter().map(|p| p.recip()).sum::<f64>();
        prop_assert!((estimate / exact - 1.0).abs() < 0.15, "{estimate} against {exact}");
        // One shuffle cannot show less than a half, so anything less is the bound.
        prop_assert!(p_values(1)[0] >= exact.min(0.499));
    }
}

#[test]
fn the_bound_is_above_the_exact_p_value_far_into_the_tail() {
    // Of 600 cells, 100 are in the group and 100 express, so an excess is hypergeometric.
    let codes = labels((0..600).map(|cell| u32::from(cell >= 100)));
    let ln_choose = statrs::function::factorial::ln_binomial;
    for hits in [50, 70, 100] {
        let value = |(cell, _)| f32::from((100 - hits..200 - hits).contains(&(cell as u64)));
        let values = Array2::from_shape_fn((600, 1), value);
        let found = earth_mover().programs(values.view(), Groups::new(&codes)).unwrap();
        let term = |k| (ln_choose(100, k) + ln_choose(500, 100 - k) - ln_choose(600, 100)).exp();
        let exact = (hits..=100).map(term).sum::<f64>().ln();
        let bound = found.comparisons[0].markers[0].log_p;
        assert!(exact < bound && bound < exact / 4.0, "{bound} against {exact}");
    }
}
