use proptest::{prelude::*, test_runner::RngSeed};

use super::{Layout, TissueSimulator};

#[test]
fn counts_follow_the_stated_folds() {
    let simulator = TissueSimulator::new(4000, 20).layout(Layout::Disc { share: 0.5 });
    let tissue = simulator.depth(20_000.0).noise(0.0).simulate().unwrap();
    let mut totals = [[0.0; 20]; 2];
    for (row, &region) in tissue.counts.rows().zip(&tissue.regions) {
        for (gene, count) in row.iter() {
            totals[region as usize][gene] += f64::from(count);
        }
    }
    let [outside, inside] = totals.map(|genes| genes.map(|it| it / genes.iter().sum::<f64>()));
    for gene in 0..20 {
        let fold = tissue.folds[(1, gene)];
        approx::assert_relative_eq!(inside[gene] / outside[gene], fold, max_relative = 0.03);
        assert_eq!(tissue.is_spatial(gene), fold != 1.0);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(0), ..ProptestConfig::with_cases(24) })]

    #[test]
    fn hot_spots_cover_their_share(count in 1..40usize, share in 0.01..=0.25, seed: u64) {
        let simulator = TissueSimulator::new(5000, 1).layout(Layout::HotSpots { count, share });
        let covered: u32 = simulator.seed(seed).simulate().unwrap().regions.iter().sum();
        prop_assert!((f64::from(covered) - 5000.0 * share).abs() < 4.0 * (5000.0 * share).sqrt());
    }
}

#[test]
fn bad_settings_are_refused_and_no_cells_are_fine() {
    let small = || TissueSimulator::new(10, 20);
    for simulator in [
        TissueSimulator::new(10, 0),
        TissueSimulator::new(usize::MAX, 10),
        small().raised_genes(6),
        small().fold(f64::NAN),
        small().raised_genes(5).fold(100.0),
        small().depth(0.0),
        small().layout(Layout::Domains { count: 0 }),
        small().layout(Layout::HotSpots { count: 2, share: 0.5 }),
    ] {
        assert!(simulator.simulate().is_err(), "{simulator:?}");
    }
    assert_eq!(TissueSimulator::new(0, 20).simulate().unwrap().coordinates.dim(), (0, 2));
}
