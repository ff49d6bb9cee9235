//! Exact neighbours and the paper's graph.
//!
//! The back end shortlists each cell's nearest. Where a shortlist proves too short, that cell is
//! compared with all others again.

use rayon::prelude::*;

use super::{
    Engine, Kernel, shards,
    weights::{repair, rounding_of},
};
use crate::{
    Neighbors, Result,
    cell_graph::{Link, Links},
    memory,
    neighbors::Neighbor,
};

/// Smaller affinities are left out of the graph.
const MIN_AFFINITY: f64 = 1e-6;

/// The cells from which the size, or the dropped weight, of all long rows is estimated.
const SAMPLE: usize = 64;

/// The entries of a dense block that is made only to be thinned out.
const BLOCK_ENTRIES: usize = 1 << 23;

pub(super) fn nearest(engine: &Engine<'_>, k: usize) -> Result<Neighbors> {
    let k = k.min(engine.n_cells().saturating_sub(1));
    let settle_order = |cells: &[u32], lists: &mut [Vec<Neighbor>]| {
        repair(engine, cells, lists, |list, error| {
            let separations: Vec<f64> = list.iter().map(|it| it.separation).collect();
            move |rank, separation| {
                let adjacent = [rank.wrapping_sub(1), rank + 1].map(|at| separations.get(at));
                let is_tied = |other: &f64| (other - separation).abs() <= 2.0 * error;
                error > 1e-4 * separation || adjacent.into_iter().flatten().any(is_tied)
            }
        })
    };
    let kth = |list: &[Neighbor]| list[..k].last().map_or(0.0, |it| it.separation);

    let (cells, mut lists) = shortlists(engine, k + 4)?;
    settle_order(&cells, &mut lists)?;
    for cells in too_short(engine, &lists, kth).chunks(rows_per_block(engine)) {
        let mut full = rows_within(engine, cells, k, |kth, _| kth)?;
        settle_order(cells, &mut full)?;
        for (&cell, list) in cells.iter().zip(full) {
            lists[cell as usize] = list[..k].to_vec();
        }
    }
    Ok(Neighbors::from_lists(&lists, k))
}

pub(super) fn link(kernel: &Kernel, engine: &Engine<'_>) -> Result<Links> {
    let (metric, k) =
        (engine.metric, kernel.settings.neighbors.min(engine.n_cells().saturating_sub(1)));
    let reach = |list: &[Neighbor]| metric.reach(MIN_AFFINITY, kernel.bandwidth_of(list));
    let weigh = |list: &Vec<Neighbor>| -> Vec<Link> {
        let (bandwidth, reach) = (kernel.bandwidth_of(list), reach(list));
        let kept = list.partition_point(|it| it.separation <= reach).max(k);
        let weight = |separation| {
            if separation <= reach { metric.affinity(separation, bandwidth) } else { 0.0 }
        };
        list[..kept].iter().map(|it| Link::new(*it, weight(it.separation))).collect()
    };
    let full_rows = |cells: &[u32]| -> Result<Vec<Vec<Link>>> {
        let mut lists = rows_within(engine, cells, k, |kth, nearest_distinct| {
            metric.reach(
                MIN_AFFINITY,
                kernel.settings.outer_bandwidth.unwrap_or(kth.max(nearest_distinct)),
            )
        })?;
        kernel.repair_for_weights(engine, cells, &mut lists)?;
        Ok(lists.par_iter().map(weigh).collect())
    };

    let (cells, mut lists) = shortlists(engine, shortlist_len(kernel, engine))?;
    kernel.repair_for_weights(engine, &cells, &mut lists)?;
    let short = too_short(engine, &lists, reach);
    let mut links = Links::new(lists.into_par_iter().map(|list| weigh(&list)).collect(), k);
    if short.is_empty() {
        return Ok(links);
    }

    let sample: Vec<u32> = short.iter().copied().step_by(short.len().div_ceil(SAMPLE)).collect();
    let scale_up = short.len() as f64 / sample.len() as f64;
    if kernel.settings.max_entries.is_some() {
        let total = |row: &Vec<Link>| row.iter().map(|it| f64::from(it.weight)).sum::<f64>();
        let lost = |(&cell, full)| total(full) - total(&links.rows[cell as usize]);
        let dropped =
            scale_up * sample.iter().zip(&full_rows(&sample)?).map(lost).sum::<f64>().max(0.0);
        let kept: f64 = links.rows.iter().map(total).sum();
        links.capped_cells = short.len();
        links.dropped_weight = if dropped > 0.0 { dropped / (dropped + kept) } else { 0.0 };
        return Ok(links);
    }

    // Small jobs fit whatever their rows hold.
    if short.len() * engine.n_cells() > BLOCK_ENTRIES {
        let entries = scale_up * full_rows(&sample)?.iter().map(Vec::len).sum::<usize>() as f64;
        let advice = "cap the entries per cell, or use the default method";
        memory::ensure(entries as u64, 44, "keeping every affinity above 1e-6", advice)?;
    }
    engine.monitor.begin("Completing long rows", short.len() as u64);
    for cells in short.chunks(rows_per_block(engine)) {
        for (&cell, row) in cells.iter().zip(full_rows(cells)?) {
            links.rows[cell as usize] = row;
        }
        engine.monitor.advance(cells.len() as u64)?;
    }
    Ok(links)
}

