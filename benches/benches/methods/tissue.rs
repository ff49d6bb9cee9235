//! The spatial methods, and the cuts beneath them.

use qdiff::{
    graph::{AlphaExpansion, MaxFlow},
    prelude::*,
    sim::TissueSimulator,
    spatial::{Mmd, Parcellation, PatternSearch, Voronoi},
};

use crate::Group;

pub(crate) fn methods(group: &mut Group<'_>, n_cells: usize) {
    let section = TissueSimulator::new(n_cells, 200).simulate().unwrap();
    let build = || TissueGraph::default().build(section.coordinates.view());
    let tissue = build().unwrap();
    group.time("tissue graph", build);
    group.time("voronoi", || Voronoi::new(&tissue));
    group.time("rexels", || Parcellation::new(n_cells / 32).fit(&tissue));

    let data = TissueExpression::from_counts(&tissue, &section.counts).unwrap();
    let found = ScGco::default().fit(&data).unwrap();
    group.time("scgco", || ScGco::default().fit(&data));
    group.time("patterns", || PatternSearch::default().fit(&data, &found));

    let cells =
        Expression::from_counts(section.counts.clone(), Normalization::MedianTotal).unwrap();
    group.time("lds", || Lds::default().fit(&tissue, &cells));
    group.time("paper's lds", || Lds::paper().fit(&tissue, &cells));
    let [a, b] = [0, 1].map(|first| (first..n_cells as u32).step_by(8).collect::<Vec<_>>());
    group.time("mmd test of two eighths", || Mmd::default().test(&cells, &a, &b));

    let reading =
        |cell: usize| section.regions[cell] as f32 + (cell * 7919 % 13) as f32 / 4.0 - 1.5;
    let edges: Vec<_> = tissue.graph().edges().map(|(a, b, _)| (a, b)).collect();
    let mut flow = MaxFlow::new(n_cells, &edges).unwrap();
    let terminals = |cell| (reading(cell).abs(), (reading(cell) - 3.0).abs());
    group.time("max-flow", || flow.solve(terminals, |_| (0.5, 0.5)).map(drop));
    let mut expansion = AlphaExpansion::new(tissue.graph()).unwrap();
    let cost = |cell, label| (reading(cell) - label as f32).abs();
    group
        .time("alpha-expansion", || expansion.minimize(4, cost, |a, b| a.abs_diff(b) as f32 / 2.0));
}
