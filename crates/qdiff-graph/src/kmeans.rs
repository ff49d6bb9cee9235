//! Lloyd's k-means, from k-means++ seeds.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, aview1};
use qdiff_core::{
    Monitor,
    random::{DEFAULT_SEED, generator},
};
use rand::RngExt as _;
use rayon::prelude::*;

use crate::{Error, Result};

/// The points that one task compares with all centres.
const BAND: usize = 512;

/// Clusters points so as to lower the sum of their squared distances from their cluster's mean.
///
/// Centres are seeded by k-means++ (Arthur and Vassilvitskii 2007) and moved by Lloyd's iterations,
/// each of which takes time in proportion to points times clusters times dimensions. There are
/// fewer clusters than asked for if there are fewer distinct points.
///
/// ```
/// use qdiff_graph::KMeans;
///
/// let points = ndarray::array![[0.0], [1.0], [100.0], [101.0]];
/// let found = KMeans::new(2).fit(points.view())?;
/// assert!(found.labels[0] == found.labels[1] && found.labels[1] != found.labels[2]);
/// assert_eq!(found.centers.places[[found.labels[0] as usize, 0]], 0.5);
/// # Ok::<(), qdiff_graph::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct KMeans {
    n_clusters: usize,
    max_iterations: usize,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// The clusters that [`KMeans`] found.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Means {
    /// The mean and the size of each cluster. None is empty.
    pub centers: Centers,
    /// The cluster of each point.
    pub labels: Vec<u32>,
    /// Whether the last iteration moved no point.
    pub converged: bool,
}

/// The centres of clusters of points.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Centers {
    /// Clusters by dimensions.
    pub places: Array2<f32>,
    /// The number of points in each cluster.
    pub sizes: Vec<usize>,
}

impl KMeans {
    /// Starts with the number of clusters.
    pub fn new(n_clusters: usize) -> Self {
        Self { n_clusters, max_iterations: 100, seed: DEFAULT_SEED, monitor: Monitor::default() }
    }

    /// Sets the most iterations after the first assignment. The default is 100.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Sets the seed of the first centres.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that can cancel. It is told of no steps.
    pub fn monitor(self, monitor: &Monitor) -> Self {
        Self { monitor: monitor.uncounted(), ..self }
    }

    /// Clusters the rows of `points`.
    ///
    /// # Errors
    /// If no cluster is asked for, a value is not from -1e15 to 1e15, or the monitor cancels.
    pub fn fit(&self, points: ArrayView2<'_, f32>) -> Result<Means> {
        if self.n_clusters == 0 {
            let name = "the number of clusters";
            return Err(Error::Setting { name, value: 0.0, expected: "1 or more" });
        }
        if let Some(&value) = points.iter().find(|it| !(-1e15..=1e15).contains(*it)) {
            let expected = "a number from -1e15 to 1e15";
            return Err(Error::Setting { name: "a coordinate", value: value.into(), expected });
        }
        let mut labels = self.seed_labels(points)?;
        let (mut centers, mut converged) = (Centers::of(points, &mut labels), false);
        for _ in 0..self.max_iterations {
            self.monitor.advance(0)?;
            let nearest = centers.nearest(points);
            converged = nearest == labels;
            if converged {
                break;
            }
            labels = nearest;
            centers = Centers::of(points, &mut labels);
        }
        Ok(Means { centers, labels, converged })
    }

    /// Draws each seed with odds in proportion to its squared distance from those before it.
    fn seed_labels(&self, points: ArrayView2<'_, f32>) -> Result<Vec<u32>> {
        let (n, random) = (points.nrows(), &mut generator(self.seed, 0));
        let by_axis = points.t().as_standard_layout().into_owned();
        let (mut labels, mut gaps) = (vec![0; n], vec![f32::MAX; n]);
        for cluster in 0..self.n_clusters.min(n) as u32 {
            self.monitor.advance(0)?;
            let mut left =
                random.random::<f64>() * gaps.iter().copied().map(f64::from).sum::<f64>();
            let is_drawn = |&gap: &f32| {
                left -= f64::from(gap);
                left < 0.0
            };
            let Some(seed) = gaps.iter().position(is_drawn) else { break };
            let mut distances = Array1::<f32>::zeros(n);
            for axis in by_axis.rows() {
                let centre = axis[seed];
                distances.zip_mut_with(&axis, |sum, value| *sum += (value - centre).powi(2));
            }
            for ((label, gap), distance) in labels.iter_mut().zip(&mut gaps).zip(distances) {
                if distance < *gap {
                    (*label, *gap) = (cluster, distance);
                }
            }
        }
        Ok(labels)
    }
}

impl Centers {
    /// The means of the points that share a label. The labels are renumbered, in order, so as to
    /// leave out those that no point has.
    ///
    /// # Panics
    /// If there is not one label for each point.
    pub fn of(points: ArrayView2<'_, f32>, labels: &mut [u32]) -> Self {
        assert_eq!(points.nrows(), labels.len(), "expected one label for each point");
        let mut used = labels.to_vec();
        used.sort_unstable();
        used.dedup();
        let mut sums = Array2::<f64>::zeros((used.len(), points.ncols()));
        let mut sizes = vec![0; used.len()];
        for (point, label) in points.outer_iter().zip(labels) {
            let cluster = used.partition_point(|other| other < label);
            sums.row_mut(cluster).zip_mut_with(&point, |sum, &value| *sum += f64::from(value));
            sizes[cluster] += 1;
            *label = cluster as u32;
        }
        sums /= &aview1(&sizes).mapv(|size| size as f64).insert_axis(Axis(1));
        Self { places: sums.mapv(|mean| mean as f32), sizes }
    }

    /// The nearest centre to each row of `points`, and among equally near ones the first.
    ///
    /// # Panics
    /// If the points have other dimensions than the centres.
    pub fn nearest(&self, points: ArrayView2<'_, f32>) -> Vec<u32> {
        // About the centres' own mean, the products below lose least to cancellation.
        let origin = self.places.mean_axis(Axis(0)).unwrap_or(Array1::zeros(self.places.ncols()));
        let centers = &self.places - &origin;
        let halves = centers.map_axis(Axis(1), |center| center.dot(&center) / 2.0);
        let best = |products: ArrayView1<'_, f32>| {
            let costs = halves.iter().zip(products).map(|(half, product)| half - product);
            let lower = |best: (u32, f32), it: (u32, f32)| if it.1 < best.1 { it } else { best };
            (0..).zip(costs).fold((0, f32::INFINITY), lower).0
        };
        let assign = |band: ArrayView2<'_, f32>| -> Vec<u32> {
            (&band - &origin).dot(&centers.t()).outer_iter().map(best).collect()
        };
        let bands: Vec<_> = points.axis_chunks_iter(Axis(0), BAND).collect();
        bands.into_par_iter().flat_map_iter(assign).collect()
    }
}
