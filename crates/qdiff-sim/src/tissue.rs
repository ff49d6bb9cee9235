mod layout;
#[cfg(test)]
mod tests;

use ndarray::Array2;
use qdiff_core::{
    Matrix, Monitor, Result, memory,
    random::{DEFAULT_SEED, Generator, generator},
};
use rand::{RngExt as _, seq::SliceRandom as _};
use rand_distr::StandardNormal;

pub use self::layout::Layout;
use crate::{
    profile::Profile,
    require,
    sequencer::{Recipe, Sequencer},
};

/// Simulates a square section of tissue in which some genes depend on the place.
///
/// Cells are scattered uniformly, one to a unit of area. Counts are drawn as by
/// [`CellSimulator`](crate::CellSimulator). Depth rises from left to right, as a trap for methods
/// that take it for a pattern. The raised genes are chosen from the more abundant half. A cell's
/// shares add up to 1, so the few most abundant genes give way to them, and are spatial too. Every
/// other gene has exactly the same share everywhere.
///
/// ```
/// use qdiff_sim::{Layout, TissueSimulator};
///
/// let tissue = TissueSimulator::new(2000, 100).layout(Layout::Disc { share: 0.1 }).simulate()?;
/// assert!((170..230).contains(&tissue.regions.iter().sum::<u32>()));
/// assert_eq!(tissue.folds.row(1).iter().filter(|&&fold| fold == 2.0).count(), 10);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TissueSimulator {
    n_cells: usize,
    n_genes: usize,
    layout: Layout,
    raised_genes: usize,
    fold: f64,
    depth: f64,
    depth_gradient: f64,
    noise: f64,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// A simulated tissue, and the truth behind it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SimulatedTissue {
    /// Cells by genes.
    pub counts: Matrix,
    /// The two coordinates of each cell.
    pub coordinates: Array2<f64>,
    /// The region of each cell, from 0.
    pub regions: Vec<u32>,
    /// Regions by genes: the factor on the gene's share of a cell's molecules.
    pub folds: Array2<f64>,
}

impl SimulatedTissue {
    /// Whether there is such a gene, and its share differs between regions.
    pub fn is_spatial(&self, gene: usize) -> bool {
        self.folds.outer_iter().any(|folds| folds.get(gene) != self.folds.get((0, gene)))
    }
}

impl TissueSimulator {
    /// Starts with the shape of the matrix.
    pub fn new(n_cells: usize, n_genes: usize) -> Self {
        Self {
            n_cells,
            n_genes,
            layout: Layout::Domains { count: 4 },
            raised_genes: n_genes / 10,
            fold: 2.0,
            depth: (5.0 * n_genes as f64).min(5000.0),
            depth_gradient: 2.0,
            noise: 0.4,
            seed: DEFAULT_SEED,
            monitor: Monitor::default(),
        }
    }

    /// Sets the regions. The default is four domains.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Sets the number of genes that are raised somewhere: up to a quarter, by default a tenth.
    pub fn raised_genes(self, raised_genes: usize) -> Self {
        Self { raised_genes, ..self }
    }

    /// Sets the factor by which they are raised, from 1 to 100. The default is 2.
    pub fn fold(self, fold: f64) -> Self {
        Self { fold, ..self }
    }

    /// Sets the median number of molecules in a cell. The default is 5 a gene, up to 5,000.
    pub fn depth(self, depth: f64) -> Self {
        Self { depth, ..self }
    }

    /// Sets the ratio of the depth at the right edge to that at the left. The default is 2.
    pub fn depth_gradient(self, depth_gradient: f64) -> Self {
        Self { depth_gradient, ..self }
    }

