use qdiff_core::{
    Monitor, Result, memory,
    random::{DEFAULT_SEED, generator},
};
use rand::{RngExt as _, seq::SliceRandom as _};

use crate::{
    SimulatedCells,
    profile::Profile,
    require,
    sequencer::{Recipe, Sequencer},
};

const GENES: usize = 2000;
const DEPTH: f64 = 10_000.0;

/// Simulates two phenotypes whose difference is spread over few or many genes.
///
/// This is the experiment of Fig. 9 in the q-diffusion paper, which gives its idea but not its
/// constants. Here there are 2,000 genes and 10,000 molecules a cell. The genes that differ are
/// drawn from the more abundant half, and each moves up or down by the natural log fold
/// `distance / sqrt(spread)`. So the phenotypes are equally far apart at any spread.
///
/// ```
/// use qdiff_sim::PhenotypeSimulator;
///
/// let cells = PhenotypeSimulator::new(100).spread(500).noise(1.0).simulate()?;
/// assert_eq!(cells.types.iter().sum::<u32>(), 50);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct PhenotypeSimulator {
    n_cells: usize,
    spread: usize,
    distance: f64,
    noise: f64,
    seed: u64,
}

impl PhenotypeSimulator {
    /// Starts with the number of cells. Phenotypes 0 and 1 alternate.
    pub fn new(n_cells: usize) -> Self {
        Self { n_cells, spread: 100, distance: 10.0, noise: 0.4, seed: DEFAULT_SEED }
    }

    /// Sets the number of genes that differ, from 1 to 1,000. The default is 100.
    pub fn spread(self, spread: usize) -> Self {
        Self { spread, ..self }
    }

    /// Sets the Euclidean length of the vector of log fold changes. The default is 10.
    pub fn distance(self, distance: f64) -> Self {
        Self { distance, ..self }
    }

    /// Sets the biological coefficient of variation; 0 gives Poisson counts. The default is 0.4.
    pub fn noise(self, noise: f64) -> Self {
        Self { noise, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Draws the cells.
    ///
    /// # Errors
    /// If a setting is out of range, or the result does not fit in memory.
    pub fn simulate(&self) -> Result<SimulatedCells> {
        let spread = self.spread as f64;
        require((1..=GENES / 2).contains(&self.spread), "the spread", spread, "1 to 1000 genes")?;
        require((0.0..=100.0).contains(&self.distance), "the distance", self.distance, "0 to 100")?;
        require((0.0..=10.0).contains(&self.noise), "the noise", self.noise, "0 to 10")?;
        memory::ensure(self.n_cells as u64, 32, "the simulation", "ask for fewer cells")?;

        let random = &mut generator(self.seed, 0);
        let baseline = Profile::baseline(GENES, random);
        let mut genes: Vec<usize> = (0..GENES).collect();
        genes.sort_by(|&a, &b| baseline.shares()[b].total_cmp(&baseline.shares()[a]));
        genes[..GENES / 2].shuffle(random);
        let mut log_folds = vec![0.0; GENES];
        for &gene in &genes[..self.spread] {
            log_folds[gene] =
                self.distance / spread.sqrt() * if random.random() { 1.0 } else { -1.0 };
        }
        let profiles = [-0.5, 0.5].map(|side| baseline.shifted(|gene| side * log_folds[gene]));

        let recipe = |cell| Recipe { profile: cell % 2, blend: 0.0, depth: DEPTH };
        let recipes: Vec<_> = (0..self.n_cells).map(recipe).collect();
        let sequencer = Sequencer::new(&profiles, self.noise, DEPTH);
        let counts =
            sequencer.sequence(&recipes, GENES as f64 / 2.0, self.seed, &Monitor::default())?;
        let types = recipes.iter().map(|recipe| recipe.profile as u32).collect();
        Ok(SimulatedCells { counts, types, positions: None })
    }
}
