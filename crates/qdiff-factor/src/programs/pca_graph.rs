//! The neighbour graph of kNMF.

use ndarray::Axis;
use qdiff_core::{
    AffinityGraph, Expression, Kernel, Matrix, Monitor,
    linalg::{Operator as _, truncated_svd},
    random::{DEFAULT_SEED, generator},
};
use rayon::prelude::*;

use super::{centered::Centered, ensure_factors_fit, require};

/// The conventional graph of cells, from principal components. With it,
/// [`Method::Graph`](super::Method::Graph) is the paper's baseline kNMF.
///
/// Each cell is linked to its nearest others by Euclidean distance between the principal
/// components of all genes, centred but not scaled. As in Seurat, a link's weight is the Jaccard
/// overlap of the two cells' neighbourhoods. The search is exact, so its time grows as the square
/// of the cells.
///
/// ```
/// use qdiff_core::{Expression, Normalization};
/// use qdiff_factor::programs::PcaGraph;
///
/// let cells = qdiff_sim::CellSimulator::new(300, 2000).types(3).simulate()?;
/// let expression = Expression::from_counts(cells.counts, Normalization::default())?;
/// let graph = PcaGraph::default().components(2).build(&expression)?;
///
/// let type_of = |cell: u32| cells.types[cell as usize];
/// assert!(graph.n_edges() > 0 && graph.edges().all(|(a, b, _)| type_of(a) == type_of(b)));
/// # Ok::<(), qdiff_factor::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct PcaGraph {
    components: usize,
    neighbors: usize,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

impl Default for PcaGraph {
    fn default() -> Self {
        Self { components: 30, neighbors: 20, seed: DEFAULT_SEED, monitor: Monitor::default() }
    }
}

impl PcaGraph {
    /// Sets the most principal components to use. The default is 30.
    pub fn components(self, components: usize) -> Self {
        Self { components, ..self }
    }

    /// Sets the number of other cells that each is linked to. The default is 20.
    pub fn neighbors(self, neighbors: usize) -> Self {
        Self { neighbors, ..self }
    }

    /// Sets the seed of the randomised decomposition.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Builds the graph. Empty cells get no edges, and nor do any if all cells are alike.
    ///
    /// # Errors
    /// If a setting is 0, the largest magnitude is not from 10⁻²⁵ to 10²⁵, the job does not fit in memory, or the monitor
    /// cancels.
    pub fn build(&self, expression: &Expression) -> crate::Result<AffinityGraph> {
        require(self.components > 0, "the number of components", 0.0, "1 or more")?;
        require(self.neighbors > 0, "the number of neighbours", 0.0, "1 or more")?;
        let (matrix, n_cells) = (expression.matrix(), expression.n_cells());
        let components = self.components.min(n_cells).min(matrix.n_genes());
        ensure_factors_fit(matrix, components, "PCA", "use fewer components")?;
        let centered = Centered::new(matrix)?;
        if centered.moments.deviations.iter().all(|&it| it == 0.0) {
            return Ok(AffinityGraph::from_edges(n_cells, [])?);
        }

        self.monitor.begin("Finding principal components", 1);
        let axes = truncated_svd(&centered, components, &mut generator(self.seed, 0)).right;
        let filled: Vec<usize> = (0..n_cells).filter(|&it| !matrix.row(it).is_empty()).collect();
        let scores = centered.apply(axes.view()).select(Axis(0), &filled);
        self.monitor.advance(1)?;

        let euclidean = Kernel::paper().q(1.0).neighbors(self.neighbors.min(n_cells));
        let points = Expression::from_log(Matrix::from_dense(scores.view())?);
        let nearest = euclidean.monitor(self.monitor.clone()).nearest(&points)?;
        let neighborhood = |cell: usize| {
            let mut members: Vec<usize> = nearest.of(cell).map(|it| it.0 as usize).collect();
            members.push(cell);
            members.sort_unstable();
            members
        };
        let sets: Vec<_> = (0..filled.len()).into_par_iter().map(neighborhood).collect();
        let links = sets.par_iter().enumerate().flat_map_iter(|(cell, own)| {
            let (sets, filled) = (&sets, &filled);
            own.iter().map(move |&other| {
                let shared = sets[other].iter().filter(|it| own.binary_search(it).is_ok()).count();
                let overlap = shared as f32 / (2 * own.len() - shared) as f32;
                (filled[cell] as u32, filled[other] as u32, overlap / 2.0)
            })
        });
        Ok(AffinityGraph::from_edges(n_cells, links.collect::<Vec<_>>().iter().copied())?)
    }
}
