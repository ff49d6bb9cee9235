//! What holds for every graph.

use approx::assert_relative_eq;
use proptest::{prelude::*, test_runner::RngSeed};
use qdiff_graph::{
    ClusterGraph, Leiden, Objective, Partition, connected_components, from_petgraph, to_petgraph,
};
use rayon::ThreadPoolBuilder;

use crate::{
    generate::{blocks, goal, partitioned_graph, planted},
    naive,
};

const ROUNDING: f64 = 1e-8;

fn leiden((objective, resolution): (Objective, f64), seed: u64) -> Leiden {
    Leiden::default().objective(objective).resolution(resolution).seed(seed)
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn communities_are_connected_however_the_search_starts_and_stops(
        (graph, start) in partitioned_graph(), goal in goal(), seed: u64, limit in 1..4_usize,
    ) {
        let leiden = leiden(goal, seed).max_iterations(limit);
        for leiden in [leiden.clone(), leiden.initial(start)] {
            let found = leiden.fit(&graph)?;
            prop_assert_eq!(naive::pieces(&graph, found.partition.labels()), found.partition);
            prop_assert!(found.iterations <= limit);
        }
    }

    #[test]
    fn reported_quality_equals_the_definition(
        (graph, _) in partitioned_graph(), goal in goal(), seed: u64,
    ) {
        let found = leiden(goal, seed).fit(&graph)?;
        let labels = found.partition.labels();
        let quality = naive::quality(&graph, labels, goal.0, goal.1);
        let modularity = naive::quality(&graph, labels, Objective::Modularity, 1.0);
        assert_relative_eq!(found.quality, quality, epsilon = ROUNDING);
        assert_relative_eq!(found.modularity, modularity, epsilon = ROUNDING);
    }

    #[test]
    fn no_single_move_improves_a_converged_result(
        (graph, start) in partitioned_graph(), goal in goal(), seed: u64,
        tolerance in prop_oneof![Just(0.0), Just(1.0)],
    ) {
        let found = leiden(goal, seed).tolerance(tolerance).initial(start).fit(&graph)?;
        prop_assert!(found.converged);
        for cell in 0..graph.n_cells() {
            let mut labels = found.partition.labels().to_vec();
            for label in 0..=found.partition.n_clusters() as u32 {
                labels[cell] = label;
                let moved = naive::quality(&graph, &labels, goal.0, goal.1);
                prop_assert!(moved <= found.quality + ROUNDING, "cell {cell} to {label}");
            }
        }
    }

    #[test]
    fn without_tolerance_the_last_iteration_changes_nothing(
        (graph, _) in partitioned_graph(), goal in goal(), seed: u64,
    ) {
        let leiden = leiden(goal, seed).tolerance(0.0);
        let found = leiden.fit(&graph)?;
        let before = leiden.max_iterations((found.iterations - 1).max(1)).fit(&graph)?;
        prop_assert!(found.converged);
        prop_assert_eq!(before.converged, found.iterations == 1);
        prop_assert_eq!(before.partition, found.partition);
    }

    #[test]
    fn the_result_is_no_worse_than_the_start(
        (graph, start) in partitioned_graph(), goal in goal(), seed: u64,
    ) {
        let before = naive::quality(&graph, start.labels(), goal.0, goal.1);
        let found = leiden(goal, seed).initial(start).max_iterations(1).fit(&graph)?;
        prop_assert!(found.quality >= before - ROUNDING);
    }

    #[test]
    fn components_are_petgraphs_and_what_resolution_zero_finds((graph, _) in partitioned_graph()) {
        let expected = naive::pieces(&graph, &vec![0; graph.n_cells()]);
        prop_assert_eq!(&connected_components(&graph), &expected);
        prop_assert_eq!(Leiden::default().resolution(0.0).fit(&graph)?.partition, expected);
    }

    #[test]
    fn a_cluster_graph_sums_the_edges((graph, partition) in partitioned_graph()) {
        let clusters = ClusterGraph::new(&graph, &partition)?;
        let labels = partition.labels();
        let weight = |a: usize, b: usize| naive::weight_between(&graph, labels, a as u32, b as u32);
        let all = 0..partition.n_clusters();
        for a in all.clone() {
            let volume: f64 = all.clone().map(|b| weight(a, b)).sum();
            assert_relative_eq!(clusters.volumes()[a], volume, epsilon = ROUNDING);
            assert_relative_eq!(clusters.inside()[a], weight(a, a) / 2.0, epsilon = ROUNDING);
            for b in all.clone() {
                let expected = if a == b { 0.0 } else { weight(a, b) };
                assert_relative_eq!(clusters.between(a, b), expected, epsilon = ROUNDING);
                let is_listed = clusters.neighbors(a).any(|link| link.0 as usize == b);
                prop_assert_eq!(is_listed, expected > 0.0);
            }
        }
    }

    #[test]
    fn petgraph_gives_the_graph_back((graph, _) in partitioned_graph()) {
        prop_assert_eq!(from_petgraph(&to_petgraph(&graph))?, graph);
    }

    #[test]
    fn clusters_are_ordered_by_size_then_lowest_member(
        labels in prop::collection::vec(prop_oneof![0..5_u32, Just(u32::MAX)], 0..20),
    ) {
        let partition = Partition::from_labels(&labels);
        let ours = partition.labels();
        let key = |cell: usize| {
            let size = labels.iter().filter(|&&label| label == labels[cell]).count();
            (std::cmp::Reverse(size), labels.iter().position(|&label| label == labels[cell]))
        };
        for a in 0..labels.len() {
            prop_assert_eq!(partition.sizes()[ours[a] as usize], key(a).0.0);
            for b in 0..labels.len() {
                prop_assert_eq!(ours[a].cmp(&ours[b]), key(a).cmp(&key(b)));
            }
        }
    }
}

/// The graph is large enough to be split among threads, and for its edges to be read ahead.
#[test]
fn a_large_graph_gives_its_planted_blocks_at_any_thread_count() {
    let graph = planted(80_000, 40, 6, 1);
    let run = |threads| {
        ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            // One iteration leaves traces of every choice, which more would smooth away.
            let rough = Leiden::default().resolution(30.0).max_iterations(1).fit(&graph).unwrap();
            let clusters = ClusterGraph::new(&graph, &rough.partition).unwrap();
            (rough, clusters, Leiden::default().fit(&graph).unwrap())
        })
    };
    let (one, two) = (run(1), run(2));
    assert!(one == two, "the results differ between 1 and 2 threads");

    let found = one.2;
    let planted = Objective::Modularity.quality(&graph, &blocks(80_000, 40), 1.0).unwrap();
    assert_relative_eq!(found.modularity, planted, max_relative = 1e-4);
    assert_eq!(found.partition.n_clusters(), 40);
    assert!(found.converged && found.iterations <= 4, "{} iterations", found.iterations);
}

#[test]
fn the_seed_chooses_among_the_answers_for_a_random_graph() {
    let graph = planted(300, 1, 0, 4);
    let fit = |seed| Leiden::default().seed(seed).fit(&graph).unwrap().partition;
    assert_eq!(fit(1), fit(1));
    assert_ne!(fit(1), fit(2));
}
