//! Survival models, on a simulated trial.

use qdiff::{
    prelude::*,
    sim::TrialSimulator,
    survival::{Biomarker, EffectTest, Trial, log_rank},
};

use crate::Group;

pub(crate) fn methods(group: &mut Group<'_>, n_patients: usize) {
    let patients = TrialSimulator::new(n_patients).patients().unwrap();
    let cohort = Cohort::new(&patients.months, &patients.died).unwrap();
    let shares = || patients.shares.columns().into_iter().skip(1).map(|it| it.to_vec());
    let terms: Vec<_> = shares().map(|it| Term::numeric("share", it).unwrap()).collect();
    let arms: Vec<u32> = patients.treated.iter().copied().map(u32::from).collect();
    group.time("cox", || Cox::default().fit(&cohort, &terms));
    group.time("kaplan-meier", || KaplanMeier::default().fit(&cohort));
    group.time("log-rank", || log_rank(&cohort, &arms));

    let markers: Vec<_> = shares().map(|it| Biomarker::score(it).unwrap()).collect();
    let trial = Trial::new(cohort, &patients.treated, Vec::new()).unwrap();
    group.time("effects", || EffectTest::default().screen(&trial, &markers));
    group.time("stability", || EffectTest::default().stability(&trial, &markers[0], 100));
}
