//! Input at the edges gets a right result or a clear error.

use ndarray::{Array2, Axis, array};
use proptest::prelude::*;
use qdiff_core::AffinityGraph;
use qdiff_factor::{
    Error,
    programs::{Method, Nmf, PcaGraph},
    projection::{Baseline, LinearMap, Model, Projector},
};

use crate::support::*;

#[test]
fn a_negative_value_is_named() {
    let values = expression(&array![[1.0, 2.0], [3.0, -0.5]]);
    assert_refused(Nmf::default().fit(&values, Method::Plain), "cell 1, gene 1 holds -0.5");
}

#[test]
fn values_beyond_single_precisions_reach_are_named() {
    let fit = |values| Nmf::default().fit(&expression(&values), Method::Plain);
    assert_refused(fit(array![[1.0, 1e30]]), "gene 1");
    assert_refused(fit(array![[1e-40, 1e-30]]), "1e-25 or more");
}

#[test]
fn a_rank_above_the_matrixs_is_refused_and_the_default_gives_way() {
    let values = expression(&random((30, 2), 1.0, 0).dot(&random((2, 20), 1.0, 1)));
    let fit = |settings: Nmf| settings.fit(&values, Method::Plain);
    assert_eq!(fit(Nmf::default().rank(3)), Err(Error::Rank { rank: 3, limit: 2 }));
    assert_refused(fit(Nmf::default().rank(usize::MAX)), "at most 20");
    let fit = fit(Nmf::default()).unwrap();
    assert!(fit.rank() == 2 && fit.explained > 0.9999);
}

#[test]
fn a_matrix_of_zeros_has_no_programs_and_no_edges() {
    for shape in [(0, 0), (0, 3), (3, 0), (3, 3)] {
        let values = expression(&Array2::zeros(shape));
        assert_eq!(Nmf::default().fit(&values, Method::Plain), Err(Error::Empty));
        assert_eq!(PcaGraph::default().build(&values).unwrap().n_edges(), 0);
    }
}

#[test]
fn empty_cells_and_genes_get_zeros_even_on_a_graph() {
    let (mut values, graph) = (random((40, 20), 0.8, 0), ring(40, 1.0));
    values.row_mut(7).fill(0.0);
    values.column_mut(3).fill(0.0);
    let values = expression(&values);
    for method in [Method::Graph(&graph), Method::Plain, Method::Projective] {
        let fit = Nmf::default().rank(3).fit(&values, method).unwrap();
        assert_eq!(fit.empty_cells, [7]);
        assert!(fit.usages.row(7).iter().chain(fit.weights.column(3)).all(|&it| it == 0.0));
    }
    assert_eq!(PcaGraph::default().build(&values).unwrap().neighbors(7).len(), 0);
}

#[test]
fn a_graph_without_edges_has_no_penalty() {
    let values = expression(&random((40, 20), 0.8, 0));
    let graph = AffinityGraph::from_edges(40, []).unwrap();
    let fit = |method| Nmf::default().rank(2).tolerance(0.0).fit(&values, method).unwrap();
    let (unlinked, plain) = (fit(Method::Graph(&graph)), fit(Method::Plain));
    assert_eq!(unlinked.roughness, Some(0.0));
    approx::assert_relative_eq!(unlinked.loss, plain.loss, max_relative = 1e-4);
}

#[test]
fn settings_are_checked_and_limits_respected() {
    let (values, graph) = (expression(&random((40, 20), 0.8, 0)), ring(39, 1.0));
    let nmf = Nmf::default;
    for (settings, words) in [
        (nmf().rank(0), "the rank is 0"),
        (nmf().lambda(-1.0), "lambda is -1"),
        (nmf().lambda(f64::NAN), "lambda is NaN"),
        (nmf().tolerance(f64::NAN), "the tolerance is NaN"),
        (nmf().max_iterations(0), "iterations is 0"),
        (nmf().monitor(stop()), "cancelled"),
    ] {
        assert_refused(settings.fit(&values, Method::Plain), words);
    }
    assert_refused(nmf().fit(&values, Method::Graph(&graph)), "39 cells in the graph; expected 40");
    assert_refused(PcaGraph::default().neighbors(0).build(&values), "neighbours is 0");
    assert_refused(PcaGraph::default().monitor(stop()).build(&values), "cancelled");

    let cut_short = nmf().max_iterations(2).fit(&values, Method::Plain).unwrap();
    assert!(!cut_short.converged && cut_short.objectives.len() == 2);
}

#[test]
fn a_linear_map_checks_its_input() {
    let values = expression(&random((3, 4), 1.0, 0));
    let fit = |map: LinearMap, places: Array2<f32>| map.fit(&values, places.view(), genes(4));
    let (map, places) = (LinearMap::default, || array![[0.0], [1.0], [5.0]]);
    assert_refused(fit(map(), array![[0.0], [f32::NAN], [1.0]]), "cell 1, axis 0 holds NaN");
    assert_refused(fit(map(), array![[0.0]]), "1 rows of coordinates; expected 3");
    assert_refused(fit(map(), Array2::zeros((3, 0))), "axes is 0");
    assert_refused(fit(map().ridge(0.0), places()), "the ridge is 0");
    assert_refused(fit(map().monitor(stop()), places()), "cancelled");
    let alike = expression(&Array2::ones((3, 4)));
    assert_refused(map().fit(&alike, places().view(), genes(4)), "no gene varies");
}

fn extreme_matrices() -> impl Strategy<Value = Array2<f32>> {
    let value = prop::sample::select(vec![0.0, 0.0, 0.0, 1.0, 1.0, 2.5, 1e-42, 1e-9, 1e6]);
    let scale = prop::sample::select(vec![1.0, 1.0, 1e-24, 1e18]);
    (1..7_usize, 1..7_usize, prop::collection::vec(value, 36), scale).prop_map(
        |(n_cells, n_genes, values, scale)| {
            Array2::from_shape_fn((n_cells, n_genes), |(cell, gene)| {
                values[6 * cell + gene] * scale
            })
        },
    )
}

proptest! {
    #![proptest_config(cases(1000))]

    #[test]
    fn extreme_values_give_finite_results(
        values in extreme_matrices(),
        lambda in prop::sample::select(vec![1e-30, 1.0, 1e6]),
        baseline in prop::sample::select(vec![Baseline::Shared, Baseline::Cohort]),
    ) {
        let (cells, genes) = (expression(&values), genes(values.ncols()));
        prop_assume!(values.iter().any(|&it| it >= 1e-25));
        let (graph, mut models) = (PcaGraph::default().build(&cells).unwrap(), Vec::new());
        for method in [Method::Graph(&graph), Method::Plain, Method::Projective] {
            let fit = Nmf::default().lambda(lambda).max_iterations(30).fit(&cells, method).unwrap();
            prop_assert!(fit.usages.iter().chain(&fit.weights).all(|it| it.is_finite()));
            prop_assert!(fit.explained > 0.0 && fit.explained <= 1.0, "{:?}", fit);
            models.push(Model::from_programs(&fit, &cells, genes.clone()).unwrap());
        }
        let places = values.sum_axis(Axis(1)).insert_axis(Axis(1));
        if let Ok(fit) = LinearMap::default().fit(&cells, places.view(), genes.clone()) {
            prop_assert!(fit.explained[0].is_finite());
            models.push(fit.model);
        }
        let projector = Projector::default().baseline(baseline);
        for projection in models.iter().flat_map(|it| projector.project(it, &cells, &genes)) {
            prop_assert!(projection.scores.iter().all(|it| it.is_finite()));
        }
    }
}
