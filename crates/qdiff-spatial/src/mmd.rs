//! The maximum mean discrepancy between sets of cells: its settings, its results and its test.

mod pairs;

use ndarray::Array2;
use qdiff_core::{
    Expression, Kernel, Monitor, memory,
    random::{DEFAULT_SEED, generator, sample},
};
use rayon::prelude::*;

use self::pairs::Sums;
use crate::{Result, error::require};

/// Which pairs of cells the means within a set are taken over.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Estimator {
    /// All, each cell with itself included, as in the paper. Small sets seem further apart.
    #[default]
    Biased,
    /// Those of two different cells. The square is about 0 for sets from one population.
    Unbiased,
}

/// Compares sets of cells as distributions, by their maximum mean discrepancy (Gretton et al. 2012,
/// *A kernel two-sample test*, JMLR 13).
///
/// ```text
/// MMD² = mean K(a, a) + mean K(b, b) - 2 mean K(a, b)
/// ```
///
/// `K` is the paper's adaptive kernel, symmetrised and built on the union of the two sets: a cell's
/// outer bandwidth reaches its `k`-th nearest other cell there. The inner bandwidth comes from all
/// the cells of the expression matrix. With `q = 1` the kernel is Gaussian. Unlike a distance
/// between mean expressions, the MMD tells a mixture of two types from their average.
///
/// A cell that is listed twice, in one set or in both, counts as two equal cells.
///
/// ```
/// use qdiff_core::{Expression, Normalization};
/// use qdiff_spatial::Mmd;
///
/// let cells = qdiff_sim::CellSimulator::new(120, 500).types(2).simulate()?;
/// let (a, b): (Vec<u32>, Vec<u32>) = (0..120).partition(|&it| cells.types[it as usize] == 0);
/// let expression = Expression::from_counts(cells.counts, Normalization::default())?;
///
/// let test = Mmd::default().permutations(99).test(&expression, &a, &b)?;
/// assert!(test.p_value == 0.01 && test.discrepancy.distance() > 0.0);
/// # Ok::<(), qdiff_spatial::Error>(())
/// ```
///
/// # Cost
/// Time grows as the square of the cells compared. Each separation is computed on the kernel's back
/// end, and not once for every pair of sets.
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Mmd {
    kernel: Kernel,
    estimator: Estimator,
    permutations: usize,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// How much two sets of cells differ.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Discrepancy {
    /// The estimate of `MMD²`. The adaptive kernel is not positive definite, so even the biased
    /// estimate can be negative.
    pub squared: f64,
}

/// The outcome of [`Mmd::test`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct MmdTest {
    /// What was observed.
    pub discrepancy: Discrepancy,
    /// The share of the permutations, and the observation itself, whose square is at least as large.
    pub p_value: f64,
}

impl Discrepancy {
    /// The square root, or 0 if the square is negative.
    pub fn distance(self) -> f64 {
        self.squared.max(0.0).sqrt()
    }
}

impl Default for Mmd {
    fn default() -> Self {
        Self::new(Kernel::paper())
    }
}

impl Mmd {
    /// Takes `q`, the bandwidths, `k` and the back end from a kernel, whose method plays no part.
    /// The default is [`Kernel::paper`].
    pub fn new(kernel: Kernel) -> Self {
        let (estimator, monitor) = (Estimator::default(), Monitor::default());
        Self { kernel, estimator, permutations: 999, seed: DEFAULT_SEED, monitor }
    }

    /// Sets the estimator. The default is the biased one.
    pub fn estimator(self, estimator: Estimator) -> Self {
        Self { estimator, ..self }
    }

    /// Sets the permutations of a test. The default is 999.
    pub fn permutations(self, permutations: usize) -> Self {
        Self { permutations, ..self }
    }

