//! Marker tests against SciPy and against their definitions.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array2, array};
use proptest::{collection::vec, option, prelude::*};
use qdiff_core::random::generator;
use qdiff_stats::{Comparison, Groups, MarkerTest, jaccard};
use rand::RngExt;

use crate::support::*;

type Labels = Vec<Option<u32>>;

#[test]
fn both_statistics_match_scipy() {
    let input = numbers(include_str!("../data/markers_input.txt"));
    let codes = labels(input[0].iter().map(|&code| code as u32));
    let value = |(cell, gene): (usize, usize)| input[gene + 1][cell] as f32;
    let values = expression(&Array2::from_shape_fn((codes.len(), input.len() - 1), value));
    let [ranks, distances] = both_tests()
        .map(|test| test.guard_rare(false).genes(&values, Groups::new(&codes)).unwrap());
    for row in numbers(include_str!("../data/markers.txt")) {
        let (gene, group) = (row[0] as usize, row[1] as usize);
        let found = marker(&ranks.comparisons[group], gene);
        assert_relative_eq!(found.p_value, row[2], epsilon = 0.0, max_relative = 1e-9);
        assert_relative_eq!(found.fdr, row[3], epsilon = 0.0, max_relative = 1e-9);
        assert_relative_eq!(found.auc, row[4] as f32);
        let distance = marker(&distances.comparisons[group], gene).statistic;
        assert_relative_eq!(distance, row[5], max_relative = 1e-12);
    }
}

/// The values of one gene in a comparison's group and in its reference.
fn sides(values: &[f32], codes: &Labels, levels: &Labels, of: &Comparison) -> [Vec<f64>; 2] {
    let side = |is_wanted: &dyn Fn(u32) -> bool| {
        let is_in = |&cell: &usize| levels[cell] == of.level && codes[cell].is_some_and(is_wanted);
        (0..values.len()).filter(is_in).map(|cell| values[cell].into()).collect()
    };
    let is_reference = |code| of.reference.map_or(code != of.group, |it| it == code);
    [side(&|code| code == of.group), side(&is_reference)]
}

/// `z` from a count of all pairs, with the variance of a sum of mid-ranks drawn at random.
fn naive_z(a: &[f64], b: &[f64]) -> f64 {
    let all = [a, b].concat();
    let centred_rank = |x: &f64| all.iter().map(|y| f64::from(x.total_cmp(y) as i8)).sum::<f64>();
    let squares: f64 = all.iter().map(|x| centred_rank(x).powi(2)).sum();
    let variance = (a.len() * b.len()) as f64 * squares / (all.len() * (all.len() - 1)) as f64;
    if variance == 0.0 { 0.0 } else { a.iter().map(centred_rank).sum::<f64>() / variance.sqrt() }
}

fn assert_matches_definitions(values: &Array2<f32>, codes: &Labels, levels: &Labels, pair: bool) {
    let groups = Groups::new(codes).within(levels);
    let groups = if pair { groups.between(2, 0) } else { groups };
    let [ranks, distances] =
        both_tests().map(|test| test.permutations(3).genes(&expression(values), groups).unwrap());
    for (ranks, distances) in ranks.comparisons.iter().zip(&distances.comparisons) {
        for (gene, column) in values.columns().into_iter().enumerate() {
            let [a, b] = sides(&column.to_vec(), codes, levels, ranks);
            assert_eq!((ranks.n_cells, ranks.n_reference), (a.len(), b.len()));
            let found = marker(ranks, gene);
            assert_abs_diff_eq!(found.statistic, naive_z(&a, &b), epsilon = 1e-10);
            let distance = marker(distances, gene).statistic;
            assert_abs_diff_eq!(distance, naive_distance(&a, &b), epsilon = 1e-10);
            for (side, mean, share) in
                [(a, found.mean, found.share), (b, found.reference_mean, found.reference_share)]
            {
                let expected = side.iter().sum::<f64>() / side.len() as f64;
                assert_abs_diff_eq!(f64::from(mean), expected, epsilon = 1e-6);
                assert_abs_diff_eq!(share, 1.0 - share_at_most(&side, 0.0) as f32);
            }
        }
        for markers in [&ranks.markers, &distances.markers] {
            assert!(markers.is_sorted_by_key(|it| it.log_p));
            assert!(
                markers.iter().all(|it| 0.0 < it.p_value && it.p_value <= it.fdr && it.fdr <= 1.0)
            );
        }
    }
}

