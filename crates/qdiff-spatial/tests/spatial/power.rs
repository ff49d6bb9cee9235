//! Planted patterns are found, and found where they are.

use ndarray::{Array2, Axis};
use qdiff_core::{AffinityGraph, random::generator};
use qdiff_sim::{Layout, TissueSimulator};
use qdiff_spatial::{PatternSearch, ScGco, TissueExpression};
use qdiff_stats::adjusted_rand_index;
use rand::seq::SliceRandom as _;

use crate::support::*;

/// Whether Moran's I has p ≤ 0.05 among 99 permutations.
fn moran_detects(graph: &AffinityGraph, mut residuals: Vec<f32>, seed: u64) -> bool {
    let edges: Vec<_> = graph.edges().map(|(a, b, _)| (a as usize, b as usize)).collect();
    let moran = |values: &[f32]| edges.iter().map(|&(a, b)| values[a] * values[b]).sum::<f32>();
    let (observed, random) = (moran(&residuals), &mut generator(seed, 0));
    let beats = |_: &u32| {
        residuals.shuffle(random);
        moran(&residuals) >= observed
    };
    (0..99).filter(beats).count() < 5
}

#[test]
fn hot_spots_are_found_half_as_often_again_as_by_morans_i() {
    const GENES: usize = 150;
    for (count, fold) in [(1, 1.75), (3, 2.05)] {
        let layout = Layout::HotSpots { count, share: 0.01 };
        let plan = TissueSimulator::new(5000, 1).layout(layout).simulate().unwrap();
        let tissue = tissue(&plan.coordinates);
        let counts =
            poisson((5000, GENES), 0, |cell, _| 2.0 * [1.0, fold][plan.regions[cell] as usize]);
        // At equal depths, Pearson residuals are the centred counts.
        let data = TissueExpression::from_counts(&tissue, &counts).unwrap();
        let found = ScGco::default().fit(&data.with_depths(&vec![1.0; 5000]).unwrap()).unwrap();
        let cuts = found.genes.iter().filter(|gene| gene.p_value() <= 0.05).count();

        let dense = counts.to_dense().unwrap();
        let centred = &dense - &dense.mean_axis(Axis(0)).unwrap();
        let detects = |&gene: &usize| {
            moran_detects(tissue.graph(), centred.column(gene).to_vec(), gene as u64)
        };
        let moran = (0..GENES).filter(detects).count();
        println!("{count} hot spots: the cuts find {cuts} of {GENES}, and Moran's I {moran}");
        assert!((3 * GENES / 10..=GENES / 2).contains(&moran), "{moran}");
        assert!(2 * cuts >= 3 * moran, "{cuts} against {moran}");
    }
}

#[test]
fn a_twofold_disc_is_found_and_outlined() {
    let simulator = TissueSimulator::new(10_000, 60).layout(Layout::Disc { share: 0.1 });
    let data = simulator.simulate().unwrap();
    let tissue = tissue(&data.coordinates);
    let expression = TissueExpression::from_counts(&tissue, &data.counts).unwrap();
    let found = ScGco::default().fit(&expression).unwrap();

    let raised: Vec<_> = (0..60).filter(|&gene| data.folds[(1, gene)] == 2.0).collect();
    assert_eq!(raised.len(), 6);
    for gene in raised {
        assert!(found.genes[gene].fdr < 1e-10);
        let segmentation = found.segments(&expression, gene).unwrap();
        let cells = || segmentation.membership.iter().zip(&data.regions);
        let both = cells().filter(|&(&segment, &region)| segment == Some(1) && region == 1).count();
        let either =
            cells().filter(|&(&segment, &region)| segment == Some(1) || region == 1).count();
        println!("gene {gene}: Jaccard index {:.3}", both as f64 / either as f64);
        assert!(5 * both > 4 * either, "gene {gene}: {both} of {either}");
    }
}

#[test]
fn strong_genes_still_rank() {
    let coordinates = grid(50);
    let folds = [1.0, 1.5, 2.0, 3.0, 6.0];
    let mean = |cell: usize, gene: usize| 3.0 * if cell < 1250 { folds[gene] } else { 1.0 };
    let (tissue, counts) = (tissue(&coordinates), poisson((2500, 5), 0, mean));
    let data = TissueExpression::from_counts(&tissue, &counts).unwrap();
    let found = ScGco::default().fit(&data.with_depths(&vec![1.0; 2500]).unwrap()).unwrap();
    assert_eq!(found.significant(0.001), [4, 3, 2, 1]);
    assert!(found.genes.is_sorted_by(|a, b| a.log_p > b.log_p && a.effect < b.effect));
}

#[test]
fn a_ball_is_found_in_a_volume() {
    let coordinates = scatter(3000, 3, 0);
    let is_inside =
        |cell| coordinates.row(cell).iter().map(|it| (it - 0.5).powi(2)).sum::<f64>() < 0.07;
    let counts =
        poisson((3000, 30), 0, |cell, gene| if gene == 7 && is_inside(cell) { 4.0 } else { 2.0 });
    assert_eq!(fit(&tissue(&coordinates), &counts).significant(0.001), [7]);
}

#[test]
fn genes_of_one_domain_make_one_pattern_and_lie_together_on_the_map() {
    let data = TissueSimulator::new(1500, 400).raised_genes(80).fold(3.0).simulate().unwrap();
    let tissue = tissue(&data.coordinates);
    let expression = TissueExpression::from_counts(&tissue, &data.counts).unwrap();
    let found = ScGco::default().fit(&expression).unwrap();
    let patterns = PatternSearch::default().fdr(0.001).fit(&expression, &found).unwrap();

    let domain = |gene: usize| data.folds.column(gene).iter().position(|&fold| fold == 3.0);
    let raised: Vec<_> =
        (0..patterns.genes.len()).filter(|&it| domain(patterns.genes[it]).is_some()).collect();
    let truth: Vec<_> = raised.iter().map(|&it| domain(patterns.genes[it])).collect();
    let labels: Vec<_> = raised.iter().map(|&it| patterns.partition.labels()[it]).collect();
    assert_eq!((raised.len(), adjusted_rand_index(&truth, &labels).unwrap()), (80, 1.0));

    let map: Array2<f32> = patterns.map.select(Axis(0), &raised);
    for gene in 0..raised.len() {
        let distance = |other: usize| (&map.row(gene) - &map.row(other)).pow2().sum();
        let others = (0..raised.len()).filter(|&other| other != gene);
        assert_eq!(
            truth[others.min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap()],
            truth[gene]
        );
    }
    assert!(patterns.divergence < 0.3, "{}", patterns.divergence);
}