    /// Sets the biological coefficient of variation; 0 gives Poisson counts. The default is 0.4.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Draws the tissue.
    ///
    /// # Errors
    /// If a setting is out of range, the raised genes would take more molecules than the others
    /// can give, the result does not fit in memory, or the monitor cancels.
    pub fn simulate(&self) -> Result<SimulatedTissue> {
        let n_regions = self.validate()?;
        let random = &mut generator(self.seed, 0);
        let baseline = Profile::baseline(self.n_genes, random);
        let folds = self.draw_folds(baseline.shares(), n_regions, random)?;
        let profiles: Vec<_> =
            folds.outer_iter().map(|folds| baseline.shifted(|gene| folds[gene].ln())).collect();

        let discs = self.layout.draw_discs(random);
        let places = Array2::from_shape_simple_fn((self.n_cells, 2), || random.random::<f64>());
        let regions: Vec<u32> =
            places.outer_iter().map(|it| self.layout.region([it[0], it[1]], &discs)).collect();
        let recipe = |(&region, x): (&u32, &f64)| {
            let own = (0.3 * random.sample::<f64, _>(StandardNormal)).exp();
            let depth = self.depth * own * self.depth_gradient.powf(x - 0.5);
            Recipe { profile: region as usize, blend: 0.0, depth }
        };
        let recipes: Vec<_> = regions.iter().zip(places.column(0)).map(recipe).collect();

        let detected = baseline.shares().iter().map(|share| -(-share * self.depth).exp_m1()).sum();
        let sequencer = Sequencer::new(&profiles, self.noise, self.depth);
        let counts = sequencer.sequence(&recipes, detected, self.seed, &self.monitor)?;
        let coordinates = places * (self.n_cells as f64).sqrt();
        Ok(SimulatedTissue { counts, coordinates, regions, folds })
    }

    /// Returns the number of regions.
    fn validate(&self) -> Result<usize> {
        let (genes, raised) = (self.n_genes as f64, self.raised_genes as f64);
        require(genes > 0.0, "the number of genes", genes, "1 or more")?;
        require(
            4.0 * raised <= genes,
            "the number of raised genes",
            raised,
            "at most a quarter of all",
        )?;
        require((1.0..=100.0).contains(&self.fold), "the fold", self.fold, "1 to 100")?;
        require(
            self.depth > 0.0 && self.depth <= 1e7,
            "the depth",
            self.depth,
            "above 0, up to 1e7",
        )?;
        let gradient = self.depth_gradient;
        require((1.0..=1000.0).contains(&gradient), "the depth gradient", gradient, "1 to 1000")?;
        require((0.0..=10.0).contains(&self.noise), "the noise", self.noise, "0 to 10")?;
        let n_regions = self.layout.validate()?;
        let size = (n_regions as u64 + 1).saturating_mul(self.n_genes as u64);
        let size = size.saturating_add(self.n_cells as u64);
        memory::ensure(size, 56, "the simulation", "ask for fewer cells, genes or domains")?;
        Ok(n_regions)
    }

    fn draw_folds(
        &self,
        shares: &[f64],
        n_regions: usize,
        random: &mut Generator,
    ) -> Result<Array2<f64>> {
        let mut by_abundance: Vec<usize> = (0..self.n_genes).collect();
        by_abundance.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        let (givers, rest) = by_abundance.split_at(self.n_genes.div_ceil(10));
        let mut raised = rest[..(self.n_genes * 2).div_ceil(5).min(rest.len())].to_vec();
        raised.shuffle(random);
        raised.truncate(self.raised_genes);

        let mut folds = Array2::ones((n_regions, self.n_genes));
        let mut taken = vec![0.0; n_regions];
        for (turn, &gene) in raised.iter().enumerate() {
            let region =
                if matches!(self.layout, Layout::Domains { .. }) { turn % n_regions } else { 1 };
            folds[(region, gene)] = self.fold;
            taken[region] += (self.fold - 1.0) * shares[gene];
        }
        // As few genes as can give that and keep half.
        let most = taken.iter().copied().fold(0.0, f64::max);
        let (mut count, mut held) = (0, 0.0);
        while count < givers.len() && held < 2.0 * most {
            held += shares[givers[count]];
            count += 1;
        }
        require(most == 0.0 || most < held, "the fold", self.fold, "less, or fewer raised genes")?;
        for (mut folds, taken) in folds.outer_iter_mut().zip(taken) {
            for &gene in &givers[..count] {
                folds[gene] = 1.0 - taken / held;
            }
        }
        Ok(folds)
    }
}
