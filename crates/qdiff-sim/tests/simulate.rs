//! The simulators against the moments that their settings imply.

use approx::assert_relative_eq;
use proptest::{prelude::*, test_runner::RngSeed};
use qdiff_core::{Error, Matrix, Row};
use qdiff_sim::{CellSimulator, PhenotypeSimulator, SimulatedCells};

/// Each gene's mean count in the cells of one type.
fn profile(cells: &SimulatedCells, own: u32) -> Vec<f64> {
    let rows: Vec<_> = cells.counts.rows().zip(&cells.types).filter(|it| *it.1 == own).collect();
    let mut means = vec![0.0; cells.counts.n_genes()];
    for (gene, count) in rows.iter().flat_map(|it| it.0.iter()) {
        means[gene] += f64::from(count) / rows.len() as f64;
    }
    means
}

fn sorted_totals(counts: &Matrix) -> Vec<f64> {
    let mut totals: Vec<f64> = counts.rows().map(Row::total).collect();
    totals.sort_by(f64::total_cmp);
    totals
}

#[test]
fn counts_have_the_variance_of_a_negative_binomial() {
    for noise in [0.0, 0.5] {
        let simulator = CellSimulator::new(6000, 300).types(1).depth_spread(1.0).noise(noise);
        let counts = simulator.simulate().unwrap().counts.to_dense().unwrap().mapv(f64::from);
        for gene in counts.columns().into_iter().filter(|gene| gene.sum() > 600.0) {
            let mean = gene.mean().unwrap();
            assert_relative_eq!(gene.var(1.0), mean + (noise * mean).powi(2), max_relative = 0.15);
        }
    }
}

#[test]
fn depth_spreads_as_asked() {
    let simulator = CellSimulator::new(4000, 3000).types(1).noise(0.0).depth_spread(10.0);
    let totals = sorted_totals(&simulator.simulate().unwrap().counts);
    assert_relative_eq!(totals[3800] / totals[200], 10.0, max_relative = 0.1);
}

#[test]
fn a_continuum_has_no_gaps() {
    let cells = CellSimulator::new(900, 100).types(3).continuum(true).simulate().unwrap();
    let mut positions = cells.positions.unwrap();
    assert!(positions.iter().zip(&cells.types).all(|(at, &own)| at.round() == f64::from(own)));
    positions.sort_by(f64::total_cmp);
    assert!(positions.windows(2).all(|pair| pair[1] - pair[0] < 0.05));
}

#[test]
fn phenotypes_differ_in_the_stated_genes_by_the_stated_fold() {
    let cells =
        PhenotypeSimulator::new(2000).spread(25).distance(5.0).noise(0.0).simulate().unwrap();
    let genes =
        profile(&cells, 0).into_iter().zip(profile(&cells, 1)).filter(|it| it.0 + it.1 > 0.8);
    let folds: Vec<f64> = genes.map(|(a, b)| (a / b).ln().abs()).filter(|&it| it > 0.5).collect();
    assert_eq!(folds.len(), 25);
    assert_relative_eq!(folds.iter().sum::<f64>() / 25.0, 1.0, max_relative = 0.1);
}

#[test]
fn bad_settings_are_refused_and_odd_ones_work() {
    let small = || CellSimulator::new(10, 10);
    let bad = [
        CellSimulator::new(10, 0),
        small().genes_per_cell(11.0),
        small().types(0),
        small().type_shares([1.0, f64::NAN]),
        small().noise(-1.0),
        small().effect(f64::NAN),
        small().depth_spread(0.5),
    ];
    for simulator in bad {
        assert!(matches!(simulator.simulate(), Err(Error::Setting { .. })), "{simulator:?}");
    }
    assert!(matches!(CellSimulator::new(usize::MAX, 10).simulate(), Err(Error::OutOfMemory(_))));
    assert!(PhenotypeSimulator::new(10).spread(0).simulate().is_err());
    assert_eq!(CellSimulator::new(0, 1).simulate().unwrap().counts.n_cells(), 0);
    assert_eq!(small().types(30).genes_per_cell(10.0).simulate().unwrap().types.len(), 10);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_shape_has_the_density_asked_for_at_any_thread_count(genes in 30..3000usize, density in 0.05..0.95, seed: u64) {
        let simulator = CellSimulator::new(400, genes).genes_per_cell(density * genes as f64).seed(seed);
        let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| simulator.simulate());
        let cells = on(1)?;
        assert_relative_eq!(cells.counts.n_nonzero() as f64, density * 400.0 * genes as f64, max_relative = 0.08);
        prop_assert!(cells == on(3)?);
    }
}
