//! Dividing a tissue into rexels, the paper's "region-level pixels".

use std::cmp::Reverse;

use ndarray::{Array2, Axis};
use qdiff_core::{
    Monitor,
    random::{DEFAULT_SEED, generator},
};
use qdiff_graph::{KMeans, Means};
use rand::Rng as _;
use rayon::prelude::*;

use crate::{
    Result, Tissue,
    error::{check_enough, require},
    tissue::{Point, Sites},
};

/// Divides a tissue into compact regions by k-means on its coordinates, in a plane or a volume.
///
/// Of several tries, the one whose smallest rexel is largest is kept. Samples share the rexels in
/// proportion to their cells, and no rexel spans two. Cells at one position stay together. Time is
/// in proportion to cells times rexels.
///
/// ```
/// use ndarray::array;
/// use qdiff_spatial::{Parcellation, TissueGraph};
///
/// let places = array![[0.0, 0.0], [90.0, 0.0], [0.0, 1.0], [90.0, 1.0]];
/// let rexels = Parcellation::new(2).fit(&TissueGraph::default().build(places.view())?)?;
/// assert_eq!(rexels.members, [[0, 2], [1, 3]]);
/// # Ok::<(), qdiff_spatial::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Parcellation {
    n_rexels: usize,
    tries: usize,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// The regions that a [`Parcellation`] made.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Rexels {
    /// The cells of each rexel, ascending, in the order of their first cells. None is empty.
    pub members: Vec<Vec<u32>>,
}

impl Parcellation {
    /// Starts with the number of rexels.
    pub fn new(n_rexels: usize) -> Self {
        Self { n_rexels, tries: 16, seed: DEFAULT_SEED, monitor: Monitor::default() }
    }

    /// Sets the number of tries. The default is 16.
    pub fn tries(self, tries: usize) -> Self {
        Self { tries, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of each try and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Divides the cells that have coordinates.
    ///
    /// # Errors
    /// If there are no tries, fewer rexels than samples or more than distinct positions, or the
    /// monitor cancels.
    pub fn fit(&self, tissue: &Tissue) -> Result<Rexels> {
        self.divide(&tissue.points, &tissue.samples)
    }

    /// Divides these cells of each sample.
    pub(crate) fn divide(&self, points: &[Point], samples: &[Vec<u32>]) -> Result<Rexels> {
        require(self.tries > 0, "the number of tries", 0.0, "1 or more")?;
        let quotas = self.apportion(points, samples)?;
        self.monitor
            .begin("Making rexels", (samples.len() as u64).saturating_mul(self.tries as u64));
        let mut members = Vec::new();
        for (cells, quota) in samples.iter().zip(quotas) {
            let places = standardize(points, cells);
            let attempt = |turn: usize| -> Result<(usize, Means)> {
                let seed = generator(self.seed, turn as u64).next_u64();
                let found =
                    KMeans::new(quota).seed(seed).monitor(&self.monitor).fit(places.view())?;
                self.monitor.advance(1)?;
                Ok((turn, found))
            };
            let merit = |(turn, found): &(usize, Means)| {
                (
                    found.centers.sizes.len(),
                    found.centers.sizes.iter().min().copied(),
                    Reverse(*turn),
                )
            };
            let better = |a, b| Ok(std::cmp::max_by_key(a, b, merit));
            let best = (0..self.tries).into_par_iter().map(attempt).try_reduce_with(better);
            let Some((_, best)) = best.transpose()? else { continue };

            let first = members.len();
            members.resize(first + best.centers.sizes.len(), Vec::new());
            for (&cell, label) in cells.iter().zip(best.labels) {
                members[first + label as usize].push(cell);
            }
        }
        for cells in &mut members {
            cells.sort_unstable();
        }
        members.sort_unstable();
        Ok(Rexels { members })
    }

    /// Gives each sample a rexel, and each further one to the sample whose rexels are largest.
    fn apportion(&self, points: &[Point], samples: &[Vec<u32>]) -> Result<Vec<usize>> {
        let positions = count_positions(points, samples);
        let (name, asked) = ("the number of rexels", self.n_rexels);
        require(asked >= samples.len().max(1), name, asked as f64, "at least one for each sample")?;
        check_enough((asked, "rexels"), (positions.iter().sum(), "distinct positions"))?;
        let mut quotas = vec![1; samples.len()];
        for _ in samples.len()..asked {
            let size = |sample: usize| samples[sample].len() as f64 / (quotas[sample] as f64 + 0.5);
            let open = (0..samples.len()).filter(|&sample| quotas[sample] < positions[sample]);
            if let Some(sample) = open.max_by(|&a, &b| size(a).total_cmp(&size(b))) {
                quotas[sample] += 1;
            }
        }
        Ok(quotas)
    }
}

/// The distinct positions in each sample, which bound its rexels.
pub(crate) fn count_positions(points: &[Point], samples: &[Vec<u32>]) -> Vec<usize> {
    samples.iter().map(|cells| Sites::new(cells, points).len()).collect()
}

/// The cells' places, moved and scaled so that single precision tells them apart.
fn standardize(points: &[Point], cells: &[u32]) -> Array2<f32> {
    let mut places =
        Array2::from_shape_fn((cells.len(), 3), |(at, axis)| points[cells[at] as usize][axis]);
    if let Some(mean) = places.mean_axis(Axis(0)) {
        places -= &mean;
    }
    let extent = places.fold(f64::MIN_POSITIVE, |extent, value| extent.max(value.abs()));
    places.mapv(|value| (value / extent) as f32)
}
