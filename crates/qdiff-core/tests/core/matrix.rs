//! The data types against dense arrays.

use approx::assert_relative_eq;
use ndarray::{Array2, Axis, array};
use proptest::prelude::*;
use qdiff_core::{AffinityGraph, Error, Expression, Filter, Matrix, Normalization};

use crate::support::seeded;

fn counts() -> impl Strategy<Value = Array2<f32>> {
    let count = prop_oneof![4 => Just(0.0), 3 => (1..20u8).prop_map(f32::from), 1 => 0.1..500.0f32];
    (1..12usize, 1..12usize).prop_flat_map(move |shape| {
        prop::collection::vec(count.clone(), shape.0 * shape.1)
            .prop_map(move |it| Array2::from_shape_vec(shape, it).unwrap())
    })
}

fn indices(chosen: &[u32]) -> Vec<usize> {
    chosen.iter().map(|&it| it as usize).collect()
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn every_layout_gives_the_same_matrix(dense in counts()) {
        let matrix = Matrix::from_dense(dense.view())?;
        prop_assert_eq!(&matrix.to_dense()?, &dense);
        prop_assert_eq!(&Matrix::from_sprs(matrix.as_sprs())?, &matrix);
        prop_assert_eq!(&Matrix::from_sprs(matrix.as_sprs().to_csc().view())?, &matrix);
        prop_assert_eq!(Matrix::from_dense(dense.t())?, matrix.transpose());

        let backwards: Vec<u32> = (0..dense.ncols() as u32).rev().step_by(2).collect();
        prop_assert_eq!(matrix.select_genes(&backwards)?.to_dense()?, dense.select(Axis(1), &indices(&backwards)));
    }

    #[test]
    fn normalisation_follows_the_formula(dense in counts(), by_median: bool) {
        let sums = dense.mapv(f64::from).sum_axis(Axis(1));
        let mut totals: Vec<f64> = sums.iter().copied().filter(|&it| it > 0.0).collect();
        prop_assume!(!totals.is_empty());
        totals.sort_by(f64::total_cmp);
        let median = f64::midpoint(totals[(totals.len() - 1) / 2], totals[totals.len() / 2]);
        let (normalization, total) = if by_median { (Normalization::MedianTotal, median) } else { (Normalization::default(), 1e4) };

        let found = Expression::from_counts(Matrix::from_dense(dense.view())?, normalization)?.matrix().to_dense()?;
        for ((cell, gene), &count) in dense.indexed_iter() {
            let wanted = if count == 0.0 { 0.0 } else { (1.0 + total * f64::from(count) / sums[cell]).ln() };
            assert_relative_eq!(f64::from(found[[cell, gene]]), wanted, max_relative = 1e-6);
        }
    }

    #[test]
    fn the_filter_keeps_what_passes(dense in counts(), genes in 0..5usize, cells in 0..4usize, total in 0..40u16) {
        let detected = |line: ndarray::ArrayView1<'_, f32>| line.iter().filter(|&&it| it > 0.0).count();
        let passes = |&cell: &usize| detected(dense.row(cell)) >= genes && dense.row(cell).sum() >= f32::from(total);
        let kept_cells: Vec<usize> = (0..dense.nrows()).filter(passes).collect();
        let rest = dense.select(Axis(0), &kept_cells);
        let kept_genes: Vec<usize> = (0..dense.ncols()).filter(|&it| detected(rest.column(it)) >= cells).collect();

        let filter = Filter::default().min_genes(genes).min_cells(cells).min_counts(total.into());
        let kept = filter.apply(Matrix::from_dense(dense.view())?);
        prop_assert_eq!(kept.matrix, Matrix::from_dense(rest.select(Axis(1), &kept_genes).view())?);
        prop_assert_eq!((indices(&kept.cells), indices(&kept.genes)), (kept_cells, kept_genes));
    }
}

#[test]
fn untidy_rows_are_sorted_summed_and_rid_of_zeros() {
    let matrix =
        Matrix::from_csr(3, vec![0, 4], vec![2, 0, 2, 1], vec![1.0, 5.0, 2.0, 0.0]).unwrap();
    assert_eq!((matrix.genes(), matrix.values()), (&[0, 2][..], &[5.0, 3.0][..]));
}

#[test]
fn bad_values_are_named() {
    for bad in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
        let error = Matrix::from_dense(array![[1.0, 0.0], [bad, 2.0]].view()).unwrap_err();
        assert!(matches!(error, Error::Value { cell: 1, gene: 0, .. }));
    }
    let negative = Matrix::from_dense(array![[1.0, -1.0]].view()).unwrap();
    let error = Expression::from_counts(negative, Normalization::default()).unwrap_err();
    assert!(matches!(error, Error::Value { cell: 0, gene: 1, .. }));
}

#[test]
fn bad_structure_is_refused() {
    let build = |offsets, genes| Matrix::from_csr(2, offsets, genes, vec![1.0; 2]).unwrap_err();
    assert!(matches!(build(vec![0, 2], vec![0, 2]), Error::OutOfRange { index: 2, .. }));
    assert!(matches!(build(vec![0, 3, 2], vec![0, 1]), Error::Malformed(_)));
    assert!(matches!(build(vec![], vec![0, 1]), Error::Malformed(_)));
    assert!(matches!(AffinityGraph::from_edges(2, [(0, 1, -1.0)]), Err(Error::Weight { .. })));
    assert!(matches!(AffinityGraph::from_edges(2, [(0, 2, 1.0)]), Err(Error::OutOfRange { .. })));
}

#[test]
fn splitting_a_graph_keeps_the_edges_within_groups() {
    let graph =
        AffinityGraph::from_edges(5, [(0, 2, 1.0), (2, 4, 2.0), (0, 1, 3.0), (1, 3, 4.0)]).unwrap();
    let parts = graph.split(&[0, 1, 0, 1, 0]).unwrap();
    assert!(parts[0].edges().eq([(0, 1, 1.0), (1, 2, 2.0)]) && parts[1].edges().eq([(0, 1, 4.0)]));
    assert!(graph.split(&[0]).is_err() && graph.split(&[9; 5]).is_err());
}
