//! The arms and outcomes of a simulated trial.

use std::f64::consts::LN_2;

use ndarray::Array2;
use qdiff_core::{Result, memory, random::generator};
use rand::{RngExt as _, seq::SliceRandom as _};
use rand_distr::{Exp1, StandardNormal};

use super::TrialSimulator;
use crate::require;

const MEDIAN_MONTHS: f64 = 24.0;
const MEAN_AGE: f64 = 62.0;

/// The patients of a [`TrialSimulator`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SimulatedPatients {
    /// The time to death or to the end of follow-up, to one decimal, so that some are tied.
    pub months: Vec<f64>,
    /// Whether that time ended in death.
    pub died: Vec<bool>,
    /// Whether the patient is in the treated arm.
    pub treated: Vec<bool>,
    /// The age in whole years.
    pub ages: Vec<f64>,
    /// The true make-up of each tumour, patients by programs. Each row adds up to 1.
    pub shares: Array2<f64>,
}

impl TrialSimulator {
    /// Draws the patients of [`simulate`](Self::simulate) alone, without sequencing anything.
    ///
    /// # Errors
    /// If a setting is out of range, or the result does not fit in memory.
    pub fn patients(&self) -> Result<SimulatedPatients> {
        let (n, k, interaction) = (self.n_patients, self.n_programs as f64, self.interaction);
        require(n >= 2, "the number of patients", n as f64, "2 or more")?;
        require((3.0..=1000.0).contains(&k), "the number of programs", k, "3 to 1000")?;
        require(
            (0.01..=100.0).contains(&interaction),
            "the interaction",
            interaction,
            "0.01 to 100",
        )?;
        memory::ensure(n as u64, 8 * (k as u64 + 3), "the simulation", "ask for fewer patients")?;

        let random = &mut generator(self.seed, 0);
        let mut treated: Vec<_> = (0..n).map(|patient| patient % 2 == 1).collect();
        treated.shuffle(random);
        let mut shares =
            Array2::<f64>::from_shape_simple_fn((n, self.n_programs), || random.sample(Exp1));
        // That of a flat Dirichlet distribution.
        let deviation = ((k - 1.0) / (k + 1.0)).sqrt() / k;
        let (mut months, mut died, mut ages) = (Vec::new(), Vec::new(), Vec::new());
        for (mut shares, &is_treated) in shares.rows_mut().into_iter().zip(&treated) {
            shares /= shares.sum();
            let [predictive, prognostic] = [0, 1].map(|it| (shares[it] - k.recip()) / deviation);
            let years = (10.0 * random.sample::<f64, _>(StandardNormal)).round().clamp(-40.0, 30.0);
            let arm = f64::from(is_treated) - 0.5;
            let log_hazard =
                interaction.ln() * arm * predictive + 0.3 * prognostic - 0.2 * arm + 0.02 * years;
            let death = random.sample::<f64, _>(Exp1) * MEDIAN_MONTHS / LN_2 / log_hazard.exp();
            let follow_up = random.random_range(12.0..72.0);
            months.push((10.0 * death.min(follow_up)).ceil() / 10.0);
            died.push(death <= follow_up);
            ages.push(MEAN_AGE + years);
        }
        Ok(SimulatedPatients { months, died, treated, ages, shares })
    }
}
