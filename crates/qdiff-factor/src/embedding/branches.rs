//! Dividing an embedding into the stretches between its tips and forks.

mod skeleton;
mod space;
mod spread;
mod sweep;

use ndarray::{Array2, Axis};
use qdiff_core::{
    AffinityGraph, Monitor, Result, memory,
    random::{DEFAULT_SEED, Generator, generator, sample},
};
use qdiff_graph::{Partition, connected_components};
use rayon::prelude::*;

use self::{skeleton::Skeleton, space::Space, spread::spread_labels};
use super::{Embedding, local::check_coordinates, nearest::Tree, require, require_same};

/// The cells of a piece from which its shape is read.
const SAMPLED: usize = 3000;

/// Fewer cells than this never make a branch.
const MIN_CELLS: usize = 10;

/// Finds the branches of an [`Embedding`]: the stretches between tips and forks.
///
/// A line or a round cloud is one branch, a Y has three, and each piece of the graph has its own.
///
/// 1. Lengths in the potential coordinates are measured in *strides*, the local mean length of the
///    graph's edges. A stride is about how far noise moves a cell.
/// 2. Seen from one end, the cells beyond a distance fall into separate arms. An arm that stays
///    separate for [`min_length`](Self::min_length) ends in a tip: this is the persistence of a
///    maximum of the distance, and it chooses the number of branches.
/// 3. Cells that lie between the same tips, seen from every tip, are the core of a branch.
/// 4. The cells near forks go to the core that a random walk on the graph most often reaches first.
///
/// The q-diffusion paper (Marmarelis et al., Communications Biology 7, 400, 2024) marks the
/// branches of its Fig. 3 beside a picture of [`local_dimension`](super::local_dimension); this
/// rule is our own. A loop is not taken for a branch. The shape of each piece is read from up to
/// 3,000 cells, and the rest takes `O(edges × branches)` time.
///
/// ```
/// use qdiff_core::AffinityGraph;
/// use qdiff_factor::embedding::{Branching, Phate};
///
/// let chain = AffinityGraph::from_edges(60, (0..59).map(|cell| (cell, cell + 1, 1.0)))?;
/// let branches = Branching::default().fit(&chain, &Phate::default().fit(&chain)?)?;
/// assert_eq!(branches.sizes, [60]);
/// # Ok::<(), qdiff_factor::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Branching {
    min_length: f64,
    min_share: f64,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// What [`Branching`] found.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Branches {
    /// Each cell's branch, numbered from 0 by descending size, or `None` for a cell that the
    /// embedding [set aside](Embedding::set_aside).
    pub labels: Vec<Option<u32>>,
    /// The number of cells in each branch.
    pub sizes: Vec<usize>,
    /// A cell near each free end of a branch, ascending. A piece that does not fork has none.
    pub tips: Vec<u32>,
    /// The cells near forks, whose branch is less certain, ascending.
    pub near_forks: Vec<u32>,
}

impl Branches {
    /// The number of branches.
    pub fn n_branches(&self) -> usize {
        self.sizes.len()
    }
}

/// The branches of one piece of the graph, in that piece's numbering of cells.
struct Division {
    /// A branch for each cell that is sure of one.
    cores: Vec<Option<u32>>,
    count: usize,
    tips: Vec<u32>,
}

impl Default for Branching {
    fn default() -> Self {
        Self { min_length: 1.0, min_share: 0.01, seed: DEFAULT_SEED, monitor: Monitor::default() }
    }
}

impl Branching {
    /// Sets how far an arm must stand out, in strides. Less finds more branches. The default is 1.
    pub fn min_length(self, min_length: f64) -> Self {
        Self { min_length, ..self }
    }

    /// Sets the share of its piece's cells that a tip must hold, from 0 to 1. It always takes 10 of
    /// the cells that the shape is read from. The default is 0.01.
    pub fn min_share(self, min_share: f64) -> Self {
        Self { min_share, ..self }
    }