    /// Sets the seed of the permutations.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { kernel: self.kernel.monitor(monitor.clone()), monitor, ..self }
    }

    /// The discrepancy between the cells `a` and the cells `b`.
    ///
    /// # Errors
    /// If a set is empty, or has one cell for the unbiased estimator; a cell or a setting is out of
    /// range; memory is short; or the monitor cancels.
    pub fn between(&self, expression: &Expression, a: &[u32], b: &[u32]) -> Result<Discrepancy> {
        Ok(Discrepancy { squared: self.squares(expression, &[a, b])?[[0, 1]] })
    }

    /// The symmetric matrix of the [`distance`](Discrepancy::distance) between every two sets.
    ///
    /// # Errors
    /// As [`between`](Self::between).
    pub fn distances(
        &self,
        expression: &Expression,
        sets: &[impl AsRef<[u32]>],
    ) -> Result<Array2<f64>> {
        let sets: Vec<&[u32]> = sets.iter().map(AsRef::as_ref).collect();
        let squares = self.squares(expression, &sets)?;
        Ok(squares.mapv_into(|squared| Discrepancy { squared }.distance()))
    }

    /// Tests whether two sets come from one population, by dealing their cells out anew.
    ///
    /// The kernel does not depend on which set a cell is in, so the test is exact for exchangeable
    /// cells. A permutation takes time as the square of the smaller set.
    ///
    /// # Errors
    /// As [`between`](Self::between), or if there are no permutations.
    pub fn test(&self, expression: &Expression, a: &[u32], b: &[u32]) -> Result<MmdTest> {
        let permutations = self.permutations;
        require(permutations > 0, "the number of permutations", 0.0, "1 or more")?;
        self.check_sizes(&[a, b])?;
        let (few, many) = if a.len() <= b.len() { (a, b) } else { (b, a) };
        let affinities = self.affinities(expression, &[few, many].concat())?;
        let (n, total) = (affinities.nrows(), affinities.sum());
        let margins = affinities.sum_axis(ndarray::Axis(0)) + affinities.sum_axis(ndarray::Axis(1));

        let square = |chosen: &[u32]| {
            let cells = || chosen.iter().map(|&cell| cell as usize);
            let within = cells().map(|i| cells().map(|j| affinities[[i, j]]).sum::<f64>()).sum();
            let across = cells().map(|i| margins[i]).sum::<f64>() - 2.0 * within;
            Sums { within: [within, total - within - across], across }
                .square([few.len(), many.len()], self.estimator)
        };
        let squared = square(&(0..few.len() as u32).collect::<Vec<_>>());
        self.monitor.begin("Permuting cells", permutations as u64);
        let reaches = |task: usize| -> Result<usize> {
            self.monitor.advance(1)?;
            let chosen = sample(n, few.len(), &mut generator(self.seed, task as u64));
            // Ties must count, however their sums were rounded.
            Ok(usize::from(square(&chosen) >= squared - 1e-12))
        };
        let reached = (0..permutations).into_par_iter().map(reaches).sum::<Result<usize>>()?;
        let p_value = (1.0 + reached as f64) / (1.0 + permutations as f64);
        Ok(MmdTest { discrepancy: Discrepancy { squared }, p_value })
    }

    /// The kernel on these cells, a row for each, with zeros on the diagonal.
    fn affinities(&self, expression: &Expression, cells: &[u32]) -> Result<Array2<f64>> {
        let size = (cells.len() as u64).pow(2);
        memory::ensure(size, 8, "the permutation test", "test a sample of each set")?;
        let metric = self.kernel.metric(expression)?;
        self.monitor.begin("Comparing all pairs of cells", size);
        let mut matrix = self.kernel.separation_blocks(expression, metric)?(cells, cells)?;
        matrix.outer_iter_mut().enumerate().par_bridge().for_each(|(own, mut row)| {
            let mut others = row.to_vec();
            others.remove(own);
            self.kernel.weigh(metric, &mut others);
            others.insert(own, 0.0);
            row.assign(&ndarray::aview1(&others));
        });
        Ok(matrix)
    }

    fn check_sizes(&self, sets: &[&[u32]]) -> Result<()> {
        let (least, expected) = match self.estimator {
            Estimator::Biased => (1, "1 or more"),
            Estimator::Unbiased => (2, "2 or more for the unbiased estimator"),
        };
        let name = "the number of cells in a set";
        sets.iter().try_for_each(|it| require(it.len() >= least, name, it.len() as f64, expected))
    }
}
