//! The adjusted Rand index and its bootstrap.

use approx::assert_relative_eq;
use proptest::{collection::vec, prelude::*};
use qdiff_stats::{Bootstrap, Error, adjusted_rand_index};

use crate::support::seeded;
use rayon::ThreadPoolBuilder;

/// The index, its bootstrap mean and standard deviation, and the labellings, as stored by
/// `tests/data/sklearn_reference.py`.
fn sklearn_cases() -> [([f64; 3], &'static [u8], &'static [u8]); 5] {
    let mut lines = include_str!("../data/sklearn.txt").lines();
    std::array::from_fn(|_| {
        let fields: Vec<_> = lines.next().unwrap().split(' ').collect();
        let figures = [0, 1, 2].map(|field| fields[field].parse().unwrap());
        (figures, fields[3].as_bytes(), fields[4].as_bytes())
    })
}

/// Looks at every pair of items, and scores the agreement as Cohen's kappa, which is the same.
fn naive_index(a: &[u8], b: &[u8]) -> f64 {
    let mut pairs = [[0.0; 2]; 2];
    for i in 0..a.len() {
        for j in 0..i {
            pairs[usize::from(a[i] == a[j])][usize::from(b[i] == b[j])] += 1.0;
        }
    }
    let [[neither, only_b], [only_a, both]] = pairs;
    if only_a + only_b == 0.0 {
        return 1.0;
    }
    2.0 * (both * neither - only_a * only_b)
        / ((both + only_a) * (only_a + neither) + (both + only_b) * (only_b + neither))
}

fn labellings() -> impl Strategy<Value = (Vec<u8>, Vec<u8>)> {
    (1..12_u8, 1..12_u8, 0..100_usize).prop_flat_map(|(a, b, n)| (vec(0..a, n), vec(0..b, n)))
}

#[test]
fn the_index_equals_scikit_learns() {
    for ([expected, ..], a, b) in sklearn_cases() {
        assert_relative_eq!(adjusted_rand_index(a, b).unwrap(), expected, epsilon = 1e-14);
    }
}

#[test]
fn the_bootstrap_agrees_with_redrawing_items_for_scikit_learn() {
    for ([value, mean, std_dev], a, b) in sklearn_cases() {
        let estimate = Bootstrap::default().replicates(4000).adjusted_rand_index(a, b).unwrap();
        assert_relative_eq!(estimate.value, value, epsilon = 1e-14);
        // About four standard errors of the difference between two runs of this length.
        assert_relative_eq!(estimate.mean, mean, epsilon = 0.09 * std_dev);
        assert_relative_eq!(estimate.std_dev, std_dev, max_relative = 0.07);
    }
}

#[test]
fn the_seed_decides_the_bootstrap_and_the_thread_count_does_not() {
    for (_, a, b) in sklearn_cases() {
        let run = |seed, threads| {
            let pool = ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Bootstrap::default().seed(seed).adjusted_rand_index(a, b).unwrap())
        };
        assert_eq!(run(1, 1), run(1, 2));
        assert_ne!(run(1, 2), run(2, 2));
    }
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn the_index_equals_a_count_of_all_pairs((a, b) in labellings()) {
        let index = adjusted_rand_index(&a, &b)?;
        assert_relative_eq!(index, naive_index(&a, &b), epsilon = 1e-14);
        prop_assert_eq!(index, adjusted_rand_index(&b, &a)?);
        prop_assert!((-0.5..=1.0).contains(&index));
    }

    #[test]
    fn renamed_labels_agree_in_every_replicate((a, _) in labellings()) {
        let names: Vec<_> = a.iter().map(|label| format!("type {label}")).collect();
        let estimate = Bootstrap::default().replicates(5).adjusted_rand_index(&a, &names)?;
        prop_assert_eq!((estimate.value, estimate.mean, estimate.std_dev), (1.0, 1.0, 0.0));
    }
}

#[test]
fn trivial_labellings_score_as_in_scikit_learn() {
    let index = |a: &[u8], b: &[u8]| adjusted_rand_index(a, b).unwrap();
    assert_eq!(index(&[], &[]), 1.0);
    assert_eq!(index(&[0], &[1]), 1.0);
    assert_eq!(index(&[0, 0, 0], &[1, 1, 1]), 1.0);
    assert_eq!(index(&[0, 1, 2], &[2, 0, 1]), 1.0);
    assert_eq!(index(&[0, 0, 0], &[0, 1, 2]), 0.0);
}

#[test]
fn a_bootstrap_of_no_items_has_no_spread() {
    let estimate = Bootstrap::default().adjusted_rand_index::<u8, u8>(&[], &[]).unwrap();
    assert_eq!((estimate.value, estimate.std_dev), (1.0, 0.0));
}

#[test]
fn labellings_of_different_lengths_are_refused() {
    let expected = Error::LengthMismatch { first: 2, second: 1 };
    assert_eq!(adjusted_rand_index(&[0, 1], &[0]).unwrap_err(), expected);
    assert_eq!(Bootstrap::default().adjusted_rand_index(&[0, 1], &[0]).unwrap_err(), expected);
}

#[test]
fn too_few_or_too_many_replicates_are_refused() {
    for replicates in [0, 1, usize::MAX] {
        let result = Bootstrap::default().replicates(replicates).adjusted_rand_index(&[0], &[0]);
        let expected = format!("replicates is {replicates}; expected 2 to 10000000");
        assert_eq!(result.unwrap_err().to_string(), expected);
    }
}
