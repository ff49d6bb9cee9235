//! Local distributional segmentation: its settings, and the way to each of its two methods.

mod align;
mod borders;
mod consensus;
mod dense;
mod features;
mod gaussians;
mod means;
mod neighborhoods;
mod paper;
mod places;
mod result;
mod round;
mod search;
mod sliding;

use qdiff_core::{Error::Unsupported, Expression, Kernel, Method, Monitor, random::DEFAULT_SEED};

use self::places::Places;
pub use self::result::{Domains, Trial};
use crate::{
    Result, Tissue,
    error::{check_enough, check_same, require},
};

const MOST_DOMAINS: usize = 200;

/// What the paper's method compares rexels by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Comparison {
    /// The biased [`Mmd`](crate::Mmd) of their cells. With `q = 1` this is the Gaussian baseline.
    #[default]
    Mmd,
    /// The paper's other baseline: the distance in 20 principal components of their mean expression.
    MeanComponents,
}

/// How the paper's method groups rexels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Grouping {
    /// Ward's linkage.
    #[default]
    Ward,
    /// Leiden, on the graph of each rexel's nearest others. Its neighbours and resolution are
    /// searched, and may not give exactly the number of domains asked for.
    Leiden,
}

/// Segments a tissue into domains, within which small regions hold the same mixture of cells.
///
/// This is the local distributional segmentation (LDS) of Marmarelis et al. 2024, Communications
/// Biology 7, 400. Its small regions are called rexels, and are compared by their maximum mean
/// discrepancy (MMD). Where a rexel lies plays no part, so a domain may have several pieces, in
/// several samples.
///
/// [`Lds::paper`] makes one [`Parcellation`](crate::Parcellation), finds the [`Mmd`](crate::Mmd) of
/// every two rexels, and clusters them with the settings that give the best silhouette.
///
/// ```
/// use qdiff_core::{Expression, Normalization};
/// use qdiff_spatial::{Lds, TissueGraph};
///
/// let data = qdiff_sim::TissueSimulator::new(1000, 200).simulate()?;
/// let tissue = TissueGraph::default().build(data.coordinates.view())?;
/// let expression = Expression::from_counts(data.counts, Normalization::MedianTotal)?;
///
/// let found = Lds::default().fit(&tissue, &expression)?;
/// let regions: Vec<_> = data.regions.into_iter().map(Some).collect();
/// assert_eq!(found.n_domains(), 4);
/// assert!(qdiff_stats::adjusted_rand_index(&found.labels, &regions)? > 0.85);
/// # Ok::<(), qdiff_spatial::Error>(())
/// ```
///
/// # Differences from the paper
/// The default method differs in these ways.
/// 1. The kernel is `exp_q(-S / median S)`, where `S` is the q-diffused separation as the
///    [denoised coordinates](Kernel::coordinates) give it. It is positive definite, so each cell has
///    features, and the MMD of two rexels is the distance between their mean features. The features
///    are partly whitened, or the commonest cell types would drown the others.
/// 2. Every cell is the centre of its own rexel, with Gaussian weights. Rexels have the size at
///    which they best predict the cell that they leave out, and stretch along borders.
/// 3. Sixteen rounds each gather the rexels into many small groups and merge those, with less regard
///    for size than Ward's linkage has. The domains are their consensus.
/// 4. The number of domains is chosen by a [score](Trial::score) of which the silhouette is one factor.
/// 5. Borders are redrawn from each cell's own features and its neighbours' domains.
///
/// # Cost
/// By default, time and memory are linear in the cells: up to 4 kB each, beside the matrix. The
/// paper's method compares all pairs of cells.
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Lds {
    kernel: Kernel,
    n_domains: Option<usize>,
    rexel_size: Option<usize>,
    n_rexels: Option<usize>,
    comparison: Comparison,
    grouping: Grouping,
    align: bool,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

impl Default for Lds {
    fn default() -> Self {
        Self::new(Kernel::default())
    }
}

impl Lds {
    /// Segments with this kernel: as published if its method is [`Method::Paper`].
    ///
    /// The kernel's seed and monitor give way to those set here. By default it has 1,024 landmarks.
    pub fn new(kernel: Kernel) -> Self {
        Self {
            kernel,
            n_domains: None,
            rexel_size: None,
            n_rexels: None,
            comparison: Comparison::default(),
            grouping: Grouping::default(),
            align: true,
            seed: DEFAULT_SEED,
            monitor: Monitor::default(),
        }
    }

    /// The method as published: short for `Lds::new(Kernel::paper())`.
    pub fn paper() -> Self {
        Self::new(Kernel::paper())
    }

    /// Sets the number of domains, up to 200, which otherwise is that of the best [`Trial`].
    pub fn domains(self, n_domains: usize) -> Self {
        Self { n_domains: Some(n_domains), ..self }
    }

    /// Sets about how many cells a rexel holds. Smaller ones show thinner domains, and more noise.
    ///
    /// By default it is chosen from 16 to 64, or less in a small tissue. The paper's method takes
    /// 32, or more if that would make over 1,024 rexels.
    pub fn rexel_size(self, cells: usize) -> Self {
        Self { rexel_size: Some(cells), ..self }
    }

    /// Sets the number of rexels of the paper's method, in place of their size.
    pub fn rexels(self, n_rexels: usize) -> Self {
        Self { n_rexels: Some(n_rexels), ..self }
    }

    /// Sets what the paper's method compares rexels by. The default is the MMD.
    pub fn comparison(self, comparison: Comparison) -> Self {
        Self { comparison, ..self }
    }

    /// Sets how the paper's method groups rexels. The default is Ward's linkage.
    pub fn grouping(self, grouping: Grouping) -> Self {
        Self { grouping, ..self }
    }

    /// Sets whether to remove a shift between the most similar cells of different samples, as a
    /// batch effect. The default is to. The paper's method never does.
    pub fn align(self, align: bool) -> Self {
        Self { align, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Checks the settings, so that a mistake need not wait for the data.
    ///
    /// # Errors
    /// If a setting is out of range, or does not go with the method.
    pub fn check(&self) -> Result<()> {
        let kernel = self.kernel.settings();
        kernel.check()?;
        let (domains, size) = (self.n_domains.unwrap_or(1), self.rexel_size.unwrap_or(1));
        let name = "the number of domains";
        require((1..=MOST_DOMAINS).contains(&domains), name, domains as f64, "1 to 200")?;
        require(size > 0, "the size of a rexel", 0.0, "1 or more")?;
        let is_for_paper = self.n_rexels.is_some()
            || (self.comparison, self.grouping) != Default::default()
            || kernel.neighbors != Kernel::default().settings().neighbors;
        let problem = match kernel.method {
            Method::Denoised if is_for_paper => {
                "in a segmentation, a number of rexels or neighbours, Leiden and mean components go \
                 only with the paper's method"
            }
            Method::Paper if self.n_rexels.is_some() && self.rexel_size.is_some() => {
                "rexels take a number or a size, and not both"
            }
            _ => return Ok(()),
        };
        Err(Unsupported(problem).into())
    }

    /// Segments a tissue, whose cells are the rows of `expression`. Counts are best scaled to
    /// their [median total](qdiff_core::Normalization::MedianTotal).
    ///
    /// An empty cell has no say, and takes the domain of the nearest cell that has counts.
    ///
    /// # Errors
    /// As [`check`](Self::check); if the two differ in their cells, none has both coordinates and
    /// counts, or there are more domains than cells or rexels, or more rexels than positions; if the
    /// paper's MMD would compare mostly single cells; or if
    /// memory is short or the monitor cancels.
    pub fn fit(&self, tissue: &Tissue, expression: &Expression) -> Result<Domains> {
        self.check()?;
        check_same("cells in the expression matrix", expression.n_cells(), tissue.n_cells())?;
        let places = Places::new(tissue, expression)?;
        check_enough(
            (self.n_domains.unwrap_or(1), "domains"),
            (places.cells.len(), "cells with coordinates and counts"),
        )?;
        let kernel = self.kernel.clone().seed(self.seed).monitor(self.monitor.clone());
        let found = match kernel.settings().method {
            Method::Denoised => sliding::segment(self, kernel, &places, expression)?,
            Method::Paper => paper::segment(self, kernel, &places, expression)?,
        };
        Ok(found.spread(&places))
    }
}
