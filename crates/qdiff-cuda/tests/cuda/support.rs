use ndarray::Array2;
use qdiff_core::{Cells, Expression, Matrix, Metric, Normalization};
use qdiff_cuda::Cuda;
use qdiff_sim::CellSimulator;

use crate::agreement::compare_queries;

pub(crate) fn all_cards() -> Cuda {
    Cuda::new().unwrap()
}

pub(crate) fn first_card() -> Cuda {
    Cuda::with_cards(&all_cards().cards()[..1]).unwrap()
}

pub(crate) fn from_rows(rows: &Array2<f32>) -> Expression {
    Expression::from_log(Matrix::from_dense(rows.view()).unwrap())
}

pub(crate) fn simulate(cells: usize, genes: usize, per_cell: f64) -> Expression {
    let simulator = CellSimulator::new(cells, genes).genes_per_cell(per_cell);
    Expression::from_counts(simulator.simulate().unwrap().counts, Normalization::default()).unwrap()
}

#[track_caller]
pub(crate) fn check(cuda: &Cuda, cells: &Expression, (q, phi): (f64, f64), count: usize) {
    compare_queries(cuda, &Cells::from(cells), Metric::new(q, phi).unwrap(), count).unwrap();
}
