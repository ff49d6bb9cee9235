//! The patients who have every value that a model needs.

use qdiff_survival::{Cohort, Term};

use super::{
    Formula, Patients,
    variable::{Variable, combine},
};
use crate::{
    Error, Result,
    words::{count, grouped},
};

pub(super) struct Cases {
    /// Their positions among the patients.
    pub(super) kept: Vec<usize>,
    pub(super) cohort: Cohort,
    pub(super) model: Model,
    /// The columns that divide them into groups or arms.
    pub(super) groups: Vec<Variable>,
    /// Who was dropped, and what the levels are compared with.
    pub(super) notes: Vec<String>,
}

/// The covariates, and the terms that are made of them.
#[derive(Debug, Clone)]
pub(super) struct Model {
    pub(super) variables: Vec<Variable>,
    /// The positions of each term's factors in `variables`.
    factors: Vec<Vec<usize>>,
    pub(super) strata: Vec<String>,
}

impl Cases {
    pub(super) fn new(patients: &Patients, formula: &Formula, groups: &[String]) -> Result<Self> {
        let mut names: Vec<String> = Vec::new();
        let mut position = |name: String| {
            names.iter().position(|it| *it == name).unwrap_or_else(|| {
                names.push(name);
                names.len() - 1
            })
        };
        let factors = formula.terms(patients)?.into_iter();
        let factors: Vec<Vec<_>> =
            factors.map(|term| term.into_iter().map(&mut position).collect()).collect();
        if let Some(name) =
            formula.declared().find(|it| !names.contains(it) && !groups.contains(it))
        {
            return Err(Error::Data(format!(
                "{name:?} is declared categorical, but is no covariate"
            )));
        }

        let labels = |names: &[String]| -> Result<Vec<_>> {
            names.iter().map(|name| Variable::labels(patients, name, formula)).collect()
        };
        let numbers = [&patients.time].into_iter().chain(&formula.weights);
        let covariates = names.iter().map(|name| Variable::covariate(patients, name, formula));
        let mut all = [
            numbers.map(|name| Variable::numbers(patients, name)).collect::<Result<_>>()?,
            covariates.collect::<Result<_>>()?,
            labels(&formula.strata)?,
            labels(groups)?,
        ];
        let events: Vec<_> = patients.events().collect();
        let (kept, mut notes) = complete(patients, &events, all.iter().flatten())?;
        all.iter_mut().flatten().for_each(|variable| variable.keep(&kept));
        let [numbers, variables, strata, groups] = all;
        for (at, variable) in variables.iter().enumerate() {
            if let Some(levels) = &variable.levels {
                let reference = &levels[variable.reference()? as usize];
                if levels.len() > 1 && factors.contains(&vec![at]) {
                    notes.push(format!("{} is compared with {reference:?}", variable.name));
                }
            }
        }

        let events: Vec<_> = kept.iter().map(|&patient| events[patient] == Some(true)).collect();
        let (codes, strata) = combine(&strata, kept.len());
        let explain = |error, variable: &Variable| locate(error, patients, &variable.name, &kept);
        let cohort =
            Cohort::new(&numbers[0].values, &events).map_err(|it| explain(it, &numbers[0]))?;
        let cohort = match numbers.get(1) {
            Some(weights) => cohort.weights(&weights.values).map_err(|it| explain(it, weights))?,
            None => cohort,
        };
        let model = Model { variables, factors, strata };
        Ok(Self { cohort: cohort.strata(&codes)?, kept, model, groups, notes })
    }

    /// `228 patients with 165 events`.
    pub(super) fn size(&self) -> String {
        let (n_patients, n_events) = (self.cohort.n_subjects(), self.cohort.n_events());
        format!("{} with {}", count(n_patients, "patient"), count(n_events, "event"))
    }
}

impl Model {
    pub(super) fn terms(&self) -> Result<Vec<Term>> {
        let product = |(position, factors): (usize, &Vec<usize>)| {
            // R's rule: a reference level goes only if an earlier term stands in for it.
            let factor = |at: usize| {
                let has_others =
                    |term: &Vec<usize>| factors.iter().all(|it| *it == at || term.contains(it));
                let is_contrast =
                    factors.len() == 1 || self.factors[..position].iter().any(has_others);
                self.variables[at].term(is_contrast)
            };
            factors[1..].iter().try_fold(factor(factors[0])?, |product, &at| {
                Ok(product.interaction(&factor(at)?)?)
            })
        };
        self.factors.iter().enumerate().map(product).collect()
    }

    /// The model's columns for a patient such as `age=60,arm=drug`.
    pub(super) fn profile(&self, profile: &str) -> Result<Vec<f64>> {
        let mut values = vec![None; self.variables.len()];
        for setting in profile.split(',').filter(|it| !it.trim().is_empty()) {
            let place = |(name, value): (&str, _)| {
                Some((self.variables.iter().position(|it| it.name == name.trim())?, value))
            };
            let (at, value) = setting.split_once('=').and_then(place).ok_or_else(|| {
                Error::Data(format!("{setting:?} sets no covariate; expected COVARIATE=VALUE"))
            })?;
            values[at] = Some(value.trim());
        }
        let variables = self.variables.iter().zip(values).map(|(it, value)| it.typical(value));
        let (factors, variables) = (self.factors.clone(), variables.collect::<Result<_>>()?);
        let terms = Self { variables, factors, strata: Vec::new() }.terms()?;
        Ok(terms.iter().filter_map(|term| term.row(0)).flatten().collect())
    }
}

/// The patients without a missing value, and a line on the others if there are any.
fn complete<'a>(
    patients: &Patients,
    events: &[Option<bool>],
    variables: impl Iterator<Item = &'a Variable>,
) -> Result<(Vec<usize>, Vec<String>)> {
    let mut lacks: Vec<_> = events.iter().map(Option::is_none).collect();
    let mut gaps = vec![(&patients.event, lacks.iter().filter(|&&it| it).count())];
    for Variable { name, values, .. } in variables {
        lacks.iter_mut().zip(values).for_each(|(lacks, value)| *lacks |= value.is_nan());
        gaps.push((name, values.iter().filter(|it| it.is_nan()).count()));
    }
    let kept: Vec<_> = (0..lacks.len()).filter(|&patient| !lacks[patient]).collect();
    let gaps =
        gaps.iter().filter(|it| it.1 > 0).map(|(name, n)| format!("{name}: {}", grouped(*n)));
    let gaps = gaps.collect::<Vec<_>>().join(", ");
    match lacks.len() - kept.len() {
        0 => Ok((kept, Vec::new())),
        _ if kept.is_empty() => Err(Error::Data(format!("every row has a missing value ({gaps})"))),
        n => Ok((kept, vec![format!("dropped {} with a missing value ({gaps})", count(n, "row"))])),
    }
}

/// Puts an error about a value in the user's terms: the file, the line and the heading.
fn locate(
    error: qdiff_survival::Error,
    patients: &Patients,
    heading: &str,
    kept: &[usize],
) -> Error {
    let (qdiff_survival::Error::Value { row, value, expected, .. }, source) =
        (&error, patients.source_of(heading))
    else {
        return error.into();
    };
    Error::Io(qdiff_io::Error::Line {
        path: source.sheet.path().into(),
        line: source.sheet.lines()[source.rows[kept[*row]]],
        problem: format!("{heading:?} holds {value}; expected {expected}"),
    })
}
