use approx::assert_relative_eq;
use ndarray::Array2;
use proptest::prelude::*;
use qdiff_core::{Metric, q};

use crate::support::{any_q, from_rows, seeded};

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn the_closed_form_equals_the_recursive_q_sum(q in any_q(), v in prop::collection::vec(-3.0..3.0f32, 1..40)) {
        let values = || v.iter().map(|&it| f64::from(it));
        let recursive = -values().rfold(0.0, |rest, v| q::sum(q, -v * v, rest));
        assert_relative_eq!(q::norm(q, values()).powi(2), recursive, max_relative = 1e-9);

        let rows = Array2::from_shape_fn((2, v.len()), |(cell, gene)| cell as f32 * 2.0 * v[gene]);
        let (cells, metric) = (from_rows(&rows), Metric::new(q, 2.0).unwrap());
        let separation = metric.separation(cells.matrix().row(0), cells.matrix().row(1));
        assert_relative_eq!(metric.ln_squared_norm(separation).exp(), recursive, max_relative = 1e-9);
    }

    #[test]
    fn the_logarithm_inverts_the_exponential(q in any_q(), x in -20.0..0.9f64) {
        assert_relative_eq!(q::ln(q, q::exp(q, x)), x, epsilon = 1e-9, max_relative = 1e-9);
    }

    #[test]
    fn the_ordinary_functions_are_the_limit(x in -5.0..5.0f64) {
        let q = 1.0 + 1e-12;
        assert_relative_eq!(q::exp(q, x), x.exp(), max_relative = 1e-9);
        assert_relative_eq!(q::norm(q, [x, 1.0]), x.hypot(1.0), max_relative = 1e-9);
    }
}

#[test]
fn the_exponential_is_cut_off_outside_its_support() {
    assert_eq!(q::exp(0.5, -3.0), 0.0);
    assert_eq!(q::exp(2.0, 3.0), f64::INFINITY);
    assert_eq!(q::exp(1.2, f64::NEG_INFINITY), 0.0);
    assert_eq!(q::norm(1.2, []), 0.0);
}
