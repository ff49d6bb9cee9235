mod flow;
mod gain;
mod histogram;
mod levels;
mod mesh;
mod mixture;
mod null;
mod result;
mod segments;
mod shards;

use std::sync::{Mutex, PoisonError};

use qdiff_core::{
    Monitor, Shard, memory,
    random::{DEFAULT_SEED, generator},
};
use qdiff_graph::AlphaExpansion;
use qdiff_stats::benjamini_hochberg;
use rayon::prelude::*;

pub use self::result::{GeneResult, Segment, Segmentation, SpatialGenes, Status};
use self::{
    flow::LANES,
    gain::{Evidence, Statistics},
    null::{Null, POOLS, SMALLEST_POOL, pool_of},
    segments::{LADDER, Segmenter},
};
pub(crate) use self::{gain::Gains, mesh::Mesh};
use crate::{
    Result, TissueExpression,
    error::require,
    measured::{BLOCK_ENTRIES, Column, Gene},
};

/// The fewest cells in which a gene must be detected.
const FEWEST_DETECTED: u32 = 3;

/// The statistic above which finer smoothings are tried. Below it they would only outline noise.
const CLEAR_EVIDENCE: f64 = 2.5;

/// Finds spatially variable genes by graph cuts: scGCO (Zhang, Feng and Wang 2018,
/// [doi:10.1101/491472](https://doi.org/10.1101/491472)), with a calibrated test.
///
/// A gene's scores `z` are its Pearson residuals from a constant share of each cell's depth, with
/// damped tails. A Gaussian mixture of 2 to 10 classes, chosen by BIC, bounds its number of labels.
/// Alpha-expansion gives each cell a label, of level `x`, so as to minimise
/// `Σ (zᵢ - xᵢ)² / 2 + λ Σ wᵢⱼ max(|xᵢ - xⱼ|, 1)`, over the cells and the links between different
/// labels. A cell's weights `w` add up to about 6. Segments are the connected pieces of one label.
///
/// The test takes the energy that the cuts gain over a flat labelling, when every level is allowed
/// and a step costs its height. It looks at a fine `λ`, at a coarse one, and at the coarse one's
/// peaks. Each gain is standardised by permutations among cells of one sample and like depth, and
/// the best is referred to the pooled permutations of genes that are about as sparse.
///
/// ```
/// use qdiff_sim::TissueSimulator;
/// use qdiff_spatial::{ScGco, TissueExpression, TissueGraph};
///
/// let data = TissueSimulator::new(2000, 60).fold(3.0).simulate()?;
/// let tissue = TissueGraph::default().build(data.coordinates.view())?;
/// let found = ScGco::default().fit(&TissueExpression::from_counts(&tissue, &data.counts)?)?;
///
/// let genes = found.significant(0.001);
/// assert!(genes.len() >= 6 && genes.iter().all(|&gene| data.is_spatial(gene)));
/// # Ok::<(), qdiff_spatial::Error>(())
/// ```
///
/// # Guarantees
/// One seed gives one answer at any thread count, and in any order of the genes. A gene that cannot
/// be tested gets a [`Status`] and stops no other.
///
/// # Cost
/// Time is about linear in cells times genes, and genes run in the caller's rayon pool. Memory is
/// about 250 bytes a cell for each thread, 8 kB a gene, and up to 128 MB for the genes in hand.
///
/// # Differences from the paper
/// - The paper's p-value is reported as [`GeneResult::poisson_score`]. Segments are chosen on the
///   data that it then scores, so it calls most genes even when coordinates are shuffled.
/// - Residuals are cut, and not log-normalised values, through which depth would show.
/// - The levels of the labels are fitted to the smoothed gene, and are not the classes' means.
/// - The smoothing is chosen for each gene: it is halved while that shortens the gene's description.
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct ScGco {
    smoothing: Option<f64>,
    permutations: Option<usize>,
    seed: u64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

impl Default for ScGco {
    fn default() -> Self {
        Self {
            smoothing: None,
            permutations: None,
            seed: DEFAULT_SEED,
            monitor: Monitor::default(),
        }
    }
}

/// One thread's room for a whole gene.
struct Worker<'a> {
    gene: Gene,
    gains: Gains,
    segmenter: Segmenter<'a>,
}

