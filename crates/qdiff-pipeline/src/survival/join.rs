//! Matching patients to the samples of another file by name.

use std::collections::{HashMap, HashSet};

use crate::{
    Error, Result,
    words::{count, quoted},
};

pub(super) struct Join {
    /// Each patient's row in the other file.
    pub(super) rows: Vec<Option<usize>>,
    /// A line for the unmatched of each side, if it has any.
    pub(super) notes: Vec<String>,
}

impl Join {
    /// `other` says what the `samples` are the rows of. A missing name matches nothing.
    pub(super) fn new(
        patients: &[Option<&str>],
        samples: &[Option<&str>],
        other: &str,
    ) -> Result<Self> {
        let mut wanted = HashSet::new();
        if let Some(name) = patients.iter().flatten().find(|&&name| !wanted.insert(name)) {
            return Err(Error::Data(format!(
                "the patient {name:?} has several rows in the clinical table; select one each with \
                 --where, or name the column of patients with --patient"
            )));
        }
        let mut row_of = HashMap::new();
        for (row, name) in samples.iter().enumerate().filter_map(|(row, it)| Some((row, (*it)?))) {
            if row_of.insert(name, row).is_some() && wanted.contains(name) {
                return Err(Error::Data(format!("{name:?} has several rows in {other}; keep one")));
            }
        }
        let rows: Vec<_> = patients.iter().map(|&name| row_of.get(name?).copied()).collect();
        if rows.iter().all(Option::is_none) {
            return Err(Error::Data(format!(
                "no patient, such as {}, is in {other}, which has {}; name the column of patients \
                 with --patient",
                quoted(patients.iter().flatten().take(2)),
                quoted(samples.iter().flatten().take(2)),
            )));
        }

        let lacking = patients.iter().zip(&rows).filter(|it| it.1.is_none()).map(|it| it.0);
        let unused = samples.iter().filter(|name| !name.is_some_and(|it| wanted.contains(it)));
        let note = |names: Vec<Option<&str>>, noun: &str, rest: String| {
            let examples = quoted(names.iter().map(|name| name.unwrap_or_default()));
            (!names.is_empty()).then(|| format!("{} {rest}: {examples}", count(names.len(), noun)))
        };
        let notes = [
            note(lacking.copied().collect(), "patient", format!("not in {other}, and left out")),
            note(
                unused.copied().collect(),
                "row",
                format!("of {other} without a selected patient"),
            ),
        ];
        Ok(Self { notes: notes.into_iter().flatten().collect(), rows })
    }
}