    /// Sets the seed of the sample of cells.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Divides the cells of `graph`, from which `embedding` was made in any number of dimensions.
    ///
    /// # Errors
    /// If a setting is out of range, the embedding is of other cells or not finite, the job does
    /// not fit in memory, or the monitor cancels.
    pub fn fit(&self, graph: &AffinityGraph, embedding: &Embedding) -> crate::Result<Branches> {
        let (n, coordinates) = (graph.n_cells(), &embedding.potential_coordinates);
        let (length, share) = (self.min_length, self.min_share);
        require(length > 0.0, "the least length of a branch", length, "above 0")?;
        require((0.0..=1.0).contains(&share), "the least share of a branch", share, "0 to 1")?;
        require_same("cells in the embedding", coordinates.nrows(), n)?;
        check_coordinates(coordinates.view())?;
        let words = 8 * graph.n_edges() + 4 * coordinates.len();
        memory::ensure(words as u64, 4, "finding branches", "use fewer cells")?;

        let pieces = connected_components(graph);
        let mut members = vec![Vec::new(); pieces.n_clusters()];
        for (cell, &piece) in pieces.labels().iter().enumerate() {
            members[piece as usize].push(cell);
        }
        self.monitor.begin("Finding branches", n as u64);
        let (mut cells, mut labels, mut count) = (Vec::new(), Vec::new(), 0);
        let (mut tips, mut near_forks) = (Vec::new(), Vec::new());
        for (number, (piece, members)) in
            (0..).zip(graph.split(pieces.labels())?.iter().zip(members))
        {
            if embedding.set_aside.binary_search(&(members[0] as u32)).is_err() {
                let points = coordinates.select(Axis(0), &members);
                let division = self.divide(piece, &points, &mut generator(self.seed, number))?;
                let own = spread_labels(piece, &division, &self.monitor.uncounted())?;
                labels.extend(own.into_iter().map(|label| count + label));
                count += division.count as u32;
                tips.extend(division.tips.iter().map(|&tip| members[tip as usize] as u32));
                let unsure = members.iter().zip(division.cores).filter(|it| it.1.is_none());
                near_forks.extend(unsure.map(|it| *it.0 as u32));
                cells.extend_from_slice(&members);
            }
            self.monitor.advance(members.len() as u64)?;
        }

        let (partition, mut labels) = (Partition::from_labels(&labels), vec![None; n]);
        for (cell, &label) in cells.into_iter().zip(partition.labels()) {
            labels[cell] = Some(label);
        }
        tips.sort_unstable();
        near_forks.sort_unstable();
        Ok(Branches { labels, sizes: partition.sizes().to_vec(), tips, near_forks })
    }

    fn divide(
        &self,
        piece: &AffinityGraph,
        coordinates: &Array2<f32>,
        random: &mut Generator,
    ) -> Result<Division> {
        let n = piece.n_cells();
        let whole = Division { cores: vec![Some(0); n], count: 1, tips: Vec::new() };
        if n < 3 * MIN_CELLS {
            return Ok(whole);
        }
        let space = Space::new(piece, coordinates);
        let cells: Vec<usize> = sample(n, SAMPLED, random).iter().map(|&it| it as usize).collect();
        let points = space.points.select(Axis(0), &cells);
        let strides: Vec<f64> = cells.iter().map(|&cell| space.strides[cell].into()).collect();
        let skeleton = Skeleton::new(&points, &strides)?;

        let min_points = MIN_CELLS.max((self.min_share * cells.len() as f64) as usize);
        let tips = sweep::tips(&skeleton, min_points, self.min_length);
        let codes = sweep::branch_codes(&skeleton, &tips, random);
        let mut sorted: Vec<u64> = codes.iter().flatten().copied().collect();
        sorted.sort_unstable();
        let runs = sorted.chunk_by(u64::eq).filter(|run| run.len() >= min_points);
        let kept: Vec<u64> = runs.map(|run| run[0]).collect();
        if kept.len() < 2 {
            return Ok(whole);
        }

        let tree = Tree::new(points.view());
        let core_of = |cell| {
            let nearest = tree.nearest(space.points.row(cell), 1, None).pop()?;
            kept.binary_search(&codes[nearest.point as usize]?).ok().map(|label| label as u32)
        };
        Ok(Division {
            cores: (0..n).into_par_iter().map(core_of).collect(),
            count: kept.len(),
            tips: tips.into_iter().map(|tip| cells[tip] as u32).collect(),
        })
    }
}
