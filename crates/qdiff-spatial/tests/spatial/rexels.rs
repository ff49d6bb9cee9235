use ndarray::{Array2, Axis};
use proptest::prelude::*;
use qdiff_spatial::{Parcellation, TissueGraph};

use crate::support::*;

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn every_cell_is_in_the_rexel_whose_centre_is_nearest(
        (n_cells, dimensions, n_rexels) in (20_usize..200, 2_usize..4, 1_usize..12),
        seed: u64,
    ) {
        // Stage coordinates are often far from the origin.
        let places = scatter(n_cells, dimensions, seed) + 1e7;
        let rexels = Parcellation::new(n_rexels).seed(seed).fit(&tissue(&places)).unwrap().members;
        let mut cells = rexels.concat();
        cells.sort_unstable();
        prop_assert!(rexels.len() == n_rexels && cells.into_iter().eq(0..n_cells as u32));

        let distance = |cell: u32, members: &[u32]| {
            let members: Vec<_> = members.iter().map(|&it| it as usize).collect();
            let centre = places.select(Axis(0), &members).mean_axis(Axis(0)).unwrap();
            (centre - places.row(cell as usize)).mapv(|gap| gap * gap).sum()
        };
        for own in &rexels {
            for &cell in own {
                prop_assert!(rexels.iter().all(|it| distance(cell, own) <= distance(cell, it) + 1e-5));
            }
        }
    }
}

#[test]
fn more_tries_enlarge_the_smallest_rexel() {
    let tissue = tissue(&scatter(600, 2, 0));
    let smallest = [1, 4, 32].map(|tries| {
        let rexels = Parcellation::new(30).tries(tries).fit(&tissue).unwrap();
        rexels.members.iter().map(Vec::len).min().unwrap()
    });
    assert!(smallest.is_sorted() && smallest[0] < smallest[2], "{smallest:?}");
}

#[test]
fn samples_share_the_rexels_in_proportion() {
    let graph = TissueGraph::default().samples((0..400).map(|cell| u32::from(cell >= 300)));
    let tissue = graph.build(scatter(400, 2, 0).view()).unwrap();
    let rexels = Parcellation::new(8).fit(&tissue).unwrap().members;
    assert_eq!(rexels.iter().filter(|it| it.iter().all(|&cell| cell < 300)).count(), 6);
    assert_eq!(rexels.iter().filter(|it| it.iter().all(|&cell| cell >= 300)).count(), 2);
    assert_refused(Parcellation::new(1).fit(&tissue), "one for each sample");
}

#[test]
fn cells_at_one_position_stay_together() {
    let tissue = tissue(&Array2::from_shape_fn((6, 2), |(cell, axis)| (cell % 3 * axis) as f64));
    assert_eq!(Parcellation::new(3).fit(&tissue).unwrap().members, [[0, 3], [1, 4], [2, 5]]);
    assert_refused(Parcellation::new(4).fit(&tissue), "4 rexels from 3 distinct positions");
    assert_refused(Parcellation::new(2).tries(0).fit(&tissue), "tries");
}
