//! Gene programs by non-negative matrix factorisation: qNMF and the paper's baselines.
//!
//! | Method | Pass to [`Nmf::fit`] |
//! |---|---|
//! | qNMF | [`Method::Graph`], with the graph of a [`Kernel`](qdiff_core::Kernel) |
//! | kNMF | [`Method::Graph`], with a [`PcaGraph`] |
//! | NMF | [`Method::Plain`] |
//! | Projective NMF | [`Method::Projective`] |
//!
//! To score other samples on the programs, see [`projection`](crate::projection).

// Vector code takes on its caller's instruction set only where it is inlined.
#![allow(clippy::inline_always)]

mod alternating;
mod block;
pub(crate) mod centered;
pub(crate) mod descent;
pub(crate) mod fitted;
mod iterate;
mod pca_graph;
mod penalty;
mod projective;
pub(crate) mod sparse;
mod start;

use qdiff_core::{
    AffinityGraph, Expression, Matrix, Monitor, memory,
    random::{DEFAULT_SEED, generator},
};

use self::{
    alternating::Alternating, iterate::minimize, penalty::Laplacian, projective::Projective,
    sparse::Sparse, start::Factors,
};
pub use self::{fitted::Programs, pca_graph::PcaGraph};
use crate::Error;

/// The paper's number of programs.
const DEFAULT_RANK: usize = 16;

/// Which objective [`Nmf::fit`] minimises, over non-negative usages `U` and programs `P`.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Method<'a> {
    /// `|X - U P|² + (λ / d) Σ w(i, j) |U(i) - U(j)|²`, with programs of unit length. The sum is
    /// over the graph's edges, and `d` is its mean weighted degree.
    Graph(&'a AffinityGraph),
    /// `|X - U P|²`.
    Plain,
    /// `|X - X P' P|²`, which favours programs that share no genes (Yang and Oja, IEEE
    /// Transactions on Neural Networks 21, 734, 2010). It starts from plain NMF. In the end
    /// the programs are scaled to unit length, and the usages `X P'` to match.
    Projective,
}

/// Non-negative matrix factorisation, with usages that are smooth on a graph of cells.
///
/// [`Method`] has the objectives. qNMF is from Marmarelis et al., *q-Diffusion leverages the full
/// dimensionality of gene coexpression in single-cell transcriptomics*, Communications Biology 7,
/// 400 (2024). It differs from the paper's in two ways:
///
/// - The objective is fixed, where the authors reweight the penalty as they go. Both of its terms
///   grow as the square of `X`, so `λ` means the same at any scale of the matrix or the graph.
/// - It is minimised from the NNDSVD start by coordinate descent with momentum, not by 512
///   multiplicative updates. That gives exact zeros, can leave them, and stops when it is done.
///
/// As in any NMF, the minimum found is a local one.
///
/// An iteration takes time in proportion to `rank × (non-zeros + edges) + rank² × (cells +
/// genes)`. The matrix is never copied: memory is in proportion to `rank × (cells + genes) + edges`.
/// One seed gives one answer at any thread count; other processors may differ in rounding.
///
/// ```
/// use qdiff_core::{Expression, Kernel, Normalization};
/// use qdiff_factor::programs::{Method, Nmf};
///
/// let cells = qdiff_sim::CellSimulator::new(300, 2000).types(3).simulate()?;
/// let expression = Expression::from_counts(cells.counts, Normalization::default())?;
/// let graph = Kernel::default().graph(&expression)?.affinities;
///
/// let smooth = Nmf::default().rank(3).fit(&expression, Method::Graph(&graph))?;
/// let plain = Nmf::default().rank(3).lambda(0.0).fit(&expression, Method::Graph(&graph))?;
/// assert_eq!((smooth.usages.dim(), smooth.weights.dim()), ((300, 3), (3, 2000)));
/// assert!(smooth.converged && smooth.roughness < plain.roughness);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Nmf {
    rank: Option<usize>,
    lambda: f64,
    tolerance: Option<f64>,
    max_iterations: usize,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

impl Default for Nmf {
    fn default() -> Self {
        Self {
            rank: None,
            lambda: 1.0,
            tolerance: None,
            max_iterations: 2000,
            seed: DEFAULT_SEED,
            monitor: Monitor::default(),
        }
    }
}

impl Nmf {
    /// Sets the number of programs. The default is 16, or the matrix's rank if that is lower.
    pub fn rank(self, rank: usize) -> Self {
        Self { rank: Some(rank), ..self }
    }

    /// Sets the weight `λ` of the penalty of [`Method::Graph`], from 0 (plain NMF) to 10⁶. At the
    /// default, 1, a typical cell's neighbours together have as much say as its own expression.
    pub fn lambda(self, lambda: f64) -> Self {
        Self { lambda, ..self }
    }

