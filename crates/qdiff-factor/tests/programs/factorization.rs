//! What a fit promises.

use approx::assert_relative_eq;
use ndarray::{Array2, Axis, Zip, s};
use proptest::prelude::*;
use qdiff_core::{Expression, Normalization};
use qdiff_factor::programs::{Method, Nmf, PcaGraph};
use qdiff_sim::CellSimulator;

use crate::support::*;

fn noisy(n_cells: usize, rank: usize) -> Array2<f32> {
    let (usages, programs) = planted(n_cells, rank);
    usages.dot(&programs) + 0.05 * random((n_cells, programs.ncols()), 0.3, 3)
}

/// The steepest slope along which a non-negative variable could still descend.
fn steepest(values: &Array2<f32>, slopes: &Array2<f64>) -> f64 {
    let open = |value: f32, slope: f64| if value > 0.0 { slope.abs() } else { -slope };
    Zip::from(values).and(slopes).fold(0.0, |most: f64, &value, &it| most.max(open(value, it)))
}

#[track_caller]
fn assert_recovered(values: &Expression, method: Method<'_>, truth: &Array2<f32>, least: f32) {
    let fit = Nmf::default().rank(truth.nrows()).fit(values, method).unwrap();
    let cosines = best_cosines(truth, &fit.weights);
    assert!(fit.converged && cosines.iter().all(|&it| it > least), "{cosines:?}");
    assert!(fit.weights.iter().any(|&it| it == 0.0));
}

proptest! {
    #![proptest_config(cases(96))]

    #[test]
    fn the_objective_falls_and_is_the_one_documented(
        (n_cells, n_genes, rank) in (24..70_usize, 24..70_usize, 1..22_usize),
        (density, lambda, method, seed) in (0.4..1.0, 0.0..20.0, 0..3_usize, any::<u64>()),
    ) {
        let (values, graph) = (random((n_cells, n_genes), density, seed), ring(n_cells, 3.0));
        let method = [Method::Graph(&graph), Method::Plain, Method::Projective][method];
        let settings = Nmf::default().rank(rank).lambda(lambda).max_iterations(40).seed(seed);
        let fit = settings.fit(&expression(&values), method).unwrap();

        prop_assert!(fit.objectives.is_sorted_by(|a, b| a > b));
        prop_assert!(fit.usages.iter().chain(&fit.weights).all(|&it| it >= 0.0));
        let lengths = fit.weights.pow2().sum_axis(Axis(1));
        let n_units = lengths.iter().filter(|&it| (it - 1.0).abs() < 1e-5).count();
        prop_assert_eq!(n_units + fit.unused_programs, rank);

        let (usages, slack) = (wide(&fit.usages), 1e-5 * wide(&values).pow2().sum());
        let loss = residuals(&values, &fit).pow2().sum();
        let roughness = (laplacian(&graph).dot(&usages) * &usages).sum();
        let penalty = if matches!(method, Method::Graph(_)) { lambda * roughness } else { 0.0 };
        prop_assert!((fit.loss - loss).abs() < slack);
        prop_assert!((fit.objectives.last().unwrap() - loss - penalty).abs() < slack);
    }
}

#[test]
fn a_converged_fit_is_a_stationary_point() {
    let (values, graph) = (noisy(120, 4), ring(120, 1.0));
    for lambda in [0.0, 1.0, 10.0] {
        let settings = Nmf::default().rank(4).lambda(lambda).tolerance(0.0);
        let fit = settings.fit(&expression(&values), Method::Graph(&graph)).unwrap();
        let (usages, weights) = (wide(&fit.usages), wide(&fit.weights));
        let (errors, pull) = (residuals(&values, &fit), lambda * laplacian(&graph).dot(&usages));
        let by_usage = errors.dot(&weights.t()) + &pull;
        let multipliers = (pull * &usages).sum_axis(Axis(0)).insert_axis(Axis(1));
        let by_weight = usages.t().dot(&errors) + weights * multipliers;
        assert!(fit.converged);
        assert!(steepest(&fit.usages, &by_usage) < 5e-3, "at {lambda}");
        assert!(steepest(&fit.weights, &by_weight) < 5e-2, "at {lambda}");
    }
}

