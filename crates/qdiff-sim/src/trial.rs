//! A single-cell atlas, and a trial whose tumours are mixtures of its cells.

mod patients;

use qdiff_core::{
    Matrix, Monitor, Result, memory,
    random::{DEFAULT_SEED, generator},
};
use rand::{RngExt as _, seq::SliceRandom as _};
use rand_distr::StandardNormal;

pub use self::patients::SimulatedPatients;
use crate::{
    SimulatedCells,
    profile::Profile,
    require,
    sequencer::{Recipe, Sequencer},
};

/// The natural log fold by which a program raises its genes.
const LOG_FOLD: f64 = 2.0;
/// The biological coefficient of variation.
const NOISE: f64 = 0.3;
/// The molecules per gene in a cell, and in a tumour.
const DEPTHS: [f64; 2] = [1.5, 200.0];

/// Simulates what the q-diffusion paper's first case study starts from, with a known biomarker.
///
/// Half the genes are shared out among the programs, and each cell of the atlas runs one program.
/// A tumour mixes the programs in Dirichlet shares, and is sequenced in bulk. Patients are
/// randomised to two arms. With `s₀` and `s₁` the first two shares in standard deviations, and
/// `a` = ½ if treated and -½ if not, survival is exponential with the log hazard
///
/// ```text
/// ln(interaction) a s₀ + 0.3 s₁ - 0.2 a + 0.02 (age - 62)
/// ```
///
/// So program 0 is predictive, and program 1 is merely prognostic. Median survival is about 24
/// months, and follow-up ends after 12 to 72.
///
/// ```
/// let trial = qdiff_sim::TrialSimulator::new(100).cells(200).genes(500).simulate()?;
/// assert_eq!((trial.atlas.counts.n_cells(), trial.bulk.n_cells()), (200, 100));
/// assert_eq!(trial.patients.treated.iter().filter(|&&it| it).count(), 50);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct TrialSimulator {
    n_patients: usize,
    n_cells: usize,
    n_genes: usize,
    n_programs: usize,
    interaction: f64,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// An atlas and a trial, and the truth behind them.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SimulatedTrial {
    /// Single cells. A cell's type is its program.
    pub atlas: SimulatedCells,
    /// The tumours' counts, patients by genes.
    pub bulk: Matrix,
    /// The program that raises each gene, if any.
    pub programs: Vec<Option<u32>>,
    /// The arms and outcomes.
    pub patients: SimulatedPatients,
}

impl TrialSimulator {
    /// Starts with the number of patients.
    pub fn new(n_patients: usize) -> Self {
        Self {
            n_patients,
            n_cells: 2000,
            n_genes: 2000,
            n_programs: 8,
            interaction: 2.0,
            seed: DEFAULT_SEED,
            monitor: Monitor::default(),
        }
    }

    /// Sets the number of cells in the atlas. The default is 2,000.
    pub fn cells(self, n_cells: usize) -> Self {
        Self { n_cells, ..self }
    }

    /// Sets the number of genes. The default is 2,000.
    pub fn genes(self, n_genes: usize) -> Self {
        Self { n_genes, ..self }
    }

    /// Sets the number of programs. The default is 8.
    pub fn programs(self, n_programs: usize) -> Self {
        Self { n_programs, ..self }
    }

    /// Sets the ratio between the arms of program 0's hazard ratio per standard deviation. The
    /// default is 2, and 1 plants nothing.
    pub fn interaction(self, interaction: f64) -> Self {
        Self { interaction, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Draws the atlas, the patients and their tumours.
    ///
    /// # Errors
    /// If a setting is out of range, the result does not fit in memory, or the monitor cancels.
    pub fn simulate(&self) -> Result<SimulatedTrial> {
        let (k, genes) = (self.n_programs, self.n_genes as f64);
        let patients = self.patients()?;
        require(self.n_genes >= 2 * k, "the number of genes", genes, "2 or more per program")?;
        let size = ((self.n_patients + k) as u64).saturating_mul(self.n_genes as u64);
        let size = size.saturating_add(self.n_cells as u64);
        memory::ensure(size, 48, "the simulation", "ask for fewer patients, cells or genes")?;

        let random = &mut generator(self.seed, 1);
        let program = |gene: usize| Some(gene % (2 * k)).filter(|&it| it < k).map(|it| it as u32);
        let programs: Vec<_> = (0..self.n_genes).map(program).collect();
        let baseline = Profile::baseline(self.n_genes, random);
        let raise =
            |own| baseline.shifted(|gene| LOG_FOLD * f64::from(programs[gene] == Some(own)));
        let profiles: Vec<_> = (0..k as u32).map(raise).collect();
        let mix = |shares: ndarray::ArrayView1<'_, f64>| {
            baseline.shifted(|gene| {
                let parts =
                    profiles.iter().zip(shares).map(|(it, share)| share * it.shares()[gene]);
                (parts.sum::<f64>() / baseline.shares()[gene]).ln()
            })
        };
        let tumors: Vec<_> = patients.shares.rows().into_iter().map(mix).collect();

        let mut types: Vec<_> = (0..self.n_cells).map(|cell| (cell % k) as u32).collect();
        types.shuffle(random);
        let mut sequence = |profiles: &[Profile], samples: &[u32], depth: f64| {
            let recipe = |&profile: &u32| {
                let factor = (0.3 * random.sample::<f64, _>(StandardNormal)).exp();
                Recipe { profile: profile as usize, blend: 0.0, depth: factor * depth * genes }
            };
            let recipes: Vec<_> = samples.iter().map(recipe).collect();
            let detected = genes * (depth / 3.0).min(1.0);
            let sequencer = Sequencer::new(profiles, NOISE, depth * genes);
            sequencer.sequence(&recipes, detected, random.random(), &self.monitor)
        };
        let counts = sequence(&profiles, &types, DEPTHS[0])?;
        let bulk = sequence(&tumors, &(0..tumors.len() as u32).collect::<Vec<_>>(), DEPTHS[1])?;
        let atlas = SimulatedCells { counts, types, positions: None };
        Ok(SimulatedTrial { atlas, bulk, programs, patients })
    }
}
