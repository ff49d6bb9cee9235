//! Which pieces of a disconnected graph are embedded, and where the others go.

use std::borrow::Cow;

use ndarray::{Array2, Axis, s};
use qdiff_core::{AffinityGraph, Result};
use qdiff_graph::{Partition, connected_components};

use super::nearest::squared_distance;

/// A smaller piece has no shape to show, and scaling would drop it among the other cells.
const MIN_CELLS: usize = 10;

/// The gap before the grid of small pieces, and the grid's width, as shares of the picture's.
const MARGIN: f32 = 0.1;

/// The centres of two pieces stay apart by this many times the sum of their radii.
const CLEARANCE: f64 = 3.0;

/// Pieces that are smaller still, relative to their gaps, hold only rounding.
const MIN_GAP: f64 = 1e-3;

pub(super) struct Pieces {
    partition: Partition,
    /// Pieces are numbered from the largest, and this many are embedded.
    n_embedded: u32,
}

impl Pieces {
    pub(super) fn new(graph: &AffinityGraph, most_embedded: usize) -> Self {
        let partition = connected_components(graph);
        let large = partition.sizes().partition_point(|&size| size >= MIN_CELLS);
        let n_embedded = large.clamp(usize::from(graph.n_edges() > 0), most_embedded) as u32;
        Self { partition, n_embedded }
    }

    pub(super) fn count(&self) -> usize {
        self.partition.n_clusters()
    }

    pub(super) fn set_aside(&self) -> impl Iterator<Item = u32> {
        let cells = (0..).zip(self.partition.labels());
        cells.filter(|&(_, &piece)| piece >= self.n_embedded).map(|(cell, _)| cell)
    }

    /// The graph without the cells that are set aside.
    pub(super) fn embedded_graph<'a>(
        &self,
        graph: &'a AffinityGraph,
    ) -> Result<Cow<'a, AffinityGraph>> {
        if self.n_embedded as usize == self.count() {
            return Ok(Cow::Borrowed(graph));
        }
        if self.n_embedded == 0 {
            return AffinityGraph::from_edges(0, []).map(Cow::Owned);
        }
        let sides = self.partition.labels().iter().map(|&it| u32::from(it >= self.n_embedded));
        Ok(Cow::Owned(graph.split(&sides.collect::<Vec<_>>())?.swap_remove(0)))
    }

    /// Moves the rows of the embedded cells to their places among all, and fills up with zeros.
    pub(super) fn spread(&self, embedded: &Array2<f32>, columns: usize) -> Array2<f32> {
        let pieces = self.partition.labels();
        let mut all = Array2::zeros((pieces.len(), columns));
        let cells = (0..pieces.len()).filter(|&cell| pieces[cell] < self.n_embedded);
        for (cell, row) in cells.zip(embedded.rows()) {
            all.slice_mut(s![cell, ..row.len()]).assign(&row);
        }
        all
    }

    /// As [`Self::spread`], with the embedded pieces drawn together, and the others on a grid past
    /// the end of the first axis.
    pub(super) fn lay_out(&self, embedded: &Array2<f32>, dimensions: usize) -> Array2<f32> {
        let mut all = self.spread(embedded, dimensions);
        self.draw_together(&mut all);
        let (low, high) =
            all.column(0).fold((0f32, 0f32), |(low, high), &it| (low.min(it), high.max(it)));
        let margin = if high > low { MARGIN * (high - low) } else { 1.0 };
        let spots = self.count() - self.n_embedded as usize;
        let across = if dimensions == 1 { spots } else { spots.isqrt() };
        let spacing = margin / across as f32;
        for cell in self.set_aside().map(|cell| cell as usize) {
            let spot = (self.partition.labels()[cell] - self.n_embedded) as usize;
            all[[cell, 0]] = high + margin + spacing * (spot % across) as f32;
            if dimensions > 1 {
                all[[cell, 1]] = spacing * (spot / across) as f32;
            }
        }
        all
    }

    /// Narrows all gaps between pieces in proportion. Only the floor on chances sets their width,
    /// and beside it a compact piece would be a dot.
    fn draw_together(&self, all: &mut Array2<f32>) {
        let mut members = vec![Vec::new(); self.n_embedded as usize];
        for (cell, &piece) in self.partition.labels().iter().enumerate() {
            if let Some(members) = members.get_mut(piece as usize) {
                members.push(cell);
            }
        }
        let ball = |cells: &Vec<usize>| {
            let points = all.select(Axis(0), cells);
            let center = points.sum_axis(Axis(0)) / cells.len() as f32;
            let squares = points.rows().into_iter().map(|point| squared_distance(point, &center));
            (squares.fold(0.0, f64::max).sqrt(), center)
        };
        let balls: Vec<_> = members.iter().map(ball).collect();
        let pairs = (0..balls.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
        let needed = pairs.map(|(a, b)| {
            CLEARANCE * (balls[a].0 + balls[b].0)
                / squared_distance(&balls[a].1, &balls[b].1).sqrt()
        });
        let kept = needed.fold(0.0, f64::max);
        if (MIN_GAP..1.0).contains(&kept) {
            for (cells, (_, center)) in members.iter().zip(&balls) {
                for &cell in cells {
                    all.row_mut(cell).scaled_add(kept as f32 - 1.0, center);
                }
            }
        }
    }
}
