use ndarray::{Array2, Axis, array, concatenate};
use qdiff_core::{Error, Expression, Grid, InnerBandwidth, Kernel, Monitor, Progress, Search};
use qdiff_sim::CellSimulator;

use crate::support::{from_rows, simulate};

fn kernels() -> [Kernel; 4] {
    [
        Kernel::default(),
        Kernel::default().search(Search::Landmark).landmarks(8),
        Kernel::paper(),
        Kernel::paper().q(1.0),
    ]
}

fn some_cells() -> Array2<f32> {
    simulate(CellSimulator::new(80, 300)).0.matrix().to_dense().unwrap()
}

#[test]
fn tiny_and_blank_matrices_give_results() {
    let shapes = [(0, 0), (0, 3), (3, 0), (1, 1), (1, 4), (2, 1), (3, 3)];
    let matrices = shapes.into_iter().flat_map(|shape| [Array2::zeros(shape), Array2::ones(shape)]);
    for (rows, kernel) in matrices.flat_map(|rows| kernels().map(|kernel| (rows.clone(), kernel))) {
        let (cells, n) = (from_rows(&rows), rows.nrows());
        let graph = kernel.graph(&cells).unwrap();
        let filled = if rows.sum() > 0.0 { n } else { 0 };
        assert_eq!(graph.affinities.n_edges(), filled * filled.saturating_sub(1) / 2);
        assert!(graph.affinities.weights().iter().all(|&weight| weight == 1.0));
        assert_eq!(
            (graph.empty_cells.len(), graph.duplicate_cells),
            (n - filled, filled.saturating_sub(1))
        );
        assert_eq!(kernel.affinities(&cells).unwrap(), Array2::<f64>::ones((n, n)));
        assert_eq!(kernel.nearest(&cells).unwrap().n_neighbors(), n.saturating_sub(1));
        assert_eq!(kernel.coordinates(&cells).unwrap().nrows(), n);
        assert_eq!(kernel.tune(&cells, &Grid::default()).unwrap().trials.len(), 10);
        if graph.coordinates.is_some() {
            assert_eq!(kernel.map(&graph, &cells, &cells).unwrap().affinities.rows(), n);
        }
    }
}

#[test]
fn empty_cells_change_nothing() {
    let rows = some_cells();
    let padded = concatenate![Axis(0), Array2::zeros((30, 300)), rows];
    for kernel in kernels() {
        let (plain, graph) =
            (kernel.graph(&from_rows(&rows)).unwrap(), kernel.graph(&from_rows(&padded)).unwrap());
        assert!(graph.affinities.edges().eq(plain.affinities.edges().map(|(a, b, it)| (
            a + 30,
            b + 30,
            it
        ))));
        assert_eq!(graph.empty_cells, (0..30).collect::<Vec<_>>());
    }
}

#[test]
fn constant_genes_are_counted_and_leave_the_bandwidth_alone() {
    let rows = some_cells();
    let padded =
        concatenate![Axis(1), rows, Array2::zeros((80, 400)), Array2::from_elem((80, 400), 0.1)];
    for kernel in kernels() {
        let (plain, graph) =
            (kernel.graph(&from_rows(&rows)).unwrap(), kernel.graph(&from_rows(&padded)).unwrap());
        assert_eq!(
            (graph.metric, graph.constant_genes),
            (plain.metric, plain.constant_genes + 800)
        );
    }
}

#[test]
fn duplicates_are_neighbours_at_distance_zero() {
    let cells = from_rows(&some_cells());
    // Cell 0 gets more duplicates than any list holds, and cell 1 a single one.
    let chosen: Vec<u32> = (0..80).chain([1]).chain([0; 70]).collect();
    for kernel in kernels() {
        let graph = kernel.graph(&cells.select_cells(&chosen).unwrap()).unwrap();
        assert_eq!(graph.duplicate_cells, 71);
        assert_eq!(
            (graph.distances.get(1, 80), graph.affinities.as_sprs().get(1, 80)),
            (Some(&0.0), Some(&1.0))
        );
    }
}

#[test]
fn ties_go_to_the_earlier_cell() {
    let cells =
        from_rows(&array![[1.0], [2.0], [2.0], [2.0], [2.0], [2.0], [2.0], [2.0], [2.0], [2.0]]);
    let nearest = Kernel::paper().neighbors(2).nearest(&cells).unwrap();
    assert_eq!(nearest.cells().select(Axis(0), &[0, 1, 9]), array![[1, 2], [2, 3], [1, 2]]);
}

#[test]
fn bad_settings_are_named() {
    let cells = from_rows(&Array2::eye(4));
    let problem = |kernel: Kernel| kernel.graph(&cells).unwrap_err().to_string();
    for q in [0.99, 2.01, f64::NAN] {
        assert!(problem(Kernel::default().q(q)).starts_with("q is"));
    }
    for bandwidth in [0.0, -1.0, f64::NAN, f64::INFINITY] {
        assert!(
            problem(Kernel::paper().inner_bandwidth(InnerBandwidth::Fixed(bandwidth)))
                .contains("inner")
        );
        assert!(problem(Kernel::paper().outer_bandwidth(bandwidth)).contains("outer"));
    }
    assert!(
        problem(Kernel::default().inner_bandwidth(InnerBandwidth::Quantile(1.5)))
            .contains("quantile")
    );
    assert!(problem(Kernel::default().neighbors(0)).contains("neighbours"));
    assert!(problem(Kernel::default().landmarks(1)).contains("landmarks"));
    assert!(problem(Kernel::paper().max_entries(3)).contains("cap"));
    assert!(problem(Kernel::paper().search(Search::Landmark)).contains("exact"));
    assert!(problem(Kernel::default().max_entries(99)).contains("paper"));
}

#[test]
fn extreme_settings_give_results() {
    let cells = from_rows(&some_cells());
    for kernel in kernels() {
        let all = kernel.clone().neighbors(usize::MAX).graph(&cells).unwrap();
        assert_eq!((all.n_neighbors, all.affinities.n_edges()), (79, 80 * 79 / 2));
        let blunt = kernel.inner_bandwidth(InnerBandwidth::Fixed(1e13)).graph(&cells).unwrap();
        assert!(blunt.affinities.n_edges() >= 80 * 15 / 2 && blunt.duplicate_cells == 0);
    }
}

#[test]
fn a_monitor_can_cancel() {
    struct Stop;
    impl Progress for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let cells: Expression = from_rows(&some_cells());
    for kernel in kernels() {
        assert!(matches!(
            kernel.monitor(Monitor::new(Stop)).graph(&cells),
            Err(Error::Cancelled(_))
        ));
    }
}
