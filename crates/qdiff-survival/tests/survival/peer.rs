//! Against R's survival 3.5-3. `tests/data/reference.R` made the numbers, and explains the cases.

use std::{collections::BTreeMap, path::Path};

use qdiff_io::Sheet;
use qdiff_survival::{Band, Cohort, Cox, KaplanMeier, Term, Ties, log_rank};

type Results = BTreeMap<String, Vec<f64>>;

#[test]
fn a_simulated_cohort_matches_r() {
    compare(include_str!("../data/simulated.txt"), Path::new("tests/data"));
}

#[test]
#[ignore = "needs QDIFF_DATA"]
fn colon_lung_and_rossi_match_r() {
    let folder = std::env::var_os("QDIFF_DATA").expect("QDIFF_DATA is not set");
    compare(include_str!("../data/real.txt"), &Path::new(&folder).join("survival"));
}

fn compare(stored: &str, folder: &Path) {
    let mut worst = 0.0_f64;
    for case in stored.split("case ").skip(1) {
        let (description, expected) = case.split_once('\n').unwrap();
        let found = Case::new(description, folder).results();
        for (name, numbers) in expected.lines().filter_map(|line| line.split_once(' ')) {
            let expected: Vec<f64> =
                numbers.split(' ').map(|it| it.parse().unwrap_or(f64::NAN)).collect();
            let found = &found[name];
            assert_eq!(found.len(), expected.len(), "{description}: {name}");
            for (a, b) in found.iter().zip(&expected).filter(|(a, b)| !(a.is_nan() && b.is_nan())) {
                let error = (a - b).abs();
                assert!(error <= 1e-6, "{description}: {name} {found:?}, but R has {expected:?}");
                worst = worst.max(error);
            }
        }
    }
    println!("the largest difference is {worst:.1e}");
}

struct Case {
    cohort: Cohort,
    terms: Vec<Term>,
    groups: Vec<u32>,
    first_stratum: u32,
    cox: Cox,
}

impl Case {
    fn new(description: &str, folder: &Path) -> Self {
        let [file, time, event, terms, strata, groups, weights, ties, ridge] =
            description.split(' ').collect::<Vec<_>>()[..]
        else {
            panic!("{description}")
        };
        let sheet = Sheet::read(folder.join(file)).unwrap();
        let column = |name: &str| sheet.column(name.split('@').next().unwrap()).unwrap();
        let used = || terms.split([',', ':']).chain([strata]).filter(|&it| it != "none");
        let is_whole = |&row: &usize| used().all(|name| column(name).text(row).is_some());
        let rows: Vec<_> = (0..sheet.n_rows()).filter(is_whole).collect();
        let numbers = |name| pick(&column(name).numbers().unwrap(), &rows);
        let codes = |name| -> Vec<_> {
            pick(&column(name).labels().0, &rows).into_iter().flatten().collect()
        };

        let factor = |name| match str::split_once(name, '@') {
            Some((name, first)) => {
                Term::categorical(name, &codes(name), &column(name).labels().1, first)
            }
            None => Term::numeric(name, numbers(name)),
        };
        let term = |name| {
            let factors = str::split(name, ':').map(|it| factor(it).unwrap());
            factors.reduce(|a, b| a.interaction(&b).unwrap()).unwrap()
        };
        let weight = |&row: &usize| match weights {
            "whole" => 1.0 + (row % 3) as f64,
            "fractional" => 0.5 + (row % 7) as f64 / 4.0,
            _ => 1.0,
        };
        let events: Vec<_> = codes(event).iter().map(|&code| code == 1).collect();
        let strata = if strata == "none" { vec![0; rows.len()] } else { codes(strata) };
        let cohort = Cohort::new(&numbers(time), &events).unwrap().strata(&strata).unwrap();
        let ties = if ties == "efron" { Ties::Efron } else { Ties::Breslow };
        Self {
            cohort: cohort.weights(&rows.iter().map(weight).collect::<Vec<_>>()).unwrap(),
            terms: terms.split(',').map(term).collect(),
            groups: codes(groups),
            first_stratum: strata[0],
            cox: Cox::default()
                .ties(ties)
                .ridge(ridge.parse().unwrap())
                .check_proportionality(true),
        }
    }

    fn results(&self) -> Results {
        let fit = self.cox.fit(&self.cohort, &self.terms).unwrap();
        let estimates = || fit.coefficients.iter().map(|it| it.estimate.unwrap());
        let tests = [fit.likelihood_ratio, fit.wald.unwrap(), fit.score.unwrap()];
        let drift = fit.proportionality.as_ref().unwrap();
        let drifts = drift.terms.iter().map(|it| it.1).chain([drift.global]);
        let first: Vec<_> = self.terms.iter().flat_map(|term| term.row(0).unwrap()).collect();
        let results = [
            ("coef", estimates().map(|it| it.coef).collect()),
            ("se", estimates().map(|it| it.se).collect()),
            ("p_value", estimates().map(|it| it.p_value()).collect()),
            ("interval", estimates().flat_map(|it| it.interval).collect()),
            ("log_likelihood", vec![fit.null_log_likelihood, fit.log_likelihood]),
            ("concordance", vec![fit.concordance.unwrap()]),
            ("tests", tests.map(|it| it.statistic).into()),
            ("proportionality", drifts.flat_map(|it| [it.statistic, it.df, it.p_value]).collect()),
            ("predicted", thin(&fit.predict(&first, self.first_stratum).unwrap().survival)),
        ];
        let mut results: Results = results.map(|(name, values)| (name.into(), values)).into();
        self.add_curves(&mut results, "log", Band::Log);
        self.add_curves(&mut results, "log-log", Band::LogLog);
        if let Ok(it) = log_rank(&self.cohort, &self.groups) {
            results.insert(
                "log_rank".into(),
                [vec![it.test.statistic, it.test.p_value], it.expected].concat(),
            );
        }
        results
    }

    fn add_curves(&self, results: &mut Results, name: &str, band: Band) {
        let curves =
            KaplanMeier::default().band(band).fit_groups(&self.cohort, &self.groups).unwrap();
        let steps = curves.iter().flat_map(|curve| &curve.steps).filter(|it| it.survival < 1.0);
        let steps = steps.filter_map(|it| {
            it.interval
                .map(|[lower, upper]| [it.time, it.at_risk, it.survival, it.se, lower, upper])
        });
        results.insert(name.into(), thin(&steps.collect::<Vec<_>>()).into_flattened());
        let medians =
            curves.iter().flat_map(|it| [it.median.time].into_iter().chain(it.median.interval));
        results
            .insert(format!("{name}_medians"), medians.map(|it| it.unwrap_or(f64::NAN)).collect());
    }
}

fn pick<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

fn thin<T: Copy>(values: &[T]) -> Vec<T> {
    let is_kept = |at: &usize| at.is_multiple_of(values.len() / 6 + 1) || at + 1 == values.len();
    pick(values, &(0..values.len()).filter(is_kept).collect::<Vec<_>>())
}
