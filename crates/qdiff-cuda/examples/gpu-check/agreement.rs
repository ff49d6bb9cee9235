//! Comparing the GPU with the CPU. The tests use this too.

use std::{collections::HashSet, error::Error};

use ndarray::Array2;
use qdiff_core::{AffinityGraph, Backend, Cells, Cpu, Expression, Kernel, Metric, Monitor};
use qdiff_cuda::Cuda;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const WEIGHT_TOLERANCE: f64 = 1e-3;

fn require_near(what: &str, at: (usize, usize), found: f64, wanted: f64, by: f64) -> Result<()> {
    if (found - wanted).abs() <= by {
        return Ok(());
    }
    Err(format!("{what} {at:?} is {found} on the GPU; expected {wanted}, to within {by}").into())
}

/// Holds each query to its stated error, against the CPU's separations in double precision.
pub(crate) fn compare_queries(
    cuda: &Cuda,
    cells: &Cells<'_>,
    metric: Metric,
    count: usize,
) -> Result<()> {
    let (n, silent) = (cells.n_cells(), &Monitor::default());
    let all: Vec<u32> = (0..n as u32).collect();
    let pairs: Vec<_> = all.iter().flat_map(|&i| all.iter().map(move |&j| (i, j))).collect();
    let exact = Cpu::default().prepare(cells, metric)?.pairs(&pairs, silent)?;
    let exact = Array2::from_shape_vec((n, n), exact)?;
    let typical = exact.mean().unwrap_or(0.0);
    let gpu = cuda.prepare(cells, metric)?;
    let bound = |i: usize, j: usize| gpu.rounding()[i] + gpu.rounding()[j] + 1e-14 * typical;

    // Out of order, and with a repeat.
    let rows: Vec<u32> = all.iter().rev().chain(all.first()).copied().collect();
    for ((row, j), &found) in gpu.block(&rows, &all, silent)?.indexed_iter() {
        let i = rows[row] as usize;
        let wanted = exact[[i, j]];
        require_near("block entry", (i, j), found, wanted, bound(i, j))?;
        require_near("block entry", (i, j), found, found.abs(), 0.0)?;
    }

    let listed: Vec<_> = pairs.iter().copied().step_by(1 + pairs.len() / 1500).collect();
    for (&(i, j), found) in listed.iter().zip(gpu.pairs(&listed, silent)?) {
        let at = (i as usize, j as usize);
        require_near("pair", at, found, exact[at], 1e-8 * exact[at])?;
    }

    let offsets: Vec<f64> = (0..n).map(|cell| typical * (cell % 7) as f64 / 20.0).collect();
    let nearest = gpu.nearest(count, Some(&offsets), silent)?;
    if nearest.cells().dim() != (n, count.min(n.saturating_sub(1))) {
        return Err(format!("the neighbours have the shape {:?}", nearest.cells().dim()).into());
    }
    for i in 0..n {
        let score = |j: usize| exact[[i, j]] - offsets[j];
        let mut best: Vec<f64> = (0..n).filter(|&j| j != i).map(score).collect();
        best.sort_by(f64::total_cmp);
        let slack = 2.0 * (0..n).map(|j| bound(i, j)).fold(0.0, f64::max);
        let mut seen = HashSet::from([i]);
        for ((j, found), best) in nearest.of(i).zip(best) {
            let j = j as usize;
            require_near("neighbour", (i, j), found, exact[[i, j]], bound(i, j))?;
            require_near("the score of neighbour", (i, j), score(j), best, slack)?;
            if !seen.insert(j) {
                return Err(format!("cell {i} lists itself, or cell {j} twice").into());
            }
        }
    }
    Ok(())
}

/// The largest difference in a weight between the kernel's graph on the GPU and on the CPU.
pub(crate) fn compare_graphs(cuda: &Cuda, kernel: &Kernel, cells: &Expression) -> Result<f64> {
    let on_gpu = kernel.clone().backend(cuda.clone()).graph(cells)?;
    worst_weight_gap(&on_gpu.affinities, &kernel.graph(cells)?.affinities)
}

/// The largest difference in a weight, if it is within the tolerance.
pub(crate) fn worst_weight_gap(gpu: &AffinityGraph, cpu: &AffinityGraph) -> Result<f64> {
    let weight = |graph: &AffinityGraph, (i, j)| {
        graph.as_sprs().get(i, j).map_or(0.0, |&weight| f64::from(weight))
    };
    gpu.edges().chain(cpu.edges()).try_fold(0.0, |worst: f64, (i, j, _)| {
        let at = (i as usize, j as usize);
        let (found, wanted) = (weight(gpu, at), weight(cpu, at));
        require_near("weight", at, found, wanted, WEIGHT_TOLERANCE)?;
        Ok(worst.max((found - wanted).abs()))
    })
}
