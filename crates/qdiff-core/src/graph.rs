use rayon::prelude::*;
use sprs::CsMatViewI;

use crate::{
    Error, Result,
    error::{check_index, check_len, check_same},
    segments::{offsets_of, split_mut},
};

/// An undirected graph of cells with positive, finite weights and no self-edges.
///
/// It is stored as a symmetric CSR matrix, so each edge appears under both of its ends, and each
/// cell's neighbours ascend.
///
/// ```
/// use qdiff_core::AffinityGraph;
///
/// let graph = AffinityGraph::from_edges(3, [(0, 1, 0.5), (2, 1, 1.0)])?;
/// assert_eq!(graph.n_edges(), 2);
/// assert_eq!(graph.neighbors(1).collect::<Vec<_>>(), [(0, 0.5), (2, 1.0)]);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "crate::stored::Adjacency"))]
pub struct AffinityGraph {
    offsets: Vec<usize>,
    targets: Vec<u32>,
    weights: Vec<f32>,
}

impl AffinityGraph {
    /// Builds a graph from `(cell, cell, weight)` triples.
    ///
    /// Edges between the same two cells, in either direction, add up. Self-edges and zero weights
    /// are left out. The edges are read twice, and never held in a list.
    ///
    /// # Errors
    /// If a cell is out of range, or a weight is negative, NaN or infinite.
    pub fn from_edges(
        n_cells: usize,
        edges: impl IntoIterator<Item = (u32, u32, f32), IntoIter: Clone>,
    ) -> Result<Self> {
        check_len("cell", n_cells)?;
        let edges = edges.into_iter();
        let is_kept = |&(a, b, weight): &(u32, u32, f32)| a != b && weight > 0.0;
        let mut degrees = vec![0; n_cells];
        edges.clone().try_for_each(|edge @ (a, b, _)| {
            check_index("cell", a.max(b) as usize, n_cells)?;
            check_weight(edge)?;
            degrees[a as usize] += usize::from(is_kept(&edge));
            degrees[b as usize] += usize::from(is_kept(&edge));
            Ok::<_, Error>(())
        })?;

        let offsets = offsets_of(degrees);
        let mut next = offsets.clone();
        let mut entries = vec![(0, 0.0); offsets[n_cells]];
        edges.filter(is_kept).for_each(|(a, b, weight)| {
            for (source, target) in [(a as usize, b), (b as usize, a)] {
                entries[next[source]] = (target, weight);
                next[source] += 1;
            }
        });

        let rows: Vec<_> = split_mut(&mut entries, &offsets).into_par_iter().map(merge).collect();
        let offsets = offsets_of(rows.iter().map(|row| row.len()));
        let mut lists =
            (Vec::with_capacity(offsets[n_cells]), Vec::with_capacity(offsets[n_cells]));
        for row in rows {
            lists.extend(row.iter().copied());
        }
        let graph = Self { offsets, targets: lists.0, weights: lists.1 };
        // A sum of repeated edges can overflow.
        graph.edges().try_for_each(check_weight)?;
        Ok(graph)
    }

    /// Builds the graph `(K + K') / 2` from a square matrix `K`, leaving out its diagonal.
    ///
    /// # Errors
    /// If the matrix is not square, or holds a negative, NaN or infinite value.
    pub fn from_sprs(matrix: CsMatViewI<'_, f32, u32, usize>) -> Result<Self> {
        let (rows, columns) = matrix.shape();
        if rows != columns {
            return Err(Error::Malformed(format!(
                "a graph must be square, not {rows} x {columns}"
            )));
        }
        let halves = (0..rows).flat_map(|source| {
            let entries = matrix.indptr().outer_inds_sz(source);
            let row = matrix.indices()[entries.clone()].iter().zip(&matrix.data()[entries]);
            row.map(move |(&target, &weight)| (source as u32, target, weight / 2.0))
        });
        Self::from_edges(rows, halves)
    }

