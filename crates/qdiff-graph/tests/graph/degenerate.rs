//! Input at the edges of what is allowed, and beyond them.

use std::sync::atomic::{AtomicUsize, Ordering};

use approx::assert_relative_eq;
use petgraph::graph::UnGraph;
use qdiff_core::{AffinityGraph, Cancelled, Monitor, Progress};
use qdiff_graph::{
    ClusterGraph, Error, Leiden, Objective, Partition, connected_components, from_petgraph,
};

use crate::{
    generate::{blocks, planted},
    naive,
};

const OBJECTIVES: [Objective; 2] = [Objective::Modularity, Objective::Cpm];

fn one_edge() -> AffinityGraph {
    AffinityGraph::from_edges(4, [(1, 3, 1.0)]).unwrap()
}

/// Four clear blocks of 25 cells, with each edge's weight chosen by its lower cell.
fn four_blocks(weight: impl Fn(u32) -> f32) -> AffinityGraph {
    let edges: Vec<_> = planted(100, 4, 12, 1).edges().map(|(a, b, _)| (a, b, weight(a))).collect();
    AffinityGraph::from_edges(100, edges).unwrap()
}

#[test]
fn without_edges_every_cell_is_alone() {
    for n_cells in [0, 1, 5] {
        let graph = AffinityGraph::from_edges(n_cells as usize, []).unwrap();
        let alone = blocks(n_cells, n_cells);
        for objective in OBJECTIVES {
            let found = Leiden::default().objective(objective).fit(&graph).unwrap();
            assert_eq!(found.partition, alone);
            assert_eq!((found.quality, found.modularity, found.converged), (0.0, 0.0, true));
        }
        assert_eq!(connected_components(&graph), alone);
        assert_eq!(ClusterGraph::new(&graph, &alone).unwrap().inside(), vec![0.0; graph.n_cells()]);
    }
}

#[test]
fn one_edge_makes_one_pair_even_from_a_single_cluster() {
    for objective in OBJECTIVES {
        let leiden = Leiden::default().objective(objective).resolution(0.5);
        for leiden in [leiden.clone(), leiden.initial(blocks(4, 1))] {
            assert_eq!(leiden.fit(&one_edge()).unwrap().partition.labels(), [1, 0, 2, 0]);
        }
    }
}

#[test]
fn the_scale_of_the_weights_does_not_matter() {
    let expected = Leiden::default().fit(&four_blocks(|_| 1.0)).unwrap();
    assert_eq!(expected.partition, blocks(100, 4));
    for weight in [f32::from_bits(1), f32::MIN_POSITIVE, 1e30, f32::MAX] {
        let found = Leiden::default().fit(&four_blocks(|_| weight)).unwrap();
        assert_eq!(found.partition, expected.partition, "weight {weight:e}");
        assert_relative_eq!(found.modularity, expected.modularity, max_relative = 1e-12);
    }
}

#[test]
fn huge_and_tiny_weights_together_converge_at_any_resolution() {
    let graph = four_blocks(|cell| [f32::MAX, 1.0, f32::from_bits(1)][cell as usize % 3]);
    for objective in OBJECTIVES {
        for resolution in [0.0, f64::MIN_POSITIVE, 1.0, 1e100] {
            let leiden = Leiden::default().objective(objective).resolution(resolution);
            let found = leiden.tolerance(0.0).fit(&graph).unwrap();
            assert!(found.converged && found.quality.is_finite() && found.modularity.is_finite());
            assert_eq!(naive::pieces(&graph, found.partition.labels()), found.partition);
        }
    }
}

/// On a ring every border is a tie, which rounding could make look like a gain both ways.
#[test]
fn ties_in_inexact_weights_do_not_keep_the_search_going() {
    let ring = (0..900).map(|cell| (cell, (cell + 1) % 900, 0.1));
    let ring = AffinityGraph::from_edges(900, ring).unwrap();
    let found = Leiden::default().tolerance(0.0).fit(&ring).unwrap();
    assert!(found.converged);
    // The best is 30 arcs of 30 cells.
    assert_relative_eq!(found.modularity, 1.0 - 2.0 / 30.0, max_relative = 0.005);
}

/// On a long chain of slowly rising weights, each shift of a border invites one of the next.
#[test]
fn rippling_gains_are_cut_short_and_reported() {
    let chain = (1..200_000).map(|cell| (cell - 1, cell, 1.0 + cell as f32 / 200_000.0));
    let chain = AffinityGraph::from_edges(200_000, chain).unwrap();
    let found = Leiden::default().fit(&chain).unwrap();
    assert_eq!((found.iterations, found.converged), (2, false));
    assert_eq!(naive::pieces(&chain, found.partition.labels()), found.partition);
}

#[test]
fn a_star_is_one_community() {
    let star = AffinityGraph::from_edges(2000, (1..2000).map(|leaf| (0, leaf, 1.0))).unwrap();
    assert_eq!(Leiden::default().fit(&star).unwrap().partition.sizes(), [2000]);
}

#[test]
fn a_bad_setting_is_named_with_its_value() {
    let message = |leiden: Leiden| leiden.fit(&one_edge()).unwrap_err().to_string();
    for value in [f64::NAN, -1.0, f64::INFINITY] {
        let expected = format!("resolution is {value:?}; expected a number from 0 to 1e100");
        assert_eq!(message(Leiden::default().resolution(value)), expected);
        let scored = Objective::Cpm.quality(&one_edge(), &blocks(4, 2), value);
        assert_eq!(scored.unwrap_err().to_string(), expected);

        let expected = format!("tolerance is {value:?}; expected a number from 0 to 1");
        assert_eq!(message(Leiden::default().tolerance(value)), expected);
    }
    assert!(message(Leiden::default().max_iterations(0)).starts_with("max_iterations is 0"));
}

#[test]
fn a_partition_of_other_cells_is_refused() {
    let (graph, partition) = (one_edge(), Partition::from_labels(&[0, 0, 1]));
    let expected = Error::PartitionLength { labels: 3, cells: 4 };
    assert_eq!(ClusterGraph::new(&graph, &partition).unwrap_err(), expected);
    assert_eq!(Objective::Modularity.quality(&graph, &partition, 1.0).unwrap_err(), expected);
    assert_eq!(Leiden::default().initial(partition).fit(&graph).unwrap_err(), expected);
}

#[test]
fn a_bad_weight_from_petgraph_is_refused() {
    for weight in [f32::NAN, -1.0, f32::INFINITY] {
        let graph = UnGraph::<(), f32>::from_edges([(0, 1, weight)]);
        assert!(matches!(from_petgraph(&graph), Err(Error::Graph(_))), "weight {weight}");
    }
}

#[test]
fn the_search_can_be_cancelled_within_its_first_iteration() {
    struct CancelAtPoll(usize, AtomicUsize);
    impl Progress for CancelAtPoll {
        fn advance(&self, iterations: u64) {
            assert_eq!(iterations, 0, "an iteration was finished");
        }

        fn is_cancelled(&self) -> bool {
            self.1.fetch_add(1, Ordering::Relaxed) == self.0
        }
    }

    for poll in 0..4 {
        let monitor = Monitor::new(CancelAtPoll(poll, AtomicUsize::new(0)));
        let result = Leiden::default().monitor(monitor).fit(&four_blocks(|_| 1.0));
        assert_eq!(result, Err(Error::Cancelled(Cancelled)));
    }
}
