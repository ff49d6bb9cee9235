//! Checks that the GPUs agree with the CPU on simulated cells, and then times both.
//!
//! `gpu-check --quick` stops after the agreement, which suits `compute-sanitizer`.

mod agreement;

use std::{env, error::Error, process::ExitCode, time::Instant};

use qdiff_core::{Backend, Cells, Cpu, Expression, Kernel, Normalization};
use qdiff_cuda::Cuda;
use qdiff_sim::CellSimulator;

use crate::agreement::{compare_graphs, compare_queries, worst_weight_gap};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Cells, genes and non-zeros a cell.
type Shape = (usize, usize, f64);

fn main() -> ExitCode {
    let result = match &env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => check().and_then(|cuda| time(&cuda)),
        [flag] if flag == "--quick" => check().map(drop),
        _ => Err("usage: gpu-check [--quick]".into()),
    };
    result.map_or_else(
        |error| {
            eprintln!("gpu-check: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn simulate((cells, genes, per_cell): Shape) -> Result<Expression> {
    let counts = CellSimulator::new(cells, genes).genes_per_cell(per_cell).simulate()?.counts;
    Ok(Expression::from_counts(counts, Normalization::default())?)
}

fn check() -> Result<Cuda> {
    let start = Instant::now();
    let cuda = Cuda::new()?;
    println!("{} opened in {:.3} s", cuda.name(), start.elapsed().as_secs_f64());
    println!("{}, {} threads", Cpu::default().name(), rayon::current_num_threads());

    let cases = [
        ("sparse", (301, 3001, 200.0), 1.2, usize::MAX),
        ("dense", (131, 499, 450.0), 2.0, usize::MAX),
        ("Gaussian", (257, 1000, 100.0), 1.0, usize::MAX),
        ("larger than the memory", (150, 1500, 200.0), 1.2, 400_000),
    ];
    for (name, shape, q, memory) in cases {
        let (cells, cuda) = (simulate(shape)?, cuda.clone().memory_limit(memory));
        let kernel = Kernel::paper().q(q);
        let metric = kernel.metric(&cells)?;
        compare_queries(&cuda, &Cells::from(&cells), metric, 37)?;
        let gap = compare_graphs(&cuda, &kernel, &cells)?;
        println!("{name}: all queries agree, and weights differ by at most {gap:.1e}");
    }
    Ok(cuda)
}

fn time(cuda: &Cuda) -> Result<()> {
    println!("The exact graph, k = 16, with transfers:");
    for (shape, repeats) in [((6894, 58_870, 3000.0), 3), ((100_000, 30_000, 2000.0), 1)] {
        let cells = simulate(shape)?;
        let per_cell = cells.matrix().n_nonzero() / cells.n_cells();
        println!("{} x {}, {per_cell} non-zeros a cell", shape.0, shape.1);
        let mut graphs = Vec::new();
        for (name, kernel) in
            [("GPU", Kernel::paper().backend(cuda.clone())), ("CPU", Kernel::paper())]
        {
            let mut fastest = f64::INFINITY;
            for repeat in 0..repeats {
                let start = Instant::now();
                let graph = kernel.graph(&cells)?;
                fastest = fastest.min(start.elapsed().as_secs_f64());
                graphs.extend((repeat == 0).then_some(graph.affinities));
            }
            println!("  {name}: {fastest:.3} s");
        }
        println!("  weights differ by at most {:.1e}", worst_weight_gap(&graphs[0], &graphs[1])?);
    }
    Ok(())
}

#[test]
fn the_quick_check_passes() -> Result<()> {
    check().map(drop)
}
