//! From rounded separations to affinities that can be trusted.

use rayon::prelude::*;

use super::{Engine, Kernel};
use crate::{Metric, Result, neighbors::Neighbor, q};

/// A separation is recomputed if its rounding could move an affinity by more than this.
const TOLERANCE: f64 = 8e-4;

impl Kernel {
    /// A cell's outer bandwidth, from its neighbours in order. It is 0 if all are duplicates.
    pub(super) fn bandwidth_of(&self, neighbors: &[Neighbor]) -> f64 {
        let from_kth = neighbors.iter().skip(self.kth_of(neighbors.len()));
        self.bandwidth_from(from_kth.map(|it| it.separation))
    }

    fn kth_of(&self, n_others: usize) -> usize {
        self.settings.neighbors.min(n_others).saturating_sub(1)
    }

    /// From the `k`-th separation, followed by the larger ones in any order.
    fn bandwidth_from(&self, mut from_kth: impl Iterator<Item = f64>) -> f64 {
        let kth = from_kth.next().filter(|&it| it > 0.0);
        let beyond_duplicates = || from_kth.filter(|&it| it > 0.0).reduce(f64::min);
        self.settings.outer_bandwidth.or(kth).or_else(beyond_duplicates).unwrap_or(0.0)
    }

    /// Replaces one cell's separations from some others, in any order, by its affinities `K` to
    /// them. Its outer bandwidth reaches the `k`-th nearest of those others.
    ///
    /// This is [`Metric::affinity`] at one exponential an entry.
    ///
    /// ```
    /// use qdiff_core::{Kernel, Metric};
    ///
    /// let (metric, mut row) = (Metric::new(1.2, 1.0)?, [9.0, 0.0, 4.0]);
    /// Kernel::paper().neighbors(2).weigh(metric, &mut row);
    /// assert!(row[1] == 1.0 && (row[0] - metric.affinity(9.0, 4.0)).abs() < 1e-12);
    /// # Ok::<(), qdiff_core::Error>(())
    /// ```
    pub fn weigh(&self, metric: Metric, separations: &mut [f64]) {
        let (mut ranked, kth) = (separations.to_vec(), self.kth_of(separations.len()));
        if !ranked.is_empty() {
            ranked.select_nth_unstable_by(kth, f64::total_cmp);
        }
        let bandwidth = self.bandwidth_from(ranked.into_iter().skip(kth));
        let a = metric.q() - 1.0;
        let (at_bandwidth, power) = ((a * bandwidth).exp_m1(), a.recip());
        let is_whole = (power - power.round()).abs() < 1e-12 && power < 100.0;
        for entry in separations {
            let ratio = if *entry == 0.0 {
                0.0
            } else if a == 0.0 {
                *entry / bandwidth
            } else if at_bandwidth < 1e100 {
                (a * *entry).exp_m1() / at_bandwidth
            } else {
                (a * (*entry - bandwidth)).exp()
            };
            *entry = if is_whole {
                (1.0 + a * ratio).recip().powi(power.round() as i32)
            } else {
                q::exp(metric.q(), -ratio)
            };
        }
    }

    /// Recomputes the separations whose rounding could show in an affinity.
    pub(super) fn repair_for_weights(
        &self,
        engine: &Engine<'_>,
        cells: &[u32],
        lists: &mut [Vec<Neighbor>],
    ) -> Result<()> {
        let metric = engine.metric;
        repair(engine, cells, lists, |list, error| {
            let bandwidth = self.bandwidth_of(list);
            let of_bandwidth = metric.relative_error(bandwidth, error);
            let in_doubt =
                move |separation| of_bandwidth + metric.relative_error(separation, error);
            // An affinity K moves by at most √K (1 - K), or 0.39, times the relative error of D / ρ.
            let is_safe = list.first().is_none_or(|it| 0.39 * in_doubt(it.separation) <= TOLERANCE);
            move |_, separation| {
                !is_safe && {
                    let (doubt, affinity) =
                        (in_doubt(separation), metric.affinity(separation, bandwidth));
                    doubt > 0.1
                        || (separation - bandwidth).abs() <= 2.0 * error
                        || doubt * affinity.sqrt() * (1.0 - affinity) > TOLERANCE
                }
            }
        })
    }
}

/// Recomputes in double precision the entries that a test picks, and sorts their lists again.
///
/// `test_for` sees a sorted list and the most by which its entries can be off, and returns the
/// test of an entry's rank and separation.
pub(super) fn repair<Test: Fn(usize, f64) -> bool>(
    engine: &Engine<'_>,
    cells: &[u32],
    lists: &mut [Vec<Neighbor>],
    test_for: impl Fn(&[Neighbor], f64) -> Test + Sync,
) -> Result<()> {
    let pick = |(&cell, list): (&u32, &Vec<Neighbor>)| -> Vec<usize> {
        let is_picked = test_for(list, rounding_of(engine, cell, list));
        (0..list.len()).filter(|&rank| is_picked(rank, list[rank].separation)).collect()
    };
    let picked: Vec<_> = cells.par_iter().zip(&*lists).map(pick).collect();
    let mut pairs = Vec::new();
    for ((&cell, list), ranks) in cells.iter().zip(&*lists).zip(&picked) {
        pairs.extend(ranks.iter().map(|&rank| (cell, list[rank].cell)));
    }

    let mut exact = engine.pairwise.pairs(&pairs, &engine.monitor.uncounted())?.into_iter();
    for (list, ranks) in lists.iter_mut().zip(&picked).filter(|(_, ranks)| !ranks.is_empty()) {
        for (&rank, separation) in ranks.iter().zip(&mut exact) {
            list[rank].separation = separation;
        }
        list.sort_by_key(Neighbor::rank);
    }
    Ok(())
}

/// The most by which any separation in a cell's list can be off.
pub(super) fn rounding_of(engine: &Engine<'_>, cell: u32, list: &[Neighbor]) -> f64 {
    list.iter().map(|other| engine.rounding(cell, other.cell)).fold(0.0, f64::max)
}
