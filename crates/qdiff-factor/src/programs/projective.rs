//! Projective NMF by accelerated projected gradient descent.
//!
//! With `W = P'` and `S = X'X`, the objective is `|X|² - 2 tr(W'SW) + tr(W'SW W'W)`.

use std::mem::swap;

use ndarray::{Array2, Zip};
use qdiff_core::linalg::{Operator as _, product};

use super::{block::Block, iterate::Solver, sparse::Sparse, start::Factors};

/// The times that a step is halved before it counts as lost in rounding.
const HALVINGS: usize = 20;

/// Each step first tries to be this much longer than the last.
const GROWTH: f32 = 1.1;

#[derive(Clone)]
struct Point {
    /// `W`.
    programs: Array2<f32>,
    /// `X W`.
    usages: Array2<f32>,
    /// `S W`.
    images: Array2<f32>,
}

pub(super) struct Projective<'a> {
    matrix: &'a Sparse<'a>,
    squared_norm: f64,
    step: f32,
    current: Point,
    /// The point before the current one, until a proposal takes its place.
    other: Point,
}

impl<'a> Projective<'a> {
    pub(super) fn new(matrix: &'a Sparse<'a>, squared_norm: f64, start: Factors) -> Self {
        // The best common length for the start's programs.
        let usages = matrix.apply(start.programs.view());
        let moments = gram(&usages);
        let length = (moments.diag().sum() / (moments * gram(&start.programs)).sum()).sqrt() as f32;
        let (programs, usages) = (start.programs * length, usages * length);
        let current = Point { images: matrix.apply_transposed(usages.view()), programs, usages };
        let step = squared_norm.recip() as f32;
        Self { matrix, squared_norm, step, other: current.clone(), current }
    }

    /// The objective, given `W'SW` and `W'W`.
    fn objective(&self, moments: &Array2<f64>, overlaps: &Array2<f64>) -> f64 {
        (self.squared_norm - 2.0 * moments.diag().sum() + (moments * overlaps).sum()).max(0.0)
    }
}

impl Solver for Projective<'_> {
    const TOLERANCE: f64 = 1e-7;

    fn propose(&mut self, momentum: f32) -> f64 {
        // All three parts are linear in W, so looking ahead takes no product with the matrix.
        let ahead = |now: &Array2<f32>, before: &Array2<f32>| {
            Zip::from(now).and(before).map_collect(|now, before| now + momentum * (now - before))
        };
        let from = ahead(&self.current.programs, &self.other.programs);
        let images = ahead(&self.current.images, &self.other.images);
        let moments = gram(&ahead(&self.current.usages, &self.other.usages));
        let mut overlaps = gram(&from);
        let level = self.objective(&moments, &overlaps);
        overlaps.diag_mut().mapv_inplace(|square| square - 2.0);
        let times = |tall: &Array2<f32>, small: Array2<f64>| {
            product(tall.view(), small.mapv(|it| 2.0 * it as f32).view())
        };
        let gradient = times(&from, moments) + times(&images, overlaps);

        self.step *= GROWTH;
        let mut objective = level;
        for _ in 0..HALVINGS {
            let (step, mut promised) = (self.step, level);
            let entries = Zip::from(&mut self.other.programs).and(&from).and(&gradient);
            entries.for_each(|to, &from, &slope| {
                *to = (from - step * slope).max(0.0);
                let change = *to - from;
                promised += f64::from(change * (slope + change * (0.5 / step)));
            });
            self.other.usages = self.matrix.apply(self.other.programs.view());
            objective = self.objective(&gram(&self.other.usages), &gram(&self.other.programs));
            if objective <= promised.max(0.0) + 1e-7 * self.squared_norm {
                break;
            }
            self.step /= 2.0;
        }
        objective
    }

    fn accept(&mut self) {
        self.other.images = self.matrix.apply_transposed(self.other.usages.view());
        swap(&mut self.current, &mut self.other);
    }

    fn finish(self) -> Factors {
        let Point { programs, usages, .. } = self.current;
        let lengths = gram(&programs).diag().mapv(|square| square.sqrt() as f32);
        let divisors = lengths.mapv(|length| length.max(f32::MIN_POSITIVE));
        Factors { usages: usages * &lengths, programs: programs / &divisors }
    }
}

fn gram(tall: &Array2<f32>) -> Array2<f64> {
    Block::from_array(tall.view()).gram()
}
