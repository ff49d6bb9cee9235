//! Cells from several donors, under two conditions.

use qdiff_core::{
    Result, memory,
    random::{Generator, generator, sample},
};
use rand::RngExt as _;
use rand_distr::StandardNormal;

use crate::{CellSimulator, SimulatedCells, require};

/// The standard deviation over genes of the logarithm of how much donors differ in them.
const GENE_SPREAD: f64 = 0.35;

/// The size of what a sample does to one type alone, relative to what its donor does to all.
const OWN_EFFECT: f64 = 0.5;

/// Simulates a study: the cells of a [`CellSimulator`], dealt out to donors that differ.
///
/// Each donor changes every gene by a normal log fold, some genes more than others. Each of its
/// samples changes each type again by half as much. With a large [`effect`](Self::effect), donors
/// serve as batches. Donors alternate between conditions 0 and 1, or give a sample of each if
/// [`paired`](Self::paired). Time and memory follow the non-zeros, plus samples by types by genes.
///
/// ```
/// use qdiff_sim::{CellSimulator, StudySimulator};
///
/// let study = StudySimulator::new(CellSimulator::new(400, 1000), 8).responding(50, 2.0).simulate()?;
/// assert_eq!(study.donors.iter().filter(|&&donor| donor == 7).count(), 50);
/// assert_eq!(study.log2_folds.iter().filter(|it| it.abs() == 1.0).count(), 50);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct StudySimulator {
    cells: CellSimulator,
    n_donors: usize,
    effect: f64,
    is_paired: bool,
    n_responding: usize,
    fold: f64,
    private_types: usize,
}

/// A simulated study, and the truth behind it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SimulatedStudy {
    /// The counts and the types.
    pub cells: SimulatedCells,
    /// Each cell's donor, from 0.
    pub donors: Vec<u32>,
    /// Each cell's condition, 0 or 1.
    pub conditions: Vec<u32>,
    /// For each gene, the base-2 logarithm of its fold change in condition 1.
    pub log2_folds: Vec<f64>,
}

impl StudySimulator {
    /// Starts with the cells, whose seed is used, and the number of donors.
    pub fn new(cells: CellSimulator, n_donors: usize) -> Self {
        let (n_responding, private_types) = (0, 0);
        Self {
            cells,
            n_donors,
            effect: 0.15,
            is_paired: false,
            n_responding,
            fold: 1.0,
            private_types,
        }
    }

    /// Sets the standard deviation of a donor's natural log fold changes, in the median gene. The
    /// default is 0.15.
    pub fn effect(self, effect: f64) -> Self {
        Self { effect, ..self }
    }

    /// Sets whether every donor gives a sample under both conditions.
    pub fn paired(self, is_paired: bool) -> Self {
        Self { is_paired, ..self }
    }

    /// Changes this many random genes by `fold` in condition 1, half up and half down.
    pub fn responding(self, n_genes: usize, fold: f64) -> Self {
        Self { n_responding: n_genes, fold, ..self }
    }

    /// Confines each of the first `count` types to one donor: type 0 to donor 0, and so on.
    pub fn private_types(self, count: usize) -> Self {
        Self { private_types: count, ..self }
    }

    /// Draws the cells.
    ///
    /// # Errors
    /// As [`CellSimulator::simulate`].
    pub fn simulate(&self) -> Result<SimulatedStudy> {
        self.validate()?;
        let mut plan = self.cells.plan()?;
        let (n_types, n_genes) = (plan.profiles.len(), plan.profiles[0].shares().len());
        let per_donor = 1 + usize::from(self.is_paired);
        let size = ((self.n_donors * per_donor * n_types) as u64).saturating_mul(n_genes as u64);
        memory::ensure(size, 48, "the simulation", "ask for fewer donors, genes or types")?;

        // The lower tasks belong to the cells.
        let random = &mut generator(plan.seed, u64::MAX);
        let spreads: Vec<f64> =
            (0..n_genes).map(|_| self.effect * (GENE_SPREAD * normal(random)).exp()).collect();
        let mut log2_folds = vec![0.0; n_genes];
        let responding = sample(n_genes, self.n_responding, random);
        for (gene, sign) in responding.into_iter().zip([1.0, -1.0].into_iter().cycle()) {
            log2_folds[gene as usize] = sign * self.fold.log2();
        }

        // Samples are numbered donor by donor, so their conditions alternate in either design.
        let of_types = std::mem::take(&mut plan.profiles);
        for donor in 0..self.n_donors {
            let of_donor: Vec<f64> = (0..n_genes).map(|_| normal(random)).collect();
            for sample in donor * per_donor..(donor + 1) * per_donor {
                let response = (sample % 2) as f64 * std::f64::consts::LN_2;
                plan.profiles.extend(of_types.iter().map(|profile| {
                    profile.shifted(|gene| {
                        let deviation = of_donor[gene] + OWN_EFFECT * normal(random);
                        spreads[gene] * deviation + response * log2_folds[gene]
                    })
                }));
            }
        }
        let (mut donors, mut conditions) = (Vec::new(), Vec::new());
        for (cell, (recipe, &own)) in plan.recipes.iter_mut().zip(&plan.types).enumerate() {
            let is_private = (own as usize) < self.private_types;
            let donor = if is_private { own as usize } else { cell / per_donor } % self.n_donors;
            let sample = donor * per_donor + cell % per_donor;
            recipe.profile += sample * n_types;
            donors.push(donor as u32);
            conditions.push(sample as u32 % 2);
        }
        Ok(SimulatedStudy { cells: self.cells.sequence(plan)?, donors, conditions, log2_folds })
    }

    fn validate(&self) -> Result<()> {
        let donors = self.n_donors as f64;
        require((1.0..=10_000.0).contains(&donors), "the number of donors", donors, "1 to 10000")?;
        require((0.0..=3.0).contains(&self.effect), "the donors' effect", self.effect, "0 to 3")?;
        require((1.0..=1000.0).contains(&self.fold), "the fold change", self.fold, "1 to 1000")
    }
}

fn normal(random: &mut Generator) -> f64 {
    random.sample(StandardNormal)
}
