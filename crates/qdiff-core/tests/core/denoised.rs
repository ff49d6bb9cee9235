//! The default graph, and what is built on it.

use ndarray::Array2;
use proptest::prelude::*;
use qdiff_core::{CellGraph, Error, Expression, Grid, InnerBandwidth, Kernel, Search};
use qdiff_sim::CellSimulator;

use crate::{
    naive,
    support::{any_q, awkward_cells, from_rows, on_threads, seeded, simulate},
};

fn max_degree(graph: &CellGraph) -> usize {
    graph.affinities.offsets().windows(2).map(|ends| ends[1] - ends[0]).max().unwrap()
}

fn purity(graph: &CellGraph, types: &[u32]) -> f64 {
    let pure = graph.affinities.edges().filter(|&(a, b, _)| types[a as usize] == types[b as usize]);
    pure.count() as f64 / graph.affinities.n_edges() as f64
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn each_cell_has_k_neighbours_at_their_true_distance(
        cells in awkward_cells(),
        q in any_q(),
        k in 1..20usize,
        search in prop_oneof![Just(Search::Exact), Just(Search::Landmark)],
        landmarks in 8..100usize,
    ) {
        let graph = Kernel::default().q(q).neighbors(k).search(search).landmarks(landmarks).graph(&cells)?;
        let x = naive::dense(&cells);
        let expected = naive::separations(&x, &x, q, graph.metric.inner_bandwidth()).sqrt();
        for (cell, row) in graph.distances.outer_iterator().enumerate() {
            prop_assert_eq!(row.nnz(), k.min(cells.n_cells() - 1));
            for (other, &distance) in row.iter() {
                let wanted = expected[[cell, other]];
                prop_assert!(other != cell && (f64::from(distance) - wanted).abs() <= 1e-6 * wanted);
                let weight = graph.affinities.as_sprs().get(cell, other).copied();
                prop_assert!(weight.is_some_and(|it| it > 0.18 && it <= 1.0), "{weight:?}");
            }
        }
        prop_assert!(graph.coordinates.unwrap().iter().all(|it| it.is_finite()));
    }
}

#[test]
fn at_q_1_the_coordinates_are_those_of_principal_components() {
    // Dense cells on a plane: no depth to correct, and distances that two coordinates can hold.
    let rows = Array2::from_shape_fn((900, 40), |(cell, gene)| {
        let (u, v, gene) = ((cell % 30) as f32, (cell / 30) as f32, gene as f32);
        100.0 + u * gene.sin() + 0.5 * v * gene.cos()
    });
    let (cells, kernel) = (from_rows(&rows), Kernel::default().q(1.0));
    let expected = kernel.separations(&cells).unwrap();
    for kernel in [kernel.clone(), kernel.search(Search::Landmark).landmarks(600)] {
        let places = kernel.coordinates(&cells).unwrap().mapv(f64::from);
        let found = naive::separations(&places, &places, 1.0, 1.0);
        let (found, expected) =
            (&found / found.mean().unwrap(), &expected / expected.mean().unwrap());
        let error = (found - expected).abs().mean().unwrap();
        assert!(error < 0.05, "{error}");
    }
}

#[test]
fn there_are_no_hubs_where_the_paper_has_them() {
    let (cells, types) = simulate(CellSimulator::new(1500, 8000).types(4).depth_spread(10.0));
    let (ours, paper) =
        (Kernel::default().graph(&cells).unwrap(), Kernel::paper().graph(&cells).unwrap());
    let degrees = [&ours, &paper].map(max_degree);
    assert!(degrees[0] < 100 && degrees[1] > 400, "{degrees:?}");
    assert!(purity(&ours, &types) > 0.99);
}

#[test]
fn neighbours_do_not_follow_depth() {
    let (cells, _) = simulate(CellSimulator::new(1000, 8000).types(1).depth_spread(10.0));
    let depth = |cell: u32| (cells.matrix().row(cell as usize).len() as f64).ln();
    let gap = |pairs: Vec<(u32, u32)>| {
        pairs.iter().map(|&(a, b)| (depth(a) - depth(b)).abs()).sum::<f64>() / pairs.len() as f64
    };
    let graph = Kernel::default().graph(&cells).unwrap().affinities;
    let ratio = gap(graph.edges().map(|it| (it.0, it.1)).collect())
        / gap((1..1000).map(|it| (it - 1, it)).collect());
    assert!(ratio > 0.8, "{ratio}");
}

