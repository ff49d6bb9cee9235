//! The shifts that move one batch onto a reference.

use ndarray::{Array1, Array2, Axis, Zip};

use super::{
    batches::tune, directions::Directions, kmeans::kmeans, mutual::mutual_partners,
    rank::squared_distance,
};
use crate::{linalg::product, random::Generator};

/// Matches and shifts are found in turn, since each improves the other.
const ROUNDS: usize = 8;

/// The first rounds move the batch as a whole, so that groups start from their own type.
const RIGID_ROUNDS: usize = 2;

const GROUP_SIZE: usize = 30;
const MIN_GROUPS: usize = 8;
const MAX_GROUPS: usize = 64;

/// How far a cell's membership reaches beyond its nearest group, over the scatter within groups.
const SOFTNESS: f32 = 0.2;

/// The batch's common shift weighs in a group's own as one match, plus this share of its cells.
const COMMON_WEIGHT: f32 = 0.05;

/// A shift for each of some overlapping groups of a batch's cells.
pub(super) struct Alignment {
    groups: Groups,
    /// Groups by dimensions.
    shifts: Array2<f32>,
}

struct Groups {
    centers: Array2<f32>,
    bandwidth: f32,
}

impl Alignment {
    /// Both must have cells.
    pub(super) fn fit(
        cells: &Array2<f32>,
        reference: &Array2<f32>,
        random: &mut Generator,
    ) -> Self {
        let groups = Groups::fit(cells, random);
        let members = groups.memberships(cells);
        let pull =
            (members.sum_axis(Axis(0)) * tune("CW", COMMON_WEIGHT) + 1.0).insert_axis(Axis(1));
        let middle = mean_row(reference);

        let mut common = Array1::zeros(cells.ncols());
        let mut shifts = Array2::zeros(groups.centers.dim());
        for round in 0..tune("R", ROUNDS as f32) as usize {
            let (partners, is_matched) =
                mutual_partners(&(cells + members.dot(&shifts)), reference);
            let matches = &members * &is_matched.insert_axis(Axis(1));
            let (mut weights, targets) = (matches.sum_axis(Axis(0)), matches.t().dot(&partners));
            let mut gaps = &targets - matches.t().dot(cells);

            // Two types that each lack a counterpart can be each other's nearest. But types that are
            // unrelated lie farther from each other than from the middle of all cells.
            let centers = &groups.centers + &common;
            let each = Zip::from(&mut weights).and(gaps.rows_mut()).and(targets.rows());
            each.and(centers.rows()).for_each(|weight, mut gap, target, center| {
                let target = &target / weight.max(f32::MIN_POSITIVE);
                if squared_distance(center, target.view())
                    >= squared_distance(center, middle.view())
                {
                    *weight = 0.0;
                    gap.fill(0.0);
                }
            });

            common = gaps.sum_axis(Axis(0)) / (weights.sum() + 1.0);
            if round < tune("G", RIGID_ROUNDS as f32) as usize {
                shifts.assign(&common);
            } else {
                shifts = (gaps + &pull * &common) / (weights.insert_axis(Axis(1)) + &pull);
            }
        }
        Self { groups, shifts }
    }

    /// What to add to these cells of the batch.
    pub(super) fn shifts(&self, cells: &Array2<f32>) -> Array2<f32> {
        product(self.groups.memberships(cells).view(), self.shifts.view())
    }
}

impl Groups {
    fn fit(cells: &Array2<f32>, random: &mut Generator) -> Self {
        let count = (cells.nrows() / GROUP_SIZE).clamp(MIN_GROUPS, MAX_GROUPS);
        let centered = cells - mean_row(cells);
        // Seen from this high, cells in one direction but at different distances are told apart.
        let height = (centered.pow2().sum() / cells.nrows() as f32).sqrt();
        let labels = kmeans(&Directions::of(&centered, height), count, random).1;
        let mut members = vec![Vec::new(); count];
        for (cell, label) in labels.into_iter().enumerate() {
            members[label as usize].push(cell);
        }
        members.retain(|it| !it.is_empty());

        let (mut centers, mut scatter) = (Array2::zeros((members.len(), cells.ncols())), 0.0);
        for (mut center, members) in centers.rows_mut().into_iter().zip(&members) {
            let members = cells.select(Axis(0), members);
            center.assign(&mean_row(&members));
            scatter += (members - &center).pow2().sum();
        }
        let bandwidth =
            (tune("BW", SOFTNESS) * scatter / cells.nrows() as f32).max(f32::MIN_POSITIVE);
        Self { centers, bandwidth }
    }

    /// Cells by groups: Gaussian weights that add up to 1 for each cell.
    fn memberships(&self, cells: &Array2<f32>) -> Array2<f32> {
        // Smaller weights would be subnormal in products, which is slow.
        const NEGLIGIBLE: f32 = -20.0;
        let lengths = self.centers.pow2().sum_axis(Axis(1));
        let mut weights = product(cells.view(), self.centers.t()) * 2.0 - lengths;
        for mut row in weights.rows_mut() {
            let nearest = row.fold(f32::NEG_INFINITY, |most, &it| most.max(it));
            row.mapv_inplace(|it| (it - nearest) / self.bandwidth);
            row.mapv_inplace(|it| if it > NEGLIGIBLE { it.exp() } else { 0.0 });
            row /= row.sum();
        }
        weights
    }
}

fn mean_row(rows: &Array2<f32>) -> Array1<f32> {
    rows.sum_axis(Axis(0)) / rows.nrows() as f32
}
