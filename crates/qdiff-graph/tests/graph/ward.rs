use ndarray::{Array2, array};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use qdiff_graph::{Dendrogram, Partition};

type Point = [f64; 2];

fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// Ward's height from its definition, on the points and not on their distances.
fn height(points: &[Point], labels: &[u32], pair: [u32; 2]) -> f64 {
    let [(a, m), (b, n)] = pair.map(|label| {
        let members = || points.iter().zip(labels).filter(|it| *it.1 == label);
        let size = members().count() as f64;
        ([0, 1].map(|axis| members().map(|it| it.0[axis]).sum::<f64>() / size), size)
    });
    distance(a, b) * (2.0 * m * n / (m + n)).sqrt()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::with_cases(64) })]

    #[test]
    fn every_merge_adds_least_to_the_sum_of_squares(points in vec([0.0..1.0, 0.0..1.0], 1..20)) {
        let n = points.len();
        let distances = Array2::from_shape_fn((n, n), |(a, b)| distance(points[a], points[b]));
        let tree = Dendrogram::ward(distances.view()).unwrap();
        prop_assert_eq!(tree.heights().len(), n - 1);

        let mut labels: Vec<u32> = (0..n as u32).collect();
        for (n_clusters, found) in (1..n).rev().zip(tree.heights()) {
            let pairs = labels.iter().flat_map(|&a| labels.iter().map(move |&b| [a, b]));
            let merges = pairs.filter(|[a, b]| a < b).map(|it| (height(&points, &labels, it), it));
            let (least, [a, b]) = merges.min_by(|x, y| x.0.total_cmp(&y.0)).unwrap();
            labels.iter_mut().filter(|it| **it == b).for_each(|it| *it = a);
            prop_assert!((found - least).abs() < 1e-9);
            prop_assert_eq!(tree.cut(n_clusters), Partition::from_labels(&labels));
        }
    }
}

#[test]
fn a_cut_comes_as_near_to_the_number_as_it_can() {
    let clusters = |n_items, asked| {
        Dendrogram::ward(Array2::zeros((n_items, n_items)).view()).unwrap().cut(asked).n_clusters()
    };
    assert_eq!([0, 1, 3, 5, usize::MAX].map(|asked| clusters(5, asked)), [1, 1, 3, 5, 5]);
    assert_eq!([clusters(0, 2), clusters(1, 2)], [0, 1]);
}

#[test]
fn bad_distances_are_named() {
    let error =
        |distances: Array2<f64>| Dendrogram::ward(distances.view()).unwrap_err().to_string();
    assert!(error(Array2::zeros((2, 3))).contains("columns"));
    for value in [-1.0, f64::NAN, f64::INFINITY] {
        assert!(error(array![[0.0, value], [value, 0.0]]).contains("a distance"));
    }
}
