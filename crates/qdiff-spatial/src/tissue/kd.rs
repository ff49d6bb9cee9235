//! A k-d tree that is nothing but an order: each range is halved across its widest axis.

use rayon::prelude::*;

use super::{Point, squared_distance};

const LEAF: usize = 8;

/// Orders `items`, which index `points`. Returns the axis and the coordinate of each split, at the
/// place where its second half starts.
pub(super) fn arrange(items: &mut [u32], points: &[Point]) -> Vec<(usize, f64)> {
    let mut entries: Vec<_> = items.iter().map(|&item| (points[item as usize], item)).collect();
    let mut splits = vec![(0, 0.0); items.len()];
    halve(&mut entries, &mut splits);
    for (item, entry) in items.iter_mut().zip(entries) {
        *item = entry.1;
    }
    splits
}

fn halve(entries: &mut [(Point, u32)], splits: &mut [(usize, f64)]) {
    if entries.len() <= LEAF {
        return;
    }
    let extents = [0, 1, 2].map(|axis| {
        let along = || entries.iter().map(|entry| entry.0[axis]);
        along().fold(f64::MIN, f64::max) - along().fold(f64::MAX, f64::min)
    });
    let axis = (0..3).max_by(|&a, &b| extents[a].total_cmp(&extents[b])).unwrap_or(0);
    let middle = entries.len() / 2;
    entries.select_nth_unstable_by(middle, |a, b| a.0[axis].total_cmp(&b.0[axis]));
    splits[middle] = (axis, entries[middle].0[axis]);
    let (entries, splits) = (entries.split_at_mut(middle), splits.split_at_mut(middle));
    rayon::join(|| halve(entries.0, splits.0), || halve(entries.1, splits.1));
}

/// The pairs, lower first, in which one point is among the `k` nearest to the other.
pub(super) fn nearest_pairs(points: &[Point], k: usize) -> Vec<(u32, u32)> {
    let tree = Tree::new(points, (0..points.len() as u32).collect());
    let pairs_of = |&query: &u32| {
        let found = tree.nearest(query, k).into_iter();
        found.map(move |(_, other)| (query.min(other), query.max(other)))
    };
    let mut pairs: Vec<_> = tree.items.par_iter().flat_map_iter(pairs_of).collect();
    pairs.par_sort_unstable();
    pairs.dedup();
    pairs
}

/// Some of a list of points, arranged for search.
pub(crate) struct Tree<'a> {
    points: &'a [Point],
    items: Vec<u32>,
    splits: Vec<(usize, f64)>,
}

impl<'a> Tree<'a> {
    pub(crate) fn new(points: &'a [Point], mut items: Vec<u32>) -> Self {
        let splits = arrange(&mut items, points);
        Self { points, items, splits }
    }

    /// The `k` other items nearest to any point of the list, after their squared distances,
    /// nearest first.
    pub(crate) fn nearest(&self, query: u32, k: usize) -> Vec<(f64, u32)> {
        let k = k.min(self.items.len());
        let mut search = Search { points: self.points, query, k, found: Vec::with_capacity(k + 1) };
        if k > 0 {
            search.visit(&self.items, &self.splits);
        }
        search.found
    }
}

struct Search<'a> {
    points: &'a [Point],
    query: u32,
    k: usize,
    /// Squared distances and their points, nearest first.
    found: Vec<(f64, u32)>,
}

impl Search<'_> {
    fn admits(&self, squared_distance: f64) -> bool {
        self.found.get(self.k - 1).is_none_or(|last| squared_distance < last.0)
    }

    fn visit(&mut self, items: &[u32], splits: &[(usize, f64)]) {
        let centre = self.points[self.query as usize];
        if items.len() <= LEAF {
            for &item in items.iter().filter(|&&item| item != self.query) {
                let distance = squared_distance(centre, self.points[item as usize]);
                if self.admits(distance) {
                    let rank = self.found.partition_point(|it| it.0 <= distance);
                    self.found.insert(rank, (distance, item));
                    self.found.truncate(self.k);
                }
            }
            return;
        }
        let middle = items.len() / 2;
        let beyond = centre[splits[middle].0] - splits[middle].1;
        let (low, high) = (0..middle, middle..items.len());
        let (near, far) = if beyond < 0.0 { (low, high) } else { (high, low) };
        self.visit(&items[near.clone()], &splits[near]);
        if self.admits(beyond * beyond) {
            self.visit(&items[far.clone()], &splits[far]);
        }
    }
}
