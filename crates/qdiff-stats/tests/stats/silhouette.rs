use ndarray::{Array2, array};
use proptest::{collection::vec, prelude::*};
use qdiff_stats::silhouettes;

use crate::support::{assert_refused, seeded};

fn on_a_line(places: &[f64]) -> Array2<f64> {
    Array2::from_shape_fn((places.len(), places.len()), |(a, b)| (places[a] - places[b]).abs())
}

#[test]
fn it_matches_scikit_learn() {
    // sklearn.metrics.silhouette_samples([[0], [1], [3], [4], [8], [9], [20]], labels)
    let expected = [0.625_000, 0.647_059, -0.636_364, -0.047_619, 0.526_316, 0.522_727, 0.000_000];
    let distances = on_a_line(&[0.0, 1.0, 3.0, 4.0, 8.0, 9.0, 20.0]);
    let found = silhouettes(distances.view(), &[0, 0, 1, 0, 1, 1, 2]).unwrap();
    approx::assert_abs_diff_eq!(&found[..], &expected[..], epsilon = 1e-6);
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn units_order_and_names_make_no_difference(items in vec((0.0..1.0, 0_u32..4), 0..30)) {
        let (places, labels): (Vec<f64>, Vec<u32>) = items.iter().copied().unzip();
        let found = silhouettes(on_a_line(&places).view(), &labels).unwrap();
        let (places, labels): (Vec<f64>, Vec<u32>) =
            items.iter().rev().map(|it| (1000.0 * it.0, u32::MAX - 7 * it.1)).unzip();
        let changed = silhouettes(on_a_line(&places).view(), &labels).unwrap();
        for (a, b) in found.iter().zip(changed.iter().rev()) {
            prop_assert!((a - b).abs() < 1e-9 && a.abs() <= 1.0);
        }
    }
}

#[test]
fn it_is_zero_where_there_is_nothing_to_compare() {
    let spread = on_a_line(&[0.0, 1.0, 5.0, 7.0]);
    assert_eq!(silhouettes(spread.view(), &[3; 4]).unwrap(), [0.0; 4]);
    assert_eq!(silhouettes(spread.view(), &[0, 1, 2, 3]).unwrap(), [0.0; 4]);
    assert_eq!(silhouettes(on_a_line(&[2.0; 4]).view(), &[0, 0, 1, 1]).unwrap(), [0.0; 4]);
}

#[test]
fn bad_distances_are_named() {
    assert_refused(silhouettes(on_a_line(&[0.0, 1.0]).view(), &[0]), "rows of distances");
    assert_refused(silhouettes(Array2::<f32>::zeros((1, 2)).view(), &[0]), "columns of distances");
    for value in [-1.0, f64::NAN, f64::INFINITY] {
        assert_refused(silhouettes(array![[0.0, value], [1.0, 0.0]].view(), &[0, 1]), "a distance");
    }
}
