use crate::{Cohort, Result, inference::critical_value};

/// The scale on which a confidence band is symmetric.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Band {
    /// `ln S`, cut off at 1. R's default.
    #[default]
    Log,
    /// `ln(-ln S)`, which is better with few subjects. The default of lifelines and SAS.
    LogLog,
}

/// Estimates survival as `S(t) = Π (1 - d / n)` over the times up to `t`, at which `d` of the `n`
/// subjects at risk had the event (Kaplan and Meier 1958).
///
/// The variance is Greenwood's, or with [sampling weights](Cohort::weights) the infinitesimal
/// jackknife's, as in R's `survfit`. Strata play no part. Time is linear in the subjects.
///
/// ```
/// use qdiff_survival::{Cohort, KaplanMeier};
///
/// let cohort = Cohort::new(&[1.0, 2.0, 3.0, 4.0], &[true, false, true, false])?;
/// let curve = KaplanMeier::default().fit(&cohort)?;
/// assert_eq!((curve.survival_at(3.5), curve.at_risk(3.5)), (0.375, 1.0));
/// # Ok::<(), qdiff_survival::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct KaplanMeier {
    confidence: f64,
    band: Band,
}

/// A survival curve. It is 1 before its first step.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Curve {
    /// A step for each time of an event or a censoring, ascending.
    pub steps: Vec<Step>,
    /// When the curve and its band fall to a half.
    pub median: Median,
}

/// A [`Curve`] from one time on. Subjects are counted by their weights.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Step {
    /// The time.
    pub time: f64,
    /// The subjects followed until at least then.
    pub at_risk: f64,
    /// The events at that time.
    pub events: f64,
    /// The subjects censored at that time.
    pub censored: f64,
    /// The chance to be free of the event after it.
    pub survival: f64,
    /// The standard error of that chance.
    pub se: f64,
    /// Its pointwise confidence interval, unless it is 0.
    pub interval: Option<[f64; 2]>,
}

/// The median time, and its confidence interval. Each is `None` if it is not reached.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Median {
    /// Where the curve is exactly a half until a later event, this is the middle of that stretch.
    pub time: Option<f64>,
    /// The same for the lower and the upper edge of the band (Brookmeyer and Crowley 1982).
    pub interval: [Option<f64>; 2],
}

impl Default for KaplanMeier {
    fn default() -> Self {
        Self { confidence: 0.95, band: Band::default() }
    }
}

impl KaplanMeier {
    /// Sets the level of the band. The default is 0.95.
    pub fn confidence(self, confidence: f64) -> Self {
        Self { confidence, ..self }
    }

    /// Sets the scale of the band.
    pub fn band(self, band: Band) -> Self {
        Self { band, ..self }
    }

    /// The curve of all subjects.
    ///
    /// # Errors
    /// If the confidence level is not between 0 and 1.
    pub fn fit(&self, cohort: &Cohort) -> Result<Curve> {
        self.fit_rows(cohort, &cohort.by_time, cohort.has_sampling_weights())
    }

    /// A curve for each code from 0 to the largest. One that nobody has gets no steps.
    ///
    /// # Errors
    /// As [`fit`](Self::fit), or if there is not one code per subject, below their number.
    pub fn fit_groups(&self, cohort: &Cohort, groups: &[u32]) -> Result<Vec<Curve>> {
        let mut members = vec![Vec::new(); cohort.count_groups(groups)?];
        for &row in &cohort.by_time {
            members[groups[row as usize] as usize].push(row);
        }
        let is_robust = cohort.has_sampling_weights();
        members.iter().map(|rows| self.fit_rows(cohort, rows, is_robust)).collect()
    }

    /// The `rows` are in the order of [`Cohort::by_time`].
    pub(crate) fn fit_rows(&self, cohort: &Cohort, rows: &[u32], is_robust: bool) -> Result<Curve> {
        let critical = critical_value(self.confidence)?;
        let (mut survival, mut greenwood) = (1.0, 0.0);
        // The squared influences on `ln S` of those who have left.
        let mut settled = 0.0;
        let mut steps = Vec::new();
        for Tally { time, events, censored, later } in tally(cohort, rows).into_iter().rev() {
            let survivors = censored.weight + later.weight;
            let at_risk = survivors + events.weight;
            survival *= survivors / at_risk;
            let (mut se, mut interval) = (0.0, None);
            if survival > 0.0 {
                greenwood += events.weight / (at_risk * survivors);
                settled += events.squares * (survivors.recip() - greenwood).powi(2)
                    + censored.squares * greenwood.powi(2);
                let robust = settled + later.squares * greenwood.powi(2);
                let log_se = if is_robust { robust } else { greenwood }.sqrt();
                (se, interval) =
                    (survival * log_se, Some(self.interval(survival, critical * log_se)));
            }
            let (events, censored) = (events.weight, censored.weight);
            steps.push(Step { time, at_risk, events, censored, survival, se, interval });
        }
        let edge = |side: usize| median(&steps, |step| Some(step.interval?[side]));
        let time = median(&steps, |step| Some(step.survival));
        Ok(Curve { median: Median { time, interval: [0, 1].map(edge) }, steps })
    }

    /// `reach` is the half-width on the scale of `ln S`.
    fn interval(&self, survival: f64, reach: f64) -> [f64; 2] {
        [-reach, reach].map(|reach| match self.band {
            Band::LogLog if survival < 1.0 => survival.powf((reach / survival.ln()).exp()),
            _ => (survival * reach.exp()).min(1.0),
        })
    }
}

impl Curve {
    /// The chance to be free of the event after that time.
    pub fn survival_at(&self, time: f64) -> f64 {
        let passed = &self.steps[..self.steps.partition_point(|step| step.time <= time)];
        passed.last().map_or(1.0, |step| step.survival)
    }

    /// The subjects followed until at least that time.
    pub fn at_risk(&self, time: f64) -> f64 {
        let next = self.steps.partition_point(|step| step.time < time);
        self.steps.get(next).map_or(0.0, |step| step.at_risk)
    }
}

/// The sum of some subjects' weights, and of the squares of those.
#[derive(Clone, Copy, Default)]
struct Sum {
    weight: f64,
    squares: f64,
}

impl Sum {
    fn add(&mut self, weight: f64) {
        self.weight += weight;
        self.squares += weight * weight;
    }
}

struct Tally {
    time: f64,
    events: Sum,
    censored: Sum,
    later: Sum,
}

/// From the last time to the first, so that no count comes from a subtraction.
fn tally(cohort: &Cohort, rows: &[u32]) -> Vec<Tally> {
    let mut seen = Sum::default();
    let of_tie = |tie: &[u32]| {
        let (mut events, mut censored, later) = (Sum::default(), Sum::default(), seen);
        for row in tie.iter().map(|&row| row as usize) {
            if cohort.events[row] { &mut events } else { &mut censored }.add(cohort.weights[row]);
            seen.add(cohort.weights[row]);
        }
        Tally { time: cohort.times[tie[0] as usize], events, censored, later }
    };
    cohort.ties(rows).map(of_tie).collect()
}

fn median(steps: &[Step], height: impl Fn(&Step) -> Option<f64>) -> Option<f64> {
    const ROUNDING: f64 = 1e-9;
    let first_below = |level: f64| {
        steps.iter().find(|step| height(step).is_some_and(|it| it < level)).map(|step| step.time)
    };
    let reached = first_below(0.5 + ROUNDING)?;
    Some(first_below(0.5 - ROUNDING).map_or(reached, |passed| reached.midpoint(passed)))
}
