//! Choosing `q` and the inner bandwidth without labels.

use rand::RngExt as _;

use super::{Kernel, Method, Search};
use crate::{
    CellGraph, Cells, Error, Expression, InnerBandwidth, Result,
    random::{generator, sample},
};

/// The most cells that settings are tried on.
const CELLS: usize = 1000;

/// The settings that [`Kernel::tune`] tries: every `q` with every inner bandwidth.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Grid {
    /// The default is 1, 1.2, 1.5 and 2.
    pub q: Vec<f64>,
    /// The default is the quantiles 0.99, 0.9 and 0.5.
    pub inner_bandwidth: Vec<InnerBandwidth>,
}

impl Default for Grid {
    fn default() -> Self {
        let inner_bandwidth = [0.99, 0.9, 0.5].map(InnerBandwidth::Quantile).to_vec();
        Self { q: vec![1.0, 1.2, 1.5, 2.0], inner_bandwidth }
    }
}

/// One setting that was tried.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Trial {
    /// The deformation.
    pub q: f64,
    /// The rule for the inner bandwidth.
    pub inner_bandwidth: InnerBandwidth,
    /// The share of a cell's neighbours on which the two halves of the genes agree.
    pub agreement: f64,
}

/// The outcome of [`Kernel::tune`].
#[derive(Debug, Clone)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Tuning {
    /// The kernel, with the best settings.
    pub kernel: Kernel,
    /// All that were tried, best first.
    pub trials: Vec<Trial>,
}

impl Kernel {
    /// Chooses `q` and the inner bandwidth by how well neighbours replicate across genes.
    ///
    /// The genes are split at random in two halves, and each setting builds the denoised graph of
    /// up to 1,000 cells on both. The halves share biology but not noise, so the best setting is
    /// the one under which they agree most. The paper leaves this choice as future work.
    ///
    /// # Errors
    /// If the grid is empty, a setting is out of range, or the monitor cancels.
    ///
    /// ```
    /// use qdiff_core::{Expression, Grid, Kernel, Normalization};
    ///
    /// let counts = qdiff_sim::CellSimulator::new(120, 600).simulate().unwrap().counts;
    /// let expression = Expression::from_counts(counts, Normalization::default())?;
    /// let tuning = Kernel::default().tune(&expression, &Grid::default())?;
    /// assert_eq!(tuning.kernel.settings().q, tuning.trials[0].q);
    /// # Ok::<(), qdiff_core::Error>(())
    /// ```
    pub fn tune(&self, expression: &Expression, grid: &Grid) -> Result<Tuning> {
        let random = &mut generator(self.settings.seed, 1);
        let (_, filled) = Cells::from(expression).filled();
        let chosen = sample(filled.len(), CELLS, random).into_iter().map(|at| filled[at as usize]);
        let chosen: Vec<u32> = chosen.collect();
        let cells = expression.select_cells(&chosen)?;
        let sides: Vec<bool> = (0..cells.n_genes()).map(|_| random.random()).collect();
        let halves = [false, true].map(|side| {
            let mut half = cells.matrix().clone();
            half.retain_genes(|gene| sides[gene] == side);
            Expression::from_log(half)
        });

        let mut trial_kernel = self.clone().search(Search::Exact).monitor(self.monitor.uncounted());
        trial_kernel.batches = self.batches_of(expression.n_cells(), &chosen)?.map(Into::into);
        let settings = &mut trial_kernel.settings;
        (settings.method, settings.landmarks) = (Method::Denoised, None);
        (settings.outer_bandwidth, settings.max_entries) = (None, None);
        self.monitor.begin("Trying settings", (grid.q.len() * grid.inner_bandwidth.len()) as u64);
        let mut trials = Vec::new();
        for &q in &grid.q {
            // At q = 1 the inner bandwidth is only a unit, so one value stands for all.
            for &inner_bandwidth in
                grid.inner_bandwidth.iter().take(if q == 1.0 { 1 } else { usize::MAX })
            {
                let kernel = trial_kernel.clone().q(q).inner_bandwidth(inner_bandwidth);
                let agreement = agreement(&kernel.graph(&halves[0])?, &kernel.graph(&halves[1])?);
                trials.push(Trial { q, inner_bandwidth, agreement });
                self.monitor.advance(1)?;
            }
        }

        trials.sort_by(|a, b| b.agreement.total_cmp(&a.agreement));
        let best = trials.first().ok_or(Error::Unsupported("the grid has no setting to try"))?;
        Ok(Tuning { kernel: self.clone().q(best.q).inner_bandwidth(best.inner_bandwidth), trials })
    }
}

fn agreement(a: &CellGraph, b: &CellGraph) -> f64 {
    let shared = a
        .distances
        .iter()
        .filter(|&(_, (cell, other))| b.distances.get(cell as usize, other as usize).is_some());
    shared.count() as f64 / a.distances.nnz().max(1) as f64
}
