//! The tissue graph and the Voronoi cells, against their definitions.

use std::collections::BTreeSet;

use ndarray::{Array2, Axis};
use proptest::{collection::vec, prelude::*};
use qdiff_graph::connected_components;
use qdiff_spatial::{Tissue, TissueGraph, Voronoi};

use crate::support::*;

fn edges(tissue: &Tissue) -> BTreeSet<(usize, usize)> {
    tissue.graph().edges().map(|(a, b, _)| (a as usize, b as usize)).collect()
}

fn unpruned(points: &Array2<f64>) -> Tissue {
    TissueGraph::default().longest_edge(f64::INFINITY).build(points.view()).unwrap()
}

fn distance(points: &Array2<f64>, cell: usize, to: &[f64]) -> f64 {
    points.row(cell).iter().zip(to).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt()
}

/// The sides of the triangles whose circumcircles are empty.
fn naive_delaunay(points: &Array2<f64>) -> BTreeSet<(usize, usize)> {
    let (n, mut found) = (points.nrows(), BTreeSet::new());
    for (a, b, c) in (0..n).flat_map(|c| (0..c).flat_map(move |b| (0..b).map(move |a| (a, b, c)))) {
        let [u, v] = [b, c].map(|it| &points.row(it) - &points.row(a));
        let (uu, vv, cross) = (u.dot(&u), v.dot(&v), 2.0 * (u[0] * v[1] - u[1] * v[0]));
        let offset = [(v[1] * uu - u[1] * vv) / cross, (u[0] * vv - v[0] * uu) / cross];
        let centre = [0, 1].map(|axis| points[(a, axis)] + offset[axis]);
        let radius = distance(points, a, &centre);
        if (0..n).all(|it| [a, b, c].contains(&it) || distance(points, it, &centre) > radius) {
            found.extend([(a, b), (a, c), (b, c)]);
        }
    }
    found
}

fn area(polygon: &[[f64; 2]]) -> f64 {
    let sides = polygon.iter().zip(polygon.iter().cycle().skip(1));
    sides.map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum::<f64>() / 2.0
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn a_plane_gets_the_delaunay_edges(cells in 4..25usize, seed: u64) {
        let points = scatter(cells, 2, seed);
        prop_assert_eq!(edges(&unpruned(&points)), naive_delaunay(&points));
    }

    #[test]
    fn a_volume_gets_the_six_nearest(cells in 4..150usize, seed: u64) {
        let points = scatter(cells, 3, seed);
        let nearest = |cell: usize| {
            let own = points.row(cell).to_vec();
            let mut others: Vec<_> = (0..cells).filter(|&other| other != cell).collect();
            others.sort_by(|&a, &b| distance(&points, a, &own).total_cmp(&distance(&points, b, &own)));
            others.into_iter().take(6).map(move |other| (cell.min(other), cell.max(other)))
        };
        prop_assert_eq!(edges(&unpruned(&points)), (0..cells).flat_map(nearest).collect());
    }

    #[test]
    fn crowded_samples_are_each_connected_and_never_joined(cells in vec((0..4u8, 0..4u8, 0..3u32), 1..80)) {
        let points = Array2::from_shape_fn((cells.len(), 2), |(it, axis)| [cells[it].0, cells[it].1][axis]);
        let samples: Vec<u32> = cells.iter().map(|cell| cell.2).collect();
        let settings = TissueGraph::default().samples(samples.clone()).longest_edge(f64::INFINITY);
        let tissue = settings.build(points.view()).unwrap();
        let pieces = connected_components(tissue.graph());
        prop_assert_eq!(pieces, qdiff_graph::Partition::from_labels(&samples));
        prop_assert_eq!(tissue.n_coincident(), cells.len() - cells.iter().collect::<BTreeSet<_>>().len());
        prop_assert!(Voronoi::new(&tissue).unwrap().polygons().iter().all(|it| area(it) > 0.0));
    }

    #[test]
    fn no_corner_of_a_polygon_is_nearer_to_another_cell(cells in 1..60usize, seed: u64) {
        let points = scatter(cells, 2, seed);
        for (cell, polygon) in Voronoi::new(&tissue(&points)).unwrap().polygons().iter().enumerate() {
            prop_assert!(area(polygon) > 0.0);
            for corner in polygon {
                let own = distance(&points, cell, corner) - 1e-8;
                prop_assert!((0..cells).all(|other| distance(&points, other, corner) >= own));
            }
        }
    }
}

#[test]
fn a_hole_is_neither_crossed_nor_painted() {
    let points = grid(30);
    let is_outside = |&cell: &usize| distance(&points, cell, &[14.5, 14.5]) > 8.0;
    let ring = points.select(Axis(0), &(0..900).filter(is_outside).collect::<Vec<_>>());
    let tissue = tissue(&ring);
    assert!(tissue.n_dropped_edges() > 0);
    assert!(edges(&tissue).iter().all(|&(a, b)| distance(&ring, a, &ring.row(b).to_vec()) < 3.6));
    assert_eq!(connected_components(tissue.graph()).n_clusters(), 1);
    let areas: Vec<f64> =
        Voronoi::new(&tissue).unwrap().polygons().iter().map(|it| area(it)).collect();
    assert!(areas.iter().all(|area| (0.99..2.0).contains(area)));
}

#[test]
fn sparse_tissue_beside_dense_keeps_its_edges_and_a_stray_cell_gets_none() {
    let mut points = scatter(1101, 2, 0);
    points.slice_mut(ndarray::s![1000.., ..]).mapv_inplace(|value| 1.0 + 5.0 * value);
    points.row_mut(1100).fill(100.0);
    let tissue = tissue(&points);
    assert!((0..1100).all(|cell| tissue.graph().neighbors(cell).len() >= 1));
    assert_eq!(tissue.graph().neighbors(1100).len(), 0);
}

#[test]
fn borders_on_a_grid_are_as_long_as_the_outline() {
    let voronoi = Voronoi::new(&tissue(&grid(10))).unwrap();
    let is_inside = |cell: usize| (2..6).contains(&(cell % 10)) && (3..6).contains(&(cell / 10));
    let borders = voronoi.borders(&(0..100).map(is_inside).collect::<Vec<_>>()).unwrap();
    let length: f64 = borders.iter().map(|[a, b]| (a[0] - b[0]).hypot(a[1] - b[1])).sum();
    assert_eq!(borders.len(), 14);
    approx::assert_abs_diff_eq!(length, 14.0, epsilon = 1e-9);
}

#[test]
fn a_line_becomes_a_path_whichever_way_it_runs() {
    for direction in [&[1.0, 0.0][..], &[0.0, 1.0], &[0.1, -0.7], &[0.3, 0.1, 0.7]] {
        let shape = (20_000, direction.len());
        let line = Array2::from_shape_fn(shape, |(cell, axis)| cell as f64 * direction[axis]);
        assert_eq!(edges(&tissue(&line)), (1..20_000).map(|cell| (cell - 1, cell)).collect());
    }
}

#[test]
fn a_constant_third_coordinate_changes_nothing() {
    let flat = scatter(50, 2, 0);
    let raised = ndarray::concatenate![Axis(1), Array2::from_elem((50, 1), 7.0), flat];
    assert_eq!(tissue(&raised), tissue(&flat));
}
