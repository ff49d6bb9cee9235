//! Placing new cells among those of a graph, and carrying labels over to them.

use ndarray::{Array2, Axis, concatenate};
use rayon::prelude::*;
use sprs::CsMatI;

use super::{
    CANDIDATES_PER_NEIGHBOR,
    index::Index,
    rank::{Candidates, Places},
};
use crate::{
    CellGraph, Cells, Error, Expression, Kernel, Result,
    cell_graph::{Link, spread_rows},
    error::check_same,
    random::generator,
    segments::offsets_of,
};

/// New cells, placed among the cells of a graph.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Mapping {
    /// New cells by reference cells: the affinity to each of the `k` neighbours. An empty cell has
    /// none.
    pub affinities: CsMatI<f32, u32, usize>,
    /// The new cells in the graph's [coordinates](CellGraph::coordinates).
    pub coordinates: Array2<f32>,
}

/// The label that a new cell's neighbours voted for.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Transferred {
    /// The label with the most weight, and the lowest among ties.
    pub label: u32,
    /// Its share of the weight of all neighbours, with a label or without.
    pub confidence: f64,
}

impl Kernel {
    /// Places new cells among the `reference` cells from which `graph` was built, and leaves the
    /// graph as it is. Each new cell finds its neighbours as the reference cells did, whatever other
    /// cells come with it. Of this kernel, only the back end and the monitor are used.
    ///
    /// The new cells need the same genes in the same order, and the same normalisation. Batch
    /// effects are not corrected, and a type that the reference lacks goes to the most similar one.
    ///
    /// # Errors
    /// If the graph is from [`Method::Paper`](crate::Method::Paper) (see
    /// [`affinities_between`](Self::affinities_between)) or has
    /// [`batches`](Self::batches), the shapes do not match, or the monitor cancels.
    ///
    /// ```
    /// use qdiff_core::{Expression, Kernel, Normalization};
    ///
    /// let cells = qdiff_sim::CellSimulator::new(301, 2000).types(3).simulate().unwrap();
    /// let all = Expression::from_counts(cells.counts, Normalization::default())?;
    /// let (reference, new) = (all.select_cells(&Vec::from_iter(0..300))?, all.select_cells(&[300])?);
    /// let labels: Vec<_> = cells.types[..300].iter().copied().map(Some).collect();
    ///
    /// let kernel = Kernel::default();
    /// let mapping = kernel.map(&kernel.graph(&reference)?, &reference, &new)?;
    /// assert_eq!(mapping.transfer(&labels)?[0].map(|it| it.label), Some(cells.types[300]));
    /// # Ok::<(), qdiff_core::Error>(())
    /// ```
    pub fn map(
        &self,
        graph: &CellGraph,
        reference: &Expression,
        new: &Expression,
    ) -> Result<Mapping> {
        let (Some(atlas), Some(coordinates)) = (&graph.atlas, &graph.coordinates) else {
            return Err(Error::Unsupported("new cells can be mapped only onto a denoised graph"));
        };
        if atlas.has_batches {
            let problem = "new cells cannot be mapped onto a graph that is corrected for batches";
            return Err(Error::Unsupported(problem));
        }
        let ((old, old_positions), (added, positions)) =
            (Cells::from(reference).filled(), Cells::from(new).filled());
        check_same("reference cells", reference.n_cells(), coordinates.nrows())?;
        check_same("reference cells that are not empty", old.n_cells(), atlas.offsets.len())?;
        check_same("coordinates", coordinates.ncols(), atlas.components.n_dimensions())?;
        let engine = self.engine(&old.join(&added)?, graph.metric)?;
        let (n_old, n_added) = (old.n_cells(), added.n_cells());
        let queries: Vec<u32> = (n_old as u32..engine.n_cells() as u32).collect();

        self.monitor.begin(
            "Comparing new cells with landmarks",
            (n_added * atlas.components.n_landmarks()) as u64,
        );
        let placed =
            atlas.components.project(&engine, &queries)? - atlas.trend.effect(added.rows());
        let old_rows: Vec<usize> = old_positions.iter().map(|&it| it as usize).collect();
        let corrected = concatenate![Axis(0), coordinates.select(Axis(0), &old_rows), placed];
        let mut directions = atlas.components.directions(&corrected);
        let places =
            Places { raw: &corrected + atlas.trend.effect(engine.cells.rows()), corrected };

        self.monitor.begin("Finding candidates", n_added as u64);
        let of_added = directions.0.split_off(n_old);
        let index =
            Index::new(&directions, graph.landmark_search.is_none(), &mut generator(atlas.seed, 1));
        directions.0.extend(of_added);
        let k = graph.n_neighbors.max(1).min(n_old);
        let count = (CANDIDATES_PER_NEIGHBOR * k).min(n_old);
        let found = index.search((&directions, &queries), count, &self.monitor)?;
        let candidates =
            Candidates::measure(&engine, (&places, atlas.components.unit), &queries, found)?;

        let row = |mut links: Vec<Link>| {
            links.sort_unstable_by_key(|link| link.cell);
            links.into_iter().map(|link| (old_positions[link.cell as usize], link.weight))
        };
        let chosen = candidates.choose(k, &atlas.offsets, None, graph.metric.q());
        let (cells, weights) = chosen.into_par_iter().flat_map_iter(row).unzip();
        let offsets = offsets_of(new.matrix().rows().map(|it| if it.is_empty() { 0 } else { k }));
        Ok(Mapping {
            affinities: CsMatI::new((new.n_cells(), reference.n_cells()), offsets, cells, weights),
            coordinates: spread_rows(placed, &positions, new.n_cells()),
        })
    }
}

impl Mapping {
    /// Gives each new cell the label that has the most weight among its neighbours, or `None` if
    /// none of them has a label.
    ///
    /// # Errors
    /// Unless `labels` has one entry for each reference cell.
    pub fn transfer(&self, labels: &[Option<u32>]) -> Result<Vec<Option<Transferred>>> {
        check_same("labels", labels.len(), self.affinities.cols())?;
        let vote = |row: sprs::CsVecViewI<'_, f32, u32>| {
            let weight_of = |wanted: Option<u32>| -> f64 {
                let voters =
                    row.iter().filter(|&(cell, _)| wanted.is_none() || labels[cell] == wanted);
                voters.map(|(_, &weight)| f64::from(weight)).sum()
            };
            let total = weight_of(None);
            let results = row.iter().filter_map(|(cell, _)| labels[cell]);
            let results = results
                .map(|label| Transferred { label, confidence: weight_of(Some(label)) / total });
            results.max_by(|a, b| a.confidence.total_cmp(&b.confidence).then(b.label.cmp(&a.label)))
        };
        Ok(self.affinities.outer_iterator().map(vote).collect())
    }
}
