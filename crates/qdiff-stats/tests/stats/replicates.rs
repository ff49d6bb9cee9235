//! Tests on sums per replicate. The stored results are from `data/replicates_reference.py`.

use approx::assert_relative_eq;
use ndarray::{Array2, array};
use proptest::prelude::*;
use qdiff_core::{Expression, Matrix, Normalization, random::generator};
use qdiff_sim::{CellSimulator, SimulatedStudy, StudySimulator};
use qdiff_stats::{Comparison, Error, Groups, MarkerTest, ReplicateMarkers, ReplicateTest, Result};

use crate::support::{assert_refused, cancelling, labels, marker, numbers, seeded, share_at_most};

fn study(n_donors: usize, seed: u64) -> StudySimulator {
    StudySimulator::new(
        CellSimulator::new(800, 1000).types(1).genes_per_cell(300.0).seed(seed),
        n_donors,
    )
}

fn test_study(study: &SimulatedStudy, replicates: &[Option<u32>]) -> ReplicateMarkers {
    let conditions = labels(study.conditions.iter().copied());
    let groups = Groups::new(&conditions).between(1, 0);
    ReplicateTest::default().genes(&study.cells.counts, groups, replicates).unwrap()
}

/// Each row is a whole sum.
fn test_rows(rows: &Array2<f32>, groups: &[u32], replicates: &[u32]) -> Result<ReplicateMarkers> {
    let (counts, groups) =
        (Matrix::from_dense(rows.view()).unwrap(), labels(groups.iter().copied()));
    let test = ReplicateTest::default().min_cells(1);
    test.genes(&counts, Groups::new(&groups), &labels(replicates.iter().copied()))
}

fn n_found(comparison: &Comparison, is_counted: impl Fn(usize) -> bool) -> usize {
    comparison.significant(0.05).filter(|it| is_counted(it.feature as usize)).count()
}

#[test]
fn donors_that_differ_give_no_discoveries_where_cells_give_many() {
    let designs =
        [(8, false, false), (8, false, true), (4, false, false), (4, true, false), (2, true, true)];
    for (n_donors, is_paired, is_uneven) in designs {
        let (mut p_values, mut n_wrong) = (Vec::new(), 0);
        for seed in 0..10 {
            let study = study(n_donors, seed).paired(is_paired).simulate().unwrap();
            // Donor 0 keeps an eighth of its cells, and donor 7 all.
            let kept = |(cell, &donor): (usize, &u32)| {
                (!is_uneven || cell / 8 % 8 <= donor as usize).then_some(donor)
            };
            let found =
                test_study(&study, &study.donors.iter().enumerate().map(kept).collect::<Vec<_>>());
            assert_eq!(found.tested[0].is_paired, is_paired);
            let markers = &found.markers.comparisons[0].markers;
            n_wrong += usize::from(markers.iter().any(|it| it.fdr <= 0.05));
            p_values.extend(markers.iter().map(|it| it.p_value).filter(|&p| p < 1.0));
        }
        let shares = [0.05, 0.005].map(|level| share_at_most(&p_values, level) / level);
        let is_calibrated = (0.6..1.2).contains(&shares[0]) && shares[1] < 1.5;
        assert!(is_calibrated && n_wrong <= 2, "{n_donors} {is_paired}: {shares:?}, {n_wrong}");
    }

    let study = study(8, 0).simulate().unwrap();
    let cells = Expression::from_counts(study.cells.counts, Normalization::default()).unwrap();
    let found =
        MarkerTest::default().genes(&cells, Groups::new(&labels(study.conditions))).unwrap();
    assert!(n_found(&found.comparisons[0], |_| true) > 30);
}

