use ndarray::{Array2, array};
use qdiff_plot::{Bars, Coloring, DotPlot, Histogram, Scatter};

use crate::find;

fn numbers(texts: &[String]) -> Vec<f32> {
    texts.iter().map(|it| it.parse().unwrap()).collect()
}

/// The width and the height of each rectangle.
fn sides(figure: &qdiff_plot::Figure) -> Vec<[f32; 2]> {
    let sides = |points: &String| {
        let at = numbers(&points.split([' ', ',']).map(String::from).collect::<Vec<_>>());
        [at[4] - at[0], at[5] - at[1]].map(f32::round)
    };
    find(figure, "polygon", "points").iter().map(sides).collect()
}

#[test]
fn a_dots_area_is_its_share_and_its_colour_is_scaled_by_gene() {
    let (means, shares) = (array![[1.0, 50.0], [2.0, 10.0]], array![[0.25, 0.0], [1.0, 1.0]]);
    let figure = DotPlot::new(["a", "b"], ["<x>", "y"]).draw(means.view(), shares.view()).unwrap();
    let radii = numbers(&find(&figure, "circle", "r"));
    assert_eq!(2.0 * radii[0], radii[1]);
    assert_eq!(find(&figure, "circle", "fill")[..3], ["#440154", "#fde725", "#440154"]);
    assert!(find(&figure, "text", "").contains(&"<x>".into()));
    assert!(DotPlot::new(["a"], ["x", "y"]).draw(means.view(), shares.view()).is_err());
}

#[test]
fn bars_share_one_scale() {
    let bars = Bars::default().panel("a", [("x", 2.0), ("y", f32::NAN)]).panel("b", [("z", 1.0)]);
    assert_eq!(sides(&bars.draw().unwrap()), [[130.0, 11.0], [65.0, 11.0]]);
}

#[test]
fn whole_numbers_get_a_bar_each() {
    let figure = Histogram::new("").draw(&[3.0, 5.0, 3.0, f64::NAN]);
    assert_eq!(sides(&figure), [[96.0, 140.0], [96.0, 0.0], [96.0, 70.0]]);
    for odd in [&[][..], &[0.5], &[f64::MIN, f64::MAX], &[0.0, 5e-324]] {
        let svg = Histogram::new("").draw(odd).svg().unwrap();
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{odd:?}");
    }
}

#[test]
fn noise_is_coarsened_until_it_fits_and_keeps_its_text() {
    let points = Array2::from_shape_fn((90_000, 2), |(i, axis)| [i % 300, i / 300][axis] as f32);
    let noise: Vec<f64> = (0..90_000_u32).map(|it| (f64::from(it).powi(2)).sin()).collect();
    let figure =
        Scatter::default().title("noise").draw(points.view(), Coloring::Values(&noise)).unwrap();
    let small = figure.svg_within(200_000).unwrap();
    assert!(figure.svg().unwrap().len() > 1_000_000 && (50_000..=200_000).contains(&small.len()));
    assert!(small.contains(">noise</text>"));
}