/// All that can be said of a gene alone.
struct Examined {
    gene: usize,
    result: GeneResult,
    evidence: Evidence,
}

/// The genes that are detected often enough to be cut.
fn candidates(data: &TissueExpression<'_>) -> Vec<usize> {
    (0..data.n_genes()).filter(|&gene| data.detected[gene] >= FEWEST_DETECTED).collect()
}

impl ScGco {
    /// Sets `λ` for the labels of all genes, from 0 to 100: higher gives fewer, rounder segments.
    /// By default each gene gets 0.8, 0.4 or 0.2. The p-values do not depend on it.
    pub fn smoothing(self, smoothing: f64) -> Self {
        Self { smoothing: Some(smoothing), ..self }
    }

    /// Sets the fewest permutations of each gene, from 31 to 1,000,000. The default is 255, or 127
    /// above 4,096 cells. A gene gets more if few others are about as sparse.
    pub fn permutations(self, permutations: usize) -> Self {
        Self { permutations: Some(permutations), ..self }
    }

    /// Sets the seed of the permutations.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets the hook that hears of each gene and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Tests and segments every gene.
    ///
    /// # Errors
    /// If a setting is out of range, fewer than 10 cells have coordinates and a neighbour, memory
    /// is short, or the monitor cancels.
    pub fn fit(&self, data: &TissueExpression<'_>) -> Result<SpatialGenes> {
        self.conclude(data, self.examine_share(data, Shard::WHOLE)?)
    }

    fn examine_share(&self, data: &TissueExpression<'_>, shard: Shard) -> Result<Vec<Examined>> {
        let n_cells = data.cells.len();
        let permutations = self.validate(data)?;
        let mesh = Mesh::new(data)?;
        let candidates = candidates(data);
        let pool = |gene: usize| pool_of(data.detected[gene], n_cells);
        let mut members = [0; POOLS];
        for &gene in &candidates {
            members[pool(gene)] += 1;
        }
        let batches = members.map(|genes: usize| {
            (permutations + 1).max(SMALLEST_POOL.div_ceil(genes.max(1))).div_ceil(LANES)
        });

        // Rayon would make new room for every piece of work. This makes it once for each thread.
        let idle = Mutex::new(Vec::new());
        let idle = || idle.lock().unwrap_or_else(PoisonError::into_inner);
        let examine = |(gene, column): (usize, Column)| {
            let spare = idle().pop();
            let mut worker = spare.map_or_else(|| self.worker(&mesh), Ok)?;
            worker.gene.load(data, &column);
            let (result, evidence) =
                self.examine((data, &mesh), &mut worker, batches[pool(gene)])?;
            idle().push(worker);
            self.monitor.advance(1)?;
            Ok(Examined { gene, result, evidence })
        };
        let (share, mut all): (Vec<_>, _) = (shard.take(candidates).collect(), Vec::new());
        self.monitor.begin("Cutting genes", share.len() as u64);
        for block in data.blocks(&share) {
            let found = block.into_par_iter().with_max_len(1).map(examine);
            all.extend(found.collect::<Result<Vec<_>>>()?);
        }
        Ok(all)
    }

