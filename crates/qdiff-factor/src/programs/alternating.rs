//! Alternating coordinate descent (HALS), with or without the graph penalty.
//!
//! Weighting each program's penalty by its squared length changes nothing at unit length, and
//! makes the objective blind to how scale is shared between a program and its usages. So the
//! programs can be solved for freely, with the penalty as a ridge, and normalised afterwards.

use std::mem::swap;

use ndarray::Array2;

use super::{
    block::Block, descent::Problems, iterate::Solver, penalty::Laplacian, sparse::Sparse,
    start::Factors,
};

/// A sweep costs far less than a product with the matrix, so each product serves several.
const SWEEPS: usize = 3;

#[derive(Clone)]
struct Point {
    usages: Block,
    programs: Block,
}

impl Point {
    /// Moves each program's length into its usages, and returns the programs' Gram matrix.
    fn normalize(&mut self, mut gram: Array2<f64>) -> Array2<f64> {
        let lengths: Vec<f32> = gram.diag().iter().map(|square| square.sqrt() as f32).collect();
        let inverse = |&length: &f32| if length > 0.0 { length.recip() } else { 0.0 };
        let inverses: Vec<f32> = lengths.iter().map(inverse).collect();
        self.programs.scale_columns(&inverses);
        // A program that has vanished keeps its usages, from which it can grow back.
        let kept = |&length: &f32| if length > 0.0 { length } else { 1.0 };
        self.usages.scale_columns(&lengths.iter().map(kept).collect::<Vec<_>>());
        for ((a, b), entry) in gram.indexed_iter_mut() {
            *entry *= f64::from(inverses[a]) * f64::from(inverses[b]);
        }
        gram
    }
}

pub(super) struct Alternating<'a> {
    matrix: &'a Sparse<'a>,
    squared_norm: f64,
    laplacian: Option<Laplacian<'a>>,
    current: Point,
    /// The point before the current one, until a proposal takes its place.
    other: Point,
    /// `X P'`.
    cell_scores: Block,
    /// `X' U`.
    gene_scores: Block,
}

impl<'a> Alternating<'a> {
    pub(super) fn new(
        matrix: &'a Sparse<'a>,
        squared_norm: f64,
        laplacian: Option<Laplacian<'a>>,
        start: Factors,
    ) -> Self {
        let usages = Block::from_array(start.usages.view());
        let programs = Block::from_array(start.programs.view());
        let (cell_scores, gene_scores) = (usages.clone(), programs.clone());
        let current = Point { usages, programs };
        let other = current.clone();
        Self { matrix, squared_norm, laplacian, current, other, cell_scores, gene_scores }
    }
}

impl Solver for Alternating<'_> {
    const TOLERANCE: f64 = 1e-5;

    fn propose(&mut self, momentum: f32) -> f64 {
        let next = &mut self.other;
        next.usages.extrapolate_through(&self.current.usages, momentum);
        next.programs.extrapolate_through(&self.current.programs, momentum);
        let gram = &next.normalize(next.programs.gram());

        self.matrix.multiply(&next.programs, &mut self.cell_scores);
        let targets = &self.cell_scores;
        match &self.laplacian {
            Some(laplacian) => laplacian.descend(gram, targets, &mut next.usages, momentum > 0.0),
            None => Problems { gram, targets, ridges: None }.descend(&mut next.usages, SWEEPS),
        }

        self.matrix.multiply_transposed(&next.usages, &mut self.gene_scores);
        let (mut gram, targets) = (next.usages.gram(), &self.gene_scores);
        if let Some(laplacian) = &self.laplacian {
            gram.diag_mut().scaled_add(1.0, &laplacian.roughness(&next.usages));
        }
        Problems { gram: &gram, targets, ridges: None }.descend(&mut next.programs, SWEEPS);

        let overlaps = next.programs.gram();
        let change = (gram * &overlaps).sum() - 2.0 * next.programs.dot(targets);
        next.normalize(overlaps);
        (self.squared_norm + change).max(0.0)
    }

    fn accept(&mut self) {
        swap(&mut self.current, &mut self.other);
    }

    fn finish(self) -> Factors {
        let Point { usages, programs } = self.current;
        Factors { usages: usages.to_array(), programs: programs.to_array() }
    }
}
