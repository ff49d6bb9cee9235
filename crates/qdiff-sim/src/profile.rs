//! The share of a cell's molecules that each gene makes up, on average.

use qdiff_core::random::Generator;
use rand::RngExt as _;
use rand_distr::StandardNormal;

/// The standard deviation of log abundance over genes, about as in droplet data.
const ABUNDANCE_SPREAD: f64 = 2.0;

/// Shares that add up to 1.
pub(crate) struct Profile(Vec<f64>);

impl Profile {
    /// Log-normal abundances: a few genes hold most molecules, and most are rarely seen.
    pub(crate) fn baseline(n_genes: usize, random: &mut Generator) -> Self {
        // Unclipped, the top gene alone can take a third of the molecules.
        let deviate = |_| random.sample::<f64, _>(StandardNormal).min(3.0);
        Self::normalized((0..n_genes).map(deviate).map(|z| (ABUNDANCE_SPREAD * z).exp()).collect())
    }

    /// This profile with each gene multiplied by the exponential of `log_fold(gene)`.
    pub(crate) fn shifted(&self, mut log_fold: impl FnMut(usize) -> f64) -> Self {
        let shares = self.0.iter().enumerate().map(|(gene, share)| share * log_fold(gene).exp());
        Self::normalized(shares.collect())
    }

    pub(crate) fn shares(&self) -> &[f64] {
        &self.0
    }

    fn normalized(mut abundances: Vec<f64>) -> Self {
        let total: f64 = abundances.iter().sum();
        for abundance in &mut abundances {
            *abundance /= total;
        }
        Self(abundances)
    }
}
