//! The shifts that move one batch onto a reference.

use std::iter::repeat_n;

use ndarray::{Array1, Array2, Axis, Zip};

use super::{
    directions::Directions, kmeans::kmeans, mutual::mutual_partners, rank::squared_distance,
};
use crate::{linalg::product, random::Generator};

/// Matches and shifts are found in turn, since each improves the other. Shifts go from coarse to
/// fine, so that a type has taken its counterpart before a related type is free to move there.
const ROUNDS: [(Extent, usize); 3] = [(Extent::Batch, 2), (Extent::Region, 3), (Extent::Group, 3)];

const GROUP_SIZE: usize = 30;
const MIN_GROUPS: usize = 8;
const MAX_GROUPS: usize = 64;

/// How far a cell's membership reaches beyond its nearest group, over the scatter within groups.
const SOFTNESS: f32 = 0.2;

/// How far a group's region reaches, over the scatter of the whole batch.
const REGION_REACH: f32 = 0.5;

/// The coarser shift weighs in a finer one as one match, plus this share of the finer one's cells.
const PULL_ON_REGION: f32 = 0.01;
const PULL_ON_GROUP: f32 = 0.25;

/// The logarithm of the least weight. Smaller ones would be subnormal in products, which is slow.
const NEGLIGIBLE: f32 = -20.0;

/// What moves as one.
#[derive(Clone, Copy)]
enum Extent {
    Batch,
    /// A group with the groups around it, such as all monocytes.
    Region,
    Group,
}

/// A shift for each of some overlapping groups of a batch's cells.
pub(super) struct Alignment {
    groups: Groups,
    /// Groups by dimensions.
    shifts: Array2<f32>,
}

struct Groups {
    centers: Array2<f32>,
    bandwidth: f32,
    /// Groups by groups: each one's weight in the other's region.
    regions: Array2<f32>,
}

/// For each group, the number of its matched cells and the sum of their gaps to the reference.
struct Matches {
    weights: Array1<f32>,
    gaps: Array2<f32>,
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
        let sizes = members.sum_axis(Axis(0));
        let on_region = groups.regions.dot(&sizes) * PULL_ON_REGION + 1.0;
        let on_group = sizes * PULL_ON_GROUP + 1.0;
        let middle = mean_row(reference);

        let mut common = Array2::zeros(groups.centers.dim());
        let mut shifts = common.clone();
        for extent in ROUNDS.into_iter().flat_map(|(extent, count)| repeat_n(extent, count)) {
            let (partners, is_matched) =
                mutual_partners(&(cells + members.dot(&shifts)), reference);
            let matched = &members * &is_matched.insert_axis(Axis(1));
            let targets = matched.t().dot(&partners);
            let gaps = &targets - matched.t().dot(cells);
            let mut matches = Matches { weights: matched.sum_axis(Axis(0)), gaps };
            matches.drop_unrelated(&(&groups.centers + &common), &targets, &middle);

            common.assign(&(matches.gaps.sum_axis(Axis(0)) / (matches.weights.sum() + 1.0)));
            let of_regions = matches.pooled(&groups.regions).shifts(&common, &on_region);
            shifts = match extent {
                Extent::Batch => common.clone(),
                Extent::Region => of_regions,
                Extent::Group => matches.shifts(&of_regions, &on_group),
            };
        }
        Self { groups, shifts }
    }

    /// What to add to these cells of the batch.
    pub(super) fn shifts(&self, cells: &Array2<f32>) -> Array2<f32> {
        product(self.groups.memberships(cells).view(), self.shifts.view())
    }
}

impl Matches {
    /// Two types that each lack a counterpart can be each other's nearest. But unrelated types lie
    /// farther from each other than from the `middle` of all cells. `targets` are sums of partners.
    fn drop_unrelated(
        &mut self,
        centers: &Array2<f32>,
        targets: &Array2<f32>,
        middle: &Array1<f32>,
    ) {
        let each = Zip::from(&mut self.weights).and(self.gaps.rows_mut()).and(targets.rows());
        each.and(centers.rows()).for_each(|weight, mut gap, target, center| {
            let target = &target / weight.max(f32::MIN_POSITIVE);
            if squared_distance(center, target.view()) >= squared_distance(center, middle.view()) {
                *weight = 0.0;
                gap.fill(0.0);
            }
        });
    }

    fn pooled(&self, shares: &Array2<f32>) -> Self {
        Self { weights: shares.dot(&self.weights), gaps: shares.dot(&self.gaps) }
    }

    /// The mean gaps, with the `coarser` shifts counted as `pull` more matches.
    fn shifts(&self, coarser: &Array2<f32>, pull: &Array1<f32>) -> Array2<f32> {
        let weights = (&self.weights + pull).insert_axis(Axis(1));
        (&self.gaps + coarser * &pull.view().insert_axis(Axis(1))) / weights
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
        let bandwidth = (SOFTNESS * scatter / cells.nrows() as f32).max(f32::MIN_POSITIVE);
        let reach = (REGION_REACH * height * height).max(f32::MIN_POSITIVE);
        let regions = Array2::from_shape_fn((members.len(), members.len()), |(a, b)| {
            weight(-squared_distance(centers.row(a), centers.row(b)) / reach)
        });
        Self { centers, bandwidth, regions }
    }

    /// Cells by groups: Gaussian weights that add up to 1 for each cell.
    fn memberships(&self, cells: &Array2<f32>) -> Array2<f32> {
        let lengths = self.centers.pow2().sum_axis(Axis(1));
        let mut weights = product(cells.view(), self.centers.t()) * 2.0 - lengths;
        for mut row in weights.rows_mut() {
            let nearest = row.fold(f32::NEG_INFINITY, |most, &it| most.max(it));
            row.mapv_inplace(|it| weight((it - nearest) / self.bandwidth));
            row /= row.sum();
        }
        weights
    }
}

fn weight(logarithm: f32) -> f32 {
    if logarithm > NEGLIGIBLE { logarithm.exp() } else { 0.0 }
}

fn mean_row(rows: &Array2<f32>) -> Array1<f32> {
    rows.sum_axis(Axis(0)) / rows.nrows() as f32
}
