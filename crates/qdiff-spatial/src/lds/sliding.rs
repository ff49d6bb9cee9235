//! The default method, in which every cell has its own rexel. [`Lds`] describes its steps.

use ndarray::{Array2, Axis};
use qdiff_core::{
    Expression, Kernel, Search, memory,
    random::{Generator, generator},
};
use rayon::prelude::*;

use super::{
    Lds, Places, Trial,
    align::align,
    borders::redraw,
    consensus::Ballots,
    features::{beyond_depth, embed},
    neighborhoods::{Centre, Neighborhoods, best_size},
    result::Found,
    round::Round,
    search::{best, try_counts},
};
use crate::Result;

/// Rexels average away the noise that more landmarks would remove.
const LANDMARKS: usize = 1024;

const ROUNDS: u64 = 16;

/// The standard errors by which neighbours must be alike for a tissue to have domains.
const SIGNIFICANT: f64 = 4.0;

/// The pattern of depth is scaled down to this share of the rest. Cell types alone make one of a
/// few percent, which helps to draw domains. A technical gradient can rule faint ones.
const DEPTH_SHARE: f64 = 0.1;

/// A rexel is made in two passes, of these multiples of its size. The first is too narrow to blur a
/// border much, and shows the second where the borders are.
const PASSES: [f64; 2] = [0.6, 2.0];

pub(super) fn segment(
    settings: &Lds,
    kernel: Kernel,
    places: &Places<'_>,
    expression: &Expression,
) -> Result<Found> {
    let (monitor, n) = (&settings.monitor, places.cells.len());
    // The kernel draws from the first tasks of the seed, and the rounds from those after this one.
    let random = &mut generator(settings.seed, ROUNDS);
    let n_groups = n_groups(n, settings.n_domains);
    memory::ensure(n as u64, 1000 + 12 * n_groups as u64, "the segmentation", "use fewer cells")?;

    let mut features = features(settings, kernel, places, expression, random)?;
    let rexel_size = settings.rexel_size.unwrap_or_else(|| best_size(places, &features, random));
    let [narrow, wide] = PASSES.map(|factor| ((factor * rexel_size as f64) as usize).max(1));
    let mut neighbors = Neighborhoods::new(places, wide, Centre::LeftOut, monitor)?;
    let mut found = Found {
        labels: vec![0; n],
        confidence: vec![1.0; n],
        silhouette: 0.0,
        rexel_size,
        rexels: None,
        trials: Vec::new(),
    };
    let depth = |&cell: &u32| (expression.matrix().row(cell as usize).len() as f64).ln();
    let evidence = beyond_depth(&features, &places.cells.iter().map(depth).collect());
    let strength = pattern(&evidence, &neighbors);
    let counts = match settings.n_domains {
        _ if features.is_empty() => return Ok(found),
        None if strength.is_none() => return Ok(found),
        None => 2..=(2 * n_groups / 3).max(2),
        Some(n_domains) => n_domains..=n_domains,
    };
    if let Some(strength) = strength {
        let of_depth = &features - &evidence;
        let allowed = pattern(&of_depth, &neighbors).map_or(1.0, |it| DEPTH_SHARE * strength / it);
        features.scaled_add(allowed.min(1.0).sqrt() as f32 - 1.0, &of_depth);
    }

    let rough = Neighborhoods::new(places, narrow, Centre::Included, monitor)?.average(&features);
    neighbors.favor_alike(&rough);
    let rexels = neighbors.smooth(&rough);
    monitor.begin("Grouping rexels", ROUNDS);
    let round = |turn: u64| {
        let random = &mut generator(settings.seed, ROUNDS + 1 + turn);
        let round = Round::new(rexels.view(), rexel_size, n_groups, random, monitor)?;
        monitor.advance(1)?;
        Ok(round)
    };
    let rounds: Vec<Round> = (0..ROUNDS).into_par_iter().map(round).collect::<Result<_>>()?;

    found.trials = try_counts(counts, &rounds, (&rexels, &evidence), random, monitor)?;
    let chosen =
        if settings.n_domains.is_some() { found.trials.first() } else { best(&found.trials) };
    let Some(&Trial { n_domains, silhouette, .. }) = chosen else { return Ok(found) };

    let ballots = Ballots::cast(&rounds, rexels.view(), n_domains);
    let labels = redraw(&ballots.consensus(), &features, &neighbors, monitor)?;
    let shares = ballots.agreement(&labels).into_iter().zip(neighbors.agreement(&labels));
    let confidence = shares.map(|(rounds, neighbors)| rounds.midpoint(neighbors)).collect();
    Ok(Found { labels, confidence, silhouette, ..found })
}

fn features(
    settings: &Lds,
    mut kernel: Kernel,
    places: &Places<'_>,
    expression: &Expression,
    random: &mut Generator,
) -> Result<Array2<f32>> {
    if kernel.settings().landmarks.is_none() && kernel.settings().search != Search::Exact {
        kernel = kernel.landmarks(LANDMARKS);
    }
    let cells: Vec<usize> = places.cells.iter().map(|&cell| cell as usize).collect();
    let mut coordinates = kernel.coordinates(expression)?.select(Axis(0), &cells);
    if settings.align {
        align(&mut coordinates, &places.samples, random);
    }
    embed(&coordinates, kernel.settings().q, random, &settings.monitor)
}

/// The groups that a round starts from: a few to a domain, and more in a large tissue.
fn n_groups(n_cells: usize, n_domains: Option<usize>) -> usize {
    (n_cells.isqrt() / 4).clamp(32, 96).max(3 * n_domains.unwrap_or(0))
}

/// The numerator of Moran's statistic, if cells are more like their neighbours than chance allows.
fn pattern(features: &Array2<f32>, neighbors: &Neighborhoods) -> Option<f64> {
    let products = (neighbors.average(features) * features).sum_axis(Axis(1)).mapv(f64::from);
    // Each pair of cells is in two of the products, which doubles the variance of their sum.
    Some(products.sum()).filter(|&sum| sum > SIGNIFICANT * (2.0 * products.dot(&products)).sqrt())
}
