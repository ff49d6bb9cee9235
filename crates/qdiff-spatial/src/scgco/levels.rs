//! The score that each label stands for.
//!
//! A class's own mean will not do: in sparse counts the classes are "0" and "some", and a region
//! with twice the expression is still nearer to "0". Regions differ by what survives smoothing.

use super::histogram::{Histogram, moments};

/// Levels nearer than this, in standard deviations of the score, are one.
const SMALLEST_STEP: f64 = 0.3;

const ITERATIONS: usize = 20;

/// Up to `most` ascending levels for a smoothed gene, by k-means.
pub(super) fn fit(field: &[f32], most: usize) -> Vec<f32> {
    let bins = Histogram::new(field.iter().copied()).bins;
    let (low, high) = (bins[0].0, bins[bins.len() - 1].0);
    // Starting from the extremes gives a small hot spot a level of its own.
    let step = (high - low) / (most.max(2) - 1) as f64;
    let mut levels: Vec<f64> = (0..most.max(1)).map(|level| low + step * level as f64).collect();
    loop {
        for _ in 0..ITERATIONS {
            let nearest =
                |value: f64| levels.windows(2).filter(|it| it[0] + it[1] < 2.0 * value).count();
            let groups = bins.chunk_by(|a, b| nearest(a.0) == nearest(b.0));
            let means: Vec<f64> = groups.map(|group| moments(group).1).collect();
            if std::mem::replace(&mut levels, means) == levels {
                break;
            }
        }
        let gap = |upper: &usize| levels[*upper] - levels[upper - 1];
        let closest = (1..levels.len()).min_by(|a, b| gap(a).total_cmp(&gap(b)));
        match closest.filter(|upper| gap(upper) < SMALLEST_STEP) {
            Some(upper) => levels[upper - 1] = levels[upper - 1].midpoint(levels.remove(upper)),
            None => return levels.into_iter().map(|level| level as f32).collect(),
        }
    }
}