#[test]
fn the_reported_recall_is_near_the_true_one_at_any_thread_count() {
    let (cells, _) = simulate(CellSimulator::new(16_000, 400).genes_per_cell(100.0).types(1));
    let kernel = Kernel::default().landmarks(128);
    let indexed = on_threads(2, || kernel.graph(&cells).unwrap());
    let exact = kernel.clone().search(Search::Exact).graph(&cells).unwrap();
    let found = exact
        .distances
        .iter()
        .filter(|it| indexed.distances.get(it.1.0 as usize, it.1.1 as usize).is_some());
    let overlap = found.count() as f64 / exact.distances.nnz() as f64;

    let recall = indexed.landmark_search.unwrap().recall;
    assert!(
        (0.5..0.99).contains(&recall) && (recall - overlap).abs() < 0.15,
        "{recall} for {overlap}"
    );
    assert!(exact.landmark_search.is_none());
    assert_eq!(indexed, on_threads(1, || kernel.graph(&cells).unwrap()));
}

#[test]
fn new_cells_get_their_type_whatever_comes_with_them() {
    let (all, types) = simulate(CellSimulator::new(900, 4000).types(6).depth_spread(6.0));
    let select =
        |cells: std::ops::Range<u32>| all.select_cells(&cells.collect::<Vec<_>>()).unwrap();
    let (reference, kernel) = (select(0..700), Kernel::default());
    let graph = kernel.graph(&reference).unwrap();
    let labels: Vec<_> = types[..700].iter().map(|&it| (it != 5).then_some(it)).collect();

    let mapping = kernel.map(&graph, &reference, &select(700..900)).unwrap();
    for (found, &wanted) in mapping.transfer(&labels).unwrap().into_iter().zip(&types[700..]) {
        assert_eq!(
            found.filter(|it| it.confidence > 0.5).map(|it| it.label),
            (wanted != 5).then_some(wanted)
        );
    }
    let alone = kernel.map(&graph, &reference, &select(700..701)).unwrap();
    assert_eq!(alone.affinities.indices(), mapping.affinities.outer_view(0).unwrap().indices());
}

#[test]
fn mapping_refuses_what_does_not_match() {
    let eye = |n| from_rows(&Array2::eye(n));
    let (cells, kernel) = (eye(20), Kernel::default());
    let graph = kernel.graph(&cells).unwrap();
    let fewer: Expression = cells.select_cells(&[0, 1]).unwrap();
    assert!(matches!(
        kernel.map(&graph, &cells, &eye(3)),
        Err(Error::Mismatch { what: "genes", .. })
    ));
    assert!(matches!(kernel.map(&graph, &fewer, &cells), Err(Error::Mismatch { .. })));
    assert!(matches!(
        kernel.map(&graph, &cells, &fewer).unwrap().transfer(&[None]),
        Err(Error::Mismatch { .. })
    ));
    let paper = Kernel::paper().graph(&cells).unwrap();
    assert!(matches!(kernel.map(&paper, &cells, &cells), Err(Error::Unsupported(_))));
}

#[test]
fn tuning_prefers_a_bandwidth_that_keeps_the_signal() {
    // Every gene is non-zero, and carries the cell's place on a line under heavy-tailed noise.
    let noise =
        |cell: usize, gene: usize| (((cell * 7919 + gene * 104_729) % 1009) as f32 * 0.77).tan();
    let rows = Array2::from_shape_fn((300, 200), |(cell, gene)| {
        (cell as f32 / 60.0 + gene as f32).sin() + 0.2 * noise(cell, gene) + 1e-3
    });
    let grid = Grid { q: vec![1.0, 2.0], inner_bandwidth: vec![InnerBandwidth::Fixed(0.5)] };
    let tuning = Kernel::default().tune(&from_rows(&rows), &grid).unwrap();
    assert_eq!(tuning.kernel.settings().q, 2.0);
    assert!(tuning.trials[0].agreement > 1.5 * tuning.trials[1].agreement, "{:?}", tuning.trials);

    let empty = Grid { q: Vec::new(), ..grid };
    assert!(matches!(
        Kernel::default().tune(&from_rows(&rows), &empty),
        Err(Error::Unsupported(_))
    ));
}
