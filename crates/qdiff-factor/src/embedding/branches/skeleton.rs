//! A thin, connected graph along the shape that the cells make in the embedding.

use std::{cmp::Reverse, collections::BinaryHeap};

use ndarray::{Array2, ArrayView2};
use qdiff_core::{AffinityGraph, Result};
use rayon::prelude::*;

use crate::embedding::nearest::{Tree, squared_distance};

const NEIGHBORS: usize = 8;

/// Points, each linked to its nearest and along a minimum spanning tree.
pub(super) struct Skeleton {
    /// Each point's neighbours, and how many strides away they are.
    links: Vec<Vec<(usize, f64)>>,
}

impl Skeleton {
    /// `strides` gives the unit of length at each point.
    pub(super) fn new(points: &Array2<f32>, strides: &[f64]) -> Result<Self> {
        let (n, tree) = (points.nrows(), Tree::new(points.view()));
        let nearest = |point: usize| {
            let nearest = tree.nearest(points.row(point), NEIGHBORS, Some(point));
            nearest.into_iter().map(move |near| (point as u32, near.point, 1.0))
        };
        let mut edges: Vec<_> = (0..n).into_par_iter().flat_map_iter(nearest).collect();
        edges.extend(spanning_tree(points.view()));
        let graph = AffinityGraph::from_edges(n, edges)?;

        let link = |a: usize, b: usize| {
            let distance = squared_distance(points.row(a), points.row(b)).sqrt();
            let stride = strides[a].midpoint(strides[b]);
            (b, if stride > 0.0 { distance / stride } else { 0.0 })
        };
        let links_of = |a| graph.neighbors(a).map(|(b, _)| link(a, b as usize)).collect();
        Ok(Self { links: (0..n).map(links_of).collect() })
    }

    pub(super) fn n_points(&self) -> usize {
        self.links.len()
    }

    pub(super) fn neighbors(&self, point: usize) -> impl Iterator<Item = usize> {
        self.links[point].iter().map(|link| link.0)
    }

    /// Every point with the length of its shortest path from `root`, the farthest first.
    pub(super) fn inward(&self, root: usize) -> Vec<(usize, f64)> {
        let mut best = vec![f64::INFINITY; self.n_points()];
        // The bits of lengths sort as the lengths do.
        let (mut queue, mut reached) = (BinaryHeap::from([(Reverse(0), root)]), Vec::new());
        best[root] = 0.0;
        while let Some((Reverse(bits), point)) = queue.pop() {
            let length = f64::from_bits(bits);
            if length > best[point] {
                continue;
            }
            reached.push((point, length));
            for &(next, step) in &self.links[point] {
                if length + step < best[next] {
                    best[next] = length + step;
                    queue.push((Reverse(best[next].to_bits()), next));
                }
            }
        }
        reached.reverse();
        reached
    }
}

/// The edges of a minimum spanning tree, by Prim's algorithm.
fn spanning_tree(points: ArrayView2<'_, f32>) -> Vec<(u32, u32, f32)> {
    let rows: Vec<Vec<f32>> = points.rows().into_iter().map(|row| row.to_vec()).collect();
    // Each point outside the tree, with its nearest inside and the squared distance to that.
    let mut outside: Vec<_> = (1..rows.len()).map(|point| (point, 0, f64::INFINITY)).collect();
    let (mut edges, mut newest) = (Vec::new(), 0);
    while !outside.is_empty() {
        let mut next = (0, f64::INFINITY);
        for (slot, (point, nearest, square)) in outside.iter_mut().enumerate() {
            let to_newest = squared_distance(&rows[*point], &rows[newest]);
            if to_newest < *square {
                (*nearest, *square) = (newest, to_newest);
            }
            if *square < next.1 {
                next = (slot, *square);
            }
        }
        let (point, nearest, _) = outside.swap_remove(next.0);
        edges.push((point as u32, nearest as u32, 1.0));
        newest = point;
    }
    edges
}
