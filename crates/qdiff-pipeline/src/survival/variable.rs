//! A column's values for some patients.

use std::collections::BTreeMap;

use qdiff_survival::Term;

use super::{Formula, Patients};
use crate::{Error, Result, condition::find_level, words::quoted};

/// Beyond this, the labels are names or dates and not groups.
const MOST_LEVELS: usize = 100;

#[derive(Debug, Clone)]
pub(super) struct Variable {
    pub(super) name: String,
    /// Numbers, or positions in `levels`. NaN is missing.
    pub(super) values: Vec<f64>,
    pub(super) levels: Option<Vec<String>>,
    reference: Option<String>,
}

impl Variable {
    pub(super) fn numbers(patients: &Patients, name: &str) -> Result<Self> {
        let (column, rows) = patients.column(name)?;
        let numbers = column.numbers()?;
        let values = rows.iter().map(|&row| numbers[row]).collect();
        Ok(Self { name: name.into(), values, levels: None, reference: None })
    }

    pub(super) fn labels(patients: &Patients, name: &str, formula: &Formula) -> Result<Self> {
        let (column, rows) = patients.column(name)?;
        let (codes, levels) = column.labels();
        let values = rows.iter().map(|&row| codes[row].map_or(f64::NAN, f64::from)).collect();
        let reference = formula.references.iter().rfind(|it| it.0 == name).map(|it| it.1.clone());
        Ok(Self { name: name.into(), values, levels: Some(levels), reference })
    }

    /// Numbers or labels, as the column and the formula have it.
    pub(super) fn covariate(patients: &Patients, name: &str, formula: &Formula) -> Result<Self> {
        if patients.column(name)?.0.is_numeric() && !formula.declared().any(|it| it == name) {
            Self::numbers(patients, name)
        } else {
            Self::labels(patients, name, formula)
        }
    }

    /// Keeps these patients, who all have a value, and the levels that they have.
    pub(super) fn keep(&mut self, patients: &[usize]) {
        self.values = patients.iter().map(|&patient| self.values[patient]).collect();
        let Some(levels) = self.levels.take() else { return };
        let (codes, first_rows) = distinct(self.codes());
        self.levels =
            Some(first_rows.iter().map(|&row| levels[self.values[row] as usize].clone()).collect());
        self.values = codes.into_iter().map(f64::from).collect();
    }

    pub(super) fn codes(&self) -> Vec<u32> {
        self.values.iter().map(|&value| value as u32).collect()
    }

    pub(super) fn reference(&self) -> Result<u32> {
        let levels = self.levels.as_deref().unwrap_or_default();
        self.reference.as_ref().map_or(Ok(0), |it| find_level(&self.name, levels, it))
    }

    /// Labels have a column for each level, or if `is_contrast` for all but the reference.
    pub(super) fn term(&self, is_contrast: bool) -> Result<Term> {
        let Some(levels) = &self.levels else {
            return Ok(Term::numeric(&self.name, self.values.iter().copied())?);
        };
        if levels.len() > MOST_LEVELS {
            return Err(Error::Data(format!(
                "{:?} has {} different labels, such as {}; expected numbers, or up to {MOST_LEVELS} labels",
                self.name,
                levels.len(),
                quoted(&levels[..2]),
            )));
        }
        if !is_contrast {
            return Ok(Term::indicators(&self.name, &self.codes(), levels)?);
        }
        let reference = &levels[self.reference()? as usize];
        Ok(Term::categorical(&self.name, &self.codes(), levels, reference)?)
    }

    /// One patient with that value, or else with the mean or the reference level.
    pub(super) fn typical(&self, value: Option<&str>) -> Result<Self> {
        let value = match (&self.levels, value) {
            (None, None) => self.values.iter().sum::<f64>() / self.values.len() as f64,
            (Some(_), None) => self.reference()?.into(),
            (Some(levels), Some(level)) => find_level(&self.name, levels, level)?.into(),
            (None, Some(text)) => {
                text.parse().ok().filter(|it: &f64| it.is_finite()).ok_or_else(|| {
                    Error::Data(format!("{:?} is set to {text:?}; expected a number", self.name))
                })?
            }
        };
        Ok(Self { values: vec![value], ..self.clone() })
    }
}

/// A code for each combination of the variables' labels that occurs, and its name.
pub(super) fn combine(variables: &[Variable], n_patients: usize) -> (Vec<u32>, Vec<String>) {
    let (mut codes, mut first_rows) = (vec![0; n_patients], vec![0]);
    for variable in variables {
        (codes, first_rows) = distinct(codes.into_iter().zip(variable.codes()).collect());
    }
    let name = |row: usize| {
        let label = |it: &Variable| {
            Some(format!("{}={}", it.name, it.levels.as_ref()?[it.values[row] as usize]))
        };
        let labels: Vec<_> = variables.iter().filter_map(label).collect();
        if labels.is_empty() { "all".into() } else { labels.join(", ") }
    };
    (codes, first_rows.into_iter().map(name).collect())
}

/// The rank of each key among the distinct ones, and the first row with each of those.
fn distinct<T: Ord + Copy>(keys: Vec<T>) -> (Vec<u32>, Vec<usize>) {
    let mut first_rows = BTreeMap::new();
    for (row, &key) in keys.iter().enumerate() {
        first_rows.entry(key).or_insert(row);
    }
    let (sorted, first_rows): (Vec<_>, _) = first_rows.into_iter().unzip();
    (keys.iter().map(|key| sorted.partition_point(|it| it < key) as u32).collect(), first_rows)
}
