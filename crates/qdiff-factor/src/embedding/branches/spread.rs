//! Labelling the cells near forks from the cores of the branches.

use std::collections::VecDeque;

use qdiff_core::{AffinityGraph, Monitor, Result, memory};

use super::Division;

const MAX_SWEEPS: usize = 100;

/// Sweeps stop when no chance changes by more than this.
const TOLERANCE: f64 = 1e-3;

/// Gives each cell the core that a random walk from it most often reaches first.
///
/// Outside the cores those chances equal their mean over a cell's neighbours, which Gauss-Seidel
/// sweeps bring about.
pub(super) fn spread_labels(
    graph: &AffinityGraph,
    Division { cores, count, .. }: &Division,
    monitor: &Monitor,
) -> Result<Vec<u32>> {
    let unsure = outward_from_cores(graph, cores);
    let advice = "ask for longer or larger branches";
    memory::ensure((unsure.len() * count) as u64, 8, "labelling branches", advice)?;
    let mut chances = vec![Vec::new(); cores.len()];
    let mut flows = vec![0.0; *count];
    for _ in 0..MAX_SWEEPS {
        let mut largest_change = 0f64;
        for &cell in &unsure {
            flows.fill(0.0);
            for (to, weight) in graph.neighbors(cell).map(|it| (it.0 as usize, f64::from(it.1))) {
                if let Some(core) = cores[to] {
                    flows[core as usize] += weight;
                }
                flows.iter_mut().zip(&chances[to]).for_each(|(flow, it)| *flow += weight * it);
            }
            let total: f64 = flows.iter().sum();
            chances[cell].resize(*count, 0.0);
            for (chance, flow) in chances[cell].iter_mut().zip(&flows) {
                largest_change = largest_change.max((flow / total - *chance).abs());
                *chance = flow / total;
            }
        }
        monitor.advance(1)?;
        if largest_change < TOLERANCE {
            break;
        }
    }
    let likeliest = |chances: Vec<f64>| {
        (0..).zip(chances).max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |best| best.0)
    };
    Ok(cores.iter().zip(chances).map(|(core, it)| core.unwrap_or_else(|| likeliest(it))).collect())
}

/// The cells outside the cores, breadth first, so that each has a labelled neighbour in its turn.
fn outward_from_cores(graph: &AffinityGraph, cores: &[Option<u32>]) -> Vec<usize> {
    let mut is_reached: Vec<bool> = cores.iter().map(Option::is_some).collect();
    let mut queue: VecDeque<usize> = (0..cores.len()).filter(|&cell| is_reached[cell]).collect();
    let mut order = Vec::new();
    while let Some(cell) = queue.pop_front() {
        for next in graph.neighbors(cell).map(|edge| edge.0 as usize) {
            if !std::mem::replace(&mut is_reached[next], true) {
                order.push(next);
                queue.push_back(next);
            }
        }
    }
    order
}
