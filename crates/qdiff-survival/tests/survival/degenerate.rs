//! Data that has no answer, or only part of one.

use approx::assert_relative_eq;
use qdiff_core::{Monitor, Progress};
use qdiff_sim::TrialSimulator;
use qdiff_survival::{
    Cohort, Cox, Error, KaplanMeier, Term,
    Withheld::{Collinear, Constant, Infinite},
    log_rank,
};

use crate::support::{coefs, numeric, reasons};

fn sequence(n: u32, value: impl Fn(u32) -> f64) -> Vec<f64> {
    (0..n).map(value).collect()
}

/// The events come in the order of the rows, and every third subject is censored.
fn cohort(n: u32) -> Cohort {
    Cohort::new(&sequence(n, f64::from), &(0..n).map(|it| it % 3 != 2).collect::<Vec<_>>()).unwrap()
}

fn noise(n: u32) -> Term {
    numeric("noise", &sequence(n, |it| (f64::from(it) * 2.4).sin()))
}

#[test]
fn a_group_without_events_is_infinite_and_leaves_the_rest_estimated() {
    for (n, period) in [(30, 6), (100_000, 6), (100_000, 300_000)] {
        let spared = sequence(n, |it| f64::from(it % period == 5));
        let cox = Cox::default().check_proportionality(true);
        let fit = cox.fit(&cohort(n), &[numeric("spared", &spared), noise(n)]).unwrap();
        assert_eq!(reasons(&fit), [Some(Infinite), None], "{n} {period}");
        assert!(!fit.converged && fit.wald.is_none() && fit.proportionality.is_none());
        assert!(fit.baseline(0).unwrap_err().to_string().contains("spared"));

        // In the limit, the group is as good as in a stratum of its own.
        let apart = cohort(n).strata(&spared.iter().map(|&it| it as u32).collect::<Vec<_>>());
        let limit = Cox::default().fit(&apart.unwrap(), &[noise(n)]).unwrap();
        assert_relative_eq!(
            fit.coefficients[1].estimate.unwrap().coef,
            coefs(&limit)[0],
            epsilon = 1e-6
        );
    }
}

#[test]
fn a_reference_without_events_makes_every_level_infinite() {
    let labels: Vec<_> = (0..60).map(|it| ["a", "b", "spared"][it % 3]).collect();
    let terms = [Term::labels("arm", &labels, "spared").unwrap(), noise(60)];
    let fit = Cox::default().fit(&cohort(60), &terms).unwrap();
    assert_eq!(reasons(&fit), [Some(Infinite), Some(Infinite), None]);
}

#[test]
fn separation_is_infinite_until_a_ridge_holds_it() {
    for n in [4, 50, 5000] {
        let early = sequence(n, |it| f64::from(it < n / 2));
        for values in [early, sequence(n, f64::from), sequence(n, |it| f64::from(it).sqrt())] {
            let terms = [numeric("x", &values)];
            assert_eq!(reasons(&Cox::default().fit(&cohort(n), &terms).unwrap()), [Some(Infinite)]);
            assert_eq!(
                reasons(&Cox::default().ridge(1.0).fit(&cohort(n), &terms).unwrap()),
                [None]
            );
        }
    }
}

#[test]
fn an_outlier_and_a_lone_carrier_are_finite() {
    let n = 2000;
    let plain = coefs(&Cox::default().fit(&cohort(n), &[noise(n)]).unwrap())[0];
    // The first to die has so high a risk that it says nothing of the others.
    let far = |it| if it == 0 { 1e6 * plain.signum() } else { (f64::from(it) * 2.4).sin() };
    let fit = Cox::default().fit(&cohort(n), &[numeric("outlier", &sequence(n, far))]).unwrap();
    assert_relative_eq!(coefs(&fit)[0], plain, epsilon = 1e-3);

    let second = numeric("carrier", &sequence(n, |it| f64::from(it == 1)));
    let fit = Cox::default().fit(&cohort(n), &[second]).unwrap();
    assert_relative_eq!(coefs(&fit)[0], f64::from(n).ln(), epsilon = 1e-2);
}

#[test]
fn usages_that_sum_to_one_lose_the_last() {
    let patients = TrialSimulator::new(300).programs(4).patients().unwrap();
    let cohort = Cohort::new(&patients.months, &patients.died).unwrap();
    let rounded = patients.shares.mapv(|it| f64::from(it as f32));
    let terms: Vec<_> =
        rounded.columns().into_iter().map(|it| numeric("usage", &it.to_vec())).collect();
    let fit = Cox::default().fit(&cohort, &terms).unwrap();
    assert_eq!(reasons(&fit), [None, None, None, Some(Collinear)]);
    let without = Cox::default().fit(&cohort, &terms[..3]).unwrap();
    assert_relative_eq!(
        fit.likelihood_ratio.p_value,
        without.likelihood_ratio.p_value,
        max_relative = 1e-9
    );
}

#[test]
fn what_varies_in_no_risk_set_is_constant() {
    let strata: Vec<_> = (0..40).map(|it| it % 2).collect();
    let terms = [
        numeric("same", &[0.1; 40]),
        numeric("stratum", &sequence(40, |it| f64::from(it % 2))),
        Term::labels("one level", &["a"; 40], "a").unwrap(),
        noise(40),
    ];
    for ridge in [0.0, 1.0] {
        let fit =
            Cox::default().ridge(ridge).fit(&cohort(40).strata(&strata).unwrap(), &terms).unwrap();
        assert_eq!(reasons(&fit), [Some(Constant), Some(Constant), Some(Constant), None]);
    }
    let empty = Cox::default().check_proportionality(true).fit(&cohort(40), &[]).unwrap();
    assert_eq!((empty.likelihood_ratio.p_value, empty.concordance), (1.0, Some(0.5)));
}

#[test]
fn bad_input_names_its_cause() {
    let message = |error: Error| error.to_string();
    for time in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(
            message(Cohort::new(&[1.0, time], &[true; 2]).unwrap_err())
                .starts_with("row 1: the time")
        );
    }
    assert!(
        message(Term::numeric("age", [1.0, f64::NAN]).unwrap_err())
            .starts_with("row 1: age is NaN")
    );
    assert!(message(cohort(2).weights(&[1.0, 0.0]).unwrap_err()).starts_with("row 1: the weight"));
    assert!(message(Term::labels("arm", &["a", "b"], "c").unwrap_err()).ends_with("it has a, b"));
    assert!(
        message(Cox::default().fit(&cohort(3), &[noise(4)]).unwrap_err())
            .starts_with("noise has 4")
    );
    assert!(Cox::default().ridge(f64::NAN).fit(&cohort(3), &[]).is_err());
    assert!(KaplanMeier::default().confidence(1.0).fit(&cohort(3)).is_err());
    assert!(log_rank(&cohort(3), &[0, 1, u32::MAX]).is_err());
    assert_eq!(Cohort::new(&[], &[]), Err(Error::Size(0)));

    let censored = Cohort::new(&[1.0, 2.0], &[false; 2]).unwrap();
    assert_eq!(Cox::default().fit(&censored, &[]), Err(Error::NoEvents));
    assert_eq!(log_rank(&censored, &[0, 1]), Err(Error::NoEvents));
    assert_eq!(KaplanMeier::default().fit(&censored).unwrap().median.time, None);
}

#[test]
fn a_fit_can_be_cancelled() {
    struct Stop;
    impl Progress for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    let stopped = Cox::default().monitor(Monitor::new(Stop)).fit(&cohort(30), &[noise(30)]);
    assert!(matches!(stopped, Err(Error::Cancelled(_))));
}
