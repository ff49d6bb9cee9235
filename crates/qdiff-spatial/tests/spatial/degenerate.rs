//! Odd input gets a right result or a clear error.

use ndarray::{Array2, array};
use qdiff_core::{Matrix, Monitor, Progress};
use qdiff_spatial::{
    Depths, Error, PatternSearch, ScGco, Status, TissueExpression, TissueGraph, Voronoi,
};

use crate::support::*;

/// Gene 0 is high in the first half of the cells.
fn step(cells: usize, genes: usize) -> Matrix {
    poisson((cells, genes), 0, |cell, gene| if gene == 0 && 2 * cell < cells { 12.0 } else { 3.0 })
}

#[test]
fn a_step_is_found_on_a_line_a_grid_and_doubled_positions() {
    let line = Array2::from_shape_fn((400, 2), |(cell, axis)| (cell * (axis + 1)) as f64);
    let doubled = grid(20).mapv(|value| (value / 2.0).floor());
    for coordinates in [line, grid(20), doubled] {
        assert_eq!(fit(&tissue(&coordinates), &step(400, 60)).significant(0.001), [0]);
    }
}

#[test]
fn a_single_gene_is_tested_at_equal_depths() {
    let found = fit(&tissue(&grid(20)), &step(400, 1));
    assert_eq!((found.depths, found.significant(1e-6)), (Depths::Equal, vec![0]));
    assert!(found.genes[0].n_permutations > 2000);
}

#[test]
fn too_small_a_tissue_is_drawn_but_not_tested() {
    let triangle = array![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
    let nowhere = Array2::from_elem((30, 2), f64::NAN);
    let cases =
        [(triangle, 3), (Array2::zeros((0, 2)), 0), (Array2::ones((30, 2)), 0), (nowhere, 0)];
    for (coordinates, found) in cases {
        let (tissue, counts) = (tissue(&coordinates), step(coordinates.nrows(), 2));
        assert_eq!(Voronoi::new(&tissue).unwrap().polygons().len(), coordinates.nrows());
        let data = TissueExpression::from_counts(&tissue, &counts).unwrap();
        assert_eq!(ScGco::default().fit(&data), Err(Error::TooFewCells { found, needed: 10 }));
    }
}

#[test]
fn cells_without_coordinates_keep_their_rows_and_change_nothing() {
    let (mut coordinates, counts) = (grid(20), step(400, 20));
    coordinates[(399, 1)] = f64::NAN;
    let with_gap = tissue(&coordinates);
    let data = TissueExpression::from_counts(&with_gap, &counts).unwrap();
    let found = ScGco::default().fit(&data).unwrap();
    let labels = found.segments(&data, 0).unwrap().labels;
    assert!(labels[399].is_none() && labels[0] > labels[398]);
    assert_eq!(Voronoi::new(&with_gap).unwrap().polygons()[399], [] as [[f64; 2]; 0]);

    let rest = tissue(&coordinates.slice(ndarray::s![..399, ..]).to_owned());
    assert_eq!(found, fit(&rest, &counts.select_cells(&(0..399).collect::<Vec<_>>()).unwrap()));
}

#[test]
fn odd_genes_get_a_status_and_stop_no_other() {
    let value = |(cell, gene): (usize, usize)| match gene {
        _ if cell == 7 => 0.0,
        0 => 0.0,
        1 => f32::from(cell == 0),
        2 => 5.0,
        3 => 9.0 * f32::from(cell < 50),
        _ => 20.0 - f32::from(cell == 0) - 9.0 * f32::from(cell < 50),
    };
    let counts = Matrix::from_dense(Array2::from_shape_fn((100, 5), value).view()).unwrap();
    let found = fit(&tissue(&grid(10)), &counts);
    let statuses: Vec<_> = found.genes.iter().map(|gene| gene.status).collect();
    assert_eq!(statuses[..3], [Status::TooSparse, Status::TooSparse, Status::Constant]);
    assert!(found.genes[..3].iter().all(|gene| gene.p_value() == 1.0 && gene.fdr == 1.0));
    assert_eq!(found.significant(0.05).len(), 2);
}

#[test]
fn no_genes_give_no_results_and_no_patterns() {
    let (tissue, counts) = (tissue(&grid(5)), step(25, 0));
    let data = TissueExpression::from_counts(&tissue, &counts).unwrap();
    let found = ScGco::default().fit(&data).unwrap();
    let patterns = PatternSearch::default().fit(&data, &found).unwrap();
    assert_eq!(
        (found.genes.len(), patterns.partition.n_clusters(), patterns.map.nrows()),
        (0, 0, 0)
    );
}

#[test]
fn errors_name_what_is_wrong() {
    let (small, counts) = (tissue(&grid(5)), step(25, 2));
    let data = TissueExpression::from_counts(&small, &counts).unwrap();
    let found = ScGco::default().fit(&data).unwrap();
    let negative = Matrix::from_dense(Array2::from_elem((25, 2), -1.0).view()).unwrap();
    let graph = TissueGraph::default;
    for (error, start) in [
        (graph().build(Array2::<f32>::zeros((3, 4)).view()).err(), "the coordinates have 4 dim"),
        (graph().build(array![[0.0, f64::INFINITY]].view()).err(), "cell 0 has the coordinate inf"),
        (graph().samples([0]).build(grid(2).view()).err(), "found 1 sample labels; expected 4"),
        (graph().longest_edge(f64::NAN).build(grid(2).view()).err(), "the longest edge is NaN"),
        (Voronoi::new(&tissue(&scatter(9, 3, 0))).err(), "the coordinates have 3 dim"),
        (Voronoi::new(&small).unwrap().borders(&[0]).err(), "found 1 labels; expected 25"),
        (TissueExpression::from_counts(&small, &step(9, 2)).err(), "found 9 cells in the matrix"),
        (TissueExpression::from_counts(&small, &negative).err(), "cell 0, gene 0 holds -1"),
        (data.clone().with_depths(&[-1.0; 25]).err(), "cell "),
        (ScGco::default().smoothing(-1.0).fit(&data).err(), "the smoothing is -1"),
        (ScGco::default().permutations(5).fit(&data).err(), "the number of permutations is 5"),
        (found.segments(&data, 2).err(), "gene index 2 is out of range"),
        (PatternSearch::default().fdr(2.0).fit(&data, &found).err(), "the FDR is 2"),
    ] {
        let message = error.unwrap().to_string();
        assert!(message.starts_with(start), "{message}");
    }
}

#[test]
fn every_long_job_can_be_cancelled() {
    struct Stop;
    impl Progress for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let (tissue, counts) = (tissue(&grid(10)), step(100, 5));
    let data = TissueExpression::from_counts(&tissue, &counts).unwrap();
    let found = ScGco::default().fit(&data).unwrap();
    for error in [
        TissueGraph::default().monitor(Monitor::new(Stop)).build(grid(3).view()).err(),
        ScGco::default().monitor(Monitor::new(Stop)).fit(&data).err(),
        PatternSearch::default().monitor(Monitor::new(Stop)).fit(&data, &found).err(),
    ] {
        assert!(matches!(error, Some(Error::Cancelled(_))));
    }
}

#[test]
fn genes_without_groups_still_spread_over_the_map() {
    let (tissue, counts) = (tissue(&grid(15)), step(225, 120));
    let data = TissueExpression::from_counts(&tissue, &counts).unwrap();
    let found = ScGco::default().fit(&data).unwrap();
    let map = PatternSearch::default().fdr(1.0).fit(&data, &found).unwrap().map;
    assert!(map.columns().into_iter().all(|axis| axis.std(0.0) > 0.5));
}
