//! Survival analyses of clinical tables, alone or joined to the patients' scores.

mod cases;
mod cox;
mod curves;
mod effects;
mod events;
mod formula;
mod join;
mod patients;
mod report;
mod trial;
mod variable;

pub use self::{
    cox::{CoxOutcome, CoxStep},
    curves::{CurveOutcome, CurveStep},
    effects::{EffectOutcome, EffectStep, FollowUp},
    formula::Formula,
    patients::{ClinicalTable, Patients},
    trial::TrialFiles,
};
