//! The screen: against separate fits, for its error rate, and on markers that cannot be tested.

use approx::assert_relative_eq;
use ndarray::{Array1, Axis, stack};
use qdiff_sim::TrialSimulator;
use qdiff_survival::{
    Biomarker, Cohort, Contrast, Cox, Direction, EffectTest, Effects, Split, Trial, Withheld,
};

use crate::support::{numeric, on_threads, trial};

fn find(effects: &Effects, marker: usize, direction: Direction) -> Contrast {
    *effects.contrasts.iter().find(|it| (it.marker, it.direction) == (marker, direction)).unwrap()
}

fn score(values: impl IntoIterator<Item = f64>) -> Biomarker {
    Biomarker::score(values).unwrap()
}

#[test]
fn contrasts_are_those_of_separate_models() {
    let simulator = TrialSimulator::new(301);
    let (patients, (trial, markers)) = (simulator.patients().unwrap(), trial(&simulator));
    let effects = EffectTest::default().screen(&trial, &markers).unwrap();
    let z = |sides: &[bool], exposure: &[f64]| {
        let [a, b] = [false, true].map(|side| {
            let rows = || (0..301).filter(|&row| sides[row] == side);
            let pick = |values: &[f64]| rows().map(|row| values[row]).collect::<Vec<_>>();
            let died: Vec<_> = rows().map(|row| patients.died[row]).collect();
            let terms = [numeric("x", &pick(exposure)), numeric("age", &pick(&patients.ages))];
            let fit =
                Cox::default().fit(&Cohort::new(&pick(&patients.months), &died).unwrap(), &terms);
            fit.unwrap().coefficients[0].estimate.unwrap()
        });
        [b.coef, (b.coef - a.coef) / (a.se.powi(2) + b.se.powi(2)).sqrt()]
    };
    let shares = patients.shares.column(0);
    let is_high = |&own: &f64| shares.iter().filter(|&&it| it < own).count() > 150;
    let treatment: Vec<_> = patients.treated.iter().map(|&it| f64::from(it)).collect();
    for (direction, expected) in [
        (Direction::Marker, z(&patients.treated, &(&shares / shares.std(1.0)).to_vec())),
        (Direction::Drug, z(&shares.iter().map(is_high).collect::<Vec<_>>(), &treatment)),
    ] {
        let it = find(&effects, 0, direction);
        let found = [it.sides[1].estimate.unwrap().coef, it.difference.unwrap().estimate.z()];
        assert_relative_eq!(found[..], expected[..], epsilon = 1e-7);
    }
}

#[test]
fn without_an_interaction_discoveries_stay_at_the_nominal_rate() {
    const TRIALS: u32 = 1000;
    let (mut n_misled, mut p_values) = (0, Vec::new());
    for seed in 0..TRIALS {
        let (trial, markers) = trial(&TrialSimulator::new(557).interaction(1.0).seed(seed.into()));
        let effects = EffectTest::default().screen(&trial, &markers).unwrap();
        n_misled += u32::from(!effects.discoveries(0.05).is_empty());
        p_values
            .extend(effects.contrasts.iter().map(|it| it.difference.unwrap().estimate.p_value()));
    }
    let small = p_values.iter().filter(|&&p| p < 0.05).count() as f64 / p_values.len() as f64;
    println!(
        "{n_misled} of {TRIALS} trials had a discovery; {small:.4} of p-values are below 0.05"
    );
    assert!((0.04..0.06).contains(&small) && n_misled < 65);
}

#[test]
fn untestable_markers_say_why_and_cost_the_others_nothing() {
    let simulator = TrialSimulator::new(200);
    let (patients, (trial, programs)) = (simulator.patients().unwrap(), trial(&simulator));
    // A carrier in each arm: in an arm without one, the marker would be constant.
    let carriers = [false, true].map(|arm| patients.treated.iter().position(|&it| it == arm));
    let markers = [
        programs[0].clone(),
        score([f64::NAN; 200]),
        score([3.0; 200]),
        score((0..200).map(|it| f64::from(carriers.contains(&Some(it))))),
    ];
    let effects = EffectTest::default().screen(&trial, &markers).unwrap();
    let reason = |marker| find(&effects, marker, Direction::Marker).difference.err();
    assert_eq!([1, 2].map(reason), [Some(Withheld::Missing), Some(Withheld::Constant)]);
    assert_eq!(reason(3), Some(Withheld::Rare));
    assert_eq!(find(&effects, 2, Direction::Drug).difference.err(), Some(Withheld::FewEvents));
    let alone = EffectTest::default().screen(&trial, &programs[..1]).unwrap();
    assert_eq!(effects.contrasts[..2], alone.contrasts);

    let first = |marker| {
        let effects = EffectTest::default().screen(&trial, &[marker]).unwrap();
        find(&effects, 0, Direction::Marker)
    };
    assert_eq!(first(score(patients.ages)).difference.err(), Some(Withheld::Collinear));
    let survived = score(patients.died.iter().map(|&it| f64::from(!it)));
    assert_eq!(first(survived).difference.err(), Some(Withheld::Infinite));
    let sides = first(programs[0].restricted(|patient| patient >= 50)).sides;
    assert_eq!(sides[0].n_patients + sides[1].n_patients, 150);
}

