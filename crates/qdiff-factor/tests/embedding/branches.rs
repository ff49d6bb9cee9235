//! Branches and local dimension on shapes that are known.

use qdiff_factor::embedding::{Branches, Branching, Embedding, Phate, local_dimension};
use qdiff_sim::{CellSimulator, SimulatedCells, TreeSimulator};
use qdiff_stats::adjusted_rand_index;

use crate::support::*;

fn analyse(cells: &SimulatedCells) -> (Embedding, Branches) {
    let graph = graph_of_counts(cells.counts.clone());
    let embedding = Phate::default().fit(&graph).unwrap();
    let branches = Branching::default().fit(&graph, &embedding).unwrap();
    (embedding, branches)
}

#[test]
fn the_branches_of_trees_are_found() {
    let shapes: [(&[usize], usize); 4] =
        [(&[0, 0], 3), (&[0, 0, 0, 0], 5), (&[0, 0, 2, 2], 4), (&[0, 0, 1, 1, 2, 2], 5)];
    for (parents, n_tips) in shapes {
        for (n_cells, seed) in [(800, 10), (1400, 11)] {
            let tree = TreeSimulator::new(n_cells, 2000).parents(parents.iter().copied());
            let cells = tree.seed(seed).simulate().unwrap();
            let branches = analyse(&cells).1;
            let index = adjusted_rand_index(&branches.labels, &cells.types).unwrap();
            assert_eq!((branches.n_branches(), branches.tips.len()), (parents.len() + 1, n_tips));
            assert!(index >= 0.8, "{parents:?} with {n_cells} cells: {index}");
        }
    }
}

#[test]
fn a_line_and_a_cloud_are_one_branch() {
    for cells in [
        TreeSimulator::new(300, 1000).parents([]).simulate(),
        TreeSimulator::new(1200, 1000).parents([]).lengths([3.0]).simulate(),
        CellSimulator::new(600, 1000).types(5).continuum(true).simulate(),
        CellSimulator::new(600, 1000).types(1).simulate(),
    ] {
        let branches = analyse(&cells.unwrap()).1;
        assert_eq!((branches.n_branches(), branches.tips.len()), (1, 0));
    }
}

#[test]
fn a_loop_is_one_branch() {
    let ring = graph(200, (0..200).flat_map(|a| (1..4).map(move |by| (a, (a + by) % 200, 1.0))));
    let embedding = Phate::default().fit(&ring).unwrap();
    assert_eq!(Branching::default().fit(&ring, &embedding).unwrap().sizes, [200]);
}

#[test]
fn local_dimension_rises_at_a_fork() {
    let cells = TreeSimulator::new(700, 1000).parents([0, 0, 0]).simulate().unwrap();
    let dimensions = local_dimension(analyse(&cells).0.potential_coordinates.view(), 48).unwrap();
    let mean_where = |is_in: fn(f64) -> bool| {
        let pairs = dimensions.iter().zip(cells.positions.as_ref().unwrap());
        let chosen = pairs.filter(|it| is_in((it.1 - 1.0).abs())).map(|it| it.0);
        chosen.clone().sum::<f32>() / chosen.count() as f32
    };
    assert!(
        mean_where(|from_fork| from_fork < 0.1) > 1.3 * mean_where(|from_fork| from_fork > 0.5)
    );
}
