//! One clustering of the rexels: many small groups by k-means, merged two at a time.

use ndarray::{Array2, ArrayView2, Axis};
use qdiff_core::{Monitor, random::Generator};
use qdiff_graph::{Centers, KMeans};
use rand::Rng as _;

use super::dense::draw;
use crate::Result;

/// A merge costs `MMD² h / (h + h₀)`, with `h = m n / (m + n)` for groups of `m` and `n` cells, and
/// `h₀` the cells in this many rexels. Ward's `MMD² h` would rather halve a wide domain along a faint
/// gradient than keep a thin one, and `MMD²` alone would spend the domains on a few odd rexels.
const SMALL_REXELS: f32 = 2.0;

/// The least share of the cells that `h₀` is, since a large tissue has larger oddities.
const SMALL_SHARE: f32 = 0.01;

/// The groups are only to be merged again, so k-means need not converge.
const ITERATIONS: usize = 20;

/// Lloyd's iterations after the merges. Many would lead back to the equal sizes that k-means likes.
const POLISHES: usize = 1;

/// The rexels that a round sees for each of its groups.
const FITTED_PER_GROUP: usize = 64;

pub(super) struct Round {
    rexels: Array2<f32>,
    /// The centres that are left after each merge, starting before the first.
    levels: Vec<Centers>,
}

impl Round {
    pub(super) fn new(
        rexels: ArrayView2<'_, f32>,
        rexel_size: usize,
        n_groups: usize,
        random: &mut Generator,
        monitor: &Monitor,
    ) -> Result<Self> {
        let small = (SMALL_REXELS * rexel_size as f32 / rexels.nrows() as f32).max(SMALL_SHARE);
        let rexels = draw(rexels, FITTED_PER_GROUP * n_groups, random);
        let kmeans = KMeans::new(n_groups).max_iterations(ITERATIONS).seed(random.next_u64());
        let groups = kmeans.monitor(monitor).fit(rexels.view())?.centers;
        Ok(Self { levels: merge_all(groups, small * rexels.nrows() as f32), rexels })
    }

    /// The centres of `n_domains` domains, or of as many as there are groups.
    pub(super) fn centers(&self, n_domains: usize) -> Centers {
        let mut centers = self.levels[self.levels.len().saturating_sub(n_domains)].clone();
        for _ in 0..POLISHES {
            centers = Centers::of(self.rexels.view(), &mut centers.nearest(self.rexels.view()));
        }
        centers
    }
}

fn merge_all(mut groups: Centers, small: f32) -> Vec<Centers> {
    let n = groups.sizes.len();
    let mut costs: Vec<Vec<f32>> =
        (0..n).map(|b| (0..b).map(|a| cost(&groups, a, b, small)).collect()).collect();
    let mut levels = vec![groups.clone()];
    while let Some((a, b)) = cheapest(&costs) {
        let share = groups.sizes[b] as f32 / (groups.sizes[a] + groups.sizes[b]) as f32;
        let step = (&groups.places.row(b) - &groups.places.row(a)) * share;
        groups.places.row_mut(a).scaled_add(1.0, &step);
        groups.sizes[a] += groups.sizes.remove(b);
        groups.places.remove_index(Axis(0), b);

        costs.remove(b);
        for row in &mut costs[b..] {
            row.remove(b);
        }
        for other in (0..costs.len()).filter(|&other| other != a) {
            costs[a.max(other)][a.min(other)] = cost(&groups, a, other, small);
        }
        levels.push(groups.clone());
    }
    levels
}

fn cost(groups: &Centers, a: usize, b: usize, small: f32) -> f32 {
    let pairs = groups.places.row(a).into_iter().zip(groups.places.row(b));
    let (m, n) = (groups.sizes[a] as f32, groups.sizes[b] as f32);
    let size = m * n / (m + n);
    pairs.map(|(x, y)| (x - y).powi(2)).sum::<f32>() * size / (size + small)
}

/// The column and the row of the least entry of a lower triangle.
fn cheapest(costs: &[Vec<f32>]) -> Option<(usize, usize)> {
    let rows = costs.iter().enumerate();
    let entries =
        rows.flat_map(|(b, row)| row.iter().enumerate().map(move |(a, cost)| (cost, a, b)));
    entries.min_by(|x, y| x.0.total_cmp(y.0)).map(|(_, a, b)| (a, b))
}
