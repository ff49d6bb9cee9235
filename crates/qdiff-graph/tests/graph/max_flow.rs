//! Maximum flows against petgraph's, and against the cuts that must come with them.

use petgraph::{Graph, algo::ford_fulkerson};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use qdiff_core::{Monitor, Progress, random::generator};
use qdiff_graph::{Error, MaxFlow};

type Pair = (f32, f32);

fn petgraph_flow(terminals: &[Pair], edges: &[(u32, u32)], capacities: &[Pair]) -> f64 {
    let (source, sink) = (terminals.len() as u32, terminals.len() as u32 + 1);
    let ties = (0..).zip(terminals).flat_map(|(n, it)| [(source, n, it.0), (n, sink, it.1)]);
    let arcs = edges.iter().zip(capacities).flat_map(|(&(a, b), it)| [(a, b, it.0), (b, a, it.1)]);
    let whole = ties.chain(arcs).filter(|arc| arc.0 != arc.1).map(|(a, b, c)| (a, b, c as u32));
    let graph = Graph::<(), u32>::from_edges(whole);
    f64::from(ford_fulkerson(&graph, source.into(), sink.into()).0)
}

fn capacity_of(side: &[bool], terminals: &[Pair], edges: &[(u32, u32)], pairs: &[Pair]) -> f64 {
    let ties = side.iter().zip(terminals).map(|(&source, it)| if source { it.1 } else { it.0 });
    let arcs =
        edges.iter().zip(pairs).map(|(&(a, b), it)| match (side[a as usize], side[b as usize]) {
            (true, false) => it.0,
            (false, true) => it.1,
            _ => 0.0,
        });
    ties.chain(arcs).map(f64::from).sum()
}

fn pairs(len: usize) -> impl Strategy<Value = Vec<Pair>> {
    let capacity = || (-6..12i8).prop_map(|value| f32::from(value.max(0)));
    vec((capacity(), capacity()), len)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn flow_equals_petgraphs_and_the_cut_in_a_reused_solver(
        (edges, problems) in (1..40u32, 0..120usize).prop_flat_map(|(nodes, edges)| {
            (vec((0..nodes, 0..nodes), edges), vec((pairs(nodes as usize), pairs(edges)), 3))
        })
    ) {
        let mut solver = MaxFlow::new(problems[0].0.len(), &edges).unwrap();
        for (terminals, capacities) in &problems {
            let cut = solver.solve(|node| terminals[node], |edge| capacities[edge]).unwrap();
            prop_assert_eq!(cut.flow, petgraph_flow(terminals, &edges, capacities));
            prop_assert_eq!(cut.flow, capacity_of(cut.source_side, terminals, &edges, capacities));
        }
    }
}

#[test]
fn flow_fills_the_cut_on_a_mesh_with_long_paths() {
    let side = 80;
    let steps = (0..side * side).flat_map(|node| [1, side, side + 1].map(|it| (node, node + it)));
    let edges: Vec<_> = steps.filter(|edge| edge.1 < side * side).collect();
    let mut solver = MaxFlow::new((side * side) as usize, &edges).unwrap();
    let random = &mut generator(0, 0);
    for smoothing in [0.05, 0.2, 0.5, 5.0] {
        let mut draw = |len, scale: f32| -> Vec<Pair> {
            (0..len)
                .map(|_| (scale * random.random::<f32>(), scale * random.random::<f32>()))
                .collect()
        };
        let (terminals, pairs) = (draw((side * side) as usize, 1.0), draw(edges.len(), smoothing));
        let cut = solver.solve(|node| terminals[node], |edge| pairs[edge]).unwrap();
        let capacity = capacity_of(cut.source_side, &terminals, &edges, &pairs);
        approx::assert_relative_eq!(cut.flow, capacity, max_relative = 1e-6);
    }
}

#[test]
fn ties_and_empty_graphs_leave_the_source_alone() {
    let mut solver = MaxFlow::new(2, &[(0, 1)]).unwrap();
    let cut = solver.solve(|node| [(1.0, 0.0), (0.0, 1.0)][node], |_| (1.0, 1.0)).unwrap();
    assert_eq!((cut.flow, cut.source_side), (1.0, &[false, false][..]));
    let mut solver = MaxFlow::new(0, &[]).unwrap();
    assert_eq!(solver.solve(|_| (1.0, 1.0), |_| (1.0, 1.0)).unwrap().flow, 0.0);
}

#[test]
fn bad_input_is_named() {
    let message = MaxFlow::new(2, &[(0, 2)]).unwrap_err().to_string();
    assert_eq!(message, "node index 2 is out of range: there are 2 nodes");
    assert!(matches!(MaxFlow::new(usize::MAX, &[]), Err(Error::Setting { .. })));
    let mut solver = MaxFlow::new(2, &[(0, 1)]).unwrap();
    for bad in [-1.0, f32::NAN, f32::INFINITY] {
        let error = solver.solve(|_| (0.0, bad), |_| (1.0, 1.0)).unwrap_err();
        assert!(matches!(error, Error::Capacity { owner: "node", index: 0, .. }));
        let error = solver.solve(|_| (0.0, 1.0), |_| (bad, 1.0)).unwrap_err();
        assert!(matches!(error, Error::Capacity { owner: "edge", index: 0, .. }));
    }
}

#[test]
fn a_search_can_be_cancelled() {
    struct Stop;
    impl Progress for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let mut solver = MaxFlow::new(1, &[]).unwrap().monitor(Monitor::new(Stop));
    assert!(matches!(solver.solve(|_| (1.0, 0.0), |_| (0.0, 0.0)), Err(Error::Cancelled(_))));
}
