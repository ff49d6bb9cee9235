//! What other genes say about one gene's variance.

use statrs::function::gamma::ln_gamma;

/// The degrees of freedom tried are the powers of √2 from 1 to 256.
const TRIED: i32 = 17;

const ITERATIONS: usize = 12;

/// One gene's own evidence on its variance.
#[derive(Debug, Clone, Copy)]
pub(super) struct Residual {
    pub(super) deviance: f64,
    pub(super) freedom: f64,
}

/// A scaled inverse chi-squared distribution of variances (Smyth 2004).
#[derive(Debug, Clone, Copy)]
pub(super) struct Prior {
    pub(super) variance: f64,
    pub(super) freedom: f64,
}

impl Prior {
    /// The most likely prior. Unlike the moments of log variances, the likelihood takes a deviance
    /// of zero in its stride, and a few wild genes lower the degrees of freedom, as they should.
    pub(super) fn fit(genes: &[Residual]) -> Self {
        let (deviance, freedom) = totals(genes, |_| 1.0);
        if deviance <= 0.0 || freedom <= 0.0 {
            return Self { variance: 1.0, freedom: 1.0 };
        }
        // It cannot know more than the other genes do.
        let most = (freedom - freedom / genes.len() as f64).max(1.0);
        let tried = (0..TRIED).map(|power| 2f64.powf(f64::from(power) / 2.0));
        let start = Self { variance: deviance / freedom, freedom: 1.0 };
        let fits = tried.take_while(|&it| it <= most).map(|freedom| {
            let prior = (0..ITERATIONS).fold(Self { freedom, ..start }, |it, _| it.rescaled(genes));
            (prior.log_likelihood(genes), prior)
        });
        fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(start, |best| best.1)
    }

    /// What is known of a gene's variance once its own residual is seen.
    pub(super) fn updated(self, gene: Residual) -> Self {
        let freedom = self.freedom + gene.freedom;
        Self { variance: (self.freedom * self.variance + gene.deviance) / freedom, freedom }
    }

    /// A step towards the most likely variance for these degrees of freedom.
    fn rescaled(self, genes: &[Residual]) -> Self {
        let weight = |gene: &Residual| (self.freedom * self.variance + gene.deviance).recip();
        let (deviance, freedom) = totals(genes, weight);
        Self { variance: (deviance / freedom).max(1e-100), ..self }
    }

    fn log_likelihood(self, genes: &[Residual]) -> f64 {
        let log_norm = |it: Self| {
            ln_gamma(it.freedom / 2.0) - it.freedom / 2.0 * (it.freedom * it.variance).ln()
        };
        let own = log_norm(self);
        genes.iter().map(|&gene| log_norm(self.updated(gene)) - own).sum()
    }
}

/// The weighted sums of the deviances and of their degrees of freedom.
fn totals(genes: &[Residual], weight: impl Fn(&Residual) -> f64) -> (f64, f64) {
    genes.iter().fold((0.0, 0.0), |(deviance, freedom), gene| {
        let weight = weight(gene);
        (deviance + weight * gene.deviance, freedom + weight * gene.freedom)
    })
}

#[cfg(test)]
mod tests {
    use qdiff_core::random::generator;
    use rand::RngExt as _;
    use rand_distr::ChiSquared;

    use super::*;

    #[test]
    fn a_known_prior_is_recovered() {
        let random = &mut generator(0, 0);
        let mut chi = |freedom: f64| random.sample(ChiSquared::new(freedom).unwrap());
        let gene = |_| Residual { deviance: 3.0 * 8.0 / chi(8.0) * chi(4.0), freedom: 4.0 };
        let prior = Prior::fit(&(0..20_000).map(gene).collect::<Vec<_>>());
        assert!(
            (prior.variance - 3.0).abs() < 0.1 && (prior.freedom - 8.0).abs() < 0.1,
            "{prior:?}"
        );
    }
}
