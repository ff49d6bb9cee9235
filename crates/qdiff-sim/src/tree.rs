use qdiff_core::{
    Monitor, Result, memory,
    random::{DEFAULT_SEED, Generator, generator},
};
use rand::RngExt as _;
use rand_distr::StandardNormal;

use crate::{
    SimulatedCells,
    profile::Profile,
    require,
    sequencer::{Recipe, Sequencer},
};

/// The share of genes that change along a branch.
const CHANGED_GENES: f64 = 0.3;

/// The sequencer blends shares, not their logarithms, so a branch is drawn in this many steps.
const STEPS: usize = 4;

const MEDIAN_DEPTH: f64 = 3000.0;

/// The standard deviation of log depth.
const DEPTH_SPREAD: f64 = 0.3;

/// Simulates cells that differentiate along a branching tree.
///
/// Along each branch a random 30% of the genes rise or fall steadily, all at one rate. Cells lie
/// evenly over the tree, in random order, with about 3,000 molecules each. A cell's type is its
/// branch, and its position is its distance from the root. Time and memory follow the non-zeros.
///
/// ```
/// use qdiff_sim::TreeSimulator;
///
/// // The trunk forks into branches 1 and 2, and branch 2 forks again.
/// let cells = TreeSimulator::new(300, 1000).parents([0, 0, 2, 2]).simulate()?;
/// assert_eq!(cells.types.iter().max(), Some(&4));
/// assert!(cells.positions.unwrap().iter().all(|position| (0.0..=3.0).contains(position)));
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TreeSimulator {
    n_cells: usize,
    n_genes: usize,
    parents: Vec<usize>,
    lengths: Vec<f64>,
    effect: f64,
    noise: f64,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

impl TreeSimulator {
    /// Starts with the shape of the matrix.
    pub fn new(n_cells: usize, n_genes: usize) -> Self {
        Self {
            n_cells,
            n_genes,
            parents: vec![0, 0],
            lengths: Vec::new(),
            effect: 2.0,
            noise: 0.4,
            seed: DEFAULT_SEED,
            monitor: Monitor::default(),
        }
    }

    /// Sets, for branches 1, 2 and so on, the earlier branch at whose end each starts. Branch 0 is
    /// the trunk. The default is one fork, `[0, 0]`; an empty list gives a line.
    pub fn parents(self, parents: impl IntoIterator<Item = usize>) -> Self {
        Self { parents: parents.into_iter().collect(), ..self }
    }

    /// Sets the lengths of branches 0, 1 and so on, up to 10. Those not given have length 1.
    pub fn lengths(self, lengths: impl IntoIterator<Item = f64>) -> Self {
        Self { lengths: lengths.into_iter().collect(), ..self }
    }

    /// Sets the natural log fold by which a gene changes over a length of 1. The default is 2.
    pub fn effect(self, effect: f64) -> Self {
        Self { effect, ..self }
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

    /// Draws the cells.
    ///
    /// # Errors
    /// If a setting is out of range, the result does not fit in memory, or the monitor cancels.
    pub fn simulate(&self) -> Result<SimulatedCells> {
        let lengths = self.validate()?;
        let random = &mut generator(self.seed, 0);
        let profiles = self.profiles(&lengths, random);
        let (mut starts, mut ends) = (vec![0.0], vec![lengths[0]]);
        for (&parent, length) in self.parents.iter().zip(&lengths[1..]) {
            starts.push(starts[parent] + lengths[parent]);
            ends.push(ends[ends.len() - 1] + length);
        }

        let (mut types, mut positions, mut recipes) = (Vec::new(), Vec::new(), Vec::new());
        for _ in 0..self.n_cells {
            let place = random.random::<f64>() * ends[ends.len() - 1];
            let branch = ends[..ends.len() - 1].partition_point(|&end| end <= place);
            let progress: f64 = random.random();
            let step = progress * STEPS as f64;
            let depth = DEPTH_SPREAD * random.sample::<f64, _>(StandardNormal);
            types.push(branch as u32);
            positions.push(starts[branch] + progress * lengths[branch]);
            recipes.push(Recipe {
                profile: branch * (STEPS + 1) + step as usize,
                blend: step.fract(),
                depth: MEDIAN_DEPTH * depth.exp(),
            });
        }
        let genes_per_cell = (self.n_genes as f64).min(MEDIAN_DEPTH) / 2.0;
        let sequencer = Sequencer::new(&profiles, self.noise, MEDIAN_DEPTH);
        let counts = sequencer.sequence(&recipes, genes_per_cell, self.seed, &self.monitor)?;
        Ok(SimulatedCells { counts, types, positions: Some(positions) })
    }

    /// Returns the length of every branch.
    fn validate(&self) -> Result<Vec<f64>> {
        let (n_branches, given) = (self.parents.len() + 1, self.lengths.len());
        require(self.n_genes > 0, "the number of genes", 0.0, "1 or more")?;
        require((0.0..=10.0).contains(&self.effect), "the effect", self.effect, "0 to 10")?;
        require((0.0..=10.0).contains(&self.noise), "the noise", self.noise, "0 to 10")?;
        let expected = "at most one for each branch";
        require(given <= n_branches, "the number of lengths", given as f64, expected)?;
        for (before, &parent) in self.parents.iter().enumerate() {
            require(parent <= before, "a branch's parent", parent as f64, "an earlier branch")?;
        }
        for &length in &self.lengths {
            require(length > 0.0 && length <= 10.0, "a length", length, "above 0, and up to 10")?;
        }
        let size = ((STEPS + 1) as u64 * n_branches as u64).saturating_mul(self.n_genes as u64);
        let size = size.saturating_add(self.n_cells as u64);
        memory::ensure(size, 48, "the simulation", "ask for fewer cells, genes or branches")?;
        Ok((0..n_branches).map(|at| self.lengths.get(at).copied().unwrap_or(1.0)).collect())
    }

    /// The profiles along each branch in turn, both ends included.
    fn profiles(&self, lengths: &[f64], random: &mut Generator) -> Vec<Profile> {
        let root = Profile::baseline(self.n_genes, random);
        let mut profiles: Vec<Profile> = Vec::new();
        for (branch, length) in lengths.iter().enumerate() {
            let draw = |_| {
                // With normal log folds, one gene would take over the library down a long path.
                let log_fold = self.effect * length * if random.random() { 1.0 } else { -1.0 };
                if random.random_bool(CHANGED_GENES) { log_fold } else { 0.0 }
            };
            let log_folds: Vec<f64> = (0..self.n_genes).map(draw).collect();
            let parent = branch.checked_sub(1).map(|at| self.parents[at]);
            let start = parent.map_or(&root, |parent| &profiles[parent * (STEPS + 1) + STEPS]);
            let at = |step| start.shifted(|gene| log_folds[gene] * step as f64 / STEPS as f64);
            let steps: [Profile; STEPS + 1] = std::array::from_fn(at);
            profiles.extend(steps);
        }
        profiles
    }
}
