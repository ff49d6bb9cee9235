//! The kernel's settings, and everything that can be computed from them.

mod dense;
mod exact;
mod settings;
mod shards;
mod tuning;
mod weights;

use std::sync::Arc;

pub use self::{
    settings::{KernelSettings, Method, Search},
    tuning::{Grid, Trial, Tuning},
};
use crate::{
    Backend, CellGraph, Cells, Cpu, Expression, InnerBandwidth, Metric, Monitor, Neighbors, Part,
    Result, bandwidth::scatters, cell_graph::Links, denoise, engine::Engine,
};

/// The q-diffusion kernel: from expression to separations, affinities and the graph of cells.
///
/// [`Metric`] has the formulas. They are from Marmarelis et al., *q-Diffusion leverages the full
/// dimensionality of gene coexpression in single-cell transcriptomics*, Communications Biology 7,
/// 400 (2024). Comparing a pair of cells takes time in proportion to the non-zeros of one of them,
/// whatever the number of genes.
///
/// ```
/// use qdiff_core::{Expression, Kernel, Normalization};
///
/// let cells = qdiff_sim::CellSimulator::new(300, 2000).types(3).simulate().unwrap();
/// let expression = Expression::from_counts(cells.counts, Normalization::default())?;
/// let graph = Kernel::default().graph(&expression)?;
///
/// let type_of = |cell: u32| cells.types[cell as usize];
/// assert!(graph.affinities.edges().all(|(a, b, _)| type_of(a) == type_of(b)));
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Kernel {
    pub(crate) settings: KernelSettings,
    pub(crate) batches: Option<Arc<[u32]>>,
    #[cfg_attr(feature = "serde", serde(skip))]
    backend: Arc<dyn Backend>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(crate) monitor: Monitor,
}

impl Default for Kernel {
    fn default() -> Self {
        Self::new(Method::default())
    }
}

impl Kernel {
    /// The defaults of a method.
    pub fn new(method: Method) -> Self {
        Self {
            settings: KernelSettings::new(method),
            batches: None,
            backend: Arc::new(Cpu::default()),
            monitor: Monitor::default(),
        }
    }

    /// The kernel as published: short for `Kernel::new(Method::Paper)`.
    pub fn paper() -> Self {
        Self::new(Method::Paper)
    }

    /// Sets the deformation, from 1 (the Gaussian kernel) to 2. The default is 1.2.
    pub fn q(mut self, q: f64) -> Self {
        self.settings.q = q;
        self
    }

    /// Sets the inner bandwidth. The default is the quantile 0.99, or the paper's 0.5.
    pub fn inner_bandwidth(mut self, inner_bandwidth: InnerBandwidth) -> Self {
        self.settings.inner_bandwidth = inner_bandwidth;
        self
    }

    /// Sets `k`: a cell's outer bandwidth reaches its `k`-th nearest *other* cell, or its farthest
    /// if there are fewer. The default is 15, or 16 for the paper's method.
    pub fn neighbors(mut self, neighbors: usize) -> Self {
        self.settings.neighbors = neighbors;
        self
    }

    /// Gives all cells one outer bandwidth: the separation at which `D = ρ`. For a graph, it
    /// takes [`Method::Paper`].
    pub fn outer_bandwidth(mut self, separation: f64) -> Self {
        self.settings.outer_bandwidth = Some(separation);
        self
    }

    /// Caps the entries per cell in the graph of [`Method::Paper`], which otherwise keeps every
    /// affinity above 10⁻⁶. With few genes, or `q` near 1, that is most of them. The graph reports
    /// the weight dropped.
    pub fn max_entries(mut self, entries: usize) -> Self {
        self.settings.max_entries = Some(entries);
        self
    }

    /// Sets how candidates are found.
    pub fn search(mut self, search: Search) -> Self {
        self.settings.search = search;
        self
    }

    /// Sets the number of landmarks. The default is 2,048, or all cells in an exact search.
    pub fn landmarks(mut self, landmarks: usize) -> Self {
        self.settings.landmarks = Some(landmarks);
        self
    }

    /// Sets the seed of the samples that [`Method::Denoised`] draws.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// Sets the device that computes separations. The default is [`Cpu`].
    pub fn backend(self, backend: impl Backend + 'static) -> Self {
        Self { backend: Arc::new(backend), ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The settings.
    pub fn settings(&self) -> KernelSettings {
        self.settings
    }

    /// The geometry for these cells. Empty cells have no say in the inner bandwidth.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn metric(&self, expression: &Expression) -> Result<Metric> {
        self.settings.validate()?;
        Metric::new(
            self.settings.q,
            self.settings.inner_bandwidth.resolve(&Cells::from(expression).filled().0)?,
        )
    }

    /// Builds the sparse, symmetric graph of cells.
    ///
    /// Empty cells are left without edges: they would be every cell's nearest. Memory is in
    /// proportion to cells plus edges. With [`Method::Paper`], each weight is within 10⁻³ of the
    /// formula's; a cell with `k` or more duplicates takes its nearest other cell as its bandwidth.
    ///
    /// # Errors
    /// If a setting is out of range or does not go with the method, the graph does not fit in
    /// memory, or the monitor cancels.
    pub fn graph(&self, expression: &Expression) -> Result<CellGraph> {
        self.graph_with(expression, None)
    }

    fn graph_with(&self, expression: &Expression, parts: Option<&[Part]>) -> Result<CellGraph> {
        self.check()?;
        let (cells, positions) = Cells::from(expression).filled();
        let mut scatters = scatters(&cells);
        let metric =
            Metric::new(self.settings.q, self.settings.inner_bandwidth.pick(&mut scatters)?)?;
        let engine = Engine { parts, ..self.engine(&cells, metric)? };
        let links: Links = match self.settings.method {
            Method::Denoised => denoise::link(self, &engine, (expression.n_cells(), &positions))?,
            Method::Paper => exact::link(self, &engine)?,
        };
        links.into_graph(metric, expression, &positions, scatters.len())
    }

    /// Each cell's `k` nearest others, by exact and uncorrected separation, ties by position.
    ///
    /// # Errors
    /// If a setting is out of range, the result does not fit in memory, or the monitor cancels.
    pub fn nearest(&self, expression: &Expression) -> Result<Neighbors> {
        let engine = self.engine(&Cells::from(expression), self.metric(expression)?)?;
        exact::nearest(&engine, self.settings.neighbors)
    }

    pub(crate) fn engine<'a>(&self, cells: &Cells<'a>, metric: Metric) -> Result<Engine<'a>> {
        let pairwise = self.backend.prepare(cells, metric)?;
        Ok(Engine {
            cells: cells.clone(),
            metric,
            pairwise,
            monitor: self.monitor.clone(),
            parts: None,
        })
    }
}
