//! Every query is within its stated error.

use ndarray::Array2;
use proptest::{prelude::*, test_runner::RngSeed};
use qdiff_core::{Backend, Cells, Expression, Metric, Monitor, random::generator};

use crate::support::{all_cards, check, first_card, from_rows, simulate};

/// Sizes on either side of a warp, a block and a tile; any magnitude and sign; empty cells, and
/// exact and near duplicates.
fn ragged_cells() -> impl Strategy<Value = Expression> {
    let cells = prop_oneof![3 => 1..40usize, 1 => 127..131usize];
    let genes = prop_oneof![1..6usize, 30..67usize, 114..118usize, 429..434usize, 860..870usize];
    let density = prop_oneof![Just(0.02), Just(0.3), Just(1.0)];
    let magnitude = prop_oneof![Just(1.0f32), Just(1e-40), Just(1e30)];
    (cells, genes, density, magnitude, any::<bool>(), any::<u64>()).prop_map(
        |(cells, genes, density, magnitude, is_signed, seed)| {
            let random = &mut generator(seed, 0);
            let mut rows = Array2::from_shape_fn((cells, genes), |_| {
                let value: f32 = random.random_range(if is_signed { -6.0..6.0 } else { 1.0..6.0 });
                if random.random_bool(density) { magnitude * value } else { 0.0 }
            });
            for cell in (2..cells).step_by(3) {
                let factor = [0.0, 1.0, 1.000_001, 1.001][random.random_range(0..4)];
                let copy = &rows.row(0) * factor;
                rows.row_mut(cell).assign(&copy);
            }
            from_rows(&rows)
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..ProptestConfig::default()
    })]

    #[test]
    fn on_ragged_cells(
        cells in ragged_cells(),
        q in prop_oneof![Just(1.0), Just(1.0 + 1e-9), Just(1.02), Just(1.2), Just(2.0)],
        sharpness in prop_oneof![Just(0.1), Just(1e-4), Just(1.1e-14), Just(30.0)],
        count in prop_oneof![1..4usize, 31..35usize, Just(100)],
        is_shared in any::<bool>(),
        memory in prop_oneof![Just(usize::MAX), Just(400_000)],
    ) {
        let span = Some(Cells::from(&cells).span()).filter(|&it| it > 0.0).unwrap_or(1.0);
        let cards = if is_shared { all_cards() } else { first_card() };
        check(&cards.memory_limit(memory), &cells, (q, sharpness * span), count);
    }
}

#[test]
fn rounding_errors_that_all_lean_one_way_stay_within_the_bound() {
    for value in [0.7, 1.234_567_8, 2.9] {
        let value_at = |(cell, gene)| if gene % (cell + 2) == 0 { value } else { 0.0 };
        let cells = from_rows(&Array2::from_shape_fn((6, 9000), value_at));
        for metric in [(1.2, 0.3), (1.0, 0.3), (2.0, 1e-13)] {
            check(&first_card(), &cells, metric, 2);
        }
    }
}

#[test]
fn ties_go_to_the_first_cell() {
    let (cells, metric) = (from_rows(&Array2::ones((140, 3))), Metric::new(1.2, 1.0).unwrap());
    let prepared = all_cards().memory_limit(200_000).prepare(&Cells::from(&cells), metric).unwrap();
    let nearest = prepared.nearest(40, None, &Monitor::default()).unwrap();
    for (cell, found) in (0..).zip(nearest.cells().rows()) {
        assert!(found.iter().copied().eq((0..).filter(|&it| it != cell).take(40)));
    }
}

#[test]
fn cells_that_cross_the_bus_in_several_pieces_arrive_whole() {
    let (cells, metric) = (simulate(700, 4000, 2000.0), Metric::new(1.2, 0.3).unwrap());
    assert!(cells.matrix().n_nonzero() > 2 << 19);
    let prepared = first_card().prepare(&Cells::from(&cells), metric).unwrap();
    let pairs: Vec<_> = (1..700).map(|cell| (cell - 1, cell)).collect();
    for (&(a, b), found) in pairs.iter().zip(prepared.pairs(&pairs, &Monitor::default()).unwrap()) {
        let [x, y] = [a, b].map(|cell| cells.matrix().row(cell as usize));
        assert!((found / metric.separation(x, y) - 1.0).abs() < 1e-12, "{a}, {b}");
    }
}
