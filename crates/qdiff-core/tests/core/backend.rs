//! The contract of [`Pairwise`](qdiff_core::Pairwise), on every instruction set that is here.

use ndarray::Array2;
use proptest::prelude::*;
use qdiff_core::{Backend, Cells, Cpu, Error, Expression, InstructionSet, Metric, Monitor};
use qdiff_sim::CellSimulator;

use crate::{
    naive,
    support::{any_q, awkward_cells, from_rows, seeded, simulate},
};

fn check(expression: &Expression, q: f64, phi: f64, count: usize) {
    let (x, n, silent) = (naive::dense(expression), expression.n_cells(), Monitor::default());
    let expected = naive::separations(&x, &x, q, phi);
    let all: Vec<u32> = (0..n as u32).collect();
    let typical = expected.mean().unwrap();
    let offsets: Vec<f64> = (0..n).map(|cell| typical * (cell % 7) as f64 / 20.0).collect();

    for set in InstructionSet::available() {
        let cells = Cpu::new(set)
            .unwrap()
            .prepare(&Cells::from(expression), Metric::new(q, phi).unwrap())
            .unwrap();
        let bound =
            |i: usize, j: usize| cells.rounding()[i] + cells.rounding()[j] + 1e-14 * typical;
        let assert_near = |i: usize, j: usize, found: f64| {
            let wanted = expected[[i, j]];
            assert!(
                found >= 0.0 && (found - wanted).abs() <= bound(i, j),
                "{set}: {i}, {j}: {found} for {wanted}"
            );
        };

        for rows in [&all[..], &all[..n.min(3)]] {
            let block = cells.block(rows, &all, &silent).unwrap();
            block.indexed_iter().for_each(|((i, j), &found)| assert_near(i, j, found));
        }

        let pairs: Vec<(u32, u32)> =
            all.iter().flat_map(|&i| all.iter().take(40).map(move |&j| (i, j))).collect();
        for (&(i, j), found) in pairs.iter().zip(cells.pairs(&pairs, &silent).unwrap()) {
            let wanted = expected[[i as usize, j as usize]];
            assert!(
                (found - wanted).abs() <= 1e-8 * wanted,
                "{set}: {i}, {j}: {found} for {wanted}"
            );
        }

        let nearest = cells.nearest(count, Some(&offsets), &silent).unwrap();
        assert_eq!(nearest.cells().dim(), (n, count.min(n - 1)));
        for i in 0..n {
            let score = |j: usize| expected[[i, j]] - offsets[j];
            let mut best: Vec<f64> = (0..n).filter(|&j| j != i).map(score).collect();
            if count < best.len() {
                best.select_nth_unstable_by(count, f64::total_cmp);
                best.truncate(count);
            }
            best.sort_by(f64::total_cmp);
            let slack = 2.0 * (0..n).map(|j| bound(i, j)).fold(0.0, f64::max);
            let mut seen = std::collections::HashSet::from([i as u32]);
            for ((j, found), best) in nearest.of(i).zip(best) {
                assert_near(i, j as usize, found);
                assert!(
                    seen.insert(j) && (score(j as usize) - best).abs() <= slack,
                    "{set}: {i}, {j}"
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    #[test]
    fn every_query_is_within_its_stated_error(
        cells in awkward_cells(),
        q in any_q(),
        sharpness in prop_oneof![Just(1.0), Just(1e-3), Just(1e-10), Just(30.0)],
        count in 1..12usize,
    ) {
        check(&cells, q, sharpness * Cells::from(&cells).span() / 10.0, count);
    }
}

#[test]
fn more_cells_than_one_stream_holds() {
    // Genes that all, many and few cells have.
    let rows = Array2::from_shape_fn((1100, 12), |(cell, gene)| {
        let period = [1, 2, 3, 67, 71, 73][gene % 6];
        if (cell + gene) % period == 0 { 1.0 + (cell % 97) as f32 / 20.0 } else { 0.0 }
    });
    check(&from_rows(&rows), 1.2, 1.0, 5);
}

#[test]
fn simulated_counts() {
    check(&simulate(CellSimulator::new(300, 4000).genes_per_cell(400.0)).0, 1.2, 0.3, 5);
}

#[test]
fn rounding_errors_that_all_lean_one_way_stay_within_the_bound() {
    for value in [0.7, 1.234_567_8, 2.9] {
        let rows =
            Array2::from_shape_fn(
                (6, 9000),
                |(cell, gene)| if gene % (cell + 2) == 0 { value } else { 0.0 },
            );
        check(&from_rows(&rows), 1.2, 0.3, 2);
        check(&from_rows(&rows), 1.0, 0.3, 2);
    }
}

#[test]
fn bad_queries_are_errors() {
    let expression = from_rows(&Array2::eye(3));
    let (cells, silent) = (Cells::from(&expression), Monitor::default());
    let prepare = |phi| Cpu::default().prepare(&cells, Metric::new(1.2, phi).unwrap());
    assert!(matches!(prepare(1e-20), Err(Error::Setting { name: "the inner bandwidth", .. })));

    let prepared = prepare(1.0).unwrap();
    assert!(matches!(prepared.block(&[0], &[3], &silent), Err(Error::OutOfRange { index: 3, .. })));
    assert!(matches!(prepared.pairs(&[(7, 0)], &silent), Err(Error::OutOfRange { index: 7, .. })));
    assert!(matches!(prepared.nearest(1, Some(&[0.0]), &silent), Err(Error::Mismatch { .. })));
    assert!(matches!(
        prepared.nearest(1, Some(&[f64::NAN; 3]), &silent),
        Err(Error::Setting { .. })
    ));
    let huge = vec![0; 3_000_000];
    assert!(matches!(prepared.block(&huge, &huge, &silent), Err(Error::OutOfMemory(_))));
}

#[test]
fn an_instruction_set_of_another_architecture_is_refused() {
    let foreign =
        if cfg!(target_arch = "aarch64") { InstructionSet::Avx2 } else { InstructionSet::Neon };
    assert!(matches!(Cpu::new(foreign), Err(Error::Backend(_))));
}
