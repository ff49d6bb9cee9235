//! Marker tests on degenerate input.

use ndarray::{Array2, array};
use qdiff_core::{Expression, Matrix};
use qdiff_stats::{Error, Groups, MarkerTest};

use crate::support::*;

#[test]
fn constant_genes_have_no_effect_and_a_p_value_of_one() {
    let values = Array2::from_shape_fn((9, 2), |(_, gene)| gene as f32 * 0.1);
    let codes = labels([0, 1, 1, 1, 2, 2, 2, 2, 2]);
    for test in both_tests() {
        let genes = test.genes(&expression(&values), Groups::new(&codes)).unwrap();
        let programs = test.programs(values.view(), Groups::new(&codes)).unwrap();
        for it in genes.comparisons.iter().chain(&programs.comparisons).flat_map(|it| &it.markers) {
            assert_eq!((it.statistic, it.p_value, it.fdr, it.auc), (0.0, 1.0, 1.0, 0.5));
            assert_eq!(it.log2_fold_change, Some(0.0));
        }
    }
}

#[test]
fn one_cell_against_an_empty_cell_is_no_discovery() {
    let codes = labels([u32::MAX, 0]);
    for test in both_tests() {
        let found = test.genes(&expression(&array![[2.0], [0.0]]), Groups::new(&codes)).unwrap();
        let (group, it) = (found.comparisons[1].group, found.comparisons[1].markers[0]);
        assert_eq!((group, it.share, it.reference_share, it.is_up()), (u32::MAX, 1.0, 0.0, true));
        assert!(it.p_value > 0.3);
    }
}

#[test]
fn extreme_values_give_finite_results() {
    let (tiny, huge) = (f32::from_bits(1), f32::MAX);
    let codes = labels([0, 0, 1, 1]);
    for sign in [1.0, -1.0] {
        let values = array![[huge, tiny], [huge, 0.0], [sign * huge, 0.0], [tiny, sign * tiny]];
        for test in both_tests() {
            let found = test.genes(&expression(&values), Groups::new(&codes)).unwrap();
            assert_eq!(found.fold_changes_withheld, sign < 0.0);
            for it in found.comparisons.iter().flat_map(|it| &it.markers) {
                assert!(it.statistic.is_finite() && it.log_p.is_finite() && it.mean.is_finite());
                assert_eq!(it.log2_fold_change.map(f32::is_finite), (sign > 0.0).then_some(true));
            }
        }
    }
}

#[test]
fn p_values_that_underflow_keep_their_order() {
    // The cube of this many ties is beyond 64 bits.
    let n_cells = 2_800_000;
    let codes = labels((0..n_cells).map(|cell| u32::from(cell >= 5000)));
    let columns = vec![0, 3000, 7000];
    let cells = (0..3000).chain(0..4000).collect();
    let matrix = Matrix::from_csc(codes.len(), columns, cells, vec![1.0; 7000]).unwrap();
    let found = MarkerTest::default().genes(&Expression::from_log(matrix), Groups::new(&codes));
    let markers = &found.unwrap().comparisons[0].markers;
    assert_eq!((markers[0].feature, markers[1].p_value), (1, f64::MIN_POSITIVE));
    // For two values, z² is (n - 1) times the squared correlation.
    let n = f64::from(n_cells);
    let z = f64::sqrt((n - 1.0) * 4000.0 * (n - 5000.0) / (5000.0 * (n - 4000.0)));
    approx::assert_relative_eq!(markers[0].statistic, z, max_relative = 1e-12);
}

#[test]
fn missing_labels_and_lone_groups_are_reported() {
    let codes = [Some(0), Some(1), None, Some(0), Some(1), Some(2)];
    let levels = [Some(4), Some(4), Some(4), Some(7), None, Some(8)];
    let groups = Groups::new(&codes).between(1, 0).within(&levels);
    let found = MarkerTest::default().programs(Array2::<f64>::ones((6, 0)).view(), groups).unwrap();
    assert_eq!((found.n_unlabelled, found.skipped_levels), (2, vec![7, 8]));
    let [only] = &found.comparisons[..] else { panic!("expected one comparison") };
    assert_eq!((only.level, only.group, only.reference), (Some(4), 1, Some(0)));
    assert_eq!(only.markers, [] as [qdiff_stats::Marker; 0]);
}

#[test]
fn impossible_requests_are_refused_with_the_cause() {
    let (values, codes, test) = (array![[1.0], [2.0]], labels([0, 1]), MarkerTest::default());
    let groups = Groups::new(&codes);
    let run = |groups| test.programs(values.view(), groups);
    assert_refused(run(Groups::new(&codes[..1])), "found 1 group labels; expected 2");
    assert_refused(run(groups.within(&[])), "found 0 level labels; expected 2");
    assert_refused(run(Groups::new(&[Some(3), None])), "nothing to compare");
    assert_refused(run(groups.within(&codes)), "within at least one level");
    assert_refused(run(groups.between(0, 5)), "no cell is in group 5");
    assert_refused(run(groups.between(1, 1)), "group 1 is its own reference");
    let no_cells = Array2::<f32>::zeros((0, 3));
    assert_refused(test.programs(no_cells.view(), Groups::new(&[])), "nothing to compare");
    let not_a_number = array![[1.0], [f64::NAN]];
    assert_refused(test.programs(not_a_number.view(), groups), "cell 1 has the usage NaN");

    let run = |test: MarkerTest| test.programs(values.view(), groups);
    assert_refused(run(test.clone().pseudocount(f64::NAN)), "pseudocount is NaN");
    assert_refused(run(earth_mover().permutations(0)), "permutations is 0");
    assert_refused(run(test.monitor(cancelling())), "cancelled");
}

#[test]
fn results_that_would_not_fit_are_refused_first() {
    let codes = labels(0..10_000);
    let matrix = Matrix::from_csr(1 << 31, vec![0; 10_001], vec![], vec![]).unwrap();
    let outcome = MarkerTest::default().genes(&Expression::from_log(matrix), Groups::new(&codes));
    assert!(matches!(outcome, Err(Error::OutOfMemory(_))));
}
