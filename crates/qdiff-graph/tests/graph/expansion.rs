//! Alpha-expansion against trying every labelling.

use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use qdiff_core::AffinityGraph;
use qdiff_graph::{AlphaExpansion, Error, Labelling};

const NODES: usize = 7;

/// Costs are small whole numbers, so that energies compare exactly.
#[derive(Debug)]
struct Problem {
    graph: AffinityGraph,
    data: Vec<Vec<f32>>,
    /// Labels are points of the plane, at city-block distances.
    points: Vec<(u8, u8)>,
}

impl Problem {
    fn distance(&self, a: usize, b: usize) -> f32 {
        let (a, b) = (self.points[a], self.points[b]);
        f32::from(a.0.abs_diff(b.0) + a.1.abs_diff(b.1))
    }

    fn energy(&self, label: impl Fn(usize) -> usize) -> f64 {
        let data = (0..NODES).map(|node| self.data[node][label(node)]);
        let edges = self.graph.edges();
        let edges = edges.map(|(a, b, w)| w * self.distance(label(a as usize), label(b as usize)));
        data.chain(edges).map(f64::from).sum()
    }

    fn minimum(&self) -> f64 {
        let labels = self.points.len();
        let energy = |code: usize| self.energy(|node| code / labels.pow(node as u32) % labels);
        (0..labels.pow(NODES as u32)).map(energy).fold(f64::INFINITY, f64::min)
    }

    fn solve(&self, cycles: usize) -> Labelling {
        let mut solver = AlphaExpansion::new(&self.graph).unwrap().max_cycles(cycles);
        let data = |node: usize, label: usize| self.data[node][label];
        solver.minimize(self.points.len(), data, |a, b| self.distance(a, b)).unwrap()
    }
}

fn problems(labels: usize) -> impl Strategy<Value = Problem> {
    let edges = vec((0..NODES as u32, 0..NODES as u32, (1..3u8).prop_map(f32::from)), 0..12);
    let data = vec(vec((-12..12i8).prop_map(f32::from), labels), NODES);
    (edges, data, vec((0..4u8, 0..4u8), labels)).prop_map(|(edges, data, points)| Problem {
        graph: AffinityGraph::from_edges(NODES, edges).unwrap(),
        data,
        points,
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    #[test]
    fn two_labels_give_the_minimum(problem in problems(2)) {
        prop_assert_eq!(problem.solve(1).energy, problem.minimum());
    }

    #[test]
    fn one_cycle_gives_the_minimum_of_convex_costs_on_a_line(mut problem in problems(4)) {
        problem.points = vec![(0, 0), (1, 0), (3, 0), (7, 0)];
        for costs in &mut problem.data {
            let reading = costs[0].abs() - 2.0;
            *costs = problem.points.iter().map(|it| (reading - f32::from(it.0)).powi(2)).collect();
        }
        prop_assert_eq!(problem.solve(1).energy, problem.minimum());
    }

    #[test]
    fn no_move_raises_the_energy_and_none_is_left_that_lowers_it(problem in problems(5)) {
        let found = problem.solve(100);
        prop_assert!(found.converged && found.trace.is_sorted_by(|a, b| a >= b));
        prop_assert_eq!(found.energy, problem.energy(|node| found.labels[node] as usize));
        for (alpha, set) in (0..5).flat_map(|alpha| (0..1 << NODES).map(move |set| (alpha, set))) {
            let moved = |node| if set >> node & 1 == 1 { alpha } else { found.labels[node] as usize };
            prop_assert!(problem.energy(moved) >= found.energy);
        }
    }
}

#[test]
fn costs_that_are_no_metric_are_refused() {
    let graph = AffinityGraph::from_edges(2, [(0, 1, 1.0)]).unwrap();
    let mut solver = AlphaExpansion::new(&graph).unwrap();
    let costs: [fn(usize, usize) -> f32; 4] = [
        |a, b| a.abs_diff(b).pow(2) as f32,
        |_, _| 1.0,
        |a, b| a.saturating_sub(b) as f32,
        |_, _| f32::NAN,
    ];
    for cost in costs {
        assert!(matches!(solver.minimize(3, |_, _| 0.0, cost), Err(Error::LabelCost { .. })));
    }
    let error = solver.minimize(2, |node, label| [0.0, f32::NAN][node * label], |_, _| 0.0);
    assert!(matches!(error, Err(Error::DataCost { node: 1, label: 1, .. })));
    assert!(matches!(solver.minimize(0, |_, _| 0.0, |_, _| 0.0), Err(Error::Setting { .. })));
}

#[test]
fn one_label_or_no_nodes_need_no_search() {
    for (nodes, labels) in [(3, 1), (0, 4)] {
        let mut solver =
            AlphaExpansion::new(&AffinityGraph::from_edges(nodes, []).unwrap()).unwrap();
        let found = solver.minimize(labels, |_, _| 2.0, |_, _| 0.0).unwrap();
        assert_eq!((found.labels, found.energy), (vec![0; nodes], 2.0 * nodes as f64));
        assert!(found.converged);
    }
}
