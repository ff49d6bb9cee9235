use std::path::PathBuf;

use ndarray::Array2;
use qdiff_core::{Cpu, Expression, InstructionSet, Kernel, Normalization};
use qdiff_io::{ReadSettings, Scale};

use crate::{
    naive,
    support::{with_diagonal, worst_gap},
};

fn read(file: &str) -> qdiff_core::Matrix {
    let folder = PathBuf::from(std::env::var_os("QDIFF_DATA").expect("QDIFF_DATA is not set"));
    qdiff_io::read(
        folder.join(file),
        &ReadSettings::default().scale(Scale::Counts).cells_in(qdiff_io::Orientation::Rows),
    )
    .unwrap()
    .matrix
}

fn expression(file: &str) -> Expression {
    Expression::from_counts(read(file), Normalization::default()).unwrap()
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn the_authors_program_gives_the_same_affinities() {
    let cells = expression("expected/kernel_counts.csv");
    for (q, set) in [1.2, 1.02]
        .into_iter()
        .flat_map(|q| InstructionSet::available().into_iter().map(move |it| (q, it)))
    {
        let expected: Array2<f64> =
            read(&format!("expected/kernel_affinity_q{q}.csv")).to_dense().unwrap().mapv(f64::from);
        let graph = Kernel::paper()
            .q(q)
            .neighbors(4)
            .backend(Cpu::new(set).unwrap())
            .graph(&cells)
            .unwrap();
        assert!((graph.metric.inner_bandwidth() - 3.880_557_456).abs() < 1e-6);
        assert!(worst_gap(&with_diagonal(&graph.affinities), &expected) < 1e-5);
    }
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn real_cells_get_the_naive_weights() {
    let files = [
        ("cells/kang_ifnb.h5ad", 300, 1.2),
        ("cells/kang_ifnb.h5ad", 200, 1.0),
        ("cells/cellbench_5cl.h5ad", 150, 2.0),
        ("cells/hsmm_fpkm.h5ad", 120, 1.2),
        ("spatial/osmfish_cortex.h5ad", 1200, 1.2),
    ];
    for (file, n_cells, q) in files {
        let cells = expression(file).select_cells(&(0..n_cells).collect::<Vec<_>>()).unwrap();
        let expected = naive::affinities(&cells, q, 16, None);
        for set in InstructionSet::available() {
            let graph = Kernel::paper().q(q).backend(Cpu::new(set).unwrap()).graph(&cells).unwrap();
            let gap = worst_gap(&with_diagonal(&graph.affinities), &expected);
            assert!(gap < 1e-3, "{file}, {set}: {gap}");
        }
    }
}