#[test]
fn power_and_fold_changes_are_those_of_pydeseq2() {
    let genes = numbers(include_str!("../data/deseq.txt"));
    let sums = Array2::from_shape_fn((8, genes.len()), |(sum, gene)| genes[gene][3 + sum] as f32);
    let found = test_rows(&sums, &[0, 0, 0, 0, 1, 1, 1, 1], &[0, 1, 2, 3, 4, 5, 6, 7]).unwrap();
    let found = &found.markers.comparisons[0];

    let theirs = genes.iter().filter(|it| it[0] != 0.0 && it[2] <= 0.05).count();
    let [right, wrong] =
        [true, false].map(|it| n_found(found, |gene| (genes[gene][0] != 0.0) == it));
    assert!(10 * right >= 9 * theirs && 10 * wrong <= right, "{right} and {wrong} for {theirs}");
    for marker in found.significant(0.05) {
        let wanted = genes[marker.feature as usize][1];
        assert_relative_eq!(f64::from(marker.log2_fold_change.unwrap()), wanted, epsilon = 0.1);
        assert_eq!(marker.is_up(), wanted > 0.0);
    }
}

#[test]
fn pairing_finds_what_differences_between_donors_hide() {
    let study = study(4, 0).paired(true).effect(0.3).responding(100, 2.0).simulate().unwrap();
    let samples = study.donors.iter().zip(&study.conditions).map(|(donor, it)| 2 * donor + it);
    let [paired, unpaired] = [labels(study.donors.iter().copied()), labels(samples)].map(|it| {
        n_found(&test_study(&study, &it).markers.comparisons[0], |gene| {
            study.log2_folds[gene] != 0.0
        })
    });
    assert!(paired > 40 && paired > 2 * unpaired, "{paired} for {unpaired}");
}

#[test]
fn a_burst_of_one_gene_does_not_lower_all_others() {
    let count = |(sum, gene): (usize, usize)| match gene {
        0 if sum % 2 == 0 => 50_000.0,
        _ => (200 + (sum * 7 + gene * 3) % 23) as f32,
    };
    let sums = Array2::from_shape_fn((6, 100), count);
    let found = test_rows(&sums, &[0, 1, 0, 1, 0, 1], &[0, 1, 2, 3, 4, 5]).unwrap().markers;
    assert_eq!(
        found.comparisons[0].significant(0.05).map(|it| it.feature).collect::<Vec<_>>(),
        [0]
    );
}

#[test]
fn usages_match_scipy() {
    for line in numbers(include_str!("../data/student.txt")) {
        // Replicates of one, two and three equal cells have the same means.
        let cells = || (0..10u32).flat_map(|sum| std::iter::repeat_n(sum, 1 + sum as usize % 3));
        let usages = Array2::from(cells().map(|sum| [line[4 + sum as usize]]).collect::<Vec<_>>());
        let groups = labels(cells().map(|sum| sum / 5));
        for (n_donors, wanted) in [(10, &line[..2]), (5, &line[2..4])] {
            let (test, donors) =
                (ReplicateTest::default().min_cells(1), labels(cells().map(|it| it % n_donors)));
            let found = test.programs(usages.view(), Groups::new(&groups), &donors).unwrap();
            let found = marker(&found.markers.comparisons[0], 0);
            assert_relative_eq!(found.statistic, wanted[0], max_relative = 1e-8);
            assert_relative_eq!(found.p_value, wanted[1], max_relative = 1e-7);
        }
    }
}

#[test]
fn the_design_follows_from_who_is_on_both_sides() {
    let design = |groups: &[u32], donors: &[u32]| {
        let found = test_rows(&Array2::ones((groups.len(), 2)), groups, donors).unwrap().tested[0];
        (found.is_paired, found.replicates, found.n_left_out)
    };
    assert_eq!(design(&[0, 0, 1, 1, 1], &[0, 1, 0, 1, 2]), (true, [2, 2], 1));
    assert_eq!(design(&[0, 0, 1, 1, 1], &[0, 1, 1, 2, 3]), (false, [2, 3], 0));
    assert_eq!(design(&[0, 0, 1, 2, 1, 2], &[0, 1, 0, 0, 1, 1]), (true, [2, 2], 0));
    let donors = [0, 1, 2, 3, 4, 0, 1, 5, 6, 7];
    assert_eq!(design(&[0, 0, 0, 0, 0, 1, 1, 1, 1, 1], &donors), (false, [5, 5], 0));

    let found = test_rows(&Array2::ones((5, 2)), &[0, 0, 1, 1, 2], &[0, 1, 2, 3, 4]).unwrap();
    assert_eq!((found.markers.comparisons.len(), found.untested[0].group), (2, 2));
}

