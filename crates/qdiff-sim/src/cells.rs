use qdiff_core::{
    Monitor, Result, memory,
    random::{DEFAULT_SEED, Generator, generator},
};
use rand::{RngExt as _, seq::SliceRandom as _};
use rand_distr::StandardNormal;

use crate::{
    SimulatedCells,
    profile::Profile,
    require,
    sequencer::{Recipe, Sequencer},
};

/// The share of genes in which a type departs from the baseline.
const CHANGED_GENES: f64 = 0.15;

/// Simulates sparse counts as a droplet experiment gives them.
///
/// Genes have log-normal abundances. Each type changes a random 15% of them by a normal log fold.
/// Each cell has a depth of its own, and counts are gamma-Poisson (negative binomial). Types come
/// in random order. Time and memory follow the number of non-zeros.
///
/// ```
/// use qdiff_sim::CellSimulator;
///
/// // One type in a hundred cells is rare.
/// let cells = CellSimulator::new(500, 8000).genes_per_cell(900.0).type_shares([99.0, 1.0]).simulate()?;
/// assert_eq!(cells.types.iter().sum::<u32>(), 5);
/// assert!((850..950).contains(&(cells.counts.n_nonzero() / 500)));
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct CellSimulator {
    n_cells: usize,
    n_genes: usize,
    genes_per_cell: f64,
    types: Types,
    continuum: bool,
    effect: f64,
    noise: f64,
    depth_spread: f64,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Types {
    Equal(usize),
    Shares(Vec<f64>),
}

/// Everything about the cells but their counts.
pub(crate) struct Plan {
    pub(crate) profiles: Vec<Profile>,
    pub(crate) recipes: Vec<Recipe>,
    pub(crate) types: Vec<u32>,
    pub(crate) seed: u64,
    positions: Option<Vec<f64>>,
    depth: f64,
}

impl CellSimulator {
    /// Starts with the shape of the matrix.
    pub fn new(n_cells: usize, n_genes: usize) -> Self {
        Self {
            n_cells,
            n_genes,
            genes_per_cell: (n_genes as f64 / 2.0).min(1000.0),
            types: Types::Equal(8),
            continuum: false,
            effect: 1.0,
            noise: 0.4,
            depth_spread: 3.0,
            seed: DEFAULT_SEED,
            monitor: Monitor::default(),
        }
    }

    /// Sets the mean number of genes detected in a cell, from which the depth follows. The default
    /// is 1,000, or half the genes if that is less.
    pub fn genes_per_cell(self, genes_per_cell: f64) -> Self {
        Self { genes_per_cell, ..self }
    }

    /// Sets the number of types, all of one size. The default is 8.
    pub fn types(self, types: usize) -> Self {
        Self { types: Types::Equal(types), ..self }
    }

    /// Sets the relative size of each type.
    pub fn type_shares(self, shares: impl IntoIterator<Item = f64>) -> Self {
        Self { types: Types::Shares(shares.into_iter().collect()), ..self }
    }

    /// Strings the types along a path, and spreads the cells along it without gaps.
    pub fn continuum(self, continuum: bool) -> Self {
        Self { continuum, ..self }
    }

    /// Sets the standard deviation of a type's natural log fold changes. The default is 1.
    pub fn effect(self, effect: f64) -> Self {
        Self { effect, ..self }
    }

    /// Sets the biological coefficient of variation; 0 gives Poisson counts. The default is 0.4.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// Sets the ratio of the 95th to the 5th percentile of depth. The default is 3.
    pub fn depth_spread(self, depth_spread: f64) -> Self {
        Self { depth_spread, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Draws the cells.
    ///
    /// # Errors
    /// If a setting is out of range, the result does not fit in memory, or the monitor cancels.
    pub fn simulate(&self) -> Result<SimulatedCells> {
        self.sequence(self.plan()?)
    }

    pub(crate) fn plan(&self) -> Result<Plan> {
        let shares = self.validate()?;
        let random = &mut generator(self.seed, 0);
        let baseline = Profile::baseline(self.n_genes, random);
        let profiles: Vec<_> = shares.iter().map(|_| self.draw_type(&baseline, random)).collect();
        let depth = self.median_depth(&profiles, &shares);

        let mut types = apportion(self.n_cells, &shares);
        types.shuffle(random);
        let last = (shares.len() - 1) as f64;
        let mut place = |&own: &u32| {
            let low = (f64::from(own) - 0.5).max(0.0);
            low + random.random::<f64>() * ((f64::from(own) + 0.5).min(last) - low)
        };
        let positions = self.continuum.then(|| types.iter().map(&mut place).collect::<Vec<_>>());
        let recipes: Vec<_> = (0..self.n_cells)
            .map(|cell| {
                let position = positions.as_ref().map_or(f64::from(types[cell]), |it| it[cell]);
                let depth = depth * self.depth_factor(random.sample(StandardNormal));
                Recipe { profile: position as usize, blend: position.fract(), depth }
            })
            .collect();
        Ok(Plan { profiles, recipes, types, seed: self.seed, positions, depth })
    }

    pub(crate) fn sequence(&self, plan: Plan) -> Result<SimulatedCells> {
        let Plan { profiles, recipes, types, seed, positions, depth } = plan;
        let sequencer = Sequencer::new(&profiles, self.noise, depth);
        let counts = sequencer.sequence(&recipes, self.genes_per_cell, seed, &self.monitor)?;
        Ok(SimulatedCells { counts, types, positions })
    }

    /// Returns the types' shares, which add up to 1.
    fn validate(&self) -> Result<Vec<f64>> {
        let (genes, detected) = (self.n_genes as f64, self.genes_per_cell);
        require(genes > 0.0, "the number of genes", genes, "1 or more")?;
        let expected = "above 0, and at most the number of genes";
        require(detected > 0.0 && detected <= genes, "genes per cell", detected, expected)?;
        require((0.0..=10.0).contains(&self.effect), "the effect", self.effect, "0 to 10")?;
        require((0.0..=10.0).contains(&self.noise), "the noise", self.noise, "0 to 10")?;
        let spread = self.depth_spread;
        require((1.0..=1000.0).contains(&spread), "the depth spread", spread, "1 to 1000")?;

        let n_types = match &self.types {
            Types::Equal(n_types) => *n_types,
            Types::Shares(shares) => shares.len(),
        };
        require(
            (1..=10_000).contains(&n_types),
            "the number of types",
            n_types as f64,
            "1 to 10000",
        )?;
        let size = (n_types as u64 + 1).saturating_mul(self.n_genes as u64);
        let size = size.saturating_add(self.n_cells as u64);
        memory::ensure(size, 48, "the simulation", "ask for fewer cells, genes or types")?;
        let shares = match &self.types {
            Types::Equal(_) => vec![1.0; n_types],
            Types::Shares(shares) => shares.clone(),
        };
        let total: f64 = shares.iter().sum();
        let normalize = |&share: &f64| {
            require(
                share > 0.0 && total.is_finite(),
                "a type's share",
                share,
                "a finite number above 0",
            )?;
            Ok(share / total)
        };
        shares.iter().map(normalize).collect()
    }

    fn draw_type(&self, baseline: &Profile, random: &mut Generator) -> Profile {
        baseline.shifted(|_| {
            let log_fold = self.effect * random.sample::<f64, _>(StandardNormal);
            if random.random_bool(CHANGED_GENES) { log_fold } else { 0.0 }
        })
    }

    /// The depth, relative to the median, of a cell `z` standard deviations from it.
    fn depth_factor(&self, z: f64) -> f64 {
        const Z_95: f64 = 1.644_853_6;
        self.depth_spread.powf(z / (2.0 * Z_95))
    }

    /// The median depth that detects the wanted number of genes, by bisection.
    fn median_depth(&self, profiles: &[Profile], shares: &[f64]) -> f64 {
        let dispersion = (self.noise * self.noise).max(1e-9);
        // A few types stand for all, and three-point Gauss-Hermite quadrature for the depths.
        let types = || profiles.iter().zip(shares).take(8);
        let detected = |depth: f64| {
            let chance =
                |share: &f64| -(-(dispersion * depth * share).ln_1p() / dispersion).exp_m1();
            let of_type = |(profile, share): (&Profile, &f64)| {
                share * profile.shares().iter().map(chance).sum::<f64>()
            };
            types().map(of_type).sum::<f64>() / types().map(|it| it.1).sum::<f64>()
        };
        let nodes = [(-3f64.sqrt(), 1.0 / 6.0), (0.0, 2.0 / 3.0), (3f64.sqrt(), 1.0 / 6.0)];
        let (mut low, mut high) = (self.genes_per_cell / 10.0, self.genes_per_cell * 1e4);
        while high > 1.005 * low {
            let middle = low.sqrt() * high.sqrt();
            let at = |&(z, weight): &(f64, f64)| weight * detected(middle * self.depth_factor(z));
            *(if nodes.iter().map(at).sum::<f64>() < self.genes_per_cell {
                &mut low
            } else {
                &mut high
            }) = middle;
        }
        high
    }
}

/// The types of `n_cells` cells in order, each as near to its share as whole cells allow.
fn apportion(n_cells: usize, shares: &[f64]) -> Vec<u32> {
    let (mut types, mut covered) = (Vec::with_capacity(n_cells), 0.0);
    for (own, share) in (0..).zip(shares) {
        covered += share;
        types.resize((covered * n_cells as f64).round() as usize, own);
    }
    types
}
