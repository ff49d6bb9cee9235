//! The default graph: [`Method::Denoised`](crate::Method::Denoised) describes its steps.

mod alignment;
mod batches;
mod components;
mod depth;
mod directions;
mod index;
mod kmeans;
mod mapping;
mod mutual;
mod rank;

use ndarray::Array2;

pub use self::mapping::{Mapping, Transferred};
use self::{
    components::Components,
    depth::DepthTrend,
    index::Index,
    rank::{Candidates, Places},
};
use crate::{
    Cells, Expression, Kernel, LandmarkSearch, Result, Search,
    cell_graph::{Links, spread_rows},
    engine::Engine,
    memory,
    random::{Generator, generator},
};

const LANDMARKS: usize = 2048;

/// The candidates that a cell gets for each neighbour that it keeps.
const CANDIDATES_PER_NEIGHBOR: usize = 2;

/// A cell is passed over once it is chosen this many times as often as the average.
const MAX_CHOSEN_PER_NEIGHBOR: usize = 3;

/// `Search::Auto` is exact if that takes no more steps than this, a fraction of a second.
const NEGLIGIBLE_COST: f64 = 2e10;

/// What it takes to place new cells among those of a graph.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Atlas {
    components: Components,
    trend: DepthTrend,
    offsets: Vec<f32>,
    seed: u64,
    has_batches: bool,
}

/// `positions` are those of the engine's cells among all `n_cells`.
pub(crate) fn link(
    kernel: &Kernel,
    engine: &Engine<'_>,
    (n_cells, positions): (usize, &[u32]),
) -> Result<Links> {
    let batches = kernel.batches_of(n_cells, positions)?;
    let n = engine.n_cells();
    let k = kernel.settings.neighbors.min(n.saturating_sub(1));
    let count = (CANDIDATES_PER_NEIGHBOR * k).min(n.saturating_sub(1));
    memory::ensure(n as u64 * count as u64, 40, "the graph", "ask for fewer neighbours")?;

    let random = &mut generator(kernel.settings.seed, 0);
    let (is_exact, n_landmarks) = plan(kernel, &engine.cells);
    let (components, trend, places) = place(engine, n_landmarks, batches.as_deref(), random)?;

    engine.monitor.begin("Finding candidates", n as u64);
    let directions = components.directions(&places.corrected);
    let index = Index::new(&directions, is_exact, &mut generator(kernel.settings.seed, 1));
    let order = index.order();
    let found = index.search((&directions, &order), count, &engine.monitor)?;
    let recall = (!is_exact).then(|| index.recall(&directions, count, random)).transpose()?;
    drop((index, directions));

    let mut candidates = Candidates::measure(engine, (&places, components.unit), &order, found)?;
    if let Some(batches) = &batches {
        candidates.level_batches(&places.corrected, &order, batches);
    }
    let offsets = candidates.offsets(&order, k);
    let chosen =
        candidates.choose(k, &offsets, Some(MAX_CHOSEN_PER_NEIGHBOR * k), kernel.settings.q);
    let mut rows = vec![Vec::new(); n];
    for (&cell, row) in order.iter().zip(chosen) {
        rows[cell as usize] = row;
    }

    let mut links = Links::new(rows, k);
    let landmarks = components.n_landmarks();
    links.landmark_search = recall.map(|recall| LandmarkSearch { landmarks, recall });
    links.coordinates = Some(places.corrected);
    let (seed, has_batches) = (kernel.settings.seed, batches.is_some());
    links.atlas = Some(Atlas { components, trend, offsets, seed, has_batches });
    Ok(links)
}

/// The coordinates of one share of the cells that do not fit the axes.
pub(crate) fn part(kernel: &Kernel, engine: &Engine<'_>, shard: crate::Shard) -> Result<Vec<f64>> {
    let random = &mut generator(kernel.settings.seed, 0);
    Components::part(engine, plan(kernel, &engine.cells).1, random, shard)
}

/// Whether the search is exact, and with how many landmarks.
fn plan(kernel: &Kernel, cells: &Cells<'_>) -> (bool, usize) {
    let (n, sampled) = (cells.n_cells(), kernel.settings.landmarks.unwrap_or(LANDMARKS));
    // A cell costs a step per non-zero and landmark, and the axes cost as much as 500 non-zeros.
    let cost = |landmarks: usize| landmarks as f64 * (cells.n_nonzero() + 500 * n) as f64;
    let is_exact = match kernel.settings.search {
        Search::Exact => true,
        Search::Landmark => false,
        Search::Auto => {
            kernel.settings.landmarks.is_none() && cost(n) <= cost(sampled).max(NEGLIGIBLE_COST)
        }
    };
    (is_exact, if is_exact { kernel.settings.landmarks.unwrap_or(n) } else { sampled })
}

fn place(
    engine: &Engine<'_>,
    n_landmarks: usize,
    batches: Option<&[u32]>,
    random: &mut Generator,
) -> Result<(Components, DepthTrend, Places)> {
    let (components, raw) = Components::fit(engine, n_landmarks, random)?;
    let trend = DepthTrend::fit(engine.cells.rows(), &raw, random);
    let mut corrected = &raw - trend.effect(engine.cells.rows());
    if let Some(batches) = batches {
        batches::correct(&mut corrected, batches, &engine.monitor, random)?;
    }
    Ok((components, trend, Places { raw, corrected }))
}

impl Kernel {
    /// Up to 30 principal coordinates of each cell under the q-diffused distance, corrected for
    /// depth as in [`Method::Denoised`](crate::Method::Denoised), and for any
    /// [`batches`](Self::batches). An empty cell gets zeros.
    ///
    /// # Errors
    /// If a setting is out of range, there is not one batch for each cell, the job does not fit in
    /// memory, or the monitor cancels.
    pub fn coordinates(&self, expression: &Expression) -> Result<Array2<f32>> {
        let (cells, positions) = Cells::from(expression).filled();
        let engine = self.engine(&cells, self.metric(expression)?)?;
        let batches = self.batches_of(expression.n_cells(), &positions)?;
        let random = &mut generator(self.settings.seed, 0);
        let places = place(&engine, plan(self, &cells).1, batches.as_deref(), random)?.2;
        Ok(spread_rows(places.corrected, &positions, expression.n_cells()))
    }
}
