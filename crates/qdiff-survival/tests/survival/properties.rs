//! Invariants on random input, and the likelihood against its definition.

use approx::assert_relative_eq;
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use qdiff_sim::TrialSimulator;
use qdiff_survival::{Cohort, Cox, KaplanMeier, Term, Ties, log_rank};

use crate::support::{coefs, numeric, on_threads};

#[derive(Debug, Clone, Copy)]
struct Subject {
    time: f64,
    event: bool,
    stratum: u32,
    weight: f64,
    values: [f64; 2],
}

fn subjects(count: std::ops::Range<usize>) -> impl Strategy<Value = Vec<Subject>> {
    let fields = (0..12_u8, prop::bool::weighted(0.7), 0..2_u32, 1..4_u8, 0..3_u8, -2.0..2.0);
    let subject = fields.prop_map(|(time, event, stratum, weight, level, value)| Subject {
        time: time.into(),
        event,
        stratum,
        weight: weight.into(),
        values: [level.into(), value],
    });
    vec(subject, count)
}

fn column<T>(subjects: &[Subject], field: impl Fn(&Subject) -> T) -> Vec<T> {
    subjects.iter().map(field).collect()
}

fn model(all: &[Subject]) -> (Cohort, [Term; 2]) {
    let cohort = Cohort::new(&column(all, |it| it.time), &column(all, |it| it.event)).unwrap();
    let cohort = cohort.strata(&column(all, |it| it.stratum)).unwrap();
    let terms = [0, 1].map(|at| numeric("x", &column(all, |it| it.values[at])));
    (cohort.weights(&column(all, |it| it.weight)).unwrap(), terms)
}

/// Efron's partial log-likelihood, with every risk set summed anew.
fn naive(all: &[Subject], beta: &[f64]) -> f64 {
    let predictor = |it: &Subject| it.values[0] * beta[0] + it.values[1] * beta[1];
    let risk = |it: &Subject| it.weight * predictor(it).exp();
    let of_event = |(at, own): (usize, &Subject)| {
        let is_tied = |it: &&Subject| it.event && (it.stratum, it.time) == (own.stratum, own.time);
        let tied = || all.iter().filter(is_tied);
        let at_risk = all.iter().filter(|it| it.stratum == own.stratum && it.time >= own.time);
        let (n_tied, gone) =
            (tied().count() as f64, all[..at].iter().filter(is_tied).count() as f64);
        let total = at_risk.map(risk).sum::<f64>() - gone / n_tied * tied().map(risk).sum::<f64>();
        own.weight * predictor(own) - tied().map(|it| it.weight).sum::<f64>() / n_tied * total.ln()
    };
    all.iter().enumerate().filter(|it| it.1.event).map(of_event).sum()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 300, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn the_fit_is_the_summit_of_the_naive_likelihood(all in subjects(30..60)) {
        let (cohort, terms) = model(&all);
        let fit = Cox::default().fit(&cohort, &terms).unwrap();
        let beta = coefs(&fit);
        assert_relative_eq!(fit.log_likelihood, naive(&all, &beta), max_relative = 1e-12);
        for [a, b] in [[1e-5, 0.0], [-1e-5, 0.0], [0.0, 1e-5], [0.0, -1e-5]] {
            prop_assert!(naive(&all, &[beta[0] + a, beta[1] + b]) < naive(&all, &beta));
        }
    }

    #[test]
    fn units_and_order_do_not_matter(all in subjects(30..60), power in -40..40) {
        let factor = 10_f64.powi(power);
        let rescale = |it: &Subject| {
            Subject { time: it.time * factor, values: it.values.map(|x| (x + 1e4) * factor), ..*it }
        };
        let [first, second] = [all.clone(), all.iter().rev().map(rescale).collect()].map(|all| {
            let (cohort, terms) = model(&all);
            coefs(&Cox::default().fit(&cohort, &terms).unwrap())
        });
        assert_relative_eq!(first[1], second[1] * factor, epsilon = 1e-8);
    }

    #[test]
    fn whole_weights_are_copies_under_breslow(all in subjects(30..60)) {
        let copies = |it: &Subject| vec![Subject { weight: 1.0, ..*it }; it.weight as usize];
        let [weighted, copied] = [all.clone(), all.iter().flat_map(copies).collect()].map(|all| {
            let (cohort, terms) = model(&all);
            Cox::default().ties(Ties::Breslow).fit(&cohort, &terms).unwrap()
        });
        assert_relative_eq!(weighted.covariance[[0, 1]], copied.covariance[[0, 1]], epsilon = 1e-8);
        assert_relative_eq!(coefs(&weighted)[..], coefs(&copied)[..], epsilon = 1e-7);
    }

    /// Most of these are degenerate in some way.
    #[test]
    fn tiny_cohorts_give_no_nan_and_no_absurd_test(all in subjects(1..9), is_robust: bool) {
        let (cohort, terms) = model(&all);
        let groups = column(&all, |it| it.values[0] as u32 % all.len() as u32);
        let fit = Cox::default().robust(is_robust).check_proportionality(true).fit(&cohort, &terms);
        let curves = KaplanMeier::default().fit_groups(&cohort, &groups);
        let printed = format!("{fit:?} {curves:?} {:?}", log_rank(&cohort, &groups));
        prop_assert!(!printed.contains("NaN"), "{printed}");
        for estimate in fit.iter().flat_map(|it| &it.coefficients).filter_map(|it| it.estimate.ok()) {
            prop_assert!(estimate.p_value() > if is_robust { 0.0 } else { 1e-4 }, "{printed}");
        }
    }
}

#[test]
fn a_wide_and_long_model_is_the_same_on_any_threads() {
    let patients = TrialSimulator::new(40_000).programs(19).interaction(1.0).patients().unwrap();
    let cohort = Cohort::new(&patients.months, &patients.died).unwrap();
    let mut terms: Vec<_> =
        (1..19).map(|it| numeric("share", &patients.shares.column(it).to_vec())).collect();
    terms.push(numeric("age", &patients.ages));
    let [one, three] =
        [1, 3].map(|n| on_threads(n, || Cox::default().fit(&cohort, &terms).unwrap()));
    assert_eq!(one, three);
    let age = one.coefficients[18].estimate.unwrap();
    assert!((age.coef - 0.02).abs() < 3.0 * age.se && age.se < 1e-3);
}
