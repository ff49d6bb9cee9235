//! What the survival steps' summaries, tables and figures share.

use qdiff_io::Annotations;
use qdiff_plot::{SurvivalCurve, SurvivalStep};
use qdiff_survival::{ChiSquare, CoxFit, Curve, Estimate, Step, Withheld};

use crate::{
    Frame,
    record::{Record, path_of},
    words::first_few,
};

/// A p-value or a false discovery rate, to two significant digits.
pub(super) fn chance(value: f64) -> String {
    match value {
        0.1.. => format!("{value:.2}"),
        0.01.. => format!("{value:.3}"),
        _ => format!("{value:.1e}"),
    }
}

/// `12.35 on 2 df, p = 2.1e-3`.
pub(super) fn test_words(test: &ChiSquare) -> String {
    let df = (100.0 * test.df).round() / 100.0;
    format!("{:.2} on {df} df, p = {}", test.statistic, chance(test.p_value))
}

/// A line for each reason why coefficients have no estimate.
pub(super) fn withheld(fit: &CoxFit) -> impl Iterator<Item = String> {
    [Withheld::Constant, Withheld::Collinear, Withheld::Infinite].into_iter().filter_map(|reason| {
        let withheld = fit.coefficients.iter().filter(|it| it.estimate == Err(reason));
        let names = first_few(withheld.map(|it| it.name.clone()), 8);
        (!names.is_empty()).then(|| format!("no estimate for {names} ({reason})"))
    })
}

/// As a forest plot takes it.
pub(super) fn ratio(estimate: Estimate) -> (f64, [f64; 2]) {
    (estimate.hazard_ratio(), estimate.interval)
}

pub(super) fn drawable(name: String, curve: &Curve) -> SurvivalCurve {
    let step = |it: &Step| SurvivalStep {
        time: it.time,
        survival: it.survival,
        band: it.interval,
        at_risk: it.at_risk,
        has_censored: it.censored > 0.0,
    };
    SurvivalCurve { name, steps: curve.steps.iter().map(step).collect() }
}

/// The table `group,time,at_risk,events,censored,survival,se,lower,upper`.
pub(super) fn curve_table<'a>(curves: impl Iterator<Item = (String, &'a Curve)>) -> Frame {
    let curves: Vec<_> = curves.collect();
    let steps = || curves.iter().flat_map(|it| &it.1.steps);
    let names = curves.iter().flat_map(|(name, it)| std::iter::repeat_n(name, it.steps.len()));
    Frame::default()
        .texts("group", names)
        .doubles("time", steps().map(|it| it.time))
        .doubles("at_risk", steps().map(|it| it.at_risk))
        .doubles("events", steps().map(|it| it.events))
        .doubles("censored", steps().map(|it| it.censored))
        .doubles("survival", steps().map(|it| it.survival))
        .doubles("se", steps().map(|it| it.se))
        .optional("lower", steps().map(|it| Some(it.interval?[0])))
        .optional("upper", steps().map(|it| Some(it.interval?[1])))
}

/// Stores a step's main table in `uns/qdiff/STEP`.
pub(super) fn annotate(annotations: &mut Annotations<'_>, step: &str, table: Frame) {
    let record = Record::of_step(Record::default()).with("table", table);
    annotations.uns(path_of(step, None), record.into());
}

impl Frame {
    pub(super) fn optional(
        self,
        heading: &str,
        numbers: impl Iterator<Item = Option<f64>>,
    ) -> Self {
        self.doubles(heading, numbers.map(|number| number.unwrap_or(f64::NAN)))
    }
}
