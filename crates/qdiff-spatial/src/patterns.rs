mod tsne;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use qdiff_core::{AffinityGraph, Monitor, memory, random::DEFAULT_SEED};
use qdiff_graph::{Leiden, Partition};
use rayon::prelude::*;

use crate::{
    Result, SpatialGenes, TissueExpression,
    error::require,
    measured::{Column, Gene},
    scgco::{Gains, Mesh},
};

/// The most patches of tissue over which a gene is averaged.
const PATCHES: usize = 512;

/// The neighbours of a gene in the graph that is clustered, and in the map.
const CLUSTER_NEIGHBORS: usize = 15;
const MAP_NEIGHBORS: usize = 90;

/// The genes that are compared with all others in one product.
const BAND: usize = 64;

/// Another gene, and the correlation with it.
type Neighbor = (u32, f32);

/// Groups the significant genes by where they are expressed, and maps them with t-SNE (van der
/// Maaten and Hinton 2008), as in the scGCO paper's Fig. 2b.
///
/// Each gene is smoothed by the fine cuts of [`ScGco`](crate::ScGco) and averaged over up to 512
/// patches of tissue. [`Leiden`] clusters the graph that links each gene to the 15 that correlate
/// best with it. Clusters whose mean profiles are alike are then merged, so the number of patterns
/// need not be given.
///
/// ```
/// use qdiff_sim::{Layout, TissueSimulator};
/// use qdiff_spatial::{PatternSearch, ScGco, TissueExpression, TissueGraph};
///
/// let data = TissueSimulator::new(1500, 100).layout(Layout::Domains { count: 3 }).simulate()?;
/// let tissue = TissueGraph::default().build(data.coordinates.view())?;
/// let expression = TissueExpression::from_counts(&tissue, &data.counts)?;
/// let found = ScGco::default().fit(&expression)?;
///
/// let patterns = PatternSearch::default().fdr(0.001).fit(&expression, &found)?;
/// assert!(patterns.partition.n_clusters() >= 3);
/// assert_eq!(patterns.map.dim(), (patterns.genes.len(), 2));
/// # Ok::<(), qdiff_spatial::Error>(())
/// ```
///
/// # Cost
/// One smoothing of each significant gene, then time quadratic and memory linear in their number.
///
/// # Differences from the paper
/// Groups are found on the profiles themselves, and not on the map, whose distances mean little.
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct PatternSearch {
    fdr: f64,
    merge_above: f64,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// The patterns that [`PatternSearch`] found. All is empty if no gene is significant.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Patterns {
    /// The significant genes, ascending. The other lists over genes follow this one.
    pub genes: Vec<usize>,
    /// The pattern of each gene, numbered from the largest.
    pub partition: Partition,
    /// The correlation of each gene with the mean profile of its pattern.
    pub correlations: Vec<f32>,
    /// For each pattern, the gene of the matrix that correlates best with it.
    pub representatives: Vec<usize>,
    /// The t-SNE map: two coordinates for each gene.
    pub map: Array2<f32>,
    /// The Kullback-Leibler divergence that the map ended at.
    pub divergence: f64,
}

impl Default for PatternSearch {
    fn default() -> Self {
        Self { fdr: 0.05, merge_above: 0.8, seed: DEFAULT_SEED, monitor: Monitor::default() }
    }
}

impl PatternSearch {
    /// Sets the highest FDR of a gene that is grouped. The default is 0.05.
    pub fn fdr(self, fdr: f64) -> Self {
        Self { fdr, ..self }
    }

    /// Sets the correlation above which two patterns are one. The default is 0.8; 1 merges none.
    pub fn merge_above(self, merge_above: f64) -> Self {
        Self { merge_above, ..self }
    }

    /// Sets the seed of the clustering and the map.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Groups and maps the significant genes of `found`, which was fitted on `data`.
    ///
    /// # Errors
    /// If a setting is not from 0 to 1, `data` has another shape than was fitted, memory is short,
    /// or the monitor cancels.
    pub fn fit(&self, data: &TissueExpression<'_>, found: &SpatialGenes) -> Result<Patterns> {
        for (name, value) in [("the FDR", self.fdr), ("merge_above", self.merge_above)] {
            require((0.0..=1.0).contains(&value), name, value, "0 to 1")?;
        }
        found.check_fitted_on(data)?;
        let mut genes = found.significant(self.fdr);
        genes.sort_unstable();
        memory::ensure(genes.len() as u64, 10_000, "the patterns", "lower the FDR")?;

        let profiles = self.profiles(data, &genes)?;
        let neighbors = self.neighbors(profiles.view())?;
        let partition = self.cluster(profiles.view(), &neighbors)?;
        let centres = centres(profiles.view(), &partition);
        let members = profiles.outer_iter().zip(partition.labels());
        let correlations: Vec<f32> =
            members.map(|(profile, &own)| profile.dot(&centres.row(own as usize))).collect();
        let representative = |pattern: u32| {
            let members = (0..genes.len()).filter(|&gene| partition.labels()[gene] == pattern);
            Some(genes[members.max_by(|&a, &b| correlations[a].total_cmp(&correlations[b]))?])
        };
        let representatives =
            (0..partition.n_clusters() as u32).filter_map(representative).collect();
        let (map, divergence) = tsne::embed(&neighbors, self.seed, &self.monitor)?;
        Ok(Patterns { genes, partition, correlations, representatives, map, divergence })
    }

