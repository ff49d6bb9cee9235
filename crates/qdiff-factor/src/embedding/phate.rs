//! The settings of qPHATE, its steps in order, and its result.

use ndarray::{Array2, s};
use qdiff_core::{
    AffinityGraph, Monitor, Result, memory,
    random::{DEFAULT_SEED, generator},
};

use super::{
    diffusion::Potentials,
    landmarks::Landmarks,
    pieces::Pieces,
    require,
    scaling::{Stress, metric_scaling},
    time::{entropies, knee},
};

/// The number of [`Embedding::potential_coordinates`].
const POTENTIAL_AXES: usize = 16;

/// Embeds a graph of cells by PHATE, which on the graph of the q-diffusion kernel is qPHATE.
///
/// 1. `P` is the affinity matrix, with 1 on its diagonal, and each row scaled to sum to 1.
/// 2. The time `t` is the knee of the von Neumann entropy of `Pᵗ`.
/// 3. The potential distance of two cells is that between their rows of `-ln(Pᵗ + 10⁻⁷)`.
/// 4. Classical scaling of those distances starts a metric scaling.
///
/// This is the method of Moon et al., *Visualizing structure and transitions in high-dimensional
/// biological data*, Nature Biotechnology 37, 1482 (2019). Weights should be on the scale of the
/// diagonal: about 1 between close cells.
///
/// With `m` landmarks it takes `O(m³ + edges)` time and `O(m² + edges)` memory.
///
/// # Differences from the paper
/// - The default [`Stress`] weighs near pairs more. [`Phate::paper`] weighs all alike.
/// - Landmarks come from merging linked cells, not from k-means on spectral coordinates. Where one
///   step of the walk would leave most cells on top of their landmark, they are placed by more.
/// - Wide gaps between the pieces of a disconnected graph are narrowed, and very small pieces are
///   [set beside the picture](Embedding::set_aside).
///
/// ```
/// use qdiff_core::AffinityGraph;
/// use qdiff_factor::embedding::Phate;
///
/// // A chain of 30 cells, and a cell without edges.
/// let graph = AffinityGraph::from_edges(31, (0..29).map(|cell| (cell, cell + 1, 1.0)))?;
/// let embedding = Phate::default().dimensions(1).fit(&graph)?;
/// let place = |cell: usize| embedding.coordinates[[cell, 0]];
/// assert_eq!(place(5) < place(15), place(15) < place(25));
/// assert_eq!((embedding.n_pieces, embedding.set_aside), (2, vec![30]));
/// # Ok::<(), qdiff_factor::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Phate {
    dimensions: usize,
    time: Option<usize>,
    landmarks: usize,
    stress: Stress,
    max_iterations: usize,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// What [`Phate`] found, and how that went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Embedding {
    /// Cells by dimensions.
    pub coordinates: Array2<f32>,
    /// The 16 leading principal coordinates of the potential distances, which keep apart branches
    /// that cross in two dimensions. Cells that were set aside have zeros.
    pub potential_coordinates: Array2<f32>,
    /// The diffusion time. With landmarks, it counts steps from landmark to landmark, each of which
    /// is two steps between cells.
    pub time: usize,
    /// The von Neumann entropy at times 1 to 100, or nothing if the time was given.
    pub entropies: Vec<f64>,
    /// The number of landmarks, or `None` if there were few enough cells to do without.
    pub landmarks: Option<usize>,
    /// The number of pieces of the graph that no edge joins, cells without edges included. The
    /// distance between two pieces means nothing.
    pub n_pieces: usize,
    /// The cells of the pieces that were too small to embed, ascending: those of fewer than 10
    /// cells (but for the largest), and any beyond one piece to four landmarks. Each such piece is a
    /// point on a grid beside the picture. Leave them out of anything fitted to the coordinates.
    pub set_aside: Vec<u32>,
    /// The root of the weighted squared error of the distances, relative to the distances
    /// themselves: 0 for a perfect fit.
    pub stress: f64,
    /// The iterations of metric scaling.
    pub iterations: usize,
    /// Whether the stress had stopped falling.
    pub converged: bool,
    /// Whether the walk forgot where it started, so that all embedded cells coincide. Build the
    /// graph with fewer neighbours, or set a shorter [`time`](Phate::time).
    pub is_degenerate: bool,
}

