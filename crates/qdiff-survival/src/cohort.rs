use rayon::prelude::*;

use crate::{
    Error, Result,
    error::{LARGEST, check_length, check_values},
};

/// The subjects' times and events, and optionally their strata and weights.
///
/// Times that differ by rounding are ties in every analysis: a time joins the one before it if
/// the gap is at most [`TIE_TOLERANCE`](Self::TIE_TOLERANCE) times the mean of the distinct times.
/// A subject censored at the time of an event is at risk for it.
///
/// ```
/// use qdiff_survival::Cohort;
///
/// let cohort = Cohort::new(&[0.3, 0.1 + 0.2, 1.0], &[true, true, false])?.strata(&[0, 0, 1])?;
/// assert_eq!(cohort.times(), [0.3, 0.3, 1.0]);
/// assert!(Cohort::new(&[-1.0], &[true]).is_err());
/// # Ok::<(), qdiff_survival::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Cohort {
    pub(crate) times: Vec<f64>,
    pub(crate) events: Vec<bool>,
    pub(crate) strata: Vec<u32>,
    pub(crate) weights: Vec<f64>,
    /// The rows from the last time to the first, as risk sets grow. In a tie, events come last.
    pub(crate) by_time: Vec<u32>,
}

impl Cohort {
    /// The relative gap up to which times are tied: the root of `f64::EPSILON`, as in R.
    pub const TIE_TOLERANCE: f64 = 1.490_116_119_384_765_6e-8;

    /// Takes each subject's time, and whether it ended in the event and was not censored.
    ///
    /// # Errors
    /// If a time is negative or not finite, the lengths differ, or there is no subject.
    pub fn new(times: &[f64], events: &[bool]) -> Result<Self> {
        let n = times.len();
        if n == 0 || u32::try_from(n).is_err() {
            return Err(Error::Size(n));
        }
        check_length("the event", events.len(), n)?;
        let is_time = |time| (0.0..=LARGEST).contains(&time);
        check_values("the time", times, "a finite number, 0 or more", is_time)?;

        // The bits of non-negative numbers order as they do. Adding zero turns -0 into 0.
        let mut sorted: Vec<(u64, u32)> =
            times.iter().map(|time| (time + 0.0).to_bits()).zip(0..).collect();
        sorted.par_sort_unstable();
        let distinct = || sorted.chunk_by(|a, b| a.0 == b.0).map(|run| f64::from_bits(run[0].0));
        let gap = Self::TIE_TOLERANCE * distinct().sum::<f64>() / distinct().count() as f64;

        let mut merged = vec![0.0; n];
        for tie in sorted.chunk_by_mut(|a, b| f64::from_bits(b.0) - f64::from_bits(a.0) <= gap) {
            let time = f64::from_bits(tie[0].0);
            tie.sort_unstable_by_key(|&(_, row)| (!events[row as usize], row));
            for &mut (_, row) in tie {
                merged[row as usize] = time;
            }
        }
        Ok(Self {
            times: merged,
            events: events.into(),
            strata: vec![0; n],
            weights: vec![1.0; n],
            by_time: sorted.iter().rev().map(|&(_, row)| row).collect(),
        })
    }

    /// Compares subjects only within their stratum, in Cox models and the log-rank test.
    ///
    /// # Errors
    /// If there is not one code per subject.
    pub fn strata(self, codes: &[u32]) -> Result<Self> {
        check_length("the stratum", codes.len(), self.n_subjects())?;
        Ok(Self { strata: codes.into(), ..self })
    }

    /// Sets case weights. As in R, whole numbers count subjects; if any weight is fractional, they
    /// are sampling weights, and standard errors are robust.
    ///
    /// # Errors
    /// If there is not one weight per subject, or one is not from `1e-12` to `1e12`.
    pub fn weights(self, weights: &[f64]) -> Result<Self> {
        check_length("the weight", weights.len(), self.n_subjects())?;
        let is_weight = |weight| (1e-12..=1e12).contains(&weight);
        check_values("the weight", weights, "a number from 1e-12 to 1e12", is_weight)?;
        Ok(Self { weights: weights.into(), ..self })
    }

    /// The number of subjects, whatever their weights.
    pub fn n_subjects(&self) -> usize {
        self.times.len()
    }

    /// The number of events, whatever their weights.
    pub fn n_events(&self) -> usize {
        self.events.iter().filter(|&&event| event).count()
    }

    /// The times, with near ties made equal.
    pub fn times(&self) -> &[f64] {
        &self.times
    }

    /// Whether any weight is fractional.
    pub fn has_sampling_weights(&self) -> bool {
        self.weights.iter().any(|&weight| weight != weight as u64 as f64)
    }

    /// [`by_time`](Self::by_time) within each stratum, and the strata ascending.
    pub(crate) fn by_stratum(&self) -> Vec<u32> {
        let mut rows = self.by_time.clone();
        rows.sort_by_key(|&row| self.strata[row as usize]);
        rows
    }

    /// Splits ordered rows into those that share a time.
    pub(crate) fn ties<'a>(&self, rows: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
        rows.chunk_by(|&a, &b| self.times[a as usize] == self.times[b as usize])
    }

    /// Splits ordered rows into their strata.
    pub(crate) fn each_stratum<'a>(&self, rows: &'a [u32]) -> impl Iterator<Item = &'a [u32]> {
        rows.chunk_by(|&a, &b| self.strata[a as usize] == self.strata[b as usize])
    }

    /// The number of groups that codes from 0 stand for.
    pub(crate) fn count_groups(&self, codes: &[u32]) -> Result<usize> {
        check_length("the group", codes.len(), self.n_subjects())?;
        match codes.iter().position(|&code| code as usize >= codes.len()) {
            None => Ok(codes.iter().max().map_or(0, |&last| last as usize + 1)),
            Some(row) => Err(Error::Value {
                row,
                name: "the group".into(),
                value: codes[row].into(),
                expected: "a code below the number of subjects",
            }),
        }
    }
}