    /// A row of mean 0 and length 1 for each gene, so that products are correlations.
    fn profiles(&self, data: &TissueExpression<'_>, genes: &[usize]) -> Result<Array2<f32>> {
        let mesh = Mesh::new(data)?;
        let (n_cells, patches) = (data.cells.len(), PATCHES.min(data.cells.len()));
        let profile = |(gene, gains): &mut (Gene, Gains), (_, column): (usize, Column)| {
            gene.load(data, &column);
            gains.smooth(&mesh, gene);
            let means = Array1::from_shape_fn(patches, |patch| {
                let places = patch * n_cells / patches..(patch + 1) * n_cells / patches;
                ArrayView1::from(&gains.fields[0][places]).mean().unwrap_or(0.0)
            });
            self.monitor.advance(1)?;
            Ok(&means - means.mean().unwrap_or(0.0))
        };
        self.monitor.begin("Smoothing genes", genes.len() as u64);
        let mut rows: Vec<Array1<f32>> = Vec::with_capacity(genes.len());
        for block in data.blocks(genes) {
            let found = block.into_par_iter().map_init(Default::default, profile);
            rows.extend(found.collect::<Result<Vec<_>>>()?);
        }
        Ok(unit_rows(Array2::from_shape_fn((genes.len(), patches), |(gene, it)| rows[gene][it])))
    }

    /// For each gene, the others that correlate best with it, best first.
    fn neighbors(&self, profiles: ArrayView2<'_, f32>) -> Result<Vec<Vec<Neighbor>>> {
        let bands: Vec<_> = profiles.axis_chunks_iter(Axis(0), BAND).enumerate().collect();
        let best = |(gene, row): (usize, ArrayView1<'_, f32>)| {
            let others = (0..).zip(row.iter().copied()).filter(|it| it.0 as usize != gene);
            let mut others: Vec<Neighbor> = others.collect();
            others.sort_by(|a, b| b.1.total_cmp(&a.1));
            others[..others.len().min(MAP_NEIGHBORS)].to_vec()
        };
        let of_band = |(band, rows): (usize, ArrayView2<'_, f32>)| {
            self.monitor.advance(1)?;
            Ok((band * BAND..).zip(rows.dot(&profiles.t()).outer_iter()).map(best).collect())
        };
        self.monitor.begin("Comparing genes", bands.len() as u64);
        Ok(bands.into_par_iter().map(of_band).collect::<Result<Vec<Vec<_>>>>()?.concat())
    }

    fn cluster(&self, profiles: ArrayView2<'_, f32>, lists: &[Vec<Neighbor>]) -> Result<Partition> {
        // Cubing keeps a small pattern from being joined to whatever fills up its lists.
        let edges = (0..).zip(lists).flat_map(|(gene, list)| {
            list.iter().take(CLUSTER_NEIGHBORS).map(move |it| (gene, it.0, it.1.max(0.0).powi(3)))
        });
        let graph = AffinityGraph::from_edges(lists.len(), edges)?;
        let leiden = Leiden::default().seed(self.seed).monitor(self.monitor.clone());
        let mut partition = leiden.fit(&graph)?.partition;
        loop {
            let centres = centres(profiles, &partition);
            let likeness = centres.dot(&centres.t());
            let pairs = likeness.indexed_iter().filter(|((a, b), _)| a < b);
            let closest = pairs.max_by(|a, b| a.1.total_cmp(b.1));
            let is_alike = |value: f32| f64::from(value.min(1.0)) > self.merge_above;
            let Some(((kept, merged), _)) = closest.filter(|pair| is_alike(*pair.1)) else {
                return Ok(partition);
            };
            let relabel = |&label: &u32| if label as usize == merged { kept as u32 } else { label };
            partition =
                Partition::from_labels(&partition.labels().iter().map(relabel).collect::<Vec<_>>());
        }
    }
}

/// The mean profile of each pattern, at length 1.
fn centres(profiles: ArrayView2<'_, f32>, partition: &Partition) -> Array2<f32> {
    let mut sums = Array2::zeros((partition.n_clusters(), profiles.ncols()));
    for (profile, &pattern) in profiles.outer_iter().zip(partition.labels()) {
        sums.row_mut(pattern as usize).scaled_add(1.0, &profile);
    }
    unit_rows(sums)
}

fn unit_rows(mut rows: Array2<f32>) -> Array2<f32> {
    for mut row in rows.outer_iter_mut() {
        row /= row.dot(&row).sqrt().max(1e-12);
    }
    rows
}
