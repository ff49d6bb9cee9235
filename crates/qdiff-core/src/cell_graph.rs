use ndarray::Array2;
use rayon::prelude::*;
use sprs::CsMatI;

use crate::{
    AffinityGraph, Expression, Metric, Result, denoise::Atlas, neighbors::Neighbor,
    segments::offsets_of,
};

/// The graph that [`Kernel::graph`](crate::Kernel::graph) built, and how that went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CellGraph {
    /// The symmetric affinities `(K + K') / 2`: scanpy's connectivities.
    pub affinities: AffinityGraph,
    /// In each cell's row, the square root of the separation from each of its `k` neighbours:
    /// scanpy's distances. A duplicate is an explicit zero.
    pub distances: CsMatI<f32, u32, usize>,
    /// The denoised principal coordinates of each cell; zeros for an empty one. The paper's method
    /// needs none: see [`Kernel::coordinates`](crate::Kernel::coordinates).
    pub coordinates: Option<Array2<f32>>,
    /// The geometry, with the inner bandwidth that was chosen.
    pub metric: Metric,
    /// The `k` in effect, which is lower than asked where there are few cells.
    pub n_neighbors: usize,
    /// The cells without any gene. They have no edges.
    pub empty_cells: Vec<u32>,
    /// The number of cells that equal an earlier cell.
    pub duplicate_cells: usize,
    /// The number of genes that have one value in all cells, and so add nothing.
    pub constant_genes: usize,
    /// The number of cells that [`Kernel::max_entries`](crate::Kernel::max_entries) cut short.
    pub capped_cells: usize,
    /// The share of all weight that the cap dropped, estimated from up to 64 of those cells.
    pub dropped_weight: f64,
    /// How a landmark search went, or `None` if the search was exact.
    pub landmark_search: Option<LandmarkSearch>,
    pub(crate) atlas: Option<Atlas>,
}

/// How a landmark search went.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LandmarkSearch {
    /// The number of landmarks.
    pub landmarks: usize,
    /// The share found of the candidates that an exact search with the same landmarks gives,
    /// estimated on up to 256 cells.
    pub recall: f64,
}

/// A directed edge.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    pub(crate) cell: u32,
    pub(crate) weight: f32,
    pub(crate) distance: f32,
}

impl Link {
    pub(crate) fn new(to: Neighbor, weight: f64) -> Self {
        Self { cell: to.cell, weight: weight as f32, distance: to.separation.sqrt() as f32 }
    }
}

/// What a method found among the cells that are not empty.
pub(crate) struct Links {
    /// Each starts with the cell's `k` neighbours.
    pub(crate) rows: Vec<Vec<Link>>,
    k: usize,
    pub(crate) capped_cells: usize,
    pub(crate) dropped_weight: f64,
    pub(crate) landmark_search: Option<LandmarkSearch>,
    pub(crate) coordinates: Option<Array2<f32>>,
    pub(crate) atlas: Option<Atlas>,
}

impl Links {
    pub(crate) fn new(rows: Vec<Vec<Link>>, k: usize) -> Self {
        let (landmark_search, coordinates, atlas) = (None, None, None);
        Self { rows, k, capped_cells: 0, dropped_weight: 0.0, landmark_search, coordinates, atlas }
    }

    /// Puts the empty cells back. `positions` are those of the others.
    pub(crate) fn into_graph(
        mut self,
        metric: Metric,
        expression: &Expression,
        positions: &[u32],
        varying_genes: usize,
    ) -> Result<CellGraph> {
        let (n, k, matrix) = (expression.n_cells(), self.k, expression.matrix());
        self.rows.par_iter_mut().for_each(|row| {
            row[..k].sort_unstable_by_key(|link| link.cell);
            for link in row {
                link.cell = positions[link.cell as usize];
            }
        });
        let rows = || positions.iter().zip(&self.rows);
        let halves = rows()
            .flat_map(|(&cell, row)| row.iter().map(move |it| (cell, it.cell, it.weight / 2.0)));
        let distances = || {
            let offsets = offsets_of(matrix.rows().map(|row| if row.is_empty() { 0 } else { k }));
            let entries = self.rows.iter().flat_map(|row| &row[..k]);
            let (cells, distances) = entries.map(|link| (link.cell, link.distance)).unzip();
            CsMatI::new((n, n), offsets, cells, distances)
        };
        let (affinities, distances) =
            rayon::join(|| AffinityGraph::from_edges(n, halves), distances);
        let repeats = |&(&cell, row): &(&u32, &Vec<Link>)| {
            row.iter().any(|it| it.distance == 0.0 && it.cell < cell)
        };

        Ok(CellGraph {
            affinities: affinities?,
            distances,
            duplicate_cells: rows().filter(repeats).count(),
            coordinates: self.coordinates.map(|filled| spread_rows(filled, positions, n)),
            metric,
            n_neighbors: k,
            empty_cells: (0..n as u32)
                .filter(|&cell| matrix.row(cell as usize).is_empty())
                .collect(),
            constant_genes: expression.n_genes() - varying_genes,
            capped_cells: self.capped_cells,
            dropped_weight: self.dropped_weight,
            landmark_search: self.landmark_search,
            atlas: self.atlas,
        })
    }
}

/// Moves each row to its position among `n_rows`, with zeros between.
pub(crate) fn spread_rows(rows: Array2<f32>, positions: &[u32], n_rows: usize) -> Array2<f32> {
    if positions.len() == n_rows {
        return rows;
    }
    let mut spread = Array2::zeros((n_rows, rows.ncols()));
    for (row, &position) in rows.rows().into_iter().zip(positions) {
        spread.row_mut(position as usize).assign(&row);
    }
    spread
}
