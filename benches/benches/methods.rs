//! The library's methods on simulated cells, small and large.

use criterion::{BatchSize, BenchmarkId, Criterion};
use qdiff::{Cpu, InstructionSet, prelude::*};

fn methods(criterion: &mut Criterion, n_cells: usize) {
    let simulator = CellSimulator::new(n_cells, 20_000);
    let counts = simulator.simulate().unwrap().counts;
    let normalize = |counts| Expression::from_counts(counts, Normalization::default()).unwrap();
    let cells = normalize(counts.clone());
    let graph = Kernel::default().graph(&cells).unwrap();

    let mut group = criterion.benchmark_group(format!("{n_cells} cells"));
    group.sample_size(10);
    group.bench_function("simulate", |it| it.iter(|| simulator.simulate()));
    group.bench_function("normalise", |it| {
        it.iter_batched(|| counts.clone(), normalize, BatchSize::LargeInput);
    });
    for set in InstructionSet::available() {
        let kernel = Kernel::paper().backend(Cpu::new(set).unwrap());
        group.bench_function(BenchmarkId::new("paper's graph", set), |it| {
            it.iter(|| kernel.graph(&cells));
        });
    }
    let kernel = Kernel::default();
    group.bench_function("default graph", |it| it.iter(|| kernel.graph(&cells)));
    group.bench_function("map", |it| it.iter(|| kernel.map(&graph, &cells, &cells)));
    group.bench_function("leiden", |it| it.iter(|| Leiden::default().fit(&graph.affinities)));
    group.bench_function("clustering", |it| {
        it.iter(|| Clustering::default().fit(&graph.affinities));
    });
    let groups: Vec<_> = simulator.simulate().unwrap().types.into_iter().map(Some).collect();
    group.bench_function("markers", |it| {
        it.iter(|| MarkerTest::default().genes(&cells, Groups::new(&groups)));
    });
    let smooth = qdiff::factor::programs::Method::Graph(&graph.affinities);
    group.bench_function("qnmf", |it| it.iter(|| Nmf::default().fit(&cells, smooth)));
    group.bench_function("qphate", |it| it.iter(|| Phate::default().fit(&graph.affinities)));
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    for n_cells in [500, 8000] {
        methods(&mut criterion, n_cells);
    }
    criterion.final_summary();
}
