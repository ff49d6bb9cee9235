//! Against the output of `tests/data/nmf_reference.py`.

use approx::assert_relative_eq;
use ndarray::Array2;
use qdiff_factor::projection::{Baseline, LinearMap, Model, Projector};

use crate::support::*;

fn stored(name: &str) -> Array2<f32> {
    let lines = include_str!("../data/nmf_reference.txt").lines();
    let mut words = lines
        .map(|line| line.split(' '))
        .find_map(|mut words| (words.next() == Some(name)).then_some(words))
        .unwrap();
    let rows: usize = words.next().unwrap().parse().unwrap();
    let values: Vec<f32> = words.map(|word| word.parse().unwrap()).collect();
    Array2::from_shape_vec((rows, values.len() / rows), values).unwrap()
}

fn project(model: &Model) -> Array2<f32> {
    let projector = Projector::default().baseline(Baseline::Shared);
    projector.project(model, &expression(&stored("samples")), &genes(30)).unwrap().scores
}

#[test]
fn plain_nmf_finds_scikit_learns_solution() {
    let fit = programs_model(&stored("cells"), 4).0;
    assert_relative_eq!(fit.loss as f32, stored("loss")[[0, 0]], max_relative = 1e-4);
    assert!(best_cosines(&stored("programs"), &fit.weights).iter().all(|&it| it > 0.999));
}

#[test]
fn usages_are_scipys_down_to_their_zeros() {
    let mut parts = programs_model(&stored("cells"), 4).1.parts().clone();
    parts.weights = stored("programs");
    let (found, wanted) = (project(&Model::from_parts(parts).unwrap()), stored("usages"));
    assert_close(found.view(), wanted.view(), 1e-4);
    assert!(wanted.iter().any(|&it| it == 0.0));
    assert_eq!(found.mapv(|it| it == 0.0), wanted.mapv(|it| it == 0.0));
}

#[test]
fn the_linear_map_is_scikit_learns_ridge() {
    let (cells, coordinates) = (expression(&stored("cells")), stored("coordinates"));
    let fit = LinearMap::default().fit(&cells, coordinates.view(), genes(30)).unwrap();
    assert!(fit.converged);
    assert_close(project(&fit.model).view(), stored("mapped").view(), 1e-3);
}
