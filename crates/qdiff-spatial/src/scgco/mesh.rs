//! The tissue graph renumbered by place, so that neighbours in space are neighbours in memory.

use qdiff_core::AffinityGraph;
use rayon::prelude::*;

use super::flow::Tile;
use crate::{Error, Result, TissueExpression};

/// Fewer cells have too few arrangements to tell a pattern from chance.
const FEWEST_CELLS: usize = 10;

/// The sum of a cell's weights: its degree in a triangulation.
const DEGREE: f32 = 6.0;

pub(crate) struct Mesh {
    pub(crate) graph: AffinityGraph,
    pub(crate) tiles: Vec<Tile>,
}

impl Mesh {
    pub(crate) fn new(data: &TissueExpression<'_>) -> Result<Self> {
        let mut places = vec![0; data.tissue.n_cells()];
        for (place, &cell) in (0..).zip(&data.cells) {
            places[cell as usize] = place;
        }
        let renumber = |(a, b, _)| [a, b].map(|cell: u32| places[cell as usize]);
        let pairs: Vec<_> = data.tissue.graph().edges().map(renumber).collect();
        let weights = balance(&pairs, data.cells.len());
        let edges = pairs.iter().zip(&weights).map(|(&[a, b], &weight)| (a, b, weight));
        let graph = AffinityGraph::from_edges(data.cells.len(), edges)?;

        // Cells at one position are often one cell listed twice. Their likeness is no evidence.
        let point = |place: usize| data.tissue.points[data.cells[place] as usize];
        let are_apart = |a, b| point(a) != point(b);
        let is_linked = |&a: &usize| graph.neighbors(a).any(|(b, _)| are_apart(a, b as usize));
        let found = (0..graph.n_cells()).filter(is_linked).take(FEWEST_CELLS).count();
        if found < FEWEST_CELLS {
            return Err(Error::TooFewCells { found, needed: FEWEST_CELLS });
        }
        let ranges: Vec<_> = data.samples.iter().cloned().flat_map(Tile::ranges).collect();
        let tiles = ranges.into_par_iter().map(|it| Tile::new(&graph, it, are_apart)).collect();
        Ok(Self { graph, tiles })
    }
}

/// Weights that add up to about [`DEGREE`] at every cell. Otherwise a cut would mostly tell
/// whether the extreme scores happen to lie at cells with few neighbours.
pub(super) fn balance<T: Copy + Into<u32>>(pairs: &[[T; 2]], n_cells: usize) -> Vec<f32> {
    let pairs = || pairs.iter().map(|pair| pair.map(|cell| cell.into() as usize));
    let mut weights = vec![1.0; pairs().len()];
    for _ in 0..10 {
        let mut sums = vec![0.0f32; n_cells];
        for ([a, b], weight) in pairs().zip(&weights) {
            sums[a] += weight;
            sums[b] += weight;
        }
        for ([a, b], weight) in pairs().zip(&mut weights) {
            *weight *= DEGREE / (sums[a] * sums[b]).sqrt();
        }
    }
    weights
}