#[test]
fn a_covariate_without_events_gives_the_limit_of_the_full_model() {
    let patients = TrialSimulator::new(200).patients().unwrap();
    let site: Vec<_> = (0..200).map(|it| f64::from(it < 80 && !patients.died[it])).collect();
    let cohort = Cohort::new(&patients.months, &patients.died).unwrap();
    let trial = Trial::new(cohort, &patients.treated, vec![numeric("site", &site)]).unwrap();
    let effects = EffectTest::default().screen(&trial, &[score(patients.ages.clone())]).unwrap();
    let screened = find(&effects, 0, Direction::Marker).sides[1].estimate.unwrap();

    let rows = || (0..200).filter(|&row| patients.treated[row]);
    let pick = |values: &[f64]| rows().map(|row| values[row]).collect::<Vec<_>>();
    let died: Vec<_> = rows().map(|row| patients.died[row]).collect();
    let terms = [numeric("age", &pick(&patients.ages)), numeric("site", &pick(&site))];
    let cohort = Cohort::new(&pick(&patients.months), &died).unwrap();
    let full = Cox::default().fit(&cohort, &terms).unwrap().coefficients;
    assert_eq!(full[1].estimate, Err(Withheld::Infinite));
    assert_relative_eq!(screened.z(), full[0].estimate.unwrap().z(), epsilon = 1e-6);
}

#[test]
fn the_paper_tests_scores_with_5_to_95_percent_zeros() {
    let (trial, _) = trial(&TrialSimulator::new(400));
    let markers = [0, 19, 20, 380, 381]
        .map(|zeros| score((0..400).map(|it| f64::from((it + 1 - zeros).max(0)))));
    let effects = EffectTest::paper().screen(&trial, &markers).unwrap();
    let is_screened =
        |marker| find(&effects, marker, Direction::Marker).difference == Err(Withheld::Zeros);
    assert_eq!([0, 1, 2, 3, 4].map(is_screened), [true, true, false, false, true]);
    assert_eq!(find(&effects, 2, Direction::Drug).sides[0].n_patients, 20);
}

#[test]
fn each_split_divides_as_it_says() {
    let cohort = Cohort::new(&[1.0; 9], &[true; 9]).unwrap();
    let trial =
        Trial::new(cohort, &(0..9).map(|it| it < 4).collect::<Vec<_>>(), Vec::new()).unwrap();
    let groups = |split, values: [f64; 9]| -> String {
        let groups = EffectTest::default().split(split).groups(&trial, &score(values)).unwrap();
        groups.iter().map(|it| it.map_or('.', |is_high| if is_high { 'H' } else { 'l' })).collect()
    };
    let values = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 50.0, f64::NAN];
    assert_eq!(groups(Split::Median, values), "llllHHHH.");
    assert_eq!(groups(Split::NonZero, values), "lHHHHHHH.");
    assert_eq!(groups(Split::Mean, values), "lllllllH.");
    assert_eq!(groups(Split::Quartiles, values), "ll....HH.");
    assert_eq!(groups(Split::Median, [0., 0., 0., 0., 0., 0., 0., 1., 2.]), "lllllllHH");
    assert_eq!(groups(Split::Median, [0., 0., 1., 1., 1., 1., 1., 1., 1.]), "llHHHHHHH");
}

#[test]
fn an_embedding_along_the_planted_program_is_stable_on_any_threads() {
    let (trial, programs) = trial(&TrialSimulator::new(557).interaction(2.5));
    let [planted, other] = [0, 4].map(|it| Array1::from(programs[it].values().to_vec()));
    // The loadings are opposite and nearly equal, so the component's sign flips between replicates.
    let axes = stack![Axis(1), 5.0 * &planted + &other, -5.0 * &planted + &other];
    let embedding = Biomarker::embedding(axes.view()).unwrap();
    let stability = |marker| EffectTest::default().stability(&trial, marker, 200).unwrap();
    let [one, three] = [1, 3].map(|threads| on_threads(threads, || stability(&embedding)));
    assert_eq!(one, three);
    assert!(one.significant > 0.9 && (0.95..1.0).contains(&one.agreement), "{one:?}");
    assert!(stability(&programs[4]).significant < 0.6);
}
