//! The result of a factorisation.

use ndarray::{Array2, ArrayView1, Axis};

use super::{
    block::Block,
    iterate::Run,
    penalty::Laplacian,
    sparse::{Sparse, empty_rows},
};

/// Gene programs, their usage in each cell, and how the fit went.
///
/// Programs are ordered by the length of their usages, largest first, and `X ≈ usages · weights`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Programs {
    /// `U`: cells by programs, in the units of the expression matrix.
    pub usages: Array2<f32>,
    /// `P`: programs by genes. Each row has unit length, unless the program is unused.
    pub weights: Array2<f32>,
    /// `|X - U P|²`, to within about 10⁻⁶ of `|X|²`.
    pub loss: f64,
    /// `1 - loss / |X|²`.
    pub explained: f64,
    /// The penalty at `λ = 1`, whatever `λ` was, if there was a graph. Lower is smoother.
    pub roughness: Option<f64>,
    /// The objective after each iteration. It falls strictly.
    pub objectives: Vec<f64>,
    /// Whether the stopping rule was met before the limit on iterations.
    pub converged: bool,
    /// The cells without any gene. Their usages are zero.
    pub empty_cells: Vec<u32>,
    /// The number of programs that no cell uses. They come last, and their weights are zero.
    pub unused_programs: usize,
}

impl Programs {
    /// `lambda` is the weight with which the roughness on `laplacian` entered the objective.
    pub(super) fn new(
        run: Run,
        matrix: &Sparse<'_>,
        squared_norm: f64,
        penalty: Option<(&Laplacian<'_>, f64)>,
    ) -> Self {
        let (mut usages, mut programs) = (run.factors.usages, run.factors.programs);
        let mut unused_programs = 0;
        for (mut usage, mut program) in usages.columns_mut().into_iter().zip(programs.columns_mut())
        {
            if usage.iter().all(|&it| it == 0.0) || program.iter().all(|&it| it == 0.0) {
                usage.fill(0.0);
                program.fill(0.0);
                unused_programs += 1;
            }
        }
        let block = Block::from_array(usages.view());
        let sizes = block.gram().into_diag();
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        order.sort_by(|&a, &b| sizes[b].total_cmp(&sizes[a]));

        let roughness = penalty.map(|(laplacian, _)| laplacian.roughness(&block).sum());
        let paid = penalty.zip(roughness).map_or(0.0, |((_, lambda), it)| lambda * it);
        let loss = run.objectives.last().map_or(squared_norm, |last| (last - paid).max(0.0));
        let squared_unit = f64::from(matrix.unit).powi(2);
        Self {
            usages: usages.select(Axis(1), &order).as_standard_layout().into_owned() * matrix.unit,
            weights: programs.t().select(Axis(0), &order),
            loss: loss * squared_unit,
            explained: 1.0 - loss / squared_norm,
            roughness: roughness.map(|it| it * squared_unit),
            objectives: run.objectives.iter().map(|it| it * squared_unit).collect(),
            converged: run.converged,
            empty_cells: empty_rows(matrix.matrix),
            unused_programs,
        }
    }

    /// The number of programs.
    pub fn rank(&self) -> usize {
        self.weights.nrows()
    }

    /// For each program, its `count` heaviest genes as `(gene, weight)`, heaviest first and ties
    /// by position. Genes of weight zero are left out.
    pub fn top_genes(&self, count: usize) -> Vec<Vec<(u32, f32)>> {
        self.weights.rows().into_iter().map(|program| heaviest(program, count)).collect()
    }
}

/// The `count` largest positive entries, descending.
pub(crate) fn heaviest<T: Copy + Into<f64>>(
    weights: ArrayView1<'_, T>,
    count: usize,
) -> Vec<(u32, T)> {
    let entries = (0..).zip(weights.iter().copied());
    let mut entries: Vec<(u32, T)> = entries.filter(|entry| entry.1.into() > 0.0).collect();
    entries.sort_by(|a, b| b.1.into().total_cmp(&a.1.into()));
    entries.truncate(count);
    entries
}
