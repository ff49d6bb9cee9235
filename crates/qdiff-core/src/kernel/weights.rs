//! From rounded separations to affinities that can be trusted.

use rayon::prelude::*;

use super::{Engine, Kernel};
use crate::{Result, neighbors::Neighbor};

/// A separation is recomputed if its rounding could move an affinity by more than this.
const TOLERANCE: f64 = 8e-4;

impl Kernel {
    /// A cell's outer bandwidth, from its neighbours in order. It is 0 if all are duplicates.
    pub(super) fn bandwidth_of(&self, neighbors: &[Neighbor]) -> f64 {
        let from_kth =
            neighbors.iter().skip(self.settings.neighbors.min(neighbors.len()).saturating_sub(1));
        let adaptive = || from_kth.map(|it| it.separation).find(|&it| it > 0.0).unwrap_or(0.0);
        self.settings.outer_bandwidth.unwrap_or_else(adaptive)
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