fn inputs() -> impl Strategy<Value = (Array2<f32>, Labels, Labels)> {
    let value = prop_oneof![Just(0.0), (-2..4i8).prop_map(f32::from), -3.0..5.0f32];
    let cell = (vec(value, 3), option::weighted(0.9, 0..4u32), option::weighted(0.9, 5..7u32));
    vec(cell, 2..40).prop_map(|mut cells| {
        // Something can always be compared.
        (cells[0].1, cells[0].2, cells[1].1, cells[1].2) = (Some(0), Some(5), Some(2), Some(5));
        let values = Array2::from_shape_fn((cells.len(), 3), |(cell, gene)| cells[cell].0[gene]);
        let (codes, levels) = cells.into_iter().map(|(_, code, level)| (code, level)).unzip();
        (values, codes, levels)
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn results_match_their_definitions((values, codes, levels) in inputs(), pair: bool) {
        assert_matches_definitions(&values, &codes, &levels, pair);
    }

    #[test]
    fn overlaps_are_jaccard_indices((values, codes, _) in inputs(), max_fdr in 0.0..1.0) {
        let found = MarkerTest::default().programs(values.view(), Groups::new(&codes))?;
        let set = |at: usize| found.comparisons[at].significant(max_fdr).map(|it| it.feature);
        for ((a, b), &index) in found.overlap(max_fdr)?.indexed_iter() {
            prop_assert_eq!(index, jaccard(set(a), set(b)));
        }
    }
}

fn random_values(n_cells: usize, n_genes: usize) -> Array2<f32> {
    let mut random = generator(0, 0);
    Array2::from_shape_fn((n_cells, n_genes), |(_, gene)| {
        let value = [random.random_range(-2.0..6.0), f32::from(random.random_range(1..4u8))];
        if random.random_bool([0.9, 0.6, 0.05][gene % 3]) { value[gene % 2] } else { 0.0 }
    })
}

#[test]
fn long_columns_match_their_definitions() {
    let codes = labels((0..1100).map(|cell| cell % 3));
    assert_matches_definitions(&random_values(1100, 4), &codes, &labels([0; 1100]), false);
}

#[test]
fn a_gene_is_tested_alike_wherever_it_stands_in_a_large_matrix() {
    let (few, codes) = (random_values(1100, 6), labels((0..1100).map(|cell| cell % 2)));
    let many = Array2::from_shape_fn((1100, 1200), |(cell, gene)| few[[cell, gene % 6]]);
    let [few, many] = [few, many]
        .map(|it| MarkerTest::default().genes(&expression(&it), Groups::new(&codes)).unwrap());
    assert_eq!(many.comparisons[0].markers.len(), 1200);
    for found in &many.comparisons[0].markers {
        let alone = marker(&few.comparisons[0], found.feature as usize % 6);
        assert_eq!((found.statistic, found.mean), (alone.statistic, alone.mean));
    }
}

#[test]
fn the_seed_alone_decides_the_result() {
    let (values, codes) = (random_values(1100, 12), labels((0..1100).map(|cell| cell % 3)));
    let run = |threads, seed| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| earth_mover().seed(seed).programs(values.view(), Groups::new(&codes)))
    };
    assert_eq!(run(1, 7).unwrap(), run(3, 7).unwrap());
    assert_ne!(run(1, 7), run(1, 8));
}

#[test]
fn fold_changes_undo_the_logarithm_for_genes_alone() {
    let (codes, test) = (labels([0, 1]), MarkerTest::default());
    let groups = Groups::new(&codes).between(0, 1);
    let change = |found: qdiff_stats::Result<qdiff_stats::Markers>, feature| {
        marker(&found.unwrap().comparisons[0], feature).log2_fold_change.unwrap()
    };
    let amounts = array![[8.0f32, 10.23], [2.0, 0.0]];
    let logs = expression(&amounts.mapv(f32::ln_1p));
    assert_abs_diff_eq!(change(test.genes(&logs, groups), 1), 10.0, epsilon = 1e-5);

    let exact = test.clone().pseudocount(1e-9);
    assert_abs_diff_eq!(change(exact.genes(&logs, groups), 0), 2.0, epsilon = 1e-5);
    assert_abs_diff_eq!(change(exact.programs(amounts.view(), groups), 0), 2.0, epsilon = 1e-5);
    for unit in [1.0, 1e-12] {
        let found = test.programs((&amounts * unit).view(), groups);
        assert_abs_diff_eq!(change(found, 1), 201f32.log2(), epsilon = 1e-5);
    }
}