#[test]
fn mistakes_are_named() {
    let (rows, groups, donors) = (Array2::ones((4, 2)), [0, 0, 1, 1], [0, 1, 2, 3]);
    assert_refused(test_rows(&rows, &groups, &[0, 0, 1, 2]), "at best 1 against 2");
    assert_refused(test_rows(&rows, &groups, &donors[..3]), "3 replicate labels");
    assert_refused(test_rows(&-&rows, &groups, &donors), "expected counts");
    assert_refused(test_rows(&(&rows * 3e38), &groups, &donors), "expected counts");

    let (groups, donors, test) = (labels(groups), labels(donors), ReplicateTest::default());
    let groups = Groups::new(&groups);
    assert_refused(test.programs(rows.view(), groups, &donors), "10 or more cells");
    assert_refused(test.programs(rows.view(), groups, &[None; 4]), "0 against 0");
    let usages = array![[1.0], [f32::NAN], [0.0], [0.0]];
    assert_refused(test.programs(usages.view(), groups, &donors), "cell 1");
    assert_refused(test.monitor(cancelling()).programs(rows.view(), groups, &donors), "cancel");
}

#[test]
fn threads_change_nothing() {
    let study = study(8, 0).responding(50, 2.0).simulate().unwrap();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| test_study(&study, &labels(study.donors.iter().copied())))
    });
    assert_eq!(one, three);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_counts_give_naive_sums_and_proper_results(
        (n_cells, n_genes) in (4..60usize, 1..30usize),
        (n_groups, n_donors, n_levels) in (2..4u32, 2..12u32, 1..3u32),
        density in prop_oneof![Just(0.0), Just(0.05), Just(0.5), Just(1.0)],
        most in prop_oneof![Just(1u32), Just(30), Just(200_000)],
        seed: u64,
    ) {
        let random = &mut generator(seed, 0);
        let rows = Array2::from_shape_simple_fn((n_cells, n_genes), || {
            f32::from(random.random_bool(density)) * random.random_range(1..=most) as f32
        });
        let [groups, donors, levels] = [n_groups, n_donors, n_levels]
            .map(|count| labels((0..n_cells).map(|_| random.random_range(0..count))));
        let (test, design) = (ReplicateTest::default().min_cells(1), Groups::new(&groups).within(&levels));
        let of_genes = test.genes(&Matrix::from_dense(rows.view())?, design, &donors);
        for found in [of_genes, test.programs(rows.view(), design, &donors)] {
            if matches!(found, Err(Error::TooFewReplicates { .. } | Error::NothingToCompare { .. })) {
                continue;
            }
            let found = found?;
            for (sum, values) in found.sums.rows.iter().zip(found.sums.values.rows()) {
                let key = (sum.level, Some(sum.replicate), Some(sum.group));
                let cells: Vec<_> =
                    (0..n_cells).filter(|&it| (levels[it], donors[it], groups[it]) == key).collect();
                prop_assert_eq!(cells.len(), sum.n_cells);
                prop_assert_eq!(rows.select(ndarray::Axis(0), &cells).sum_axis(ndarray::Axis(0)), values);
            }
            for it in found.markers.comparisons.iter().flat_map(|it| &it.markers) {
                let described = [it.log2_fold_change.unwrap(), it.auc, it.mean, it.reference_share];
                prop_assert!(described.iter().all(|it| it.is_finite()) && it.statistic.is_finite(), "{it:?}");
                prop_assert!(0.0 < it.p_value && it.p_value <= it.fdr && it.fdr <= 1.0, "{it:?}");
            }
        }
    }
}
