//! The sums that one comparison rests on, and whether they come in pairs.

use std::collections::BTreeMap;

use ndarray::Array2;
use rayon::prelude::*;

use super::{Sums, Verdict, Verdicts, sums::saturate};
use crate::{Marker, probability::Probability};

/// The design of one comparison.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Replication {
    /// The level, if cells were compared within levels.
    pub level: Option<u32>,
    /// The code of the group.
    pub group: u32,
    /// The number of replicates that count for the group, and for its reference.
    pub replicates: [usize; 2],
    /// Whether each replicate is its own control.
    pub is_paired: bool,
    /// The sums left out, for too few cells or for lack of a partner.
    pub n_left_out: usize,
}

impl Replication {
    pub(super) fn fewest(&self) -> usize {
        self.replicates[0].min(self.replicates[1])
    }
}

/// The group's sums, then the reference's. If they are paired, both are in the same order.
pub(super) struct Contrast {
    pub(super) replication: Replication,
    /// Features by sums.
    pub(super) values: Array2<f32>,
    pub(super) n_cells: Vec<usize>,
    /// Features by sides: the cells above zero.
    detected: Array2<u32>,
}

impl Contrast {
    /// Sets `group` against all other sums of its level.
    pub(super) fn new(sums: &Sums, level: Option<u32>, group: u32, min_cells: usize) -> Self {
        let mut sides: [BTreeMap<u32, Vec<usize>>; 2] = Default::default();
        for (row, sum) in sums.rows.iter().enumerate().filter(|it| it.1.level == level) {
            sides[usize::from(sum.group != group)].entry(sum.replicate).or_default().push(row);
        }
        let n_sums = sides[0].len() + sides[1].len();
        let cells_in = |rows: &Vec<usize>| rows.iter().map(|&row| sums.rows[row].n_cells).sum();
        for side in &mut sides {
            side.retain(|_, rows| min_cells <= cells_in(rows));
        }
        let on_both: Vec<u32> =
            sides[0].keys().copied().filter(|it| sides[1].contains_key(it)).collect();
        let is_paired = on_both.len() >= 2.max(sides[0].len().min(sides[1].len()).div_ceil(2));
        for side in sides.iter_mut().filter(|_| is_paired) {
            side.retain(|replicate, _| on_both.binary_search(replicate).is_ok());
        }

        let replicates = sides.each_ref().map(BTreeMap::len);
        let kept: Vec<_> = sides.iter().flat_map(BTreeMap::values).collect();
        let n_features = sums.values.ncols();
        let mut values = Array2::zeros((n_features, kept.len()));
        let mut detected = Array2::zeros((n_features, 2));
        for (at, rows) in kept.iter().enumerate() {
            let side = usize::from(at >= replicates[0]);
            for &row in *rows {
                let add = |sum: &mut f32, value: &f32| *sum = saturate(*sum + value);
                values.column_mut(at).zip_mut_with(&sums.values.row(row), add);
                detected.column_mut(side).zip_mut_with(&sums.detected.row(row), |a, b| *a += b);
            }
        }
        let n_left_out = n_sums - kept.len();
        let replication = Replication { level, group, replicates, is_paired, n_left_out };
        Self { replication, values, n_cells: kept.into_iter().map(cells_in).collect(), detected }
    }

    /// Splits a value for each sum into the group's and the reference's.
    pub(super) fn sides<'a, T>(&self, values: &'a [T]) -> [&'a [T]; 2] {
        values.split_at(self.replication.replicates[0]).into()
    }

    pub(super) fn cells_per_side(&self) -> [usize; 2] {
        self.sides(&self.n_cells).map(|side| side.iter().sum())
    }

    /// One feature's sums, each over its unit.
    pub(super) fn scaled(&self, feature: usize, units: &[f64]) -> Vec<f64> {
        let sums = self.values.row(feature);
        sums.iter().zip(units).map(|(&sum, unit)| f64::from(sum) / unit).collect()
    }

    /// A marker for each feature, in order, that lacks only its false discovery rate.
    pub(super) fn describe(&self, verdicts: &Verdicts) -> Vec<Marker> {
        let cells = self.cells_per_side();
        let marker = |(feature, verdict): (usize, &Verdict)| {
            let values = self.scaled(feature, &verdicts.units);
            let [group, reference] = self.sides(&values);
            let share = |side: usize| self.detected[[feature, side]] as f32 / cells[side] as f32;
            Marker {
                feature: feature as u32,
                statistic: verdict.t,
                p_value: Probability::from_log(verdict.log_p).value,
                log_p: verdict.log_p,
                fdr: 1.0,
                log2_fold_change: verdict.log2_fold_change.map(|it| it as f32),
                auc: auc(group, reference),
                mean: mean(group) as f32,
                reference_mean: mean(reference) as f32,
                share: share(0),
                reference_share: share(1),
                is_up: verdict.t > 0.0,
            }
        };
        verdicts.of_features.par_iter().enumerate().map(marker).collect()
    }
}

pub(super) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn auc(group: &[f64], reference: &[f64]) -> f32 {
    let mut sorted = reference.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let halves = |value: &f64| {
        sorted.partition_point(|it| it < value) + sorted.partition_point(|it| it <= value)
    };
    group.iter().map(halves).sum::<usize>() as f32 / (2 * group.len() * reference.len()) as f32
}
