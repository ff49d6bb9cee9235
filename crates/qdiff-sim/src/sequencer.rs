//! Drawing gamma-Poisson counts in time that follows the molecules, not the library.

use qdiff_core::{
    Matrix, Monitor, Result, memory,
    random::{Generator, generator},
};
use rand::RngExt as _;
use rand_distr::{Gamma, Poisson, weighted::WeightedAliasIndex};
use rayon::prelude::*;

use crate::profile::Profile;

/// A gene whose biological variance is below this share of its Poisson variance is drawn as Poisson.
const NEGLIGIBLE_VARIANCE: f64 = 0.05;

/// The cells drawn in parallel before they join the matrix, which bounds the second copy.
const BATCH: usize = 4096;

/// What to draw for one cell.
#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    /// The cell mixes this profile with the next.
    pub(crate) profile: usize,
    /// The share of the next profile.
    pub(crate) blend: f64,
    /// The expected number of molecules.
    pub(crate) depth: f64,
}

pub(crate) struct Sequencer<'a> {
    profiles: &'a [Profile],
    /// The factor, of mean 1, by which a gene's rate varies from cell to cell.
    variation: Option<Gamma<f64>>,
    /// The genes that are drawn one by one.
    abundant: Vec<usize>,
    /// For each profile, the share of the other genes, and a table to draw their molecules from.
    scarce: Vec<(f64, Option<WeightedAliasIndex<f64>>)>,
}

impl<'a> Sequencer<'a> {
    /// `noise` is the biological coefficient of variation, and `depth` that of a typical cell.
    pub(crate) fn new(profiles: &'a [Profile], noise: f64, depth: f64) -> Self {
        let dispersion = noise * noise;
        let is_abundant = |&gene: &usize| {
            let mut means = profiles.iter().map(|profile| profile.shares()[gene] * depth);
            means.any(|mean| mean * dispersion > NEGLIGIBLE_VARIANCE || mean > 10.0)
        };
        let abundant: Vec<usize> = (0..profiles[0].shares().len()).filter(is_abundant).collect();
        let scarce = profiles.iter().map(|profile| {
            let mut shares = profile.shares().to_vec();
            for &gene in &abundant {
                shares[gene] = 0.0;
            }
            (shares.iter().sum(), WeightedAliasIndex::new(shares).ok())
        });
        let variation = Gamma::new(dispersion.recip(), dispersion).ok().filter(|_| noise > 1e-6);
        Self { profiles, variation, scarce: scarce.collect(), abundant }
    }

    /// Draws the cells, which are expected to have about `genes_per_cell` non-zeros each.
    pub(crate) fn sequence(
        &self,
        recipes: &[Recipe],
        genes_per_cell: f64,
        seed: u64,
        monitor: &Monitor,
    ) -> Result<Matrix> {
        let n_genes = self.profiles[0].shares().len();
        let expected = (1.05 * genes_per_cell * recipes.len() as f64) as usize;
        memory::ensure(expected as u64, 8, "the simulated matrix", "ask for fewer cells")?;
        let (mut genes, mut values) = (Vec::with_capacity(expected), Vec::with_capacity(expected));
        let mut offsets = vec![0];
        monitor.begin("Simulating cells", recipes.len() as u64);
        for batch in recipes.chunks(BATCH) {
            // Task 0 belongs to the profiles and recipes.
            let first_task = offsets.len() as u64;
            let draw = |counts: &mut Vec<u32>, (cell, &recipe)| {
                self.draw(recipe, counts, &mut generator(seed, first_task + cell as u64));
                drain_nonzero(counts)
            };
            let cells = batch.par_iter().enumerate().with_min_len(32);
            for row in cells.map_init(|| vec![0; n_genes], draw).collect::<Vec<_>>() {
                genes.extend(row.iter().map(|entry| entry.0));
                values.extend(row.iter().map(|entry| entry.1));
                offsets.push(genes.len());
            }
            monitor.advance(batch.len() as u64)?;
        }
        Matrix::from_csr(n_genes, offsets, genes, values)
    }

    fn draw(&self, recipe: Recipe, counts: &mut [u32], random: &mut Generator) {
        let next = (recipe.profile + 1).min(self.profiles.len() - 1);
        let parts = [(recipe.profile, 1.0 - recipe.blend), (next, recipe.blend)];
        for &gene in &self.abundant {
            let share: f64 = parts
                .iter()
                .map(|&(part, weight)| weight * self.profiles[part].shares()[gene])
                .sum();
            let factor = self.variation.map_or(1.0, |variation| random.sample(variation));
            counts[gene] = poisson(recipe.depth * share * factor, random);
        }
        for (part, weight) in parts {
            if let (share, Some(table)) = &self.scarce[part] {
                for _ in 0..poisson(recipe.depth * weight * share, random) {
                    counts[random.sample(table)] += 1;
                }
            }
        }
    }
}

/// A mean of 0 gives 0, and counts saturate.
fn poisson(mean: f64, random: &mut Generator) -> u32 {
    Poisson::new(mean.min(1e9)).map_or(0, |poisson| random.sample(poisson) as u32)
}

/// Lists the non-zero counts, and resets them.
fn drain_nonzero(counts: &mut [u32]) -> Vec<(u32, f32)> {
    let mut entries = vec![(0, 0.0); counts.iter().filter(|&&count| count > 0).count() + 1];
    let mut filled = 0;
    // Always writing, and advancing only past non-zeros, avoids a branch that cannot be predicted.
    for (gene, count) in counts.iter_mut().enumerate() {
        entries[filled] = (gene as u32, *count as f32);
        filled += usize::from(std::mem::take(count) > 0);
    }
    entries.truncate(filled);
    entries
}
