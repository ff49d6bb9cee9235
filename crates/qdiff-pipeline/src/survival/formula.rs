use super::Patients;
use crate::{Error, Result};

/// With more factors, `a*b*...` stands for hundreds of terms.
const MOST_FACTORS: usize = 6;

/// The columns of a clinical table, or of its scores, that enter a model.
///
/// A column of numbers is one term. A column of labels has a coefficient for each level but the
/// reference. `a:b` is the product of two such terms, and `a*b` stands for `a`, `b` and `a:b`.
/// As in R, `a:b` without `b` has a coefficient for every level of `a`.
/// [`CoxStep`](crate::CoxStep) has an example.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Formula {
    covariates: Vec<String>,
    categorical: Vec<String>,
    pub(super) references: Vec<(String, String)>,
    pub(super) strata: Vec<String>,
    pub(super) weights: Option<String>,
}

impl Formula {
    /// Starts with the covariates.
    pub fn new(covariates: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { covariates: covariates.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Takes a column for labels, though it holds numbers.
    pub fn categorical(mut self, column: impl Into<String>) -> Self {
        self.categorical.push(column.into());
        self
    }

    /// Takes a column for labels, and compares its levels with this one. The default is the first
    /// in ascending order.
    pub fn reference(mut self, column: impl Into<String>, level: impl Into<String>) -> Self {
        self.references.push((column.into(), level.into()));
        self
    }

    /// Adds a column whose levels each have a baseline hazard of their own.
    pub fn strata(mut self, column: impl Into<String>) -> Self {
        self.strata.push(column.into());
        self
    }

    /// Sets the column of [case weights](qdiff_survival::Cohort::weights).
    pub fn weights(self, column: impl Into<String>) -> Self {
        Self { weights: Some(column.into()), ..self }
    }

    /// The columns that are to be taken for labels.
    pub(super) fn declared(&self) -> impl Iterator<Item = &String> {
        self.categorical.iter().chain(self.references.iter().map(|(column, _)| column))
    }

    /// The factors of each distinct term, with main effects first as in R.
    pub(super) fn terms(&self, patients: &Patients) -> Result<Vec<Vec<String>>> {
        let mut terms: Vec<Vec<String>> = Vec::new();
        for covariate in self.covariates.iter().map(|it| it.trim()) {
            for term in expand(covariate, patients)? {
                let is_same = |it: &Vec<String>| {
                    it.iter().all(|a| term.contains(a)) && it.len() == term.len()
                };
                if !terms.iter().any(is_same) {
                    terms.push(term);
                }
            }
        }
        terms.sort_by_key(Vec::len);
        Ok(terms)
    }
}

fn expand(covariate: &str, patients: &Patients) -> Result<Vec<Vec<String>>> {
    // A heading may hold either sign itself.
    let split = |text: &str, sign| -> Vec<String> {
        if patients.has(text) {
            vec![text.into()]
        } else {
            text.split(sign).map(|it| it.trim().into()).collect()
        }
    };
    let crossed: Vec<_> = split(covariate, '*').iter().map(|it| split(it, ':')).collect();
    if crossed.len() > MOST_FACTORS {
        return Err(Error::Data(format!("{covariate:?} crosses over {MOST_FACTORS} columns")));
    }
    let product = |set: usize| {
        let chosen = crossed.iter().enumerate().filter(|(at, _)| set >> at & 1 == 1);
        chosen.flat_map(|(_, factors)| factors.clone()).collect()
    };
    Ok((1..1 << crossed.len()).map(product).collect())
}
