use super::Biomarker;
use crate::{
    Cohort, Curve, Error, KaplanMeier, Result, Term, error::check_length, term::columns_of,
};

/// A cohort in two arms, with the covariates that every model adjusts for.
///
/// [`EffectTest`](crate::EffectTest) has an example.
#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    pub(super) cohort: Cohort,
    pub(super) covariates: Vec<Term>,
    /// 1 in the treated arm and 0 in the control arm.
    pub(super) treatment: Vec<f64>,
    ordered: Vec<u32>,
}

impl Trial {
    /// `treated` is false for the control arm, against which the treatment's hazard is measured.
    ///
    /// # Errors
    /// If a length is not the cohort's, or an arm is empty.
    pub fn new(cohort: Cohort, treated: &[bool], covariates: Vec<Term>) -> Result<Self> {
        check_length("the arm", treated.len(), cohort.n_subjects())?;
        columns_of(&covariates, cohort.n_subjects())?;
        if !(treated.contains(&true) && treated.contains(&false)) {
            return Err(Error::Unsupported("all patients are in one arm; expected two".into()));
        }
        let treatment = treated.iter().map(|&it| f64::from(it)).collect();
        Ok(Self { ordered: cohort.by_stratum(), cohort, covariates, treatment })
    }

    /// The patients' outcomes.
    pub fn cohort(&self) -> &Cohort {
        &self.cohort
    }

    /// The curves of the low and the high [group](crate::EffectTest::groups), first in the control
    /// arm and then in the treated arm, as in the paper's Fig. 2b and c.
    ///
    /// # Errors
    /// If there is not one group per patient, or as [`KaplanMeier::fit`].
    pub fn curves(
        &self,
        groups: &[Option<bool>],
        estimator: &KaplanMeier,
    ) -> Result<[[Curve; 2]; 2]> {
        check_length("the group", groups.len(), self.cohort.n_subjects())?;
        let curve = |treated, high| {
            let belongs = |&row: &u32| {
                self.is_treated(row as usize) == treated && groups[row as usize] == Some(high)
            };
            let rows: Vec<_> = self.cohort.by_time.iter().copied().filter(belongs).collect();
            estimator.fit_rows(&self.cohort, &rows, self.cohort.has_sampling_weights())
        };
        Ok([[curve(false, false)?, curve(false, true)?], [curve(true, false)?, curve(true, true)?]])
    }

    pub(super) fn is_treated(&self, row: usize) -> bool {
        self.treatment[row] > 0.0
    }

    /// The patients who have a value of the marker, in the order that models take them.
    pub(super) fn present(&self, marker: &Biomarker) -> Vec<u32> {
        let values = marker.values();
        self.ordered.iter().copied().filter(|&row| !values[row as usize].is_nan()).collect()
    }
}
