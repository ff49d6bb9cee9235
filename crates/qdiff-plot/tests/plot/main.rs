//! Tests through the public API.

mod charts;

use ndarray::{Array2, array};
use proptest::{collection::vec, num::f64::ANY, prelude::*, test_runner::RngSeed};
use qdiff_plot::{Coloring, Figure, Panel, Scatter, TissueMap};

/// An attribute, or else the text, of each element with that tag.
fn find(figure: &Figure, tag: &str, attribute: &str) -> Vec<String> {
    let svg = figure.svg().unwrap();
    let document = roxmltree::Document::parse(&svg).unwrap();
    let nodes = document.descendants().filter(|node| node.has_tag_name(tag));
    nodes.filter_map(|node| node.attribute(attribute).or(node.text()).map(String::from)).collect()
}

#[test]
fn axes_are_equal_and_y_grows_upwards() {
    let points = array![[0.0, 0.0], [2.0, 1.0]];
    let figure = Scatter::default().size(112).draw(points.view(), Coloring::Uniform).unwrap();
    assert_eq!(find(&figure, "circle", "cx"), ["22.0", "122.0"]);
    assert_eq!(find(&figure, "circle", "cy"), ["72.0", "22.0"]);
}

#[test]
fn text_stays_text_and_a_missing_label_is_grey() {
    let (points, names) = (array![[0.0, 0.0]], ["<script>&\0".into()]);
    let labels = Coloring::Categories { codes: &[None], names: &names };
    let figure = Scatter::default().draw(points.view(), labels).unwrap();
    assert_eq!(find(&figure, "text", ""), ["<script>& ", "NA"]);
    assert_eq!(find(&figure, "circle", "fill"), ["#cccccc", "#0072b2", "#cccccc"]);
}

#[test]
fn a_million_points_become_one_image() {
    let points =
        Array2::from_shape_fn((1_000_000, 2), |(i, axis)| [i % 1000, i / 1000][axis] as f32);
    let figure = Scatter::default().draw(points.view(), Coloring::Uniform).unwrap();
    assert_eq!(find(&figure, "image", "width"), ["560"]);
    assert!(figure.svg().unwrap().len() < 3_000_000);
}

#[test]
fn a_panel_of_the_wrong_length_is_named() {
    let error = TissueMap::default().draw(&[], &[Panel::new("Apod", &[1.0])]).unwrap_err();
    assert!(error.to_string().contains("\"Apod\" has 1 entries; expected 0"));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn any_numbers_are_drawn(cells in vec(([ANY, ANY], ANY), 0..6)) {
        let (points, values): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        let polygons = vec![points.clone(); values.len()];
        let panel = Panel::new("", &values).borders(points.as_chunks().0);
        let map = TissueMap::default().size(100).draw(&polygons, &[panel])?;
        let points = Array2::from(points);
        let scatter = Scatter::default().size(100).draw(points.view(), Coloring::Values(&values))?;
        for figure in [map, scatter] {
            let svg = figure.svg()?;
            prop_assert!(!svg.contains("NaN") && !svg.contains("inf"), "{}", svg);
            prop_assert!(figure.png()?.starts_with(b"\x89PNG"));
        }
    }
}
