//! Markers that change the effect of a treatment.

mod biomarker;
mod comparer;
mod members;
mod results;
mod split;
mod stability;
mod trial;

use qdiff_core::{Monitor, random::DEFAULT_SEED};
use qdiff_stats::benjamini_hochberg;
use rayon::prelude::*;

use self::comparer::Comparer;
pub use self::{
    biomarker::Biomarker,
    members::MemberGene,
    results::{Contrast, Difference, Direction, Effects, Side},
    split::Split,
    stability::Stability,
    trial::Trial,
};
use crate::{Cox, Result, Withheld};

/// Screens markers for differential effects in a two-arm [`Trial`] (Marmarelis et al. 2024).
///
/// A Cox model with the trial's covariates is fitted on each of two sides, and the coefficients of
/// interest are compared by `z = (b₂ - b₁) / sqrt(se₁² + se₂²)`. That is done in both
/// [directions](Direction), for one marker at a time, so markers may be collinear. A patient
/// without a value is left out for that marker alone.
///
/// The default differs from the [paper](Self::paper): it tests every marker, and splits at the
/// median. In both, one Benjamini-Hochberg correction spans all markers and both directions, and a
/// side needs five events and five patients who differ from the rest.
///
/// ```
/// use qdiff_sim::TrialSimulator;
/// use qdiff_survival::{Biomarker, Cohort, EffectTest, Term, Trial};
///
/// // Program 0 helps in one arm and harms in the other.
/// let simulated = TrialSimulator::new(500).patients()?;
/// let cohort = Cohort::new(&simulated.months, &simulated.died)?;
/// let trial = Trial::new(cohort, &simulated.treated, vec![Term::numeric("age", simulated.ages)?])?;
/// let programs = simulated.shares.columns().into_iter().map(|it| Biomarker::score(it.to_vec()));
/// let programs = programs.collect::<Result<Vec<_>, _>>()?;
///
/// let effects = EffectTest::default().screen(&trial, &programs)?;
/// assert_eq!(effects.discoveries(0.001), [0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Cost
/// Four Cox models per marker, each on about half the patients. Markers are tested in parallel.
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct EffectTest {
    cox: Cox,
    split: Split,
    screen_zeros: bool,
    grouped: bool,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

impl Default for EffectTest {
    fn default() -> Self {
        Self {
            cox: Cox::default(),
            split: Split::default(),
            screen_zeros: false,
            grouped: false,
            seed: DEFAULT_SEED,
            monitor: Monitor::default(),
        }
    }
}

impl EffectTest {
    /// The paper's settings: scores are [screened](Self::screen_zeros), and split at zero.
    pub fn paper() -> Self {
        Self::default().screen_zeros(true).split(Split::NonZero)
    }

    /// Sets the ties, the ridge and the confidence level of the models.
    pub fn cox(self, cox: Cox) -> Self {
        Self { cox, ..self }
    }

    /// Sets how a score divides the patients. An embedding is always split at its mean.
    pub fn split(self, split: Split) -> Self {
        Self { split, ..self }
    }

    /// Sets whether a score is tested only if it is zero in 5% to 95% of the patients.
    pub fn screen_zeros(self, screen_zeros: bool) -> Self {
        Self { screen_zeros, ..self }
    }

    /// Sets whether a marker's hazard ratio is that of its high against its low group, as in the
    /// paper's Fig. 2a. By default it is per standard deviation over both arms.
    pub fn grouped(self, grouped: bool) -> Self {
        Self { grouped, ..self }
    }

    /// Sets the seed of [`stability`](Self::stability).
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Tests each marker in both directions.
    ///
    /// # Errors
    /// If a marker has not one value per patient, a setting is out of range, memory is short, or
    /// the monitor cancels. A marker that cannot be tested is no error; its contrasts say why.
    pub fn screen(&self, trial: &Trial, markers: &[Biomarker]) -> Result<Effects> {
        markers.iter().try_for_each(|marker| marker.check(trial))?;
        let comparer = Comparer::new(trial, &self.cox)?;
        self.monitor.begin("Testing markers", markers.len() as u64);
        let test = |(index, marker)| {
            let contrasts = self.test(&comparer, index, marker)?;
            self.monitor.advance(1)?;
            Ok(contrasts)
        };
        let found: Vec<_> = markers.par_iter().enumerate().map(test).collect::<Result<_>>()?;
        let mut contrasts = found.into_flattened();
        adjust(contrasts.iter_mut())?;
        contrasts.sort_by(|a, b| b.strength().total_cmp(&a.strength()));
        Ok(Effects { contrasts })
    }

    /// Each patient's group: high (`true`), low, or `None` if left out.
    ///
    /// # Errors
    /// If the marker has not one value per patient.
    pub fn groups(&self, trial: &Trial, marker: &Biomarker) -> Result<Vec<Option<bool>>> {
        marker.check(trial)?;
        Ok(self.split_of(marker).groups(marker.values(), &trial.present(marker)))
    }

    fn split_of(&self, marker: &Biomarker) -> Split {
        if marker.is_embedding() { Split::Mean } else { self.split }
    }

    fn test(
        &self,
        comparer: &Comparer<'_>,
        index: usize,
        marker: &Biomarker,
    ) -> Result<[Contrast; 2]> {
        let (values, rows) = (marker.values(), comparer.trial.present(marker));
        let n_zeros = rows.iter().filter(|&&row| values[row as usize] == 0.0).count();
        let passes = (rows.len()..=19 * rows.len()).contains(&(20 * n_zeros));
        let untested = |reason| Direction::BOTH.map(|it| Contrast::untested(index, it, reason));
        if rows.is_empty() {
            return Ok(untested(Withheld::Missing));
        } else if self.screen_zeros && !passes && !marker.is_embedding() {
            return Ok(untested(Withheld::Zeros));
        }
        let groups = self.split_of(marker).groups(values, &rows);
        let of_marker = if self.grouped {
            comparer.groups_between_arms(&rows, &groups)?
        } else {
            comparer.between_arms(&rows, &split::standardized(values, &rows))?
        };
        Ok([
            comparer.contrast(index, Direction::Marker, of_marker),
            comparer.contrast(index, Direction::Drug, comparer.between_groups(&rows, &groups)?),
        ])
    }
}

/// Fills in the false discovery rates of those that were tested.
fn adjust<'a>(contrasts: impl Iterator<Item = &'a mut Contrast>) -> Result<()> {
    let tested: Vec<_> = contrasts.filter_map(|it| it.difference.as_mut().ok()).collect();
    let p_values: Vec<_> = tested.iter().map(|it| it.estimate.p_value()).collect();
    for (difference, fdr) in tested.into_iter().zip(benjamini_hochberg(&p_values)?) {
        difference.fdr = fdr;
    }
    Ok(())
}
