//! Spherical k-means, run just long enough to gather similar directions.

use rayon::prelude::*;

use super::directions::{Best, Direction, Directions, Shelf, normalize};
use crate::random::{Generator, sample};

const ITERATIONS: usize = 6;

/// The points per centre that the centres are fitted on, within a total that is always cheap.
const FITTED_PER_CENTER: usize = 32;
const ALWAYS_FITTED: usize = 8192;

/// Up to `k` centres, and the nearest of them to each point.
pub(super) fn kmeans(
    points: &Directions,
    k: usize,
    random: &mut Generator,
) -> (Vec<Direction>, Vec<u32>) {
    let mut draw = |from: &[Direction], count| -> Vec<Direction> {
        sample(from.len(), count, random).into_iter().map(|at| from[at as usize]).collect()
    };
    let fitted = draw(&points.0, ALWAYS_FITTED.max(FITTED_PER_CENTER * k));
    let mut centers = draw(&fitted, k);
    for _ in 0..ITERATIONS {
        let mut sums = vec![Direction::default(); centers.len()];
        for (point, center) in fitted.iter().zip(assign(&fitted, &centers)) {
            for (sum, value) in sums[center as usize].iter_mut().zip(point) {
                *sum += value;
            }
        }
        centers = sums.into_iter().map(normalize).collect();
    }
    let groups = assign(&points.0, &centers);
    (centers, groups)
}

fn assign(points: &[Direction], centers: &[Direction]) -> Vec<u32> {
    let shelf = Shelf::all(centers);
    let nearest = |best: &mut Best, point| {
        shelf.scan(point, best);
        best.drain().next().unwrap_or(0)
    };
    points.par_iter().with_min_len(512).map_init(|| Best::new(1), nearest).collect()
}
