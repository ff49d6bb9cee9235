//! Scoring the numbers of domains.
//!
//! A good grouping has well separated rexels, rounds that agree, and support from the cells. The
//! silhouette would not do alone: it is high for one odd corner against the rest, and for the blobs
//! that overlapping rexels make out of noise.

use std::ops::RangeInclusive;

use ndarray::{Array2, Axis};
use qdiff_core::{
    Monitor,
    random::{Generator, sample},
};
use qdiff_stats::silhouettes;

use super::{
    Trial, consensus::Ballots, dense::squared_distances, gaussians::Gaussians, result::mean,
    round::Round,
};
use crate::Result;

/// The most cells on which groupings are scored.
const SCORED: usize = 2048;

/// The most cells that those are taken to speak for. More would magnify their noise into domains.
const REPRESENTED: usize = 4 * SCORED;

/// Scores each count in turn, until they are well past the best.
pub(super) fn try_counts(
    counts: RangeInclusive<usize>,
    rounds: &[Round],
    (rexels, features): (&Array2<f32>, &Array2<f32>),
    random: &mut Generator,
    monitor: &Monitor,
) -> Result<Vec<Trial>> {
    let n_cells = rexels.nrows();
    let rows: Vec<_> = sample(n_cells, SCORED, random).iter().map(|&it| it as usize).collect();
    let [rexels, features] = [rexels, features].map(|it| it.select(Axis(0), &rows));
    let distances = squared_distances(rexels.view(), rexels.view()).mapv_into(f32::sqrt);
    let gaussians = Gaussians::new(&features);
    // Each further mean gains 1/2 a dimension by chance, and must also pay Schwarz's penalty.
    let represented = n_cells.min(REPRESENTED) as f64;
    let penalty = represented.ln() * rows.len() as f64 / represented;
    let price = features.ncols() as f64 * f64::midpoint(1.0, penalty);

    monitor.begin("Scoring domains", 0);
    let mut trials = Vec::new();
    for n_domains in counts {
        let ballots = Ballots::cast(rounds, rexels.view(), n_domains);
        let labels = ballots.consensus();
        let votes: Vec<f64> = ballots.agreement(&labels).into_iter().map(f64::from).collect();
        let (silhouette, agreement) =
            (mean(&silhouettes(distances.view(), &labels)?), mean(&votes));
        let evidence = gaussians.gain(&labels).unwrap_or(0.0) - price * (n_domains - 1) as f64;
        // The root makes it a distance. Evidence keeps growing in a large tissue, and must not rule.
        let score =
            silhouette.max(0.0) * agreement * (evidence.max(0.0) / rows.len() as f64).sqrt();
        trials.push(Trial { n_domains, silhouette, agreement, score, leiden: None });
        monitor.advance(1)?;
        if n_domains >= 6 + 3 * best(&trials).map_or(1, |it| it.n_domains) / 2 {
            break;
        }
    }
    Ok(trials)
}

/// The trial with the highest score, unless none is better than a single domain.
pub(super) fn best(trials: &[Trial]) -> Option<&Trial> {
    trials.iter().filter(|it| it.score > 0.0).max_by(|a, b| a.score.total_cmp(&b.score))
}
