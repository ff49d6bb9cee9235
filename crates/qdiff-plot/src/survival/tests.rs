use super::*;
use crate::{Figure, Result};

const MARKUP: &str = "<b>&\u{0}</b>";

fn curves(times: impl Iterator<Item = f64> + Clone) -> Result<Figure> {
    let n = times.clone().count() as f64;
    let step = |(gone, time): (usize, f64)| {
        let (at_risk, survival) = (n - gone as f64, 1.0 - gone as f64 / n);
        let band = Some([0.8 * survival, survival.sqrt()]);
        SurvivalStep { time, survival, band, at_risk, has_censored: gone % 2 == 0 }
    };
    let curve = SurvivalCurve { name: MARKUP.into(), steps: times.enumerate().map(step).collect() };
    SurvivalPlot::default().draw(&[SurvivalPanel { title: MARKUP.into(), curves: vec![curve; 2] }])
}

fn forest(ratio: f64, interval: [f64; 2]) -> Result<Figure> {
    let row = ForestRow {
        heading: MARKUP.into(),
        ratio: Some((ratio, interval)),
        ..ForestRow::default()
    };
    ForestPlot::default().title(MARKUP).draw(&[row, ForestRow::default()])
}

fn texts(figure: &Figure) -> Vec<String> {
    let svg = figure.svg().unwrap();
    assert!(!svg.contains("NaN") && svg.len() < 400_000 && figure.png().is_ok());
    let document = roxmltree::Document::parse(&svg).unwrap();
    let texts = document.descendants().filter(|node| node.has_tag_name("text"));
    texts.filter_map(|node| node.text().map(String::from)).collect()
}

#[test]
fn the_numbers_at_risk_follow_the_ticks() {
    let texts = texts(&curves((0..=100_000).map(f64::from)).unwrap());
    assert!(texts.ends_with(
        &["<b>& </b>", "100001", "80001", "60001", "40001", "20001", "1"].map(String::from)
    ));
}

#[test]
fn extreme_numbers_are_drawn_and_impossible_ones_refused() {
    for times in [&[][..], &[0.0], &[1e-310], &[1e-200, 1e-199], &[1.0, 1e300]] {
        assert!(texts(&curves(times.iter().copied()).unwrap()).contains(&"<b>& </b>".into()));
    }
    assert!(texts(&forest(1e9, [0.0, f64::INFINITY]).unwrap()).contains(&"100".into()));
    assert!(curves([2.0, 1.0].into_iter()).is_err() && curves([f64::NAN].into_iter()).is_err());
    assert!(forest(f64::NAN, [1.0; 2]).is_err() && forest(1.0, [-1.0, 2.0]).is_err());
}
