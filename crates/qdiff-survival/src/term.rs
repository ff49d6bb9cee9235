use std::collections::BTreeSet;

use qdiff_core::memory;

use crate::{
    Error, Result,
    error::{check_covariate, check_length},
};

/// A covariate of a model, as one or more named columns with a value per subject.
///
/// ```
/// use qdiff_survival::Term;
///
/// let age = Term::numeric("age", [61.0, 70.0, 55.0])?;
/// let stage = Term::labels("stage", &["II", "I", "III"], "I")?;
/// let both = age.interaction(&stage)?;
/// assert_eq!(both.column_names().collect::<Vec<_>>(), ["age:stage=II", "age:stage=III"]);
/// assert_eq!(both.row(0), Some(vec![61.0, 0.0]));
/// # Ok::<(), qdiff_survival::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Term {
    name: String,
    n_subjects: usize,
    columns: Vec<(String, Vec<f64>)>,
}

impl Term {
    /// A number per subject.
    ///
    /// # Errors
    /// If one is missing or not finite.
    pub fn numeric(name: impl Into<String>, values: impl IntoIterator<Item = f64>) -> Result<Self> {
        let (name, values) = (name.into(), values.into_iter().collect::<Vec<_>>());
        check_covariate(&name, &values)?;
        Ok(Self { n_subjects: values.len(), columns: vec![(name.clone(), values)], name })
    }

    /// A label per subject. Each level but the `reference` gets a column, in alphabetical order.
    ///
    /// # Errors
    /// If no subject has the reference, or the columns would not fit in memory.
    pub fn labels(name: &str, labels: &[impl AsRef<str>], reference: &str) -> Result<Self> {
        let labels = || labels.iter().map(AsRef::as_ref);
        let levels: Vec<&str> = labels().collect::<BTreeSet<_>>().into_iter().collect();
        let code = |label| levels.partition_point(|&level| level < label) as u32;
        Self::categorical(name, &labels().map(code).collect::<Vec<_>>(), &levels, reference)
    }

    /// A position in `levels` per subject. Each level but the `reference` gets a column
    /// `name=level`. A lone level keeps its column, so that the model reports it as constant.
    ///
    /// # Errors
    /// If the reference or a code is not among the levels, or the columns would not fit in memory.
    pub fn categorical(
        name: &str,
        codes: &[u32],
        levels: &[impl AsRef<str>],
        reference: &str,
    ) -> Result<Self> {
        let Some(at) = levels.iter().position(|level| level.as_ref() == reference) else {
            let available = levels.iter().map(|level| level.as_ref().into()).collect();
            return Err(Error::Level { name: name.into(), level: reference.into(), available });
        };
        let mut term = Self::indicators(name, codes, levels)?;
        if levels.len() > 1 {
            term.columns.remove(at);
        }
        Ok(term)
    }

    /// As [`categorical`](Self::categorical), but every level gets a column. Its
    /// [`interaction`](Self::interaction) with a number gives each level a slope of its own.
    ///
    /// # Errors
    /// If a code is not among the levels, or the columns would not fit in memory.
    pub fn indicators(name: &str, codes: &[u32], levels: &[impl AsRef<str>]) -> Result<Self> {
        if let Some(row) = codes.iter().position(|&code| code as usize >= levels.len()) {
            let (name, value) = (name.into(), codes[row].into());
            return Err(Error::Value { row, name, value, expected: "the position of a level" });
        }
        ensure_fits(codes.len(), levels.len())?;
        let column = |(own, level): (u32, &str)| {
            (format!("{name}={level}"), codes.iter().map(|&code| f64::from(code == own)).collect())
        };
        let columns = (0..).zip(levels.iter().map(AsRef::as_ref)).map(column).collect();
        Ok(Self { name: name.into(), n_subjects: codes.len(), columns })
    }

    /// The product of each column with each of the `other` term's. Add the two terms themselves to
    /// the model as well, as R's `a * b` does.
    ///
    /// # Errors
    /// If the terms differ in length, or the products are too large or too many.
    pub fn interaction(&self, other: &Self) -> Result<Self> {
        check_length(&other.name, other.n_subjects, self.n_subjects)?;
        ensure_fits(self.n_subjects, self.columns.len().saturating_mul(other.columns.len()))?;
        let mut columns = Vec::new();
        for (second, factors) in &other.columns {
            for (first, values) in &self.columns {
                let name = format!("{first}:{second}");
                let products: Vec<_> = values.iter().zip(factors).map(|(a, b)| a * b).collect();
                check_covariate(&name, &products)?;
                columns.push((name, products));
            }
        }
        let name = format!("{}:{}", self.name, other.name);
        Ok(Self { name, n_subjects: self.n_subjects, columns })
    }

    /// The name of the whole term.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The name of each column.
    pub fn column_names(&self) -> impl ExactSizeIterator<Item = &str> {
        self.columns.iter().map(|(name, _)| name.as_str())
    }

    /// One subject's value in each column, as [`CoxFit::predict`](crate::CoxFit::predict) takes
    /// them, if there is such a subject.
    pub fn row(&self, subject: usize) -> Option<Vec<f64>> {
        self.columns.iter().map(|(_, values)| values.get(subject).copied()).collect()
    }
}

/// The columns of all terms, provided that each has a value per subject.
pub(crate) fn columns_of(terms: &[Term], n_subjects: usize) -> Result<Vec<&[f64]>> {
    terms.iter().try_for_each(|term| check_length(&term.name, term.n_subjects, n_subjects))?;
    Ok(terms.iter().flat_map(|term| &term.columns).map(|(_, values)| values.as_slice()).collect())
}

fn ensure_fits(n_subjects: usize, n_columns: usize) -> Result<()> {
    let size = (n_subjects as u64).saturating_mul(n_columns as u64);
    Ok(memory::ensure(size, 8, "a term's columns", "merge its levels, or use it as strata")?)
}
