use qdiff_core::random::{Generator, generator};
use rand::RngExt as _;
use rayon::prelude::*;

use super::{Biomarker, EffectTest, Trial, comparer::Comparer};
use crate::{Estimate, Result, error::require};

const SIGNIFICANT: f64 = 0.05;

/// How well a marker's two groups, and their differential effect, survive resampling.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Stability {
    /// The share of all replicates with p below 0.05 and the sign of the original.
    pub significant: f64,
    /// The share of patients who stay in their group, on average.
    pub agreement: f64,
    /// The number of replicates that could not be tested.
    pub untested: usize,
}

impl EffectTest {
    /// Redraws the patients with replacement, splits them anew, and compares the effect of the
    /// high against the low group between the arms. An embedding's component is found anew too.
    ///
    /// This is no correction for having picked the marker out of many. Each replicate takes two
    /// Cox models, and one seed gives one answer at any thread count.
    ///
    /// # Errors
    /// As [`screen`](Self::screen), or if there are not 1 to a million replicates.
    ///
    /// ```
    /// # use qdiff_survival::{Biomarker, Cohort, EffectTest, Trial};
    /// # let patients = qdiff_sim::TrialSimulator::new(500).interaction(3.0).patients()?;
    /// # let cohort = Cohort::new(&patients.months, &patients.died)?;
    /// # let trial = Trial::new(cohort, &patients.treated, Vec::new())?;
    /// let planted = Biomarker::score(patients.shares.column(0).to_vec())?;
    /// assert!(EffectTest::default().stability(&trial, &planted, 200)?.significant > 0.9);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn stability(
        &self,
        trial: &Trial,
        marker: &Biomarker,
        replicates: usize,
    ) -> Result<Stability> {
        let count = replicates as f64;
        require((1.0..=1e6).contains(&count), "the number of replicates", count, "1 to 1000000")?;
        let (groups, comparer) = (self.groups(trial, marker)?, Comparer::new(trial, &self.cox)?);
        let rows = trial.present(marker);
        let test = |rows: &[u32], groups: &[Option<bool>]| -> Result<Option<Estimate>> {
            Ok(comparer.difference(&comparer.groups_between_arms(rows, groups)?).ok())
        };
        let original = test(&rows, &groups)?;

        self.monitor.begin("Resampling patients", replicates as u64);
        let replicate = |task| {
            let drawn = redraw(&rows, &mut generator(self.seed, task as u64));
            let anew = self.split_of(marker).groups(&marker.resampled(&drawn), &drawn);
            let staying = rows.iter().filter(|&&it| anew[it as usize] == groups[it as usize]);
            self.monitor.advance(1)?;
            Ok((test(&drawn, &anew)?, staying.count()))
        };
        let found: Vec<_> =
            (0..replicates).into_par_iter().map(replicate).collect::<Result<_>>()?;

        let tested = || found.iter().filter_map(|it| it.0);
        let confirms = |it: &Estimate| {
            it.p_value() < SIGNIFICANT && original.is_some_and(|first| first.coef * it.coef > 0.0)
        };
        let n_staying: usize = found.iter().map(|it| it.1).sum();
        Ok(Stability {
            significant: tested().filter(confirms).count() as f64 / count,
            agreement: n_staying as f64 / (count * rows.len().max(1) as f64),
            untested: replicates - tested().count(),
        })
    }
}

/// As many rows again, drawn with replacement, in the same order.
fn redraw(rows: &[u32], random: &mut Generator) -> Vec<u32> {
    let mut drawn: Vec<_> = rows.iter().map(|_| random.random_range(0..rows.len())).collect();
    drawn.sort_unstable();
    drawn.into_iter().map(|at| rows[at]).collect()
}
