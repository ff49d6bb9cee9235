//! The NNDSVD start of Boutsidis and Gallopoulos, Pattern Recognition 41, 1350 (2008).

use ndarray::{Array2, ArrayViewMut1};
use qdiff_core::{
    linalg::{Operator as _, truncated_svd},
    random::Generator,
};

use super::sparse::Sparse;

/// Usages (cells by programs) and unit-length programs (genes by programs).
pub(super) struct Factors {
    pub(super) usages: Array2<f32>,
    pub(super) programs: Array2<f32>,
}

/// From each pair of singular vectors, the positive parts or the negative, whichever weigh more.
/// There are fewer than `rank` programs if the matrix's rank is lower.
pub(super) fn nndsvd(matrix: &Sparse<'_>, rank: usize, random: &mut Generator) -> Factors {
    let mut programs = truncated_svd(matrix, rank, random).right;
    let mut usages = matrix.apply(programs.view());
    for (usage, program) in usages.columns_mut().into_iter().zip(programs.columns_mut()) {
        keep_larger_parts(usage, program);
    }
    Factors { usages, programs }
}

fn keep_larger_parts(mut usage: ArrayViewMut1<'_, f32>, mut program: ArrayViewMut1<'_, f32>) {
    let length = |vector: &ArrayViewMut1<'_, f32>, sign: f32| {
        vector.iter().map(|&it| f64::from((sign * it).max(0.0)).powi(2)).sum::<f64>().sqrt() as f32
    };
    let weight = |sign| (length(&usage, sign) * length(&program, sign), length(&program, sign));
    let sign = if weight(1.0) >= weight(-1.0) { 1.0 } else { -1.0 };
    let length = length(&program, sign);
    usage.mapv_inplace(|it| (sign * it).max(0.0) * length);
    program.mapv_inplace(|it| (sign * it).max(0.0) / length);
}