    /// Refers each gene to the permutations of its pool.
    fn conclude(&self, data: &TissueExpression<'_>, all: Vec<Examined>) -> Result<SpatialGenes> {
        let n_cells = data.cells.len();
        let pool = |gene: usize| pool_of(data.detected[gene], n_cells);
        let sparse = |&cells: &u32| self.untested(Status::TooSparse, cells as usize);
        let mut genes: Vec<GeneResult> = data.detected.iter().map(sparse).collect();
        let mut pools: [Vec<Statistics>; POOLS] = Default::default();
        let mut tested = Vec::new();
        for Examined { gene, result, evidence } in all {
            genes[gene] = result;
            pools[pool(gene)].extend(evidence.null);
            tested.extend((result.status == Status::Tested).then_some((gene, evidence.observed)));
        }

        let nulls = pools.map(Null::new);
        for &(gene, observed) in &tested {
            genes[gene].log_p = nulls[pool(gene)].as_ref().map_or(0.0, |null| null.log_p(observed));
        }
        let p_values: Vec<f64> = tested.iter().map(|&(gene, _)| genes[gene].p_value()).collect();
        for (&(gene, _), fdr) in tested.iter().zip(benjamini_hochberg(&p_values)?) {
            genes[gene].fdr = fdr;
        }
        Ok(SpatialGenes { genes, n_cells, depths: data.depths() })
    }

    /// Returns the fewest permutations of a gene.
    fn validate(&self, data: &TissueExpression<'_>) -> Result<usize> {
        let smoothing = self.smoothing.unwrap_or(0.0);
        require((0.0..=100.0).contains(&smoothing), "the smoothing", smoothing, "0 to 100")?;
        let permutations =
            self.permutations.unwrap_or(if data.cells.len() > 4096 { 127 } else { 255 });
        let holds = (31..=1_000_000).contains(&permutations);
        require(holds, "the number of permutations", permutations as f64, "31 to 1000000")?;

        let (cells, genes) = (data.cells.len() as u64, data.n_genes() as u64);
        let threads = genes.min(rayon::current_num_threads() as u64);
        let each = AlphaExpansion::bytes(data.tissue.graph()) + 80 * cells;
        let block = (cells * genes).min(BLOCK_ENTRIES as u64);
        let bytes = threads * each + 160 * cells + 8 * block + 32 * genes * permutations as u64;
        memory::ensure(bytes, 1, "scGCO", "use fewer threads, cells or permutations")?;
        Ok(permutations)
    }

    fn worker<'a>(&self, mesh: &'a Mesh) -> Result<Worker<'a>> {
        let segmenter = Segmenter::new(mesh, &self.monitor)?;
        Ok(Worker { gene: Gene::default(), gains: Gains::default(), segmenter })
    }

    /// All that can be said of the loaded gene alone, and its permutations' statistics.
    fn examine(
        &self,
        on: (&TissueExpression<'_>, &Mesh),
        Worker { gene, gains, segmenter }: &mut Worker<'_>,
        batches: usize,
    ) -> Result<(GeneResult, Evidence)> {
        if gene.is_constant {
            return Ok((self.untested(Status::Constant, gene.detected), Evidence::default()));
        }
        let random = &mut generator(self.seed, gene.fingerprint);
        let evidence = gains.test(on, gene, batches, random, &self.monitor)?;
        let statistic = f64::from(evidence.observed.into_iter().fold(f32::MIN, f32::max));
        let searches = self.smoothing.is_none() && statistic > CLEAR_EVIDENCE;
        let finer = if searches { &LADDER[1..] } else { &[] };
        let found = segmenter.segment(gene, &gains.fields, (self.first_smoothing(), finer))?;
        let segments = || found.segments.iter();
        let result = GeneResult {
            statistic,
            effect: found.effect,
            poisson_score: segments().map(|it| it.poisson_score).fold(0.0, f64::max),
            n_classes: found.n_classes,
            n_labels: segments().map(|it| usize::from(it.label) + 1).fold(0, usize::max),
            n_segments: found.segments.len(),
            n_permutations: evidence.null.len(),
            ..GeneResult::untested(Status::Tested, gene.detected, found.smoothing)
        };
        Ok((result, evidence))
    }

    fn untested(&self, status: Status, n_detected: usize) -> GeneResult {
        GeneResult::untested(status, n_detected, self.first_smoothing())
    }

    fn first_smoothing(&self) -> f64 {
        self.smoothing.unwrap_or(LADDER[0])
    }
}
