use ndarray::{Array2, ArrayView1, Axis, array};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
use qdiff_graph::{KMeans, Partition};

fn squared_distance(a: ArrayView1<'_, f32>, b: ArrayView1<'_, f32>) -> f32 {
    (&a - &b).mapv(|gap| gap * gap).sum()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::default() })]

    /// The points lie on a small lattice, so that many coincide or tie.
    #[test]
    fn centres_are_means_and_points_are_at_their_nearest(
        points in vec([-4_i8..4, -4_i8..4], 1..60),
        n_clusters in 1_usize..9,
        seed: u64,
    ) {
        let points = Array2::from(points).mapv(f32::from);
        let found = KMeans::new(n_clusters).seed(seed).fit(points.view()).unwrap();
        let centers = &found.centers;
        prop_assert!(found.converged && centers.sizes.len() <= n_clusters);
        for (cluster, (center, &size)) in (0..).zip(centers.places.outer_iter().zip(&centers.sizes)) {
            let members: Vec<_> = (0..points.nrows()).filter(|&it| found.labels[it] == cluster).collect();
            let mean = points.select(Axis(0), &members).mean_axis(Axis(0)).unwrap();
            prop_assert!(members.len() == size && squared_distance(mean.view(), center) < 1e-9);
        }
        for (point, &label) in points.outer_iter().zip(&found.labels) {
            let own = squared_distance(point, centers.places.row(label as usize));
            prop_assert!(centers.places.outer_iter().all(|it| own <= squared_distance(point, it) + 1e-4));
        }
    }
}

#[test]
fn clumps_of_unequal_size_are_found_far_from_the_origin() {
    let clumps: Vec<u32> = (0..1500_u32).map(|point| (point + 8).ilog2()).collect();
    let place = |(point, axis): (usize, usize)| match axis {
        0 => 1e6 + 1000.0 * clumps[point] as f32,
        _ => (point % 3) as f32,
    };
    let found = KMeans::new(8).fit(Array2::from_shape_fn((1500, 2), place).view()).unwrap();
    assert_eq!(Partition::from_labels(&found.labels), Partition::from_labels(&clumps));
}

#[test]
fn there_are_no_more_clusters_than_distinct_points() {
    let sizes = |points: Array2<f32>| {
        let mut sizes = KMeans::new(usize::MAX).fit(points.view()).unwrap().centers.sizes;
        sizes.sort_unstable();
        sizes
    };
    assert_eq!(sizes(array![[1.0], [5.0], [1.0], [1.0]]), [1, 3]);
    assert_eq!(sizes(Array2::zeros((4, 0))), [4]);
    assert_eq!(sizes(Array2::zeros((0, 2))), [] as [usize; 0]);
}

#[test]
fn a_search_that_is_cut_short_says_so() {
    let line = Array2::from_shape_fn((500, 1), |(point, _)| point as f32);
    assert!(!KMeans::new(20).max_iterations(1).fit(line.view()).unwrap().converged);
}

#[test]
fn bad_input_is_named() {
    let error = |n_clusters, value: f32| {
        KMeans::new(n_clusters).fit(array![[0.0], [value]].view()).unwrap_err().to_string()
    };
    assert!(error(0, 1.0).contains("number of clusters"));
    assert!(error(2, f32::NAN).contains("NaN") && error(2, f32::MAX).contains("coordinate"));
}
