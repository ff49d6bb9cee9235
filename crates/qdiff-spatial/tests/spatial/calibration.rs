//! Where no gene is spatial, p-values are uniform.

use qdiff_core::{Expression, Normalization};
use qdiff_sim::{SimulatedTissue, TissueSimulator};
use qdiff_spatial::{ScGco, TissueExpression, TissueGraph};

use crate::support::*;

/// Depth varies tenfold across the tissue, and nothing else does.
fn sloping(depth: f64, seed: u64) -> SimulatedTissue {
    let simulator = TissueSimulator::new(800, 800).raised_genes(0).depth_gradient(10.0);
    simulator.depth(depth).seed(seed).simulate().unwrap()
}

#[test]
fn sparse_counts_on_shuffled_coordinates() {
    let data = TissueSimulator::new(800, 1000).depth(100.0).simulate().unwrap();
    Nulls::shuffled(&data.coordinates, &data.counts, 2000).assert_calibrated("sparse");
}

#[test]
fn a_gradient_in_depth_is_no_pattern() {
    for depth in [100.0, 5000.0] {
        let of_seed = |seed| {
            let data = sloping(depth, seed);
            fit(&tissue(&data.coordinates), &data.counts)
        };
        Nulls::pool(2000, of_seed).assert_calibrated(&format!("gradient at depth {depth}"));
    }
}

#[test]
fn nor_is_it_in_z_scores_that_hide_the_counts() {
    let of_seed = |seed| {
        let data = sloping(500.0, seed);
        let tissue = tissue(&data.coordinates);
        let logs = Expression::from_counts(data.counts, Normalization::default()).unwrap();
        let mut scaled = logs.matrix().to_dense().unwrap();
        for mut gene in scaled.columns_mut() {
            let (mean, deviation) = (gene.mean().unwrap(), gene.std(0.0).max(1e-6));
            gene.mapv_inplace(|value| (value - mean) / deviation);
        }
        let logs = Expression::from_log(qdiff_core::Matrix::from_dense(scaled.view()).unwrap());
        let found = ScGco::default().fit(&TissueExpression::from_log(&tissue, &logs).unwrap());
        found.inspect(|it| assert_eq!(it.depths, qdiff_spatial::Depths::Unknown)).unwrap()
    };
    Nulls::pool(2000, of_seed).assert_calibrated("z-scores");
}

#[test]
fn a_difference_between_samples_is_no_pattern() {
    let samples = (0..600).map(|cell| cell % 2);
    let tissue = TissueGraph::default().samples(samples).build(scatter(600, 2, 0).view()).unwrap();
    let mean = |cell: usize, gene: usize| [0.3, 3.0][(cell + gene) % 2];
    let of_seed = |seed| fit(&tissue, &poisson((600, 500), seed, mean));
    Nulls::pool(1500, of_seed).assert_calibrated("two samples");
}

#[test]
fn the_order_of_cells_that_share_positions_is_no_pattern() {
    // Each position holds a cell of each of two types, and the cells are sorted by type.
    let places = scatter(300, 2, 0);
    let tissue = tissue(&ndarray::concatenate![ndarray::Axis(0), places, places]);
    let mean = |cell: usize, gene: usize| [2.0, 3.0][(cell / 300 + gene) % 2];
    let found = fit(&tissue, &poisson((600, 200), 0, mean));
    assert_eq!(found.significant(0.05), [0usize; 0]);
}
