//! Gene-set enrichment.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::{Array2, array};
use proptest::{collection::vec, prelude::*};
use qdiff_core::random::{generator, sample};
use qdiff_stats::{EnrichmentTest, GeneChoice, GeneSets, benjamini_hochberg};

use crate::support::*;

fn names(genes: impl IntoIterator<Item = u32>) -> Vec<String> {
    genes.into_iter().map(|gene| format!("G{gene}")).collect()
}

#[test]
fn p_values_match_scipy() {
    for row in numbers(include_str!("../data/hypergeometric.txt")) {
        let [total, marked, drawn, hits] = [0, 1, 2, 3].map(|at| row[at] as u32);
        let sets = GeneSets::new(&names(0..total), &[names(0..marked)]).unwrap();
        let list = names(marked - hits..marked - hits + drawn);
        let found = EnrichmentTest::default().genes(&sets, &list).unwrap();
        assert_abs_diff_eq!(found.lists[0].sets[0].log_p, row[4], epsilon = 1e-9);
    }
}

#[test]
fn p_values_of_random_lists_are_nearly_uniform() {
    let mut random = generator(0, 0);
    let sets: Vec<_> = (0..50).map(|_| names(sample(4000, 1500, &mut random))).collect();
    let lists: Vec<_> = (0..100).map(|_| sample(4000, 1500, &mut random)).collect();
    let sets = GeneSets::new(&names(0..4000), &sets).unwrap();
    let found = EnrichmentTest::default().lists(&sets, &lists).unwrap();
    let p_values: Vec<_> =
        found.lists.iter().flat_map(|it| &it.sets).map(|it| it.p_value).collect();
    for level in [0.05, 0.2, 0.5] {
        assert_relative_eq!(share_at_most(&p_values, level), level, max_relative = 0.2);
    }
    assert_eq!(found.n_enriched(0.05), 0);
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn p_values_count_all_lists_of_the_same_length(
        sets in vec(vec(0..10u32, 1..12), 1..4),
        lists in vec(vec(0..10u32, 0..12), 1..4),
    ) {
        let bits = |genes: &[u32]| genes.iter().fold(0u32, |bits, gene| bits | 1 << gene);
        let named: Vec<_> = sets.iter().map(|set| names(set.iter().copied().chain([99]))).collect();
        let matched = GeneSets::new(&names(0..10), &named)?;
        let found = EnrichmentTest::default().set_sizes(1..=10).lists(&matched, &lists)?;
        let mut expected = Vec::new();
        for (list, tests) in lists.iter().map(|list| bits(list)).zip(&found.lists) {
            prop_assert!(tests.sets.is_sorted_by_key(|it| it.log_p));
            for test in &tests.sets {
                let set = bits(&sets[test.set]);
                prop_assert_eq!(bits(&test.overlap), set & list);
                let others = (0..1u32 << 10).filter(|it| it.count_ones() == list.count_ones());
                let misses = |other: u32| f64::from((other & !set).count_ones());
                expected.push(share_at_most(&others.map(misses).collect::<Vec<_>>(), misses(list)));
            }
        }
        let tests = found.lists.iter().flat_map(|it| &it.sets);
        for (test, (p, fdr)) in tests.zip(expected.iter().zip(benjamini_hochberg(&expected)?)) {
            assert_relative_eq!(test.p_value, p, max_relative = 1e-12);
            assert_relative_eq!(test.fdr, fdr, max_relative = 1e-12);
            prop_assert!(test.fold_enrichment.is_finite());
        }
    }
}

#[test]
fn case_and_repeats_do_not_count() {
    let sets = GeneSets::new(&["Cd4", "Lck", "CD4", "Lyz2", "Actb"], &[["cd4", "CD4", "LCK "]]);
    let found =
        EnrichmentTest::default().set_sizes(2..=2).lists(&sets.unwrap(), &[[2, 0]]).unwrap();
    let set = &found.lists[0].sets[0];
    assert_eq!((found.n_background, &found.lists[0].genes), (4, &vec![0]));
    assert_eq!((set.set_size, set.fold_enrichment), (2, 2.0));
}

#[test]
fn a_program_is_known_by_its_own_genes_whatever_its_scale() {
    let sets = GeneSets::new(&names(0..5), &[names(0..3)]).unwrap();
    let chosen = |choice, weights: Array2<f64>| {
        let test = EnrichmentTest::default().choice(choice).genes_per_program(2);
        let lists = test.programs(&sets, weights.view()).unwrap().lists;
        lists.into_iter().map(|it| it.genes).collect::<Vec<_>>()
    };
    let weights = array![[9., 1., 2., 0., 0.], [9., 0., 0., 3., 0.], [0., 0., 0., 0., 0.]];
    for scales in [array![[1.0], [1.0], [1.0]], array![[1.9e307], [1e-300], [1.0]]] {
        let scaled = &weights * &scales;
        assert_eq!(chosen(GeneChoice::Distinctive, scaled.clone()), [&[2, 1][..], &[3], &[]]);
        assert_eq!(chosen(GeneChoice::Heaviest, scaled), [&[0, 2][..], &[0, 3], &[]]);
    }
    assert_eq!(chosen(GeneChoice::Distinctive, array![[9., 1., 2., 0., 0.]]), [[0, 2]]);
    assert_eq!(chosen(GeneChoice::Distinctive, Array2::zeros((0, 5))), [] as [Vec<u32>; 0]);
}

#[test]
fn impossible_requests_are_refused_with_the_cause() {
    assert_refused(
        GeneSets::new(&["ENSG01"], &[["CD4"]]),
        "(such as \"CD4\") is among the measured",
    );
    let (sets, test) =
        (GeneSets::new(&names(0..3), &[names(0..3)]).unwrap(), EnrichmentTest::default());
    assert_refused(test.genes(&sets, &["CD4"]), "no gene in the list");
    assert_refused(test.lists(&sets, &[[3]]), "gene index 3 is out of range");
    assert_refused(test.programs(&sets, array![[1.0]].view()), "found 1 genes in the weights");
    for bad in [-1.0, f64::NAN, f64::INFINITY] {
        let weights = array![[1.0, 0.0, bad]];
        assert_refused(test.programs(&sets, weights.view()), "program 0 gives gene 2 the weight");
    }
    let run = |test: EnrichmentTest| test.programs(&sets, array![[1.0, 2.0, 3.0]].view());
    assert_refused(run(test.clone().set_sizes(10..=500)), "they hold 3 to 3 measured genes");
    assert_refused(run(test.clone().genes_per_program(0)), "genes_per_program is 0");
    assert_refused(run(test.monitor(cancelling())), "cancelled");
}
