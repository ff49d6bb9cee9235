//! Exact nearest neighbours in few dimensions, by a k-d tree.

use ndarray::{ArrayView1, ArrayView2};

const LEAF: usize = 16;

/// A point that a search found.
#[derive(Clone, Copy)]
pub(super) struct Near {
    pub(super) point: u32,
    pub(super) square: f64,
}

/// A range of points is split at its middle one, so the tree needs no links.
pub(super) struct Tree {
    dimensions: usize,
    /// The points in the order of the tree.
    points: Vec<u32>,
    values: Vec<f32>,
    /// At each middle, the axis of the split.
    axes: Vec<usize>,
}

/// In double precision, where the square of any difference is finite.
pub(super) fn squared_distance<'a>(
    a: impl IntoIterator<Item = &'a f32>,
    b: impl IntoIterator<Item = &'a f32>,
) -> f64 {
    a.into_iter().zip(b).map(|(&a, &b)| (f64::from(a) - f64::from(b)).powi(2)).sum()
}

impl Tree {
    /// The coordinates must be finite, with at least one column.
    pub(super) fn new(coordinates: ArrayView2<'_, f32>) -> Self {
        let mut points: Vec<u32> = (0..coordinates.nrows() as u32).collect();
        let mut axes = vec![0; points.len()];
        arrange(coordinates, &mut points, &mut axes);
        let values = points.iter().flat_map(|&it| coordinates.row(it as usize)).copied().collect();
        Self { dimensions: coordinates.ncols(), points, values, axes }
    }

    /// The `count` nearest points, nearest first, but for the point `except`.
    pub(super) fn nearest(
        &self,
        query: ArrayView1<'_, f32>,
        count: usize,
        except: Option<usize>,
    ) -> Vec<Near> {
        let count = count.min(self.points.len());
        let (query, mut found) = (query.to_vec(), Vec::with_capacity(count + 1));
        let mut ranges = vec![(0..self.points.len(), 0.0)];
        let reach = |found: &[Near]| match found.last() {
            Some(farthest) if found.len() == count => farthest.square,
            _ => f64::INFINITY,
        };
        while let Some((mut range, bound)) = ranges.pop() {
            if bound >= reach(&found) {
                continue;
            }
            if range.len() > LEAF {
                let middle = range.start + range.len() / 2;
                let axis = self.axes[middle];
                let offset = f64::from(query[axis]) - f64::from(self.values_at(middle)[axis]);
                let (lower, upper) = (range.start..middle, middle + 1..range.end);
                let (near, far) = if offset < 0.0 { (lower, upper) } else { (upper, lower) };
                ranges.extend([(far, f64::max(bound, offset * offset)), (near, bound)]);
                range = middle..middle + 1;
            }
            for slot in range {
                let square = squared_distance(&query, self.values_at(slot));
                let near = Near { point: self.points[slot], square };
                if square < reach(&found) && except != Some(near.point as usize) {
                    found.insert(found.partition_point(|it| it.square <= square), near);
                    found.truncate(count);
                }
            }
        }
        found
    }

    fn values_at(&self, slot: usize) -> &[f32] {
        &self.values[slot * self.dimensions..][..self.dimensions]
    }
}

fn arrange(coordinates: ArrayView2<'_, f32>, points: &mut [u32], axes: &mut [usize]) {
    if points.len() <= LEAF {
        return;
    }
    let value = |point: u32, axis: usize| coordinates[[point as usize, axis]];
    let extent = |axis| {
        let values = points.iter().map(|&point| value(point, axis));
        values.clone().fold(f32::MIN, f32::max) - values.fold(f32::MAX, f32::min)
    };
    let extents = (0..coordinates.ncols()).map(|axis| (extent(axis), axis));
    let axis = extents.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |widest| widest.1);
    let middle = points.len() / 2;
    axes[middle] = axis;
    let (lower, _, upper) =
        points.select_nth_unstable_by(middle, |&a, &b| value(a, axis).total_cmp(&value(b, axis)));
    let (before, after) = axes.split_at_mut(middle);
    rayon::join(
        || arrange(coordinates, lower, before),
        || arrange(coordinates, upper, &mut after[1..]),
    );
}
