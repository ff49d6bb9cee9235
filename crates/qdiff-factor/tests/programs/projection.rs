//! Matching genes, aligning scales and withholding scores.

use approx::assert_abs_diff_eq;
use ndarray::{Array2, Axis, array, concatenate, s};
use proptest::prelude::*;
use qdiff_core::{Expression, Matrix, Normalization};
use qdiff_factor::{
    Error,
    programs::{Method, Nmf},
    projection::{Baseline, Genes, LinearMap, Model, Projection, Projector},
};

use crate::support::*;

/// Cells that use three planted programs, those usages, and a model of exactly those programs.
fn planted_model() -> (Array2<f32>, Array2<f32>, Model) {
    let (usages, programs) = planted(100, 3);
    let cells = usages.dot(&programs);
    let mut parts = programs_model(&cells, 3).1.parts().clone();
    parts.weights = programs;
    (cells, usages, Model::from_parts(parts).unwrap())
}

/// A model with the given weights and genes.
fn model_of(weights: Array2<f32>, genes: Genes) -> Model {
    let mut parts = programs_model(&weights, 1).1.parts().clone();
    (parts.weights, parts.genes) = (weights, genes);
    Model::from_parts(parts).unwrap()
}

fn shared(model: &Model, samples: &Array2<f32>, genes: &Genes) -> Projection {
    let projector = Projector::default().baseline(Baseline::Shared);
    projector.project(model, &expression(samples), genes).unwrap()
}

fn only(values: &Array2<f32>, kept: &[usize]) -> (Array2<f32>, Genes) {
    (values.select(Axis(1), kept), Genes::new(kept.iter().map(|gene| format!("G{gene}"))))
}

#[test]
fn the_training_cells_get_the_usages_of_a_plain_fit() {
    let cells = random((80, 60), 0.4, 0);
    let (fit, model) = programs_model(&cells, 18);
    let projection = Projector::default().project(&model, &expression(&cells), &genes(60)).unwrap();
    assert!(projection.converged && projection.baseline == Baseline::Shared);
    assert_close(projection.scores.view(), fit.usages.view(), 0.01);
}

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn shuffled_and_missing_genes_leave_usages_as_they_are(
        order in Just((0..50).collect::<Vec<usize>>()).prop_shuffle(),
    ) {
        let (cells, usages, model) = planted_model();
        let (samples, genes) = only(&cells, &order[..46]);
        let projection = shared(&model, &samples, &genes);
        prop_assert_eq!(projection.matched_genes, 46);
        let wanted = usages.select(Axis(1), &projection.reported);
        assert_close(projection.scores.view(), wanted.view(), 1e-4);
        for (coverage, weights) in projection.coverage.iter().zip(model.parts().weights.rows()) {
            let matched: f32 = order[..46].iter().map(|&gene| weights[gene].powi(2)).sum();
            prop_assert!((coverage.weight as f32 - matched).abs() < 1e-5);
        }
    }

    #[test]
    fn bulk_scores_ignore_each_probes_offset_and_gain(seed: u64) {
        let (cells, _, programs) = planted_model();
        let places = cells.slice(s![.., ..2]);
        let linear = LinearMap::default().fit(&expression(&cells), places, genes(50)).unwrap();
        let filled: Vec<usize> = (0..100).filter(|&it| cells.row(it).sum() > 0.0).collect();
        let cells = cells.select(Axis(0), &filled);
        let arrays = &cells * random((1, 50), 1.0, seed) + 5.0 * random((1, 50), 1.0, !seed);
        let arrays = expression(&arrays);
        for model in [&programs, &linear.model] {
            let bulk = Projector::default().project(model, &arrays, &genes(50)).unwrap();
            prop_assert_eq!(bulk.baseline, Baseline::Cohort);
            assert_close(bulk.scores.view(), shared(model, &cells, &genes(50)).scores.view(), 1e-3);
        }
    }
}

#[test]
fn a_program_that_lost_its_genes_is_withheld() {
    let (cells, usages, model) = planted_model();
    let (samples, genes) = only(&cells, &(0..10).chain(19..50).collect::<Vec<_>>());
    let projection = shared(&model, &samples, &genes);
    assert_eq!(projection.reported, [0, 2]);
    assert!(projection.score(1).is_none() && projection.coverage[1].weight < 0.5);
    assert_abs_diff_eq!(
        (&projection.score(2).unwrap() - &usages.column(2)).abs().sum(),
        0.0,
        epsilon = 1e-3
    );

    let lenient = Projector::default().min_coverage(0.0);
    assert_eq!(lenient.project(&model, &expression(&samples), &genes).unwrap().reported, [0, 1, 2]);
}

