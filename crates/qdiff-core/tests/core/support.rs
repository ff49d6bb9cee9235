use ndarray::Array2;
use proptest::{prelude::*, test_runner::RngSeed};
use qdiff_core::{AffinityGraph, Expression, Matrix, Normalization, random::generator};
use qdiff_sim::CellSimulator;

pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

pub(crate) fn from_rows(rows: &Array2<f32>) -> Expression {
    Expression::from_log(Matrix::from_dense(rows.view()).unwrap())
}

pub(crate) fn simulate(simulator: CellSimulator) -> (Expression, Vec<u32>) {
    let cells = simulator.simulate().unwrap();
    (Expression::from_counts(cells.counts, Normalization::default()).unwrap(), cells.types)
}

/// Cells that are never empty, of every shape that the engine treats differently: sparse and
/// dense, one block of genes and several, any magnitude and sign, with exact and near duplicates.
pub(crate) fn awkward_cells() -> impl Strategy<Value = Expression> {
    let genes = prop_oneof![1..6usize, 20..70usize, 1000..1100usize, 2040..2060usize];
    let density = prop_oneof![Just(0.02), Just(0.3), Just(0.9)];
    let magnitude = prop_oneof![Just(1.0f32), Just(1e-12), Just(1e12)];
    (1..90usize, genes, density, magnitude, any::<[bool; 3]>(), any::<u64>()).prop_map(
        |(cells, genes, density, magnitude, [signed, whole, repeats], seed)| {
            let random = &mut generator(seed, 0);
            let mut rows = Array2::from_shape_fn((cells, genes), |(cell, gene)| {
                let value: f32 = random.random_range(1.0..6.0);
                let value = if whole { value.floor() } else { value };
                let sign = if signed && random.random() { -1.0 } else { 1.0 };
                if gene == cell % genes || random.random_bool(density) {
                    sign * magnitude * value
                } else {
                    0.0
                }
            });
            for cell in (1..cells).filter(|_| repeats) {
                let factor = [1.0, 1.0, 1.000_001, 1.001, 0.0, 0.0][random.random_range(0..6)];
                if factor > 0.0 {
                    let copy = &rows.row(random.random_range(0..cell.min(3))) * factor;
                    rows.row_mut(cell).assign(&copy);
                }
            }
            from_rows(&rows)
        },
    )
}

pub(crate) fn any_q() -> impl Strategy<Value = f64> {
    prop_oneof![Just(1.0), Just(1.0 + 1e-9), Just(1.02), Just(1.2), Just(2.0)]
}

/// The weights as a dense matrix, with ones on the diagonal.
pub(crate) fn with_diagonal(graph: &AffinityGraph) -> Array2<f64> {
    graph.as_sprs().to_dense().mapv(f64::from) + Array2::<f64>::eye(graph.n_cells())
}

/// The largest difference, which is infinite if there is a NaN.
pub(crate) fn worst_gap(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    assert_eq!(a.dim(), b.dim());
    (a - b)
        .iter()
        .map(|gap| if gap.is_nan() { f64::INFINITY } else { gap.abs() })
        .fold(0.0, f64::max)
}

pub(crate) fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
