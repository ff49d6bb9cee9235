//! The graph penalty, and the usages that minimise the objective under it.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use ndarray::{Array1, Array2};
use qdiff_core::{AffinityGraph, Matrix};
use rayon::prelude::*;

use super::{
    block::{BAND, Block, LANES, Lanes, accumulate},
    descent::Problems,
    sparse::gather,
};

/// The passes over the graph for each pass over the expression matrix.
const PASSES: usize = 8;

/// A graph's Laplacian `Deg - A`, times a factor.
pub(super) struct Laplacian<'a> {
    graph: &'a AffinityGraph,
    weights: Vec<f32>,
    /// Twice each cell's degree, padded as a block's rows are.
    ridges: Vec<f32>,
}

impl<'a> Laplacian<'a> {
    /// Scales the mean degree of the cells that are not empty to `degree`. Empty cells lose their
    /// edges, which would give them usages and drag their neighbours' down.
    pub(super) fn new(graph: &'a AffinityGraph, matrix: &Matrix, degree: f64) -> Self {
        let is_filled: Vec<bool> = matrix.rows().map(|row| !row.is_empty()).collect();
        let mut weights = Vec::with_capacity(graph.weights().len());
        for (cell, &source) in is_filled.iter().enumerate() {
            let kept = |(to, weight)| if source && is_filled[to as usize] { weight } else { 0.0 };
            weights.extend(graph.neighbors(cell).map(kept));
        }
        let total: f64 = weights.iter().map(|&weight| f64::from(weight)).sum();
        if total > 0.0 {
            let factor = degree * is_filled.iter().filter(|&&it| it).count() as f64 / total;
            for weight in &mut weights {
                *weight = (f64::from(*weight) * factor) as f32;
            }
        }
        let ridge = |ends: &[usize]| 2.0 * weights[ends[0]..ends[1]].iter().sum::<f32>();
        let mut ridges: Vec<f32> = graph.offsets().windows(2).map(ridge).collect();
        ridges.resize(graph.n_cells().next_multiple_of(LANES), 0.0);
        Self { graph, weights, ridges }
    }

    #[inline(always)]
    fn edges(&self, cell: usize) -> (&[u32], &[f32]) {
        let entries = self.graph.offsets()[cell]..self.graph.offsets()[cell + 1];
        (&self.graph.targets()[entries.clone()], &self.weights[entries])
    }

    /// `u' (Deg - A) u` for each column `u`, summed from differences so that nothing cancels.
    pub(super) fn roughness(&self, usages: &Block) -> Array1<f64> {
        let of_panel = |panel: &Vec<Lanes>| {
            let of_band = |(band, rows): (usize, &[Lanes])| {
                let mut sums = [0.0; LANES];
                dispatch!(Level::new(), simd => for (own, cell) in rows.iter().zip(band * BAND..) {
                    let (own, mut sum) = (own.load(simd), f32x16::splat(simd, 0.0));
                    let (targets, weights) = self.edges(cell);
                    for (&target, &weight) in targets.iter().zip(weights) {
                        let difference = panel[target as usize].load(simd) - own;
                        sum = (difference * weight).mul_add(difference, sum);
                    }
                    accumulate(&mut sums, &Lanes(sum.to_array()));
                });
                sums
            };
            let bands = panel[..usages.n_rows].par_chunks(BAND).enumerate();
            let parts: Vec<_> = bands.map(of_band).collect();
            // Each edge was met from both ends.
            (0..LANES).map(move |lane| parts.iter().map(|part| part[lane]).sum::<f64>() / 2.0)
        };
        usages.panels.iter().flat_map(of_panel).take(usages.n_columns).collect()
    }

    /// Improves the usages of unit-length programs with Gram matrix `gram` and `scores = X P'`.
    ///
    /// As `2 Deg - (Deg - A)` is positive semi-definite, putting `2 Deg` in the Laplacian's place
    /// bounds the objective from above, and parts the cells. So each pass descends, in parallel.
    /// `is_bold` adds Nesterov's momentum, which is faster but can overshoot.
    pub(super) fn descend(
        &self,
        gram: &Array2<f64>,
        scores: &Block,
        usages: &mut Block,
        is_bold: bool,
    ) {
        let (mut targets, mut next) = (scores.clone(), usages.clone());
        for pass in 0..PASSES {
            let momentum = if is_bold { pass as f32 / (pass as f32 + 2.0) } else { 0.0 };
            next.extrapolate_through(usages, momentum);
            self.pull(scores, &next, &mut targets);
            Problems { gram, targets: &targets, ridges: Some(&self.ridges) }.descend(&mut next, 1);
            std::mem::swap(usages, &mut next);
        }
    }

    /// Sets `targets` to `scores + (Deg + A) usages`.
    fn pull(&self, scores: &Block, usages: &Block, targets: &mut Block) {
        let n_cells = usages.n_rows;
        for (at, targets) in targets.panels.iter_mut().enumerate() {
            let (scores, usages) = (&scores.panels[at], &usages.panels[at]);
            targets[..n_cells].par_chunks_mut(BAND).enumerate().for_each(|(band, rows)| {
                let rows = rows.iter_mut().zip(band * BAND..);
                dispatch!(Level::new(), simd => for (row, cell) in rows {
                    let (neighbors, weights) = self.edges(cell);
                    let others = gather(simd, neighbors, weights, usages) + scores[cell].load(simd);
                    row.store(usages[cell].load(simd).mul_add(self.ridges[cell] / 2.0, others));
                });
            });
        }
    }
}
