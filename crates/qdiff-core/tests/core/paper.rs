//! The published kernel against the naive one.

use ndarray::s;
use proptest::prelude::*;
use qdiff_core::{Cpu, InstructionSet, Kernel};
use qdiff_sim::CellSimulator;

use crate::{
    naive,
    support::{any_q, awkward_cells, on_threads, seeded, simulate, with_diagonal, worst_gap},
};

proptest! {
    #![proptest_config(seeded(160))]

    #[test]
    fn the_graph_and_the_dense_matrix_hold_the_naive_affinities(cells in awkward_cells(), q in any_q(), k in 1..20usize) {
        let expected = naive::affinities(&cells, q, k, None);
        for set in InstructionSet::available() {
            let kernel = Kernel::paper().q(q).neighbors(k).backend(Cpu::new(set).unwrap());
            prop_assert!(worst_gap(&with_diagonal(&kernel.graph(&cells)?.affinities), &expected) < 1e-3, "{set}");
            prop_assert!(worst_gap(&kernel.affinities(&cells)?, &expected) < 1e-3, "{set}");
        }
    }

    #[test]
    fn a_fixed_bandwidth_gives_the_naive_affinities(cells in awkward_cells(), q in any_q(), share in 0.01..1.5f64) {
        let kernel = Kernel::paper().q(q).neighbors(3);
        let rho = share * kernel.separations(&cells)?.mean().unwrap().max(1e-9);
        let graph = kernel.outer_bandwidth(rho).graph(&cells)?.affinities;
        prop_assert!(worst_gap(&with_diagonal(&graph), &naive::affinities(&cells, q, 3, Some(rho))) < 1e-3);
    }

    #[test]
    fn neighbours_are_the_naive_ones(cells in awkward_cells(), q in any_q(), k in 1..12usize) {
        let x = naive::dense(&cells);
        let expected = naive::separations(&x, &x, q, naive::inner_bandwidth(&x));
        let nearest = Kernel::paper().q(q).neighbors(k).nearest(&cells)?;
        prop_assert_eq!(nearest.n_neighbors(), k.min(x.nrows() - 1));
        for (cell, row) in expected.rows().into_iter().enumerate() {
            let mut sorted = row.to_vec();
            sorted.sort_by(f64::total_cmp);
            for ((other, found), &wanted) in nearest.of(cell).zip(&sorted[1..]) {
                prop_assert!(other as usize != cell && (row[other as usize] - wanted).abs() <= 1e-7 * wanted);
                prop_assert!((found - wanted).abs() <= 1e-4 * wanted);
            }
        }
    }

    #[test]
    fn two_sets_give_the_naive_block(cells in awkward_cells(), q in any_q(), k in 1..8usize) {
        let (n, x) = (cells.n_cells() as u32, naive::dense(&cells));
        let from = cells.select_cells(&(0..n / 3).collect::<Vec<_>>())?;
        let to = cells.select_cells(&(n / 3..n).collect::<Vec<_>>())?;
        let (x, y) = (x.slice(s![..n as usize / 3, ..]).to_owned(), x.slice(s![n as usize / 3.., ..]).to_owned());
        let expected = naive::separations(&x, &y, q, naive::inner_bandwidth(&y));
        let kernel = Kernel::paper().q(q).neighbors(k);
        // A single cell sets no bandwidth, and then extreme values are rightly refused.
        prop_assume!(to.n_cells() > 1);

        let found = kernel.separations_between(&from, &to)?;
        prop_assert!(found.iter().zip(&expected).all(|(found, wanted)| (found - wanted).abs() <= 1e-4 * wanted));
        let found = kernel.affinities_between(&from, &to)?;
        prop_assert!(worst_gap(&found, &naive::directed(&expected, q, k - 1, None)) < 1e-3);
    }
}

#[test]
fn a_whole_transcriptome_gives_a_sparse_graph() {
    let (cells, _) = simulate(CellSimulator::new(150, 12_000).genes_per_cell(3000.0));
    let graph = Kernel::paper().neighbors(8).graph(&cells).unwrap().affinities;
    assert!(worst_gap(&with_diagonal(&graph), &naive::affinities(&cells, 1.2, 8, None)) < 1e-3);
    assert!(graph.n_edges() < 150 * 16);
}

#[test]
fn the_gaussian_kernel_is_the_limit() {
    let (cells, _) = simulate(CellSimulator::new(60, 300));
    let at = |q| Kernel::paper().q(q).affinities(&cells).unwrap();
    assert!(worst_gap(&at(1.0), &at(1.0 + 1e-8)) < 1e-3);
    assert!(worst_gap(&at(1.0), &at(1.2)) > 0.1);
}

#[test]
fn a_cap_reports_the_weight_that_it_drops() {
    let (cells, _) = simulate(CellSimulator::new(400, 30));
    let kernel = Kernel::paper().q(1.05).neighbors(5);
    let (full, capped) =
        (kernel.graph(&cells).unwrap(), kernel.max_entries(20).graph(&cells).unwrap());
    let total = |graph: &qdiff_core::CellGraph| {
        graph.affinities.edges().map(|it| f64::from(it.2)).sum::<f64>()
    };
    let dropped = 1.0 - total(&capped) / total(&full);

    assert!(capped.affinities.n_edges() <= 400 * 20 && capped.capped_cells > 300);
    assert!(
        dropped > 0.1 && (capped.dropped_weight - dropped).abs() < 0.05,
        "{} for {dropped}",
        capped.dropped_weight
    );
    assert_eq!((full.capped_cells, full.dropped_weight), (0, 0.0));
}

#[test]
fn the_thread_count_changes_nothing() {
    let (cells, _) = simulate(CellSimulator::new(2500, 3000).genes_per_cell(200.0));
    let graph = |threads| on_threads(threads, || Kernel::paper().graph(&cells).unwrap());
    assert!(graph(1) == graph(2) && graph(1) == graph(5));
}
