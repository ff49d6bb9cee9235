//! Odd input to a segmentation gets a right result or a clear error.

use ndarray::{Array2, Axis};
use proptest::prelude::*;
use qdiff_core::{Matrix, Monitor, Progress};
use qdiff_spatial::{Comparison, Domains, Error, Grouping, Lds, Result};

use crate::support::*;

fn segment(lds: &Lds, places: &Array2<f64>, counts: &Matrix) -> Result<Domains> {
    lds.fit(&tissue(places), &normalized(counts.clone()))
}

/// On a grid of 12 by 12, the first 72 cells have genes of their own. Cell 5 is empty.
fn halves() -> Matrix {
    poisson((144, 20), 0, |cell, gene| match cell {
        5 => 0.0,
        _ if (cell < 72) == (gene < 10) => 15.0,
        _ => 3.0,
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    /// Few places and low counts give coincident, equal and empty cells.
    #[test]
    fn tiny_tissues_are_labelled_or_refused(
        (n_cells, n_genes, dimensions) in (1_usize..25, 1_usize..5, 2_usize..4),
        (method, rexel_size) in (0_usize..4, prop::option::of(1_usize..40)),
        n_domains in prop::option::of(1_usize..8),
        seed: u64,
    ) {
        let lds = [
            Lds::default(),
            Lds::default().align(false).seed(seed),
            Lds::paper().grouping(Grouping::Leiden),
            Lds::paper().comparison(Comparison::MeanComponents),
        ][method].clone();
        let lds = rexel_size.into_iter().fold(lds, Lds::rexel_size);
        let lds = n_domains.into_iter().fold(lds, Lds::domains);
        let places = scatter(n_cells, dimensions, seed).mapv(|it| (3.0 * it).floor());
        match segment(&lds, &places, &poisson((n_cells, n_genes), seed, |_, _| 0.8)) {
            Ok(found) => {
                prop_assert_eq!(found.sizes.iter().sum::<usize>(), n_cells);
                prop_assert!(found.labels.iter().all(Option::is_some) && found.silhouette.is_finite());
                prop_assert!(found.confidence.iter().all(|it| (0.0..=1.0).contains(it)));
                prop_assert!(method == 2 || n_domains.is_none_or(|it| found.n_domains() <= it));
            }
            Err(Error::NoCells | Error::TooManyGroups { .. }) => {}
            Err(error) => prop_assert!(error.to_string().contains("single cells"), "{error}"),
        }
    }
}

#[test]
fn an_empty_cell_follows_its_neighbour_and_one_without_a_place_is_left_out() {
    let mut places = grid(12);
    places[[100, 0]] = f64::NAN;
    let mut expected = [[Some(0); 72], [Some(1); 72]].concat();
    expected[100] = None;
    // Even rexels of one cell will do for so plain a difference.
    for lds in [
        Lds::default(),
        Lds::default().rexel_size(1),
        Lds::paper().comparison(Comparison::MeanComponents).rexel_size(1),
    ] {
        let found = segment(&lds, &places, &halves()).unwrap();
        assert_eq!((found.labels, found.n_empty), (expected.clone(), 1));
    }
}

#[test]
fn copies_of_cells_are_no_pattern_and_hide_none() {
    let twice: Vec<usize> = (0..288).map(|cell| cell / 2).collect();
    let copy = |counts: Matrix| {
        let counts = Matrix::from_dense(counts.to_dense().unwrap().select(Axis(0), &twice).view());
        segment(&Lds::default(), &grid(12).select(Axis(0), &twice), &counts.unwrap()).unwrap().sizes
    };
    assert_eq!(copy(poisson((144, 20), 0, |_, _| 5.0)), [288]);
    assert_eq!(copy(halves()), [144, 144]);
}

#[test]
fn equal_cells_are_one_domain_whatever_is_asked() {
    let counts = Matrix::from_dense(Array2::<f32>::ones((144, 5)).view()).unwrap();
    for lds in [Lds::default(), Lds::default().domains(3), Lds::paper(), Lds::paper().domains(3)] {
        assert_eq!(segment(&lds, &grid(12), &counts).unwrap().sizes, [144]);
    }
}

#[test]
fn what_cannot_be_done_is_named() {
    struct Stop;
    impl Progress for Stop {
        fn is_cancelled(&self) -> bool {
            true
        }
    }
    for (lds, cause) in [
        (Lds::default().domains(144), "144 domains from 143 cells"),
        (Lds::default().domains(0), "1 to 200"),
        (Lds::default().rexel_size(0), "size of a rexel"),
        (Lds::default().rexels(9), "paper's method"),
        (Lds::paper().rexels(144), "144 rexels from 143"),
        (Lds::paper().rexel_size(1), "single cells"),
        (Lds::paper().rexels(4).domains(5), "5 domains from 4 rexels"),
        (Lds::paper().rexels(4).rexel_size(5), "not both"),
        (Lds::default().monitor(Monitor::new(Stop)), "cancel"),
        (Lds::paper().monitor(Monitor::new(Stop)), "cancel"),
    ] {
        assert_refused(segment(&lds, &grid(12), &halves()), cause);
    }
    assert_refused(segment(&Lds::default(), &grid(11), &halves()), "144");
    assert_refused(segment(&Lds::default(), &grid(3), &poisson((9, 2), 0, |_, _| 0.0)), "no cell");
}