#[test]
fn a_long_tail_does_not_hide_the_loss_of_the_top_genes() {
    let weights = Array2::from_shape_fn((1, 400), |(_, gene)| if gene < 20 { 2.0 } else { 1.0 });
    let (samples, kept) = only(&weights, &(20..400).collect::<Vec<_>>());
    let projection = shared(&model_of(weights, genes(400)), &samples, &kept);
    assert!(projection.coverage[0].weight > 0.8 && projection.coverage[0].top_genes == 0.0);
    assert_eq!(projection.scores.dim(), (1, 0));
}

#[test]
fn genes_match_by_id_and_then_by_symbol() {
    let with_ids = |names: &[&str], ids: &[&str]| Genes {
        ids: Some(Genes::new(ids.to_vec()).names),
        ..Genes::new(names.to_vec())
    };
    let own = with_ids(&["A", "B", "RP11-3.7", ""], &["ENSG01.4", "ENSG02", "", ""]);
    let model = model_of(Array2::eye(4), own);
    let scores = |genes: Genes| {
        let projection = shared(&model, &array![[1.0, 2.0, 6.0]], &genes);
        [0, 1, 2, 3].map(|gene| projection.score(gene).map(|score| score[0]))
    };
    let (one, two) = (Some(1.0), Some(2.0));
    assert_eq!(scores(Genes::new(["ENSG02.9", "ENSG01", "RP11-3.8"])), [two, one, None, None]);
    assert_eq!(scores(Genes::new(["RP11-3.7", "A", "A"])), [Some(4.0), None, one, None]);
    assert_eq!(scores(Genes::new(["", "B", "a"])), [None, two, None, None]);
    // The column called B is the model's A under a new symbol.
    assert_eq!(scores(with_ids(&["B", "A", "C"], &["ENSG01", "x", "y"])), [one, None, None, None]);
}

#[test]
fn counts_scaled_to_another_total_are_rescaled() {
    let counts = Matrix::from_dense(random((30, 20), 0.5, 0).view()).unwrap();
    let at = |total| Expression::from_counts(counts.clone(), Normalization::Total(total)).unwrap();
    let fit = Nmf::default().rank(3).fit(&at(1e4), Method::Plain).unwrap();
    let model = Model::from_programs(&fit, &at(1e4), genes(20)).unwrap();
    let scores =
        |total| Projector::default().project(&model, &at(total), &genes(20)).unwrap().scores;
    assert_close(scores(50.0).view(), scores(1e4).view(), 1e-3);
}

#[test]
fn a_linear_map_ignores_empty_cells_and_holds_missing_genes_at_their_mean() {
    let cells = random((60, 4), 1.0, 0);
    let places = cells.dot(&array![[2.0], [-1.0], [0.0], [1.0]]) + 10.0;
    let padded = concatenate![Axis(0), cells, Array2::zeros((1, 4))];
    let strayed = concatenate![Axis(0), places, array![[1e6]]];
    let fit = LinearMap::default().ridge(1e-6).fit(&expression(&padded), strayed.view(), genes(4));
    let fit = fit.unwrap();
    assert!(fit.empty_cells == [60] && fit.explained[0] > 0.9999);

    let (samples, genes) = only(&padded, &[0, 1, 2]);
    let projection = shared(&fit.model, &samples, &genes);
    let last = cells.slice(s![.., 3..]);
    let wanted = concatenate![Axis(0), places - last + last.mean().unwrap(), array![[0.0]]];
    assert_eq!(projection.empty_samples, [60]);
    assert_close(projection.scores.view(), wanted.view(), 1e-3);
}

#[test]
fn samples_that_cannot_be_scored_are_refused() {
    let (model, arrays) = (planted_model().2, expression(&random((2, 50), 1.0, 0)));
    let project = |projector: Projector, genes| projector.project(&model, &arrays, &genes);
    let (auto, shared) = (Projector::default, || Projector::default().baseline(Baseline::Shared));
    assert_eq!(project(auto(), genes(50)), Err(Error::SmallCohort { samples: 2 }));
    assert_refused(project(auto(), genes(49)), "49 gene names; expected 50");
    assert_refused(project(auto(), Genes::new(["Cd3e"; 50])), "(such as \"Cd3e\")");
    assert_refused(project(auto().min_coverage(f64::NAN), genes(50)), "coverage is NaN");
    assert_refused(project(shared().monitor(stop()), genes(50)), "cancelled");

    let none = shared().project(&model, &expression(&Array2::zeros((0, 50))), &genes(50));
    assert_eq!(none.unwrap().scores.dim(), (0, 3));
}
