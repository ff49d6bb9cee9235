//! The kernel's settings, and everything that can be computed from them.

mod dense;
mod exact;
mod weights;

use std::sync::Arc;

use crate::{
    Backend, CellGraph, Cells, Cpu, Error, Expression, InnerBandwidth, Metric, Monitor, Neighbors,
    Pairwise, Result,
    bandwidth::scatters,
    cell_graph::Links,
    denoise,
    error::check_positive,
    random::DEFAULT_SEED,
};

/// How [`Kernel::graph`] links cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Method {
    /// The q-diffused distance, corrected for noise, sequencing depth and hubs.
    ///
    /// 1. The separations from landmark cells are reduced to 30 principal coordinates, and the
    ///    trend that depth causes within groups of similar cells is taken out of them.
    /// 2. A cell's candidates are the `2k` cells at the smallest angle in those coordinates.
    /// 3. The candidates' true separations are computed, less the same trend, and less an offset
    ///    per cell for how near that cell is to all its neighbours. The `k` nearest are kept.
    #[default]
    Denoised,
    /// The adaptive kernel as published, from the exact separations of all pairs.
    ///
    /// A cell's own noise adds to all its distances, so the least noisy cells become hubs.
    Paper,
}

/// How [`Method::Denoised`] finds each cell's candidates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Search {
    /// Whichever of the two is predicted to cost less, or exact where both cost next to nothing.
    #[default]
    Auto,
    /// Every cell is a landmark, and every pair is compared. Time grows as the square of the cells.
    Exact,
    /// A sample of cells are landmarks, and an index finds the candidates. Time grows linearly.
    Landmark,
}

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
pub struct Kernel {
    pub(crate) method: Method,
    pub(crate) q: f64,
    pub(crate) inner_bandwidth: InnerBandwidth,
    pub(crate) neighbors: usize,
    outer_bandwidth: Option<f64>,
    max_entries: Option<usize>,
    pub(crate) search: Search,
    pub(crate) landmarks: Option<usize>,
    pub(crate) seed: u64,
    pub(crate) backend: Arc<dyn Backend>,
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
        let (quantile, neighbors) = match method {
            Method::Denoised => (0.99, 15),
            Method::Paper => (0.5, 16),
        };
        Self {
            method,
            q: 1.2,
            inner_bandwidth: InnerBandwidth::Quantile(quantile),
            neighbors,
            outer_bandwidth: None,
            max_entries: None,
            search: Search::default(),
            landmarks: None,
            seed: DEFAULT_SEED,
            backend: Arc::new(Cpu::default()),
            monitor: Monitor::default(),
        }
    }

    /// The kernel as published: short for `Kernel::new(Method::Paper)`.
    pub fn paper() -> Self {
        Self::new(Method::Paper)
    }

    /// Sets the deformation, from 1 (the Gaussian kernel) to 2. The default is 1.2.
    pub fn q(self, q: f64) -> Self {
        Self { q, ..self }
    }

    /// Sets the inner bandwidth. The default is the quantile 0.99, or the paper's 0.5.
    pub fn inner_bandwidth(self, inner_bandwidth: InnerBandwidth) -> Self {
        Self { inner_bandwidth, ..self }
    }

    /// Sets `k`: a cell's outer bandwidth reaches its `k`-th nearest *other* cell, or its farthest
    /// if there are fewer. The default is 15, or 16 for the paper's method.
    pub fn neighbors(self, neighbors: usize) -> Self {
        Self { neighbors, ..self }
    }

    /// Gives all cells one outer bandwidth: the separation at which `D = ρ`. For a graph, it
    /// takes [`Method::Paper`].
    pub fn outer_bandwidth(self, separation: f64) -> Self {
        Self { outer_bandwidth: Some(separation), ..self }
    }

    /// Caps the entries per cell in the graph of [`Method::Paper`], which otherwise keeps every
    /// affinity above 10⁻⁶. With few genes, or `q` near 1, that is most of them. The graph reports
    /// the weight dropped.
    pub fn max_entries(self, entries: usize) -> Self {
        Self { max_entries: Some(entries), ..self }
    }

    /// Sets how candidates are found.
    pub fn search(self, search: Search) -> Self {
        Self { search, ..self }
    }

    /// Sets the number of landmarks. The default is 2,048, or all cells in an exact search.
    pub fn landmarks(self, landmarks: usize) -> Self {
        Self { landmarks: Some(landmarks), ..self }
    }

    /// Sets the seed of the samples that [`Method::Denoised`] draws.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the device that computes separations. The default is [`Cpu`].
    pub fn backend(self, backend: impl Backend + 'static) -> Self {
        Self { backend: Arc::new(backend), ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// The geometry for these cells. Empty cells have no say in the inner bandwidth.
    ///
    /// # Errors
    /// If a setting is out of range.
    pub fn metric(&self, expression: &Expression) -> Result<Metric> {
        self.validate()?;
        Metric::new(self.q, self.inner_bandwidth.resolve(&Cells::from(expression).filled().0)?)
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
        self.validate()?;
        self.validate_for_method()?;
        let (cells, positions) = Cells::from(expression).filled();
        let mut scatters = scatters(&cells);
        let metric = Metric::new(self.q, self.inner_bandwidth.pick(&mut scatters)?)?;
        let engine = self.engine(&cells, metric)?;
        let links: Links = match self.method {
            Method::Denoised => denoise::link(self, &engine)?,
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
        exact::nearest(&engine, self.neighbors)
    }

    pub(crate) fn engine<'a>(&self, cells: &Cells<'a>, metric: Metric) -> Result<Engine<'a>> {
        let pairwise = self.backend.prepare(cells, metric)?;
        Ok(Engine { cells: cells.clone(), metric, pairwise, monitor: self.monitor.clone() })
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let at_least = |name, value: usize, least, expected| {
            if value >= least { Ok(()) } else { Err(Error::Setting { name, value: value as f64, expected }) }
        };
        Metric::new(self.q, self.inner_bandwidth.pick(&mut [])?)?;
        self.outer_bandwidth.map(|it| check_positive("the outer bandwidth", it)).transpose()?;
        at_least("the number of neighbours", self.neighbors, 1, "1 or more")?;
        let (entries, landmarks) = (self.max_entries, self.landmarks);
        let expected = "at least the number of neighbours";
        at_least("the cap on entries", entries.unwrap_or(usize::MAX), self.neighbors, expected)?;
        at_least("the number of landmarks", landmarks.unwrap_or(usize::MAX), 8, "8 or more")
    }

    fn validate_for_method(&self) -> Result<()> {
        Err(Error::Unsupported(match self.method {
            Method::Paper if self.search == Search::Landmark || self.landmarks.is_some() => {
                "the paper's method is exact, and has no landmarks"
            }
            Method::Denoised if self.outer_bandwidth.is_some() || self.max_entries.is_some() => {
                "a fixed outer bandwidth and a cap on entries go only with the paper's method"
            }
            _ => return Ok(()),
        }))
    }
}

/// Cells that are ready on a back end, with all that a computation on them needs.
pub(crate) struct Engine<'a> {
    pub(crate) cells: Cells<'a>,
    pub(crate) metric: Metric,
    pub(crate) pairwise: Box<dyn Pairwise + 'a>,
    pub(crate) monitor: Monitor,
}

impl Engine<'_> {
    pub(crate) fn n_cells(&self) -> usize {
        self.cells.n_cells()
    }

    /// The most by which a rounded separation of two cells can be off.
    pub(crate) fn rounding(&self, a: u32, b: u32) -> f64 {
        let shares = self.pairwise.rounding();
        shares[a as usize] + shares[b as usize]
    }
}
