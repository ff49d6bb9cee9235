//! The Leiden algorithm: its settings, its result and its stopping rule.

mod level;
mod moving;
mod refining;
mod search;

use qdiff_core::{
    AffinityGraph, Monitor,
    random::{DEFAULT_SEED, generator},
};

use self::{level::Level, search::Search};
use crate::{
    Error, Objective, Partition, Result,
    groups::Groups,
    network::Network,
    objective::{Totals, check_resolution},
};

/// Finds communities with the Leiden algorithm (Traag, Waltman and van Eck 2019,
/// [doi:10.1038/s41598-019-41695-z](https://doi.org/10.1038/s41598-019-41695-z)).
///
/// It seeks the partition with the highest [`Objective`], by default the modularity
/// `Σ e_c / m - γ (K_c / 2m)²`. An iteration moves single nodes to their best community, refines
/// each community into well-connected parts, collapses each part into a node, and repeats that on
/// the smaller graph until nothing merges.
///
/// ```
/// use qdiff_core::AffinityGraph;
/// use qdiff_graph::Leiden;
///
/// // Two triangles joined by an edge, and a cell without edges.
/// let edges = [(0, 1), (1, 2), (0, 2), (2, 3), (3, 4), (4, 5), (3, 5)];
/// let graph = AffinityGraph::from_edges(7, edges.map(|(a, b)| (a, b, 1.0)))?;
///
/// let found = Leiden::default().fit(&graph)?;
/// assert_eq!(found.partition.labels(), [0, 0, 0, 1, 1, 1, 2]);
/// assert_eq!(found.modularity, 5.0 / 14.0);
/// assert!(found.converged);
///
/// let coarse = Leiden::default().resolution(0.1).fit(&graph)?;
/// assert_eq!(coarse.partition.sizes(), [6, 1]);
/// # Ok::<(), qdiff_graph::Error>(())
/// ```
///
/// # Guarantees
/// - Every community is connected, however early the search stops.
/// - If the result has [`converged`](Communities::converged), no move of a single cell improves it.
/// - One graph and seed give one answer at any thread count. A change in the last bit of a weight,
///   as between graphs built on different processors, can give another of about the same quality.
///
/// # Cost
/// An iteration takes time about linear in cells and edges, and the default
/// [`tolerance`](Self::tolerance) is usually met in two to four. The graph is not copied: the
/// search needs about 100 bytes a cell, and room for the first collapsed graph. Refining and
/// collapsing run in the caller's rayon pool, and moving on one thread.
///
/// # Differences from the paper
/// - The refinement picks the best part, which is the paper's random choice as `θ` tends to 0. The
///   order of visits is what the seed varies.
/// - A node is visited again only when its neighbours' moves may have outweighed the lead of its
///   community, so that hubs do not keep the whole graph in the queue.
/// - Where structure is strong, a level is collapsed as soon as moves on it gain little. After the
///   last iteration, single cells are moved for a few more rounds, until none can gain.
///
/// # Matching igraph
/// | `community_leiden` | Here |
/// |---|---|
/// | `n_iterations=2` | `.tolerance(0.0).max_iterations(2)` |
/// | `n_iterations=-1` | `.tolerance(0.0)` |
/// | `objective_function="CPM"`, its default | `.objective(Objective::Cpm)` |
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Leiden {
    objective: Objective,
    resolution: f64,
    seed: u64,
    tolerance: f64,
    max_iterations: usize,
    initial: Option<Partition>,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// The communities that [`Leiden`] found, and how the search went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Communities {
    /// The communities. Each is connected, so a cell without edges is alone in its own.
    pub partition: Partition,
    /// The value of the chosen [`Objective`] at the chosen resolution.
    pub quality: f64,
    /// The modularity at resolution 1, whatever was optimised.
    pub modularity: f64,
    /// The number of iterations run.
    pub iterations: usize,
    /// Whether the tolerance was met and no move of a single cell improves the quality. If not, the
    /// iterations ran out or, rarely, negligible gains were still rippling through the graph.
    pub converged: bool,
}

impl Default for Leiden {
    fn default() -> Self {
        Self {
            objective: Objective::default(),
            resolution: 1.0,
            seed: DEFAULT_SEED,
            tolerance: 1e-3,
            max_iterations: 100,
            initial: None,
            monitor: Monitor::default(),
        }
    }
}

impl Leiden {
    /// Sets what to maximise. The default is modularity.
    pub fn objective(self, objective: Objective) -> Self {
        Self { objective, ..self }
    }

    /// Sets the resolution: higher values give more and smaller communities. The default is 1.
    ///
    /// It must be from 0 to 1e100. [`Objective::Cpm`] needs one far below the typical edge weight.
    pub fn resolution(self, resolution: f64) -> Self {
        Self { resolution, ..self }
    }

    /// Sets the seed of the order in which nodes are visited.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the gain, as a share of the total edge weight, at or below which an iteration is the
    /// last. The default is 0.001; 0 runs until an iteration changes nothing.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Sets the most iterations to run. The default is 100.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Starts from a partition, and not from every cell alone. The result is never worse than it.
    pub fn initial(self, partition: Partition) -> Self {
        Self { initial: Some(partition), ..self }
    }

    /// Sets the hook that hears of each iteration and can cancel the search.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Finds the communities of a graph.
    ///
    /// # Errors
    /// If a setting is out of range, the initial partition does not have one label for each cell,
    /// or the monitor cancels.
    pub fn fit(&self, graph: &AffinityGraph) -> Result<Communities> {
        self.validate()?;
        let mut communities = match &self.initial {
            Some(partition) => partition.groups_in(graph)?,
            None => Groups::singletons(graph.n_cells()),
        };
        self.monitor.begin("Finding communities", 0);

        let network = Network::from(graph);
        let mut masses: Vec<f64> = network.strengths().collect();
        let volume: f64 = masses.iter().sum();
        let penalty = match self.objective {
            Objective::Modularity if volume == 0.0 => 0.0,
            Objective::Modularity => self.resolution / volume,
            Objective::Cpm => {
                masses.fill(1.0);
                self.resolution
            }
        };
        let cells = Level { network, masses: &masses, penalty, total_weight: volume / 2.0 };

        let mut search = Search { random: generator(self.seed, 0), monitor: &self.monitor };
        let (mut iterations, mut converged) = (0, false);
        while iterations < self.max_iterations {
            let gain = search.iterate(cells, &mut communities)?;
            iterations += 1;
            self.monitor.advance(1)?;
            if gain <= self.tolerance * cells.total_weight {
                // An iteration without gain has just tried every move of a cell.
                converged = gain == 0.0 || search.settle(cells, &mut communities)?;
                break;
            }
        }

        let totals = Totals::new(network, &communities);
        Ok(Communities {
            partition: Partition::from_labels(&communities.labels),
            quality: totals.quality(self.objective, self.resolution),
            modularity: totals.quality(Objective::Modularity, 1.0),
            iterations,
            converged,
        })
    }

    fn validate(&self) -> Result<()> {
        let reject = |name, value, expected| Err(Error::Setting { name, value, expected });
        if !(0.0..=1.0).contains(&self.tolerance) {
            return reject("tolerance", self.tolerance, "a number from 0 to 1");
        }
        if self.max_iterations == 0 {
            return reject("max_iterations", 0.0, "1 or more");
        }
        check_resolution(self.resolution)
    }
}
