//! Fitting the two sides of a contrast.

use super::{Contrast, Difference, Direction, Side, Trial};
use crate::{Cox, Estimate, Result, Withheld, cox::Fitter, term::columns_of};

/// With fewer events, or fewer patients who differ, a coefficient is far from normal.
const FEWEST: usize = 5;

/// All `rows` here are in the order of [`Trial::present`], and may repeat.
pub(super) struct Comparer<'a> {
    pub(super) trial: &'a Trial,
    fitter: Fitter<'a>,
    covariates: Vec<&'a [f64]>,
}

impl<'a> Comparer<'a> {
    pub(super) fn new(trial: &'a Trial, cox: &'a Cox) -> Result<Self> {
        let covariates = columns_of(&trial.covariates, trial.cohort.n_subjects())?;
        Ok(Self { trial, fitter: cox.fitter(&trial.cohort, covariates.len() + 1)?, covariates })
    }

    /// The effect of the `exposure` in each arm, among those for whom it is not NaN.
    pub(super) fn between_arms(&self, rows: &[u32], exposure: &[f64]) -> Result<[Side; 2]> {
        let arm = |row: usize| (!exposure[row].is_nan()).then(|| self.trial.is_treated(row));
        self.sides(rows, arm, exposure)
    }

    /// The effect of being in the high group, in each arm.
    pub(super) fn groups_between_arms(
        &self,
        rows: &[u32],
        groups: &[Option<bool>],
    ) -> Result<[Side; 2]> {
        let exposure: Vec<_> = groups.iter().map(|it| it.map_or(f64::NAN, f64::from)).collect();
        self.between_arms(rows, &exposure)
    }

    /// The effect of the treatment in each group.
    pub(super) fn between_groups(
        &self,
        rows: &[u32],
        groups: &[Option<bool>],
    ) -> Result<[Side; 2]> {
        self.sides(rows, |row| groups[row], &self.trial.treatment)
    }

    /// Its false discovery rate is that of a lone test.
    pub(super) fn contrast(
        &self,
        marker: usize,
        direction: Direction,
        sides: [Side; 2],
    ) -> Contrast {
        let difference =
            self.difference(&sides).map(|it| Difference { estimate: it, fdr: it.p_value() });
        Contrast { marker, direction, sides, difference }
    }

    pub(super) fn difference(&self, sides: &[Side; 2]) -> Result<Estimate, Withheld> {
        let (first, second) = (sides[0].estimate?, sides[1].estimate?);
        Ok(Estimate::new(second.coef - first.coef, first.se.hypot(second.se), self.fitter.critical))
    }

    fn sides(
        &self,
        rows: &[u32],
        side_of: impl Fn(usize) -> Option<bool>,
        exposure: &[f64],
    ) -> Result<[Side; 2]> {
        // In last place, the exposure is what goes if the covariates already explain it.
        let columns = [&self.covariates[..], &[exposure]].concat();
        let side = |which: bool| -> Result<Side> {
            let is_here = |&row: &u32| side_of(row as usize) == Some(which);
            let rows: Vec<_> = rows.iter().copied().filter(is_here).collect();
            let n_events = rows.iter().filter(|&&it| self.trial.cohort.events[it as usize]).count();
            let estimate = match count_unusual(&rows, exposure) {
                _ if n_events < FEWEST => Err(Withheld::FewEvents),
                0 => Err(Withheld::Constant),
                1..FEWEST => Err(Withheld::Rare),
                _ => self.fitter.last_effect(&rows, &columns)?,
            };
            Ok(Side { n_patients: rows.len(), n_events, estimate })
        };
        Ok([side(false)?, side(true)?])
    }
}

/// How many differ from the commonest value. Exact if that is below [`FEWEST`], since the
/// commonest must then be among the first few.
fn count_unusual(rows: &[u32], values: &[f64]) -> usize {
    let values = || rows.iter().map(|&row| values[row as usize]);
    let others = |usual| values().filter(|&value| value != usual).take(FEWEST).count();
    values().take(FEWEST).map(others).min().unwrap_or(0)
}