impl Default for Phate {
    fn default() -> Self {
        Self {
            dimensions: 2,
            time: None,
            landmarks: 1024,
            stress: Stress::default(),
            max_iterations: 500,
            seed: DEFAULT_SEED,
            monitor: Monitor::default(),
        }
    }
}

impl Phate {
    /// The published settings: [`Stress::Raw`] and 2,000 landmarks.
    pub fn paper() -> Self {
        Self::default().stress(Stress::Raw).landmarks(2000)
    }

    /// Sets the number of coordinates. The default is 2.
    pub fn dimensions(self, dimensions: usize) -> Self {
        Self { dimensions, ..self }
    }

    /// Fixes the diffusion time, which is otherwise chosen from the graph. Longer is smoother.
    pub fn time(self, time: usize) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Sets the number of landmarks, 4 or more. A graph with no more cells than this is embedded
    /// exactly. The default is 1,024.
    pub fn landmarks(self, landmarks: usize) -> Self {
        Self { landmarks, ..self }
    }

    /// Sets what metric scaling minimises.
    pub fn stress(self, stress: Stress) -> Self {
        Self { stress, ..self }
    }

    /// Caps the iterations of metric scaling; 0 gives classical scaling. The default is 500.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Sets the seed from which the principal axes are sought.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Embeds the cells. Every cell gets finite coordinates.
    ///
    /// # Errors
    /// If a setting is out of range, the job does not fit in memory, or the monitor cancels.
    pub fn fit(&self, graph: &AffinityGraph) -> crate::Result<Embedding> {
        self.validate(graph)?;
        let monitor = &self.monitor;
        let pieces = Pieces::new(graph, self.landmarks / 4);
        let embedded = pieces.embedded_graph(graph)?;
        let (landmarks, affinities) = Landmarks::find(&embedded, self.landmarks, monitor)?;
        let n_points = affinities.nrows();

        let (time, entropies) = if let Some(time) = self.time {
            (time, Vec::new())
        } else {
            let entropies = entropies(&affinities, monitor)?;
            (knee(&entropies) + 1, entropies)
        };
        let potentials = Potentials::new(affinities, time, monitor)?;
        // Further axes would be zero.
        let dimensions = self.dimensions.min(n_points);
        let axes = potentials
            .principal_coordinates(dimensions.max(POTENTIAL_AXES), &mut generator(self.seed, 0));
        let start = axes.slice(s![.., ..dimensions]);
        let distances = potentials.distances();
        let scaled = metric_scaling(&distances, start, self.stress, self.max_iterations, monitor)?;

        let of_cells = |points: Array2<f32>| match &landmarks {
            Some(landmarks) => landmarks.place_cells(&points, monitor),
            None => Ok(points),
        };
        let principal = of_cells(axes.slice(s![.., ..POTENTIAL_AXES]).to_owned())?;
        Ok(Embedding {
            coordinates: pieces.lay_out(&of_cells(scaled.coordinates)?, self.dimensions),
            potential_coordinates: pieces.spread(&principal, POTENTIAL_AXES),
            time,
            entropies,
            landmarks: landmarks.is_some().then_some(n_points),
            n_pieces: pieces.count(),
            set_aside: pieces.set_aside().collect(),
            stress: scaled.stress,
            iterations: scaled.iterations,
            converged: scaled.converged,
            is_degenerate: n_points > 1 && distances.iter().all(|&distance| distance == 0.0),
        })
    }

    fn validate(&self, graph: &AffinityGraph) -> Result<()> {
        require(self.dimensions > 0, "the number of dimensions", 0.0, "1 or more")?;
        require(self.time != Some(0), "the diffusion time", 0.0, "1 or more")?;
        let landmarks = self.landmarks;
        require(landmarks >= 4, "the number of landmarks", landmarks as f64, "4 or more")?;

        let (cells, points) = (graph.n_cells() as u64, graph.n_cells().min(landmarks) as u64);
        let columns = (self.dimensions as u64).saturating_add(POTENTIAL_AXES as u64);
        let numbers = (points.saturating_mul(points).saturating_mul(4))
            .saturating_add(columns.saturating_mul(3 * cells.max(1)))
            .saturating_add(20 * graph.n_edges() as u64);
        let advice = "ask for fewer landmarks or dimensions";
        Ok(memory::ensure(numbers, 4, "the embedding", advice)?)
    }
}