    /// Stops once five iterations lower the objective by less than this share each, on average.
    /// The default is 10⁻⁵, or 10⁻⁷ for the shorter steps of [`Method::Projective`]. At 0, the fit
    /// goes on until rounding hides the gain.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Sets the limit on iterations. The default is 2,000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Sets the seed of the randomised decomposition behind the start.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Finds the programs. Empty cells get zero usage, and genes that are never seen zero weight.
    ///
    /// # Errors
    /// If a value is negative, the largest is not from 10⁻²⁵ to 10²⁵,
    /// the rank is above the matrix's, a setting
    /// is out of range, the graph has another number of cells, the factors do not fit in memory,
    /// or the monitor cancels. Running out of iterations is no error: see [`Programs::converged`].
    pub fn fit(&self, expression: &Expression, method: Method<'_>) -> Result<Programs, Error> {
        self.validate()?;
        let graph = if let Method::Graph(graph) = method { Some(graph) } else { None };
        if let Some(graph) = graph {
            require_same("cells in the graph", graph.n_cells(), expression.n_cells())?;
        }
        // Inside the pool, the many short parallel steps need not wake a thread each.
        rayon::scope(|_| {
            let matrix = Sparse::non_negative(expression.matrix())?;
            let (start, norm) = (self.start(&matrix)?, matrix.squared_norm());
            let laplacian = |degree| graph.map(|it| Laplacian::new(it, matrix.matrix, degree));
            let run = if let Method::Projective = method {
                // Straight from NNDSVD, this objective often ends in a poorer minimum.
                let plain = minimize(Alternating::new(&matrix, norm, None, start), self)?;
                minimize(Projective::new(&matrix, norm, plain.factors), self)?
            } else {
                let penalty = if self.lambda > 0.0 { laplacian(self.lambda) } else { None };
                minimize(Alternating::new(&matrix, norm, penalty, start), self)?
            };
            let unit = laplacian(1.0);
            Ok(Programs::new(run, &matrix, norm, unit.as_ref().map(|it| (it, self.lambda))))
        })
    }

    fn validate(&self) -> qdiff_core::Result<()> {
        let (lambda, tolerance) = (self.lambda, self.tolerance.unwrap_or_default());
        require(self.rank != Some(0), "the rank", 0.0, "1 or more")?;
        require((0.0..=1e6).contains(&lambda), "lambda", lambda, "a number from 0 to 1e6")?;
        require((0.0..=1.0).contains(&tolerance), "the tolerance", tolerance, "0 to 1")?;
        require(self.max_iterations > 0, "the limit on iterations", 0.0, "1 or more")
    }

    fn start(&self, sparse: &Sparse<'_>) -> Result<Factors, Error> {
        let check_rank = |limit| match self.rank {
            _ if limit == 0 => Err(Error::Empty),
            Some(rank) if rank > limit => Err(Error::Rank { rank, limit }),
            rank => Ok(rank.unwrap_or(DEFAULT_RANK).min(limit)),
        };
        let matrix = sparse.matrix;
        let rank = check_rank(matrix.n_cells().min(matrix.n_genes()).min(matrix.n_nonzero()))?;
        ensure_factors_fit(matrix, rank, "the factorisation", "lower the rank")?;
        self.monitor.begin("Choosing a start for the programs", 1);
        let start = start::nndsvd(sparse, rank, &mut generator(self.seed, 0));
        self.monitor.advance(1)?;
        check_rank(start.programs.ncols())?;
        Ok(start)
    }
}

/// Checks that there is room for a method's working copies of `columns` columns per cell and gene.
pub(crate) fn ensure_factors_fit(
    matrix: &Matrix,
    columns: usize,
    job: &'static str,
    advice: &'static str,
) -> qdiff_core::Result<()> {
    const COPIES: u64 = 10;
    let rows = (matrix.n_cells() + matrix.n_genes() + columns) as u64;
    Ok(memory::ensure(rows, (columns + block::LANES) as u64 * 4 * COPIES, job, advice)?)
}

pub(crate) fn require(
    holds: bool,
    name: &'static str,
    value: f64,
    expected: &'static str,
) -> qdiff_core::Result<()> {
    if holds { Ok(()) } else { Err(qdiff_core::Error::Setting { name, value, expected }) }
}

pub(crate) fn require_same(
    what: &'static str,
    found: usize,
    expected: usize,
) -> qdiff_core::Result<()> {
    let mismatch = qdiff_core::Error::Mismatch { what, found, expected };
    if found == expected { Ok(()) } else { Err(mismatch) }
}