    /// The number of cells, with or without edges.
    pub fn n_cells(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of edges, each counted once.
    pub fn n_edges(&self) -> usize {
        self.targets.len() / 2
    }

    /// Where each cell's entries start in [`targets`](Self::targets) and
    /// [`weights`](Self::weights), and where the last ends.
    pub fn offsets(&self) -> &[usize] {
        &self.offsets
    }

    /// The neighbours of all cells, cell after cell.
    pub fn targets(&self) -> &[u32] {
        &self.targets
    }

    /// The weight that goes with each of [`targets`](Self::targets).
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// One cell's `(neighbour, weight)` pairs.
    ///
    /// # Panics
    /// If there is no such cell, as indexing a slice does.
    pub fn neighbors(&self, cell: usize) -> impl ExactSizeIterator<Item = (u32, f32)> + Clone {
        let entries = self.offsets[cell]..self.offsets[cell + 1];
        self.targets[entries.clone()].iter().copied().zip(self.weights[entries].iter().copied())
    }

    /// Each edge once, as `(lower cell, higher cell, weight)`, in ascending order.
    pub fn edges(&self) -> impl Iterator<Item = (u32, u32, f32)> + Clone {
        (0..self.n_cells() as u32).flat_map(|source| {
            let higher = self.neighbors(source as usize).filter(move |edge| edge.0 > source);
            higher.map(move |(target, weight)| (source, target, weight))
        })
    }

    /// One graph per group of cells, without the edges between groups. `groups` gives each cell's
    /// group, from 0, and the cells of a group keep their order.
    ///
    /// # Errors
    /// Unless there is one group for each cell, and each is below the number of cells.
    pub fn split(&self, groups: &[u32]) -> Result<Vec<Self>> {
        check_same("groups", groups.len(), self.n_cells())?;
        let Some(&last) = groups.iter().max() else { return Ok(Vec::new()) };
        check_index("group", last as usize, self.n_cells())?;
        let mut members = vec![Vec::new(); last as usize + 1];
        let enrol = |(cell, &group): (usize, &u32)| {
            members[group as usize].push(cell);
            (group, members[group as usize].len() as u32 - 1)
        };
        let places: Vec<(u32, u32)> = groups.iter().enumerate().map(enrol).collect();

        let extract = |cells: &Vec<usize>| {
            let room = cells.iter().map(|&cell| self.neighbors(cell).len()).sum();
            let (targets, weights) = (Vec::with_capacity(room), Vec::with_capacity(room));
            let mut part = Self { offsets: vec![0], targets, weights };
            for &cell in cells {
                for (target, weight) in self.neighbors(cell) {
                    let (group, place) = places[target as usize];
                    if group == groups[cell] {
                        part.targets.push(place);
                        part.weights.push(weight);
                    }
                }
                part.offsets.push(part.targets.len());
            }
            part
        };
        Ok(members.par_iter().map(extract).collect())
    }

    /// Borrows the symmetric weight matrix as a `sprs` view, without a copy.
    pub fn as_sprs(&self) -> CsMatViewI<'_, f32, u32, usize> {
        let shape = (self.n_cells(), self.n_cells());
        CsMatViewI::new(shape, &self.offsets, &self.targets, &self.weights)
    }
}

fn check_weight((a, b, weight): (u32, u32, f32)) -> Result<()> {
    let is_affinity = (0.0..f32::INFINITY).contains(&weight);
    if is_affinity { Ok(()) } else { Err(Error::Weight { cells: (a, b), weight }) }
}

/// Sorts a row and adds up its repeated targets.
fn merge(row: &mut [(u32, f32)]) -> &[(u32, f32)] {
    // A stable sort makes both ends of an edge add its parts in one order, so they agree exactly.
    row.sort_by_key(|&(target, _)| target);
    let mut kept = 0;
    for entry in 0..row.len() {
        if kept > 0 && row[kept - 1].0 == row[entry].0 {
            row[kept - 1].1 += row[entry].1;
        } else {
            row[kept] = row[entry];
            kept += 1;
        }
    }
    &row[..kept]
}