/// On a whole transcriptome, affinities vanish soon after the k-th neighbour.
pub(super) fn shortlist_len(kernel: &Kernel, engine: &Engine<'_>) -> usize {
    let k = kernel.settings.neighbors.min(engine.n_cells().saturating_sub(1));
    kernel.settings.max_entries.unwrap_or(k + k / 2 + 10)
}

/// All cells, and the `count` nearest of each.
fn shortlists(engine: &Engine<'_>, count: usize) -> Result<(Vec<u32>, Vec<Vec<Neighbor>>)> {
    let n = engine.n_cells();
    engine.monitor.begin("Comparing all pairs of cells", n as u64 * n.saturating_sub(1) as u64 / 2);
    let nearest = match engine.parts {
        Some(parts) => shards::nearest(n, count, parts)?,
        None => engine.pairwise.nearest(count, None, &engine.monitor)?,
    };
    let list =
        |cell| nearest.of(cell).map(|(cell, separation)| Neighbor { cell, separation }).collect();
    Ok(((0..n as u32).collect(), (0..n).into_par_iter().map(list).collect()))
}

/// The cells whose list may lack a cell that is within `reach`.
fn too_short(
    engine: &Engine<'_>,
    lists: &[Vec<Neighbor>],
    reach: impl Fn(&[Neighbor]) -> f64 + Sync,
) -> Vec<u32> {
    let is_short = |&cell: &u32| {
        let list = &lists[cell as usize];
        let margin = 2.0 * rounding_of(engine, cell, list);
        list.len() + 1 < lists.len()
            && list.last().is_some_and(|it| it.separation - margin <= reach(list))
    };
    (0..lists.len() as u32).into_par_iter().filter(is_short).collect()
}

fn rows_per_block(engine: &Engine<'_>) -> usize {
    (BLOCK_ENTRIES / engine.n_cells().max(1)).max(64)
}

/// For each of `cells`, in order, its `k` nearest and all others that may be within reach.
///
/// `reach` gets upper bounds on the separations of the `k`-th nearest cell, and of the nearest
/// that is no duplicate.
fn rows_within(
    engine: &Engine<'_>,
    cells: &[u32],
    k: usize,
    reach: impl Fn(f64, f64) -> f64 + Sync,
) -> Result<Vec<Vec<Neighbor>>> {
    let all: Vec<u32> = (0..engine.n_cells() as u32).collect();
    let block = engine.pairwise.block(cells, &all, &engine.monitor.uncounted())?;
    let thin = |(row, &own): (usize, &u32)| {
        let entries = (0..).zip(block.row(row)).filter(|&(cell, _)| cell != own);
        let mut list: Vec<_> =
            entries.map(|(cell, &separation)| Neighbor { cell, separation }).collect();
        let error = rounding_of(engine, own, &list);
        let kth = list.select_nth_unstable_by_key(k - 1, Neighbor::rank).1.separation + error;
        let distinct =
            list.iter().map(|it| it.separation).filter(|&it| it > error).reduce(f64::min);
        let limit = reach(kth, distinct.unwrap_or(kth) + error).max(kth) + error;
        list.retain(|it| it.separation <= limit);
        list.shrink_to_fit();
        list.sort_unstable_by_key(Neighbor::rank);
        list
    };
    Ok(cells.par_iter().enumerate().map(thin).collect())
}
