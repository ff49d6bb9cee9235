//! What must hold for any data.

use ndarray::{Array2, Axis};
use proptest::prelude::*;
use qdiff_core::{Expression, Matrix, Normalization};
use qdiff_graph::{Partition, connected_components};
use qdiff_sim::{SimulatedTissue, TissueSimulator};
use qdiff_spatial::{PatternSearch, ScGco, Status, TissueExpression};
use statrs::distribution::{DiscreteCDF as _, Poisson};

use crate::support::*;

fn layers(seed: u64) -> SimulatedTissue {
    TissueSimulator::new(300, 24).fold(3.0).seed(seed).simulate().unwrap()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn segments_on_demand_are_those_of_the_fit_and_match_their_definitions(seed: u64) {
        let data = layers(seed);
        let tissue = tissue(&data.coordinates);
        let expression = TissueExpression::from_counts(&tissue, &data.counts).unwrap();
        let found = ScGco::default().fit(&expression).unwrap();
        for (gene, result) in found.genes.iter().enumerate().filter(|it| it.1.status == Status::Tested) {
            let parts = found.segments(&expression, gene).unwrap();
            let membership: Vec<u32> = parts.membership.iter().flatten().copied().collect();
            let alike = tissue.graph().edges().filter(|it| parts.labels[it.0 as usize] == parts.labels[it.1 as usize]);
            let pieces = connected_components(&qdiff_core::AffinityGraph::from_edges(300, alike).unwrap());
            prop_assert_eq!(pieces.n_clusters(), result.n_segments);
            prop_assert_eq!(pieces, Partition::from_labels(&membership));
            prop_assert!((2..=10).contains(&result.n_classes) && result.n_labels <= result.n_classes);

            let mut best = 0f64;
            for (segment, class) in (0..parts.segments.len()).flat_map(|it| (0..10).map(move |class| (it, class))) {
                let of_class = || (0..300).filter(|&cell| parts.classes[cell] == Some(class));
                let inside = of_class().filter(|&cell| membership[cell] as usize == segment).count();
                let mean = (of_class().count() * parts.segments[segment].n_cells) as f64 / 300.0;
                if inside as f64 > mean {
                    best = best.max(-Poisson::new(mean).unwrap().sf(inside as u64 - 1).log10());
                }
            }
            prop_assert!((best - result.poisson_score).abs() < 1e-6, "{best} {result:?}");
        }
    }

    #[test]
    fn any_values_give_finite_results(
        values in proptest::collection::vec(
            prop_oneof![Just(0.0), Just(1.0), Just(f32::MAX), Just(1e-40), 0.0..9.0f32], 60),
        is_log: bool,
    ) {
        let sign = |gene| if is_log && gene == 0 { -1.0 } else { 1.0 };
        let dense = Array2::from_shape_fn((20, 3), |(cell, gene)| sign(gene) * values[3 * cell + gene]);
        let (tissue, matrix) = (tissue(&scatter(20, 2, 0)), Matrix::from_dense(dense.view()).unwrap());
        let logs = Expression::from_log(matrix.clone());
        let data = if is_log { TissueExpression::from_log(&tissue, &logs) } else { TissueExpression::from_counts(&tissue, &matrix) };
        let data = data.unwrap();
        let found = ScGco::default().fit(&data).unwrap();
        for (gene, it) in found.genes.iter().enumerate() {
            prop_assert!((it.log_p + it.statistic + it.poisson_score).is_finite(), "{it:?}");
            prop_assert!([it.p_value(), it.fdr, it.effect].iter().all(|it| (0.0..=1.0).contains(it)));
            let segments = found.segments(&data, gene).unwrap().segments;
            prop_assert!(segments.iter().all(|it| it.mean_expression.is_finite()));
        }
        let patterns = PatternSearch::default().fdr(1.0).fit(&data, &found).unwrap();
        prop_assert!(patterns.map.iter().chain(&patterns.correlations).all(|it| it.is_finite()));
    }
}

#[test]
fn one_seed_gives_one_answer_at_any_thread_count() {
    let data = TissueSimulator::new(5000, 30).simulate().unwrap();
    let [one, three] = [1, 3].map(|threads| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let tissue = tissue(&data.coordinates);
            let expression = TissueExpression::from_counts(&tissue, &data.counts).unwrap();
            let found = ScGco::default().fit(&expression).unwrap();
            (PatternSearch::default().fit(&expression, &found).unwrap(), found)
        })
    });
    assert_eq!(one, three);
}

#[test]
fn the_order_of_genes_does_not_matter() {
    let data = layers(0);
    let tissue = tissue(&data.coordinates);
    let mut reversed = data.counts.to_dense().unwrap();
    reversed.invert_axis(Axis(1));
    let mut genes = fit(&tissue, &Matrix::from_dense(reversed.view()).unwrap()).genes;
    genes.reverse();
    assert_eq!(genes, fit(&tissue, &data.counts).genes);
}

#[test]
fn log_normalised_counts_give_what_the_counts_give() {
    let data = TissueSimulator::new(300, 100).simulate().unwrap();
    let tissue = tissue(&data.coordinates);
    let logs = Expression::from_counts(data.counts.clone(), Normalization::default()).unwrap();
    let expected = fit(&tissue, &data.counts).genes;
    for base in [std::f32::consts::E, 2.0, 10.0] {
        let values = logs.matrix().to_dense().unwrap() / base.ln();
        let logs = Expression::from_log(Matrix::from_dense(values.view()).unwrap());
        let found = ScGco::default().fit(&TissueExpression::from_log(&tissue, &logs).unwrap());
        assert_eq!(found.unwrap().genes, expected);
    }
}

#[test]
fn given_smoothing_changes_the_segments_and_not_the_test() {
    let data = layers(0);
    let tissue = tissue(&data.coordinates);
    let expression = TissueExpression::from_counts(&tissue, &data.counts).unwrap();
    let [rough, flat] =
        [0.0, 100.0].map(|it| ScGco::default().smoothing(it).fit(&expression).unwrap());
    let gene = rough.significant(0.05)[0];
    assert!(rough.genes[gene].n_segments > 10);
    assert_eq!((flat.genes[gene].n_labels, flat.genes[gene].effect), (1, 0.0));
    assert_eq!(rough.genes[gene].log_p, flat.genes[gene].log_p);
}
