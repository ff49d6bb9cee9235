use qdiff_graph::MaxFlow;
use rand::RngExt as _;

use super::*;
use crate::scgco::flow::{SMOOTHINGS, Tile};

/// The gain of the exact minimum cut at each threshold, added up.
fn exact_gain(edges: &[(u32, u32)], scores: &[f32], view: &View) -> f64 {
    const STEP: f32 = 0.005;
    let smoothing = SMOOTHINGS[view.scale] as f32;
    let mut solver = MaxFlow::new(scores.len(), edges).unwrap();
    let gain = |step: i16| {
        let lead = |cell: usize| scores[cell] - STEP * (f32::from(step) + 0.5);
        let terminals = |cell| (lead(cell).max(0.0), (-lead(cell)).max(0.0));
        let flow = solver.solve(terminals, |_| (smoothing, smoothing)).unwrap().flow;
        let flat = (0..scores.len()).map(terminals).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
        f64::from(STEP) * (f64::from(flat.0.min(flat.1)) - flow)
    };
    let first = (view.threshold / STEP).round() as i16;
    (-800..-first).chain(first..800).map(gain).sum()
}

#[test]
fn the_gain_is_that_of_the_exact_cuts() {
    // A triangulated torus, on which all weights are 1, with a raised band.
    let edges: Vec<_> = (0..400).flat_map(|a| [1, 20, 21].map(|it| (a, (a + it) % 400))).collect();
    let weighted = edges.iter().map(|&(a, b)| (a, b, 1.0));
    let graph = qdiff_core::AffinityGraph::from_edges(400, weighted).unwrap();
    let mesh = Mesh { tiles: vec![Tile::new(&graph, 0..400, |_, _| true)], graph };
    let random = &mut qdiff_core::random::generator(0, 0);
    let mut gene = Gene::default();
    gene.scores
        .extend((0..400).map(|cell| random.random_range(-1.4..1.4) + f32::from(cell < 140) * 1.5));
    let mean = gene.scores.iter().sum::<f32>() / 400.0;
    gene.scores = gene.scores.iter().map(|score| score - mean).collect();

    let gains = Gains::default().cut(&mesh, Some(&gene));
    for (gains, view) in gains.iter().zip(&VIEWS) {
        let exact = exact_gain(&edges, &gene.scores, view);
        assert!((0.99..1.02).contains(&(gains[0] / exact)), "{} against {exact}", gains[0]);
    }
}

#[test]
fn each_value_is_standardised_without_itself() {
    let values = [9.0, 1.0, 4.0, 2.0, 7.0, 3.0];
    for (index, found) in studentize(&values, 0.0).into_iter().enumerate() {
        let others: ndarray::Array1<f64> =
            (1..6).filter(|&it| it != index).map(|it| values[it]).collect();
        let expected = (values[index] - others.mean().unwrap()) / others.std(1.0);
        approx::assert_relative_eq!(found, expected, epsilon = 1e-12);
    }
}
