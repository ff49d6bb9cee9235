//! Segmentation of tissues whose domains are known.

use ndarray::{Array2, Axis, concatenate};
use qdiff_core::{Expression, Kernel};
use qdiff_sim::{Layout, TissueSimulator};
use qdiff_spatial::{Comparison, Domains, Grouping, Lds, Tissue, TissueGraph};

use crate::support::*;

fn simulate(simulator: &TissueSimulator) -> (Tissue, Expression, Vec<u32>) {
    let data = simulator.simulate().unwrap();
    (tissue(&data.coordinates), normalized(data.counts), data.regions)
}

#[track_caller]
fn assert_agrees(found: &Domains, truth: &[u32], least: f64) {
    let ari = qdiff_stats::adjusted_rand_index(&found.labels, truth).unwrap();
    assert!(ari >= least, "ARI {ari:.3} with sizes {:?}", found.sizes);
}

#[test]
fn the_number_of_domains_is_found() {
    for (layout, n_domains) in [
        (Layout::Domains { count: 2 }, 2),
        (Layout::Domains { count: 6 }, 6),
        (Layout::HotSpots { count: 4, share: 0.15 }, 2),
    ] {
        let (tissue, expression, regions) =
            simulate(&TissueSimulator::new(1200, 200).layout(layout).raised_genes(40));
        let found = Lds::default().fit(&tissue, &expression).unwrap();
        assert_eq!(found.n_domains(), n_domains, "{layout:?}");
        assert!(found.sizes.is_sorted_by(|a, b| a >= b));
        assert_agrees(&found, &regions, 0.85);
    }
}

#[test]
fn a_gradient_of_depth_is_no_domain() {
    for seed in 0..3 {
        let (tissue, expression, _) =
            simulate(&TissueSimulator::new(800, 100).fold(1.0).seed(seed));
        assert_eq!(Lds::default().fit(&tissue, &expression).unwrap().sizes, [800]);
    }
}

#[test]
fn a_gradient_of_depth_does_not_rule_faint_domains() {
    let (tissue, expression, regions) = simulate(&TissueSimulator::new(2500, 100).fold(1.5));
    assert_agrees(&Lds::default().domains(4).fit(&tissue, &expression).unwrap(), &regions, 0.8);
}

#[test]
fn mixtures_with_equal_means_are_different_domains() {
    // Each gene is high in half of the cells on both sides, but with other genes.
    let places = scatter(900, 2, 0);
    let sides: Vec<u32> = places.column(0).iter().map(|&x| u32::from(x > 0.5)).collect();
    let counts = poisson((900, 40), 0, |cell, gene| {
        let module = if sides[cell] == 0 { gene / 20 } else { gene % 2 };
        if cell % 2 == module { 12.0 } else { 3.0 }
    });
    let (tissue, expression) = (tissue(&places), normalized(counts));
    assert_agrees(&Lds::default().fit(&tissue, &expression).unwrap(), &sides, 0.9);
    assert_agrees(&Lds::paper().domains(2).fit(&tissue, &expression).unwrap(), &sides, 0.6);
}

#[test]
fn a_volume_is_segmented_along_its_third_axis() {
    let places = scatter(1200, 3, 0);
    let slabs: Vec<u32> = places.column(2).iter().map(|&z| (3.0 * z) as u32).collect();
    let mean = |cell: usize, gene: usize| if gene % 6 == slabs[cell] as usize { 8.0 } else { 4.0 };
    let expression = normalized(poisson((1200, 60), 0, mean));
    assert_agrees(&Lds::default().fit(&tissue(&places), &expression).unwrap(), &slabs, 0.85);
}

#[test]
fn sections_share_domains_across_a_batch_effect() {
    // The sections overlap in space. The second lacks a layer, and has them the other way round.
    let [first, second] = [0, 1].map(|seed| scatter(600, 2, seed));
    let places = concatenate![Axis(0), first, second];
    let layer = |(cell, &x): (usize, &f64)| if cell < 600 { 3.0 * x } else { 2.0 - 2.0 * x } as u32;
    let layers: Vec<u32> = places.column(0).iter().enumerate().map(layer).collect();
    let counts = poisson((1200, 70), 0, |cell, gene| {
        let batch = if cell >= 600 && gene % 7 > 4 { 2.0 } else { 1.0 };
        batch * if gene % 7 == layers[cell] as usize { 10.0 } else { 4.0 }
    });
    let graph = TissueGraph::default().samples((0..1200).map(|cell| cell / 600));
    let (tissue, expression) = (graph.build(places.view()).unwrap(), normalized(counts));

    assert_agrees(&Lds::default().fit(&tissue, &expression).unwrap(), &layers, 0.9);
    assert_eq!(Lds::default().align(false).fit(&tissue, &expression).unwrap().n_domains(), 5);
}

#[test]
fn confidence_is_lower_where_labels_are_wrong() {
    let (tissue, expression, regions) = simulate(&TissueSimulator::new(1000, 100));
    let found = Lds::default().domains(4).fit(&tissue, &expression).unwrap();
    let mut table = Array2::<usize>::zeros((4, 4));
    let pairs = found.labels.iter().zip(&regions).map(|(a, &b)| [a.unwrap() as usize, b as usize]);
    pairs.clone().for_each(|pair| table[pair] += 1);
    let mean = |is_right: bool| {
        let cells = pairs.clone().zip(&found.confidence);
        let cells = cells.filter(|it| (2 * table[it.0] > found.sizes[it.0[0]]) == is_right);
        cells.clone().map(|it| it.1).sum::<f32>() / cells.count() as f32
    };
    assert!(mean(false) + 0.2 < mean(true), "{} and {}", mean(false), mean(true));
}

#[test]
fn the_papers_method_and_its_baselines_label_whole_rexels() {
    let (tissue, expression, regions) =
        simulate(&TissueSimulator::new(800, 100).layout(Layout::Domains { count: 3 }).fold(4.0));
    for lds in [
        Lds::paper(),
        Lds::paper().grouping(Grouping::Leiden),
        Lds::new(Kernel::paper().q(1.0)),
        Lds::paper().comparison(Comparison::MeanComponents),
    ] {
        let found = lds.rexels(40).fit(&tissue, &expression).unwrap();
        assert_agrees(&found, &regions, 0.55);
        assert!(found.trials.iter().all(|trial| trial.silhouette <= found.silhouette));
        let rexels = found.rexels.unwrap().members;
        let label = |cell: &u32| found.labels[*cell as usize];
        assert_eq!(rexels.len(), 40);
        assert!(rexels.iter().all(|cells| cells.iter().all(|it| label(it) == label(&cells[0]))));
    }
}

#[test]
fn threads_make_no_difference() {
    let (tissue, expression, _) = simulate(&TissueSimulator::new(700, 60));
    for lds in [Lds::default(), Lds::paper()] {
        let [one, three] = [1, 3].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| lds.fit(&tissue, &expression).unwrap())
        });
        assert_eq!(one, three);
    }
}