#[test]
fn planted_programs_are_recovered_with_exact_zeros() {
    for rank in [5, 16] {
        let (values, truth) = (expression(&noisy(400, rank)), planted(400, rank).1);
        let graph = PcaGraph::default().build(&values).unwrap();
        assert_recovered(&values, Method::Plain, &truth, 0.98);
        assert_recovered(&values, Method::Graph(&graph), &truth, 0.95);
    }
}

#[test]
fn projective_nmf_recovers_programs_that_share_no_genes() {
    let values = noisy(400, 16).slice_move(s![.., ..160]);
    let truth = planted(400, 16).1.slice_move(s![.., ..160]);
    let lengths = truth.pow2().sum_axis(Axis(1)).sqrt().insert_axis(Axis(1));
    assert_recovered(&expression(&values), Method::Projective, &(truth / lengths), 0.98);
}

#[test]
fn top_genes_are_a_programs_own_in_descending_order() {
    let fit = programs_model(&noisy(200, 4), 4).0;
    assert!(fit.usages.pow2().sum_axis(Axis(0)).iter().is_sorted_by(|a, b| a >= b));
    for top in fit.top_genes(6) {
        assert!(top.len() == 6 && top.is_sorted_by(|a, b| a.1 >= b.1));
        assert!(top.iter().all(|gene| gene.0 / 10 == top[0].0 / 10));
    }
}

#[test]
fn usages_get_smoother_with_lambda_alike_at_any_scale() {
    let values = noisy(150, 4);
    let path = |scale: f32, edge: f32| {
        let (values, graph) = (expression(&(&values * scale)), ring(150, edge));
        [0.0, 0.1, 1.0, 10.0, 100.0].map(|lambda| {
            let settings = Nmf::default().rank(4).lambda(lambda).tolerance(0.0);
            let fit = settings.fit(&values, Method::Graph(&graph)).unwrap();
            assert!(fit.converged);
            // Relative to the usages' size, so that shrinking them does not count as smoothing.
            fit.roughness.unwrap() / wide(&fit.usages).pow2().sum()
        })
    };
    let wanted = path(1.0, 1.0);
    assert!(wanted.is_sorted_by(|a, b| a > b), "{wanted:?}");
    for (scale, edge) in [(1e-20, 7.0), (1e3, 1e-30), (1e20, 1e30)] {
        for (found, wanted) in path(scale, edge).into_iter().zip(wanted) {
            assert_relative_eq!(found, wanted, max_relative = 0.03);
        }
    }
}

#[test]
fn projective_usages_are_multiples_of_the_projections() {
    let values = noisy(100, 4);
    let fit = Nmf::default().rank(4).fit(&expression(&values), Method::Projective).unwrap();
    let projections = values.dot(&fit.weights.t());
    let factors = fit.usages.sum_axis(Axis(0)) / projections.sum_axis(Axis(0));
    assert_close(fit.usages.view(), (projections * factors).view(), 1e-4);
}

#[test]
fn the_number_of_threads_changes_nothing() {
    let cells = CellSimulator::new(2500, 1500).genes_per_cell(200.0).types(4).simulate().unwrap();
    let cells = Expression::from_counts(cells.counts, Normalization::default()).unwrap();
    let fit_with = |threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let graph = PcaGraph::default().build(&cells).unwrap();
            let settings = Nmf::default().rank(18).max_iterations(6);
            [Method::Graph(&graph), Method::Projective].map(|it| settings.fit(&cells, it).unwrap())
        })
    };
    assert_eq!(fit_with(1), fit_with(3));
}

#[test]
fn the_pca_graph_weighs_nearest_cells_by_their_overlap() {
    // With every component kept, distances are those between the cells themselves.
    let values = random((40, 8), 1.0, 4);
    let neighborhood = |cell: usize| {
        let distances = (&values - &values.row(cell)).pow2().sum_axis(Axis(1));
        let mut cells: Vec<usize> = (0..40).collect();
        cells.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
        cells[..6].to_vec()
    };
    let wanted = Array2::from_shape_fn((40, 40), |(a, b)| {
        let (of_a, of_b) = (neighborhood(a), neighborhood(b));
        let shared = of_a.iter().filter(|it| of_b.contains(it)).count() as f32;
        let links = f32::from(of_a[1..].contains(&b)) + f32::from(of_b[1..].contains(&a));
        links / 2.0 * shared / (12.0 - shared)
    });
    let graph = PcaGraph::default().neighbors(5).build(&expression(&values)).unwrap();
    assert_close(graph.as_sprs().to_dense().view(), wanted.view(), 1e-6);
}
