//! Testing every feature in every pool, and ranking the outcomes.

use std::ops::Range;

use qdiff_core::{Matrix, memory, random::generator};
use rayon::prelude::*;

use super::{
    Comparison, Groups, Marker, MarkerTest, Markers, Statistic,
    column::{Column, Entry},
    columns::{self, Columns},
    effect::Scale,
    groups::{Design, Pool},
    permutation::Permutations,
    rank_sum::Ranks,
};
use crate::{Result, benjamini_hochberg_log, probability};

/// A marker that still lacks its false discovery rate, and the log p-value to compute that from.
type Outcome = (Marker, f64);

/// What one thread reuses from feature to feature.
#[derive(Default)]
struct Scratch {
    column: Column,
    ranks: Ranks,
    permutations: Permutations,
}

/// The work on one pool.
struct Job<'a> {
    settings: &'a MarkerTest,
    pool: &'a Pool,
    /// `None` if fold changes are withheld.
    scale: Option<Scale>,
    /// The comparisons in earlier pools, so that each has random numbers of its own.
    earlier: usize,
}

impl MarkerTest {
    pub(super) fn run(&self, matrix: &Matrix, scale: Scale, groups: Groups<'_>) -> Result<Markers> {
        self.check()?;
        let Design { pools, skipped_levels, n_unlabelled } = groups.design(matrix.n_cells())?;
        ensure_memory(matrix, &pools)?;
        self.monitor.begin("testing markers", pools.len() as u64 * matrix.n_genes() as u64);

        let fold_changes_withheld = has_negative(matrix);
        let scale = (!fold_changes_withheld).then_some(scale);
        let bands = columns::bands(matrix);
        let mut comparisons = Vec::new();
        for pool in &pools {
            let job = Job { settings: self, pool, scale, earlier: comparisons.len() };
            comparisons.extend(job.compare(matrix, &bands)?);
        }
        Ok(Markers { comparisons, skipped_levels, n_unlabelled, fold_changes_withheld })
    }
}

fn ensure_memory(matrix: &Matrix, pools: &[Pool]) -> Result<()> {
    let tested = pools.iter().map(|pool| pool.tested.len() as u64);
    let per_feature = tested.clone().sum::<u64>() * size_of::<Marker>() as u64
        + tested.max().unwrap_or(0) * size_of::<Outcome>() as u64;
    let band = (columns::band_entries(matrix) * size_of::<Entry>()) as u64;
    let bytes = per_feature.saturating_mul(matrix.n_genes() as u64).saturating_add(band);
    Ok(memory::ensure(bytes, 1, "the marker test", "compare fewer groups, or keep fewer genes")?)
}

fn has_negative(matrix: &Matrix) -> bool {
    // Without an early exit this is vector code.
    let any = |values: &[f32]| values.iter().map(|&value| u32::from(value < 0.0)).sum::<u32>() > 0;
    matrix.values().par_chunks(1 << 16).any(any)
}

impl Job<'_> {
    fn compare(&self, matrix: &Matrix, bands: &[Range<usize>]) -> Result<Vec<Comparison>> {
        let mut columns = Columns::new(matrix, &self.pool.cells);
        let mut by_feature = Vec::with_capacity(matrix.n_genes());
        for band in bands {
            columns.advance(band);
            let test = |scratch: &mut Scratch, feature| {
                scratch.column.fill(self.pool.cells.len(), columns.pieces(feature));
                self.test(feature as u32, scratch)
            };
            let outcomes = band.clone().into_par_iter().map_init(Scratch::default, test);
            by_feature.extend(outcomes.collect::<Result<Vec<_>>>()?);
        }
        drop(columns);
        let groups = (0..self.pool.tested.len()).into_par_iter();
        groups.map(|group| self.rank(group, &by_feature)).collect()
    }

    /// The outcome for each tested group of the feature in the scratch column.
    fn test(&self, feature: u32, scratch: &mut Scratch) -> Result<Vec<Outcome>> {
        let Scratch { column, ranks, permutations } = scratch;
        let MarkerTest { statistic, guard_rare, pseudocount, seed, ref monitor, .. } =
            *self.settings;
        let sizes = &self.pool.sizes;
        ranks.fill(column, sizes.len());
        if statistic == Statistic::EarthMover {
            permutations.fill(column, sizes.len());
        }

        let mut outcomes = Vec::with_capacity(self.pool.tested.len());
        for (group, &size) in sizes[..self.pool.tested.len()].iter().enumerate() {
            let rank_sum = ranks.test(column, group, size);
            let (value, log_p) = match statistic {
                Statistic::RankSum => (rank_sum.z, probability::log_normal_tails(rank_sum.z)),
                Statistic::EarthMover => {
                    let task = ((self.earlier + group) as u64) << 32 | u64::from(feature);
                    let most = self.settings.permutations;
                    permutations.test(group, size, most, &mut generator(seed, task), monitor)?
                }
            };
            let is_guarded = guard_rare && statistic == Statistic::RankSum;
            let log_p_for_fdr = if is_guarded { rank_sum.guard(column, log_p) } else { log_p };

            let (means, shares) = ranks.means_and_shares(column, group, size);
            let overall = ranks.sum / column.n_cells() as f64;
            let fold_change = |scale: Scale| scale.log2_fold_change(means, overall, pseudocount);
            let marker = Marker {
                feature,
                statistic: value,
                p_value: probability::from_log(log_p),
                log_p,
                fdr: 1.0,
                log2_fold_change: self.scale.map(|scale| fold_change(scale) as f32),
                auc: rank_sum.auc() as f32,
                mean: means[0] as f32,
                reference_mean: means[1] as f32,
                share: shares[0] as f32,
                reference_share: shares[1] as f32,
            };
            outcomes.push((marker, log_p_for_fdr));
        }
        monitor.advance(1)?;
        Ok(outcomes)
    }

    fn rank(&self, group: usize, by_feature: &[Vec<Outcome>]) -> Result<Comparison> {
        let outcomes = by_feature.iter().map(|outcomes| &outcomes[group]);
        // The bits of a number that is not negative order as the number does.
        let descending = |value: f64| !value.abs().to_bits();
        let key = |it: &Marker| (descending(it.log_p), descending(it.statistic), it.feature);
        let (mut order, log_p): (Vec<_>, Vec<_>) =
            outcomes.map(|(marker, log_p)| (key(marker), *log_p)).unzip();
        order.sort_unstable();
        let log_fdr = benjamini_hochberg_log(&log_p)?;
        let finish = |(_, _, feature): (_, _, u32)| Marker {
            fdr: probability::from_log(log_fdr[feature as usize]),
            ..by_feature[feature as usize][group].0
        };
        let Pool { level, reference, cells, tested, sizes } = self.pool;
        Ok(Comparison {
            level: *level,
            group: tested[group],
            reference: *reference,
            n_cells: sizes[group],
            n_reference: cells.len() - sizes[group],
            markers: order.into_iter().map(finish).collect(),
        })
    }
}
