//! What holds for any input.

use ndarray::Array2;
use proptest::{
    collection::vec,
    prelude::*,
    test_runner::{Config, RngSeed},
};
use qdiff_core::{AffinityGraph, Monitor, linalg::symmetric_eigenvalues, random::generator};
use qdiff_factor::embedding::{Branching, Phate, local_dimension, neighbor_purity};
use qdiff_graph::connected_components;

use crate::{naive, support::*};

/// From scattered to well linked, with weights from the least that `f32` holds to nearly the most.
fn graphs() -> impl Strategy<Value = AffinityGraph> {
    let weight =
        prop_oneof![8 => 0.01f32..1.0, 1 => (-44..36).prop_map(|it| 10f64.powi(it) as f32)];
    (1..120u32).prop_flat_map(move |n| {
        let edges = vec((0..n, 0..n, weight.clone()), 0..3 * n as usize);
        edges.prop_map(move |edges| graph(n as usize, edges))
    })
}

fn cloud(shape: (usize, usize), seed: u64) -> Array2<f32> {
    let random = &mut generator(seed, 0);
    Array2::from_shape_simple_fn(shape, || random.random_range(-1.0..1.0))
}

proptest! {
    #![proptest_config(Config {
        cases: 96,
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn every_cell_gets_a_place_and_a_branch(
        graph in graphs(),
        dimensions in 1..5usize,
        landmarks in 4..150usize,
    ) {
        let embedding = Phate::default().dimensions(dimensions).landmarks(landmarks).fit(&graph)?;
        prop_assert_eq!(embedding.coordinates.dim(), (graph.n_cells(), dimensions));
        prop_assert!(embedding.coordinates.iter().all(|it| it.is_finite()));
        prop_assert!((0.0..=1.0).contains(&embedding.stress));
        prop_assert_eq!(embedding.n_pieces, connected_components(&graph).n_clusters());

        let branches = Branching::default().min_length(0.1).fit(&graph, &embedding)?;
        let unlabelled = (0..).zip(&branches.labels).filter(|it| it.1.is_none()).map(|it| it.0);
        prop_assert_eq!(&unlabelled.collect::<Vec<u32>>(), &embedding.set_aside);
        for (branch, &size) in (0..).zip(&branches.sizes) {
            prop_assert_eq!(branches.labels.iter().filter(|&&it| it == Some(branch)).count(), size);
        }
    }

    #[test]
    fn metric_scaling_improves_on_classical(graph in graphs()) {
        let classical = Phate::default().max_iterations(0).fit(&graph)?;
        prop_assert!(Phate::default().fit(&graph)?.stress <= classical.stress + 1e-4);
    }

    #[test]
    fn eigenvalues_match_a_dense_solver(n in 1..70usize, sparsity in 0f32..1.0, seed: u64) {
        let matrix = cloud((n, n), seed).mapv(|it| if it.abs() < sparsity { 0.0 } else { it });
        let expected = naive::eigenvalues(n, |a, b| matrix[[a.max(b), a.min(b)]].into());
        let found = symmetric_eigenvalues(matrix.view(), &Monitor::default())?;
        prop_assert_eq!(found.len(), n);
        for (found, expected) in found.into_iter().zip(expected) {
            prop_assert!((found - expected).abs() < 5e-5, "{found} against {expected}");
        }
    }

    #[test]
    fn neighbor_measures_match_brute_force(
        shape in (12..150usize, 2..6usize),
        k in 3..12usize,
        seed: u64,
    ) {
        let points = cloud(shape, seed);
        let expected = naive::local_dimension(&points, k);
        for (found, expected) in local_dimension(points.view(), k)?.into_iter().zip(expected) {
            prop_assert!((f64::from(found) / expected - 1.0).abs() < 1e-5);
        }

        let labels: Vec<usize> = (0..shape.0).map(|cell| cell % 3).collect();
        let alike = |cell| {
            naive::nearest(&points, cell, k).iter().filter(|it| it.0 % 3 == cell % 3).count()
        };
        let expected = (0..shape.0).map(alike).sum::<usize>() as f64 / (shape.0 * k) as f64;
        prop_assert!((neighbor_purity(points.view(), &labels, k)? - expected).abs() < 1e-12);
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let graph = graph_of_counts(qdiff_sim::TreeSimulator::new(500, 800).simulate().unwrap().counts);
    for landmarks in [300, 500] {
        let [one, three] = [1, 3].map(|threads| {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
                let embedding = Phate::default().landmarks(landmarks).fit(&graph).unwrap();
                (Branching::default().fit(&graph, &embedding).unwrap(), embedding)
            })
        });
        assert_eq!(one, three);
    }
}
