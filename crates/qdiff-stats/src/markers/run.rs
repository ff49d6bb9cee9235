//! Testing every feature in every pool, and ranking the outcomes.

use qdiff_core::{Matrix, memory, random::generator};
use rayon::prelude::*;

use super::{
    Comparison, Groups, Marker, MarkerTest, Markers, Statistic,
    column::Column,
    columns::Columns,
    effect::Scale,
    groups::{Design, Pool},
    permutation::Permutations,
    rank_sum::Ranks,
};
use crate::{Result, benjamini_hochberg, probability::Probability};

/// A marker that still lacks its false discovery rate, and the p-value to compute that from.
type Outcome = (Marker, f64);

/// The outcomes of one comparison, in the order of the features.
struct Unranked {
    markers: Vec<Marker>,
    p_for_fdr: Vec<f64>,
}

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
        let mut comparisons = Vec::new();
        for pool in &pools {
            let job = Job { settings: self, pool, scale, earlier: comparisons.len() };
            comparisons.extend(job.compare(matrix)?);
        }
        Ok(Markers { comparisons, skipped_levels, n_unlabelled, fold_changes_withheld })
    }
}

fn ensure_memory(matrix: &Matrix, pools: &[Pool]) -> Result<()> {
    // At worst, one band holds all the outcomes of a pool while they are copied.
    let tested = pools.iter().map(|pool| pool.tested.len() as u64);
    let outcomes = tested.clone().sum::<u64>() + tested.max().unwrap_or(0);
    let per_feature = outcomes * size_of::<Outcome>() as u64;
    let results = per_feature.saturating_mul(matrix.n_genes() as u64);
    let bytes = results.saturating_add(Columns::bytes(matrix));
    Ok(memory::ensure(bytes, 1, "the marker test", "compare fewer groups, or keep fewer genes")?)
}

pub(crate) fn has_negative(matrix: &Matrix) -> bool {
    // Without an early exit this is vector code.
    let any = |values: &[f32]| values.iter().map(|&value| u32::from(value < 0.0)).sum::<u32>() > 0;
    matrix.values().par_chunks(1 << 16).any(any)
}

impl Job<'_> {
    fn compare(&self, matrix: &Matrix) -> Result<Vec<Comparison>> {
        let mut columns = Columns::new(matrix, &self.pool.cells);
        let empty = |_| Unranked {
            markers: Vec::with_capacity(matrix.n_genes()),
            p_for_fdr: Vec::with_capacity(matrix.n_genes()),
        };
        let mut groups: Vec<_> = self.pool.tested.iter().map(empty).collect();
        while let Some(band) = columns.next_band() {
            let test = |scratch: &mut Scratch, feature| {
                scratch.column.fill(self.pool.cells.len(), columns.pieces(feature));
                self.test(feature as u32, scratch)
            };
            let outcomes = band.into_par_iter().map_init(Scratch::default, test);
            let by_feature = outcomes.collect::<Result<Vec<_>>>()?;
            groups.par_iter_mut().enumerate().for_each(|(group, unranked)| {
                for outcomes in &by_feature {
                    unranked.markers.push(outcomes[group].0);
                    unranked.p_for_fdr.push(outcomes[group].1);
                }
            });
        }
        drop(columns);
        groups.into_par_iter().enumerate().map(|(group, it)| self.rank(group, &it)).collect()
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
            let (value, p) = match statistic {
                Statistic::RankSum => (rank_sum.z, Probability::normal_tails(rank_sum.z)),
                Statistic::EarthMover => {
                    let task = ((self.earlier + group) as u64) << 32 | u64::from(feature);
                    let most = self.settings.permutations;
                    let random = &mut generator(seed, task);
                    let (distance, log_p) =
                        permutations.test(group, size, most, random, monitor)?;
                    (distance, Probability::from_log(log_p))
                }
            };
            let is_guarded = guard_rare && statistic == Statistic::RankSum;
            let p_for_fdr = if is_guarded { rank_sum.guard(column, p.value) } else { p.value };

            let (means, shares) = ranks.means_and_shares(column, group, size);
            let overall = ranks.sum / column.n_cells() as f64;
            let fold_change = |scale: Scale| scale.log2_fold_change(means, overall, pseudocount);
            let marker = Marker {
                feature,
                statistic: value,
                p_value: p.value,
                log_p: p.log,
                fdr: 1.0,
                log2_fold_change: self.scale.map(|scale| fold_change(scale) as f32),
                auc: rank_sum.auc() as f32,
                mean: means[0] as f32,
                reference_mean: means[1] as f32,
                share: shares[0] as f32,
                reference_share: shares[1] as f32,
                is_up: rank_sum.auc() as f32 > 0.5,
            };
            outcomes.push((marker, p_for_fdr));
        }
        monitor.advance(1)?;
        Ok(outcomes)
    }

    fn rank(&self, group: usize, unranked: &Unranked) -> Result<Comparison> {
        let Unranked { markers, p_for_fdr } = unranked;
        let mut keys: Vec<_> = markers.iter().map(Marker::rank).collect();
        keys.sort_unstable();
        let order = keys.iter().map(|&key| key as u32 as usize);
        let p_values: Vec<_> = order.clone().map(|feature| p_for_fdr[feature]).collect();
        let finish = |(feature, fdr): (usize, f64)| Marker { fdr, ..markers[feature] };
        let Pool { level, reference, cells, tested, sizes } = self.pool;
        Ok(Comparison {
            level: *level,
            group: tested[group],
            reference: *reference,
            n_cells: sizes[group],
            n_reference: cells.len() - sizes[group],
            markers: order.zip(benjamini_hochberg(&p_values)?).map(finish).collect(),
        })
    }
}
