use qdiff_sim::TrialSimulator;
use qdiff_survival::{Biomarker, Cohort, CoxFit, Term, Trial, Withheld};

pub(crate) fn numeric(name: &str, values: &[f64]) -> Term {
    Term::numeric(name, values.iter().copied()).unwrap()
}

pub(crate) fn coefs(fit: &CoxFit) -> Vec<f64> {
    fit.coefficients.iter().map(|it| it.estimate.unwrap().coef).collect()
}

pub(crate) fn reasons(fit: &CoxFit) -> Vec<Option<Withheld>> {
    fit.coefficients.iter().map(|it| it.estimate.err()).collect()
}

/// A trial adjusted for age, and the true share of each program.
pub(crate) fn trial(simulator: &TrialSimulator) -> (Trial, Vec<Biomarker>) {
    let patients = simulator.patients().unwrap();
    let cohort = Cohort::new(&patients.months, &patients.died).unwrap();
    let trial = Trial::new(cohort, &patients.treated, vec![numeric("age", &patients.ages)]);
    let shares = patients.shares.columns().into_iter();
    (trial.unwrap(), shares.map(|it| Biomarker::score(it.to_vec()).unwrap()).collect())
}

pub(crate) fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}
