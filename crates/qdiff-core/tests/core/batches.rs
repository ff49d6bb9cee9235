//! Graphs that are corrected for batches.

use ndarray::{Array2, Axis};
use proptest::prelude::*;
use qdiff_core::{AffinityGraph, Error, Expression, Kernel, Method, Normalization, Search};
use qdiff_sim::{CellSimulator, StudySimulator};

use crate::support::{awkward_cells, from_rows, on_threads, seeded, simulate};

struct Study {
    cells: Expression,
    types: Vec<u32>,
    batches: Vec<u32>,
}

fn study(n_batches: usize, private_types: usize, seed: u64) -> Study {
    let cells = CellSimulator::new(900, 2000).types(5).seed(seed);
    let study = StudySimulator::new(cells, n_batches).effect(0.3).private_types(private_types);
    let study = study.simulate().unwrap();
    let cells = Expression::from_counts(study.cells.counts, Normalization::default()).unwrap();
    Study { cells, types: study.cells.types, batches: study.donors }
}

/// The share of the edges at some cells that join two labels.
fn joining(graph: &AffinityGraph, labels: &[u32], is_counted: impl Fn(usize) -> bool) -> f64 {
    let ends = graph.edges().map(|(a, b, _)| (a as usize, b as usize));
    let edges: Vec<_> = ends.filter(|&(a, b)| is_counted(a) || is_counted(b)).collect();
    edges.iter().filter(|&&(a, b)| labels[a] != labels[b]).count() as f64 / edges.len() as f64
}

#[test]
fn batches_mix_and_types_do_not() {
    for (n_batches, search) in [(2, Search::Exact), (3, Search::Landmark), (15, Search::Exact)] {
        let Study { cells, types, batches } = study(n_batches, 0, 0);
        let kernel = Kernel::default().search(search).landmarks(400);
        let [before, after] = [kernel.clone(), kernel.batches(&batches)]
            .map(|it| it.graph(&cells).unwrap().affinities);
        let at_random = 1.0 - 1.0 / n_batches as f64;
        let mixing = [&before, &after].map(|it| joining(it, &batches, |_| true) / at_random);
        assert!(mixing[0] < 0.7 && mixing[1] > 0.8, "{n_batches}: {mixing:?}");
        assert!(joining(&after, &types, |_| true) < 0.01, "{n_batches}");
    }
}

#[test]
fn types_that_one_batch_has_stay_apart_even_from_each_other() {
    for (n_batches, seed) in [(2, 0), (2, 1), (4, 2)] {
        let Study { cells, types, batches } = study(n_batches, 2, seed);
        let graph = Kernel::default().batches(&batches).graph(&cells).unwrap().affinities;
        let lost = joining(&graph, &types, |cell| types[cell] < 2);
        let mixed = joining(&graph, &batches, |cell| types[cell] >= 2);
        assert!(lost < 0.01 && mixed > 0.4, "{n_batches} {seed}: {lost}, {mixed}");
    }
}

#[test]
fn a_shifted_copy_returns_to_the_original() {
    let original = Array2::from_shape_fn((300, 40), |(cell, gene)| {
        let scatter = ((cell * 40 + gene) as f32).powi(2).rem_euclid(97.0) / 97.0;
        10.0 + scatter + if gene % 4 == cell % 3 { 5.0 } else { 0.0 }
    });
    let copy = &original + Array2::from_shape_fn((1, 40), |(_, gene)| (gene % 5) as f32);
    let cells = from_rows(&ndarray::concatenate![Axis(0), original, copy]);
    let batches: Vec<u32> = (0..600).map(|cell| cell / 300).collect();
    let kernel = Kernel::default().q(1.0);
    let [before, after] = [kernel.clone(), kernel.batches(&batches)].map(|kernel| {
        let places = kernel.coordinates(&cells).unwrap();
        let (original, copy) = places.view().split_at(Axis(0), 300);
        (&original - &copy).pow2().sum().sqrt()
    });
    assert!(after < 0.1 * before, "{after} from {before}");
}

#[test]
fn batches_that_do_not_differ_do_no_harm() {
    let (cells, types) = simulate(CellSimulator::new(600, 2000).type_shares([10.0, 6.0, 3.0, 1.0]));
    let plain = Kernel::default().graph(&cells).unwrap().affinities;
    assert_eq!(Kernel::default().batches(&[7; 600]).graph(&cells).unwrap().affinities, plain);
    // Two halves, many small batches, and one of 12 cells beside one of all others.
    for batch_of in [|cell: u32| cell % 2, |cell| cell % 60, |cell| u32::from(cell % 50 == 0)] {
        let batches: Vec<u32> = (0..600).map(batch_of).collect();
        let graph = Kernel::default().batches(&batches).graph(&cells).unwrap().affinities;
        let [before, after] = [&plain, &graph].map(|it| joining(it, &types, |_| true));
        assert!(after < before + 0.01, "{after} from {before}");
    }
}

#[test]
fn neither_threads_nor_codes_change_the_graph() {
    let Study { cells, batches, .. } = study(3, 1, 0);
    let renamed: Vec<u32> = batches.iter().map(|it| u32::MAX - it).collect();
    let [one, other] = [(1, batches), (3, renamed)].map(|(threads, batches)| {
        on_threads(threads, || Kernel::default().batches(&batches).graph(&cells).unwrap())
    });
    assert!(one.affinities == other.affinities && one.coordinates == other.coordinates);
}

#[test]
fn what_cannot_be_corrected_is_refused() {
    let cells = simulate(CellSimulator::new(40, 1000)).0;
    let short = Kernel::default().batches(&[0, 1]).graph(&cells).unwrap_err();
    assert!(short.to_string().contains("batch labels"), "{short}");
    let paper = Kernel::new(Method::Paper).batches(&[0; 40]).graph(&cells);
    assert!(matches!(paper, Err(Error::Unsupported(_))));
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn any_batches_give_a_proper_graph(
        cells in awkward_cells(),
        codes in (1..100u32).prop_flat_map(|count| prop::collection::vec(0..count, 90)),
        k in 1..20usize,
    ) {
        let graph = Kernel::default().neighbors(k).batches(&codes[..cells.n_cells()]).graph(&cells)?;
        let wanted = k.min(cells.n_cells() - 1);
        prop_assert!(graph.distances.outer_iterator().all(|row| row.nnz() == wanted));
        prop_assert!(graph.affinities.edges().all(|(_, _, weight)| weight > 0.0 && weight <= 1.0));
        prop_assert!(graph.coordinates.unwrap().iter().all(|it| it.is_finite()));
    }
}
