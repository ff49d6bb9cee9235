//! Groups of linked cells that stand in for their members.

use std::borrow::Cow;

use ndarray::{Array2, Axis};
use qdiff_core::{AffinityGraph, Monitor, Result};
use rayon::prelude::*;

use super::walk::{Walk, with_self_edge};

/// Cells are placed by a walk long enough for about this share of them to leave their landmark.
const LEAVING: f64 = 0.5;
const MAX_STEPS: f64 = 64.0;

pub(super) struct Landmarks {
    of_cell: Vec<u32>,
    walk: Walk,
    steps: usize,
}

impl Landmarks {
    /// `count` landmarks and the affinities among them, or with no more cells than that, the
    /// affinities among the cells. The graph must have fewer than `count` pieces.
    pub(super) fn find(
        graph: &AffinityGraph,
        count: usize,
        monitor: &Monitor,
    ) -> Result<(Option<Self>, Array2<f64>)> {
        let n = graph.n_cells();
        if n <= count {
            let mut affinities = Array2::zeros((n, n));
            for (cell, mut row) in affinities.rows_mut().into_iter().enumerate() {
                with_self_edge(graph, cell).for_each(|(to, weight)| row[to as usize] = weight);
            }
            return Ok((None, affinities));
        }
        monitor.begin("Finding landmarks", (n - count) as u64);
        let (of_cell, walk) = (merge_down(graph, count, monitor)?, Walk::on(graph));
        let leaving = |cell| -> f64 {
            let steps = walk.steps_from(cell).iter();
            steps
                .filter(|it| of_cell[it.0 as usize] != of_cell[cell])
                .map(|it| f64::from(it.1))
                .sum()
        };
        let steps = (LEAVING * n as f64 / (0..n).map(leaving).sum::<f64>()).round();
        let landmarks = Self { steps: steps.abs().clamp(1.0, MAX_STEPS) as usize, of_cell, walk };
        let affinities = landmarks.affinities(graph, count, &monitor.uncounted())?;
        Ok((Some(landmarks), affinities))
    }

    /// The flow from each landmark's cells to any cell, and on to each landmark.
    fn affinities(
        &self,
        graph: &AffinityGraph,
        count: usize,
        monitor: &Monitor,
    ) -> Result<Array2<f64>> {
        let mut members = vec![Vec::new(); count];
        for (cell, &landmark) in self.of_cell.iter().enumerate() {
            members[landmark as usize].push(cell);
        }
        let mut affinities = Array2::zeros((count, count));
        let rows: Vec<_> = affinities.rows_mut().into_iter().zip(members).collect();
        rows.into_par_iter().try_for_each(|(mut row, members)| {
            let mut flows: Vec<_> =
                members.into_iter().flat_map(|cell| with_self_edge(graph, cell)).collect();
            flows.sort_by_key(|flow| flow.0);
            for flows in flows.chunk_by(|a, b| a.0 == b.0) {
                let flow: f64 = flows.iter().map(|it| it.1).sum();
                for &(to, chance) in self.walk.steps_from(flows[0].0 as usize) {
                    row[self.of_cell[to as usize] as usize] += flow * f64::from(chance);
                }
            }
            monitor.advance(1)
        })?;
        Ok(affinities)
    }

    /// Puts each cell at the mean of the landmarks that a short walk from it ends in.
    pub(super) fn place_cells(
        &self,
        points: &Array2<f32>,
        monitor: &Monitor,
    ) -> Result<Array2<f32>> {
        monitor.begin("Placing cells", self.steps as u64);
        let landmarks: Vec<usize> = self.of_cell.iter().map(|&it| it as usize).collect();
        (0..self.steps).try_fold(points.select(Axis(0), &landmarks), |cells, _| {
            monitor.advance(1)?;
            Ok(self.walk.average(&cells))
        })
    }
}

/// Merges linked cells into `count` connected groups of like size, and gives each cell's group.
///
/// A rare population that is weakly linked to the rest merges within itself, so it keeps
/// landmarks of its own, which a random sample would not give it.
fn merge_down(graph: &AffinityGraph, count: usize, monitor: &Monitor) -> Result<Vec<u32>> {
    let mut of_cell: Vec<u32> = (0..graph.n_cells() as u32).collect();
    let mut sizes = vec![1; graph.n_cells()];
    let mut level = Cow::Borrowed(graph);
    loop {
        let groups;
        (groups, sizes) = merge_once(&level, sizes, count);
        monitor.advance((groups.len() - sizes.len()) as u64)?;
        for group in &mut of_cell {
            *group = groups[*group as usize];
        }
        if sizes.len() <= count {
            return Ok(of_cell);
        }
        // Scaled so that no sum overflows and no edge vanishes.
        let largest = level.weights().iter().copied().fold(0.0, f32::max);
        let edges = level.edges().map(|(a, b, weight)| {
            (groups[a as usize], groups[b as usize], (weight / largest).max(f32::MIN_POSITIVE))
        });
        level = Cow::Owned(AffinityGraph::from_edges(sizes.len(), edges)?);
    }
}

/// From the smallest up, each node that is still alone joins the neighbour to which it is most
/// strongly linked per cell, until `count` groups are left. Gives the groups, and their sizes.
fn merge_once(level: &AffinityGraph, mut sizes: Vec<u32>, count: usize) -> (Vec<u32>, Vec<u32>) {
    let n = sizes.len();
    let mut order: Vec<usize> = (0..n).collect();
    order.sort_by_key(|&node| sizes[node]);
    let (mut leaders, mut is_alone) = ((0..n).collect::<Vec<_>>(), vec![true; n]);
    // Merging no more than a third leaves the larger nodes for later, which evens out the sizes.
    let mut merges = (n - count).min(n.div_ceil(3));
    for node in order {
        if merges == 0 || !is_alone[node] {
            continue;
        }
        let pulls = level.neighbors(node).map(|(neighbor, weight)| {
            let leader = leaders[neighbor as usize];
            (f64::from(weight) / f64::from(sizes[leader]), leader)
        });
        if let Some((_, leader)) = pulls.max_by(|a, b| a.0.total_cmp(&b.0)) {
            (leaders[node], is_alone[leader]) = (leader, false);
            sizes[leader] += std::mem::take(&mut sizes[node]);
            merges -= 1;
        }
    }
    let mut numbers = vec![0; n];
    for (number, leader) in (0..).zip((0..n).filter(|&node| sizes[node] > 0)) {
        numbers[leader] = number;
    }
    sizes.retain(|&size| size > 0);
    (leaders.into_iter().map(|leader| numbers[leader]).collect(), sizes)
}
