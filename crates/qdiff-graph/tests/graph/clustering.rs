//! The automatic resolution, on planted graphs.

use proptest::{prelude::*, test_runner::RngSeed};
use qdiff_core::{AffinityGraph, random::generator};
use qdiff_graph::{Clustering, Leiden, Partition, connected_components};

/// Each cell draws 12 partners: from its own group, or at the rate `leak` from all cells.
fn planted(sizes: &[u32], leak: f64, seed: u64) -> (AffinityGraph, Partition) {
    let (random, n) = (&mut generator(seed, 0), sizes.iter().sum::<u32>());
    let (mut edges, mut labels) = (Vec::new(), Vec::new());
    for (group, &size) in (0..).zip(sizes) {
        let own = labels.len() as u32..labels.len() as u32 + size;
        for cell in own.clone().flat_map(|cell| [cell; 12]) {
            let among = if random.random_bool(leak) { 0..n } else { own.clone() };
            edges.push((cell, random.random_range(among), 1.0));
        }
        labels.resize(own.end as usize, group);
    }
    (AffinityGraph::from_edges(n as usize, edges).unwrap(), Partition::from_labels(&labels))
}

fn nests_in(fine: &Partition, coarse: &Partition) -> bool {
    let pairs: std::collections::HashSet<_> = fine.labels().iter().zip(coarse.labels()).collect();
    pairs.len() == fine.n_clusters()
}

#[test]
fn a_uniform_population_stays_whole_where_modularity_cuts_it() {
    let (graph, whole) = planted(&[1500], 0.0, 0);
    assert_eq!(Clustering::default().fit(&graph).unwrap().partition, whole);
    assert!(Leiden::default().fit(&graph).unwrap().partition.n_clusters() > 4);
}

#[test]
fn small_groups_are_found_below_the_resolution_limit() {
    // A ring of 400 cliques, whose neighbours modularity joins.
    let cliques = (0..4000).flat_map(|a| (a / 10 * 10..a).map(move |b| (a, b, 1.0)));
    let ring = (0..400).map(|clique| (10 * clique, (10 * clique + 11) % 4000, 0.5));
    let graph = AffinityGraph::from_edges(4000, cliques.chain(ring)).unwrap();
    assert_eq!(Clustering::default().fit(&graph).unwrap().partition.sizes(), [10; 400]);
    assert!(Leiden::default().fit(&graph).unwrap().partition.n_clusters() < 300);
}

#[test]
fn two_groups_part_exactly_when_their_normalised_cut_is_below_the_rule() {
    // Two cliques of 10, with every pair between them at one weight w: the cut is 20w / (9 + 10w).
    for (cut, clusters) in [(0.29, 2), (0.31, 1)] {
        let across = 9.0 * cut / (20.0 - 10.0 * cut);
        let pairs = (0..20)
            .flat_map(|a| (0..a).map(move |b| (a, b, if a / 10 == b / 10 { 1.0 } else { across })));
        let graph = AffinityGraph::from_edges(20, pairs).unwrap();
        let at =
            |level| Clustering::default().level(level).fit(&graph).unwrap().partition.n_clusters();
        assert_eq!((at(-1), at(0), at(1)), (1, clusters, 2));
    }
}

#[test]
fn degenerate_graphs_and_levels() {
    let fit = |n, edges: &[(u32, u32, f32)]| {
        let graph = AffinityGraph::from_edges(n, edges.iter().copied()).unwrap();
        Clustering::default().fit(&graph).unwrap().partition.sizes().to_vec()
    };
    assert_eq!(fit(0, &[]), []);
    assert_eq!(fit(3, &[]), [1, 1, 1]);
    assert_eq!(fit(3, &[(0, 2, 1e-30)]), [2, 1]);
    for level in [9, -9, i32::MIN] {
        assert!(Clustering::default().level(level).fit(&planted(&[5], 0.0, 0).0).is_err());
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn planted_groups_of_any_size_are_recovered(sizes in prop::collection::vec(20..300u32, 1..10), seed: u64) {
        let (graph, truth) = planted(&sizes, 0.02, seed);
        prop_assert_eq!(Clustering::default().seed(seed).fit(&graph)?.partition, truth);
    }

    #[test]
    fn levels_nest_and_are_connected_at_any_thread_count(sizes in prop::collection::vec(5..80u32, 1..10), leak in 0.0..0.5, seed: u64) {
        let (graph, _) = planted(&sizes, leak, seed);
        let at = |level, threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Clustering::default().level(level).fit(&graph).unwrap().partition)
        };
        let levels = [-2, -1, 0, 1, 3].map(|level| at(level, 2));
        prop_assert!(levels.windows(2).all(|pair| nests_in(&pair[1], &pair[0])));
        prop_assert_eq!(&at(3, 1), &levels[4]);
        for part in levels.iter().flat_map(|level| graph.split(level.labels()).unwrap()) {
            prop_assert_eq!(connected_components(&part).n_clusters(), 1);
        }
    }
}
