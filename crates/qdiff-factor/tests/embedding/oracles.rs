//! Agreement with the `phate` package and with the formulas.

use approx::{assert_abs_diff_eq, assert_relative_eq};
use ndarray::Array2;
use qdiff_factor::embedding::Phate;

use crate::{naive, support::*};

#[test]
fn time_and_distances_match_the_phate_package() {
    let stored = numbers(include_str!("../data/phate.txt"));
    let expected = Array2::from_shape_vec((180, 2), stored[1..].to_vec()).unwrap();
    for (phate, least) in [(Phate::paper(), 0.99), (Phate::default(), 0.98)] {
        let embedding = phate.fit(&fork()).unwrap();
        assert!(embedding.time.abs_diff(stored[0] as usize) <= 1, "{}", embedding.time);
        assert!(embedding.converged);
        assert!(agreement(&embedding.coordinates, &expected) > least);
    }
}

#[test]
fn landmarks_give_the_exact_picture() {
    // A step between landmarks is two between cells.
    let exact = Phate::default().time(20).fit(&fork()).unwrap();
    let coarse = Phate::default().landmarks(64).time(10).fit(&fork()).unwrap();
    assert_eq!((exact.landmarks, coarse.landmarks), (None, Some(64)));
    assert!(agreement(&exact.coordinates, &coarse.coordinates) > 0.99);
}

#[test]
fn entropies_match_the_formula() {
    let entropies = Phate::default().fit(&fork()).unwrap().entropies;
    for time in [1, 7, 100] {
        let expected = naive::entropy(&fork(), time);
        assert_abs_diff_eq!(entropies[time as usize - 1], expected, epsilon = 1e-4);
    }
}

#[test]
fn enough_dimensions_give_the_potential_distances() {
    // The short time is reached by sparse steps, and the long one by squaring.
    for time in [3, 101] {
        let embedding = Phate::default().time(time).dimensions(180).fit(&fork()).unwrap();
        let expected = distances(&naive::potentials(&fork(), time));
        let largest = expected.iter().copied().fold(0.0, f64::max);
        for (found, expected) in distances(&embedding.coordinates).into_iter().zip(expected) {
            assert_abs_diff_eq!(found, expected, epsilon = 2e-3 * largest);
        }
    }
}

#[test]
fn the_reported_stress_is_that_of_the_coordinates() {
    let embedding = Phate::paper().time(5).fit(&fork()).unwrap();
    let (wanted, found) =
        (distances(&naive::potentials(&fork(), 5)), distances(&embedding.coordinates));
    let error: f64 = wanted.iter().zip(found).map(|(a, b)| (a - b).powi(2)).sum();
    let expected = (error / wanted.iter().map(|it| it * it).sum::<f64>()).sqrt();
    assert_relative_eq!(embedding.stress, expected, max_relative = 1e-3);

    let classical = Phate::paper().time(5).max_iterations(0).fit(&fork()).unwrap();
    assert!(embedding.stress < 0.9 * classical.stress && !classical.converged);
}
