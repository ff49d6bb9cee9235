//! Empty, scattered and featureless input, and bad settings.

use ndarray::{Array2, array, s};
use qdiff_core::{Cancelled, Error, Monitor, Progress, linalg::symmetric_eigenvalues};
use qdiff_factor::embedding::{Branching, Phate, local_dimension, neighbor_purity};
use qdiff_sim::TreeSimulator;

use crate::support::*;

#[test]
fn cells_without_edges_each_get_a_spot() {
    for (n, dimensions) in [(0, 2), (1, 2), (2, 1), (50, 1), (50, 3)] {
        let graph = graph(n, []);
        let embedding = Phate::default().dimensions(dimensions).fit(&graph).unwrap();
        assert_eq!((embedding.n_pieces, embedding.set_aside.len()), (n, n));
        assert!(distances(&embedding.coordinates).iter().all(|&distance| distance > 0.0));
        assert_eq!(Branching::default().fit(&graph, &embedding).unwrap().labels, vec![None; n]);
    }
}

#[test]
fn pieces_stay_apart_and_empty_cells_move_nothing() {
    let edges = || band(0..100, 5).chain(band(100..160, 5)).chain(band(160..190, 5));
    let piece = |cell: usize| [100, 160, 190].partition_point(|&end| end <= cell);
    let labels: Vec<usize> = (0..230).map(piece).collect();
    for phate in [Phate::default(), Phate::default().landmarks(50)] {
        let graph_with_empty = graph(230, edges());
        let embedding = phate.fit(&graph_with_empty).unwrap();
        assert_eq!(embedding.n_pieces, 43);
        assert!(neighbor_purity(embedding.coordinates.view(), &labels, 8).unwrap() > 0.99);
        let without = phate.fit(&graph(190, edges())).unwrap();
        assert_eq!(embedding.coordinates.slice(s![..190, ..]), without.coordinates);
        let branches = Branching::default().fit(&graph_with_empty, &embedding).unwrap();
        assert_eq!(branches.sizes, [100, 60, 30]);
    }
}

#[test]
fn a_walk_that_forgets_its_start_is_reported() {
    let complete = graph(40, band(0..40, 40));
    for (graph, phate) in
        [(complete, Phate::default()), (fork(), Phate::default().time(usize::MAX))]
    {
        let embedding = phate.fit(&graph).unwrap();
        assert!(embedding.is_degenerate && embedding.coordinates.iter().all(|&it| it == 0.0));
        assert_eq!(Branching::default().fit(&graph, &embedding).unwrap().n_branches(), 1);
    }
    assert!(!Phate::default().fit(&fork()).unwrap().is_degenerate);
}

#[test]
fn a_hub_does_not_stall_the_landmarks() {
    let star = graph(20_000, (1..20_000).map(|cell| (0, cell, 1.0)));
    assert_eq!(Phate::default().landmarks(16).fit(&star).unwrap().landmarks, Some(16));
}

#[test]
fn dimensions_beyond_the_cells_are_zero() {
    let embedding = Phate::default().dimensions(40).time(1).fit(&graph(3, band(0..3, 1))).unwrap();
    assert!(embedding.stress < 1e-3);
    assert_eq!(embedding.coordinates.slice(s![.., 3..]), Array2::<f32>::zeros((3, 37)));
}

#[test]
fn duplicates_have_no_local_dimension() {
    assert_eq!(local_dimension(Array2::ones((40, 2)).view(), usize::MAX).unwrap(), [0.0; 40]);
    assert_eq!(local_dimension(Array2::ones((1, 2)).view(), 5).unwrap(), [0.0]);
    assert_eq!(local_dimension(Array2::ones((0, 2)).view(), 5).unwrap(), [0.0; 0]);
}

#[test]
fn bad_input_is_named() {
    let (graph, phate, branching) = (fork(), Phate::default, Branching::default);
    let (embedding, infinite) = (phate().fit(&graph).unwrap(), array![[f32::INFINITY]]);
    let (points, tree) = (embedding.coordinates.view(), || TreeSimulator::new(10, 10));
    for (error, expected) in [
        (phate().dimensions(0).fit(&graph).err(), "dimensions is 0"),
        (phate().dimensions(usize::MAX).fit(&graph).err(), "fewer landmarks or dimensions"),
        (phate().time(0).fit(&graph).err(), "time is 0"),
        (phate().landmarks(3).fit(&graph).err(), "landmarks is 3"),
        (branching().min_length(f64::NAN).fit(&graph, &embedding).err(), "branch is NaN"),
        (branching().min_share(2.0).fit(&graph, &embedding).err(), "branch is 2"),
        (branching().fit(&crate::support::graph(5, []), &embedding).err(), "found 180 cells"),
        (local_dimension(points, 1).err(), "neighbours is 1"),
        (local_dimension(infinite.view(), 2).err(), "coordinate is inf"),
        (neighbor_purity(points, &[0], 1).err(), "found 1 labels"),
        (
            symmetric_eigenvalues(points, &Monitor::default()).err().map(Into::into),
            "found 2 columns",
        ),
        (
            symmetric_eigenvalues(infinite.view(), &Monitor::default()).err().map(Into::into),
            "matrix is inf",
        ),
        (tree().parents([0, 2]).simulate().err().map(Into::into), "parent is 2"),
        (tree().lengths([0.0]).simulate().err().map(Into::into), "length is 0"),
    ] {
        let message = error.unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn the_monitor_cancels() {
    struct Stop;
    impl Progress for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let (stop, cancelled) =
        (Monitor::new(Stop), Some(qdiff_factor::Error::from(Error::from(Cancelled))));
    assert_eq!(Phate::default().monitor(stop.clone()).fit(&fork()).err(), cancelled);
    let embedding = Phate::default().fit(&fork()).unwrap();
    assert_eq!(Branching::default().monitor(stop).fit(&fork(), &embedding).err(), cancelled);
}
