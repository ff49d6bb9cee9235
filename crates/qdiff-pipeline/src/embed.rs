//! The step that places the cells in a few dimensions.

mod outcome;

use ndarray::Axis;
use qdiff_core::{Method, Monitor, random::DEFAULT_SEED};
use qdiff_factor::{
    embedding::{Branching, Embedding, Phate, local_dimension},
    projection::{LinearFit, LinearMap},
};

pub use self::outcome::EmbedOutcome;
use crate::{
    GraphOutcome, Input, Result,
    record::{PREFIX, Record, key_or, path_of},
};

/// The neighbours from which a cell's local dimension is estimated.
const LOCAL_NEIGHBORS: usize = 48;

/// Embeds a graph with qPHATE. On the graph of [`Method::Paper`] it takes [`Phate::paper`].
#[derive(Debug, Clone)]
#[must_use]
pub struct EmbedStep {
    dimensions: usize,
    time: Option<usize>,
    branches: bool,
    linear_map: bool,
    seed: u64,
    key: Option<String>,
    monitor: Monitor,
}

impl Default for EmbedStep {
    fn default() -> Self {
        let monitor = Monitor::default();
        Self {
            dimensions: 2,
            time: None,
            branches: false,
            linear_map: true,
            seed: DEFAULT_SEED,
            key: None,
            monitor,
        }
    }
}

impl EmbedStep {
    /// Sets the number of coordinates. The default is 2.
    pub fn dimensions(self, dimensions: usize) -> Self {
        Self { dimensions, ..self }
    }

    /// Sets the diffusion time, which otherwise comes from the data.
    pub fn time(self, time: usize) -> Self {
        Self { time: Some(time), ..self }
    }

    /// Sets whether to find branches and local dimensions too. The default is not to.
    pub fn branches(self, branches: bool) -> Self {
        Self { branches, ..self }
    }

    /// Sets whether to fit the map that projection needs. The default is to; a table has no use
    /// for it.
    pub fn linear_map(self, linear_map: bool) -> Self {
        Self { linear_map, ..self }
    }

    /// Sets the seed.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Stores the result in `obsm/X_KEY`, and branches in `obs/KEY_branch`. The defaults are
    /// `X_qphate` and `qdiff_branch`.
    pub fn key(self, key: impl Into<String>) -> Self {
        Self { key: Some(key.into()), ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Embeds an input's graph.
    ///
    /// # Errors
    /// As [`Phate::fit`], or if the key is not a plain name.
    pub fn run(&self, input: &Input, graph: &GraphOutcome) -> Result<EmbedOutcome> {
        let (key, prefix) =
            (key_or(self.key.as_deref(), "qphate")?, key_or(self.key.as_deref(), PREFIX)?);
        let phate = if graph.settings().method == Method::Paper {
            Phate::paper()
        } else {
            Phate::default()
        };
        let phate = self.time.into_iter().fold(phate, Phate::time).dimensions(self.dimensions);
        let embedding =
            phate.seed(self.seed).monitor(self.monitor.clone()).fit(graph.affinities())?;

        let branches = self.branches.then(|| -> Result<_> {
            let branching = Branching::default().seed(self.seed).monitor(self.monitor.clone());
            let dimensions =
                local_dimension(embedding.potential_coordinates.view(), LOCAL_NEIGHBORS)?;
            Ok((branching.fit(graph.affinities(), &embedding)?, dimensions))
        });
        let settings =
            Record::default().with("dimensions", self.dimensions as i64).with_seed(self.seed);
        let record = Record::of_step(settings.with_some("time", self.time.map(|it| it as i64)))
            .with("graph", graph.record())
            .with("time", embedding.time as i64)
            .with("pieces", embedding.n_pieces as i64)
            .with("stress", embedding.stress);
        Ok(EmbedOutcome {
            branches: branches.transpose()?,
            map: if self.linear_map { self.fit_map(input, &embedding)? } else { None },
            embedding,
            key,
            prefix,
            path: path_of("embed", self.key.as_deref()),
            record,
        })
    }

    /// The cells that were set aside have no place to learn from. Without any other, there is no map.
    fn fit_map(&self, input: &Input, embedding: &Embedding) -> Result<Option<LinearFit>> {
        let (cells, aside) = (&input.expression, &embedding.set_aside);
        let is_empty = |cell: u32| cells.matrix().row(cell as usize).is_empty();
        let placed = (0..cells.n_cells() as u32)
            .filter(|&it| !is_empty(it) && aside.binary_search(&it).is_err());
        let placed: Vec<u32> = placed.collect();
        if placed.is_empty() {
            return Ok(None);
        }
        let (map, genes) =
            (LinearMap::default().monitor(self.monitor.clone()), input.metadata.genes());
        // The map passes over empty cells by itself, which spares a copy of the matrix.
        Ok(Some(if aside.iter().all(|&cell| is_empty(cell)) {
            map.fit(cells, embedding.coordinates.view(), genes)?
        } else {
            let rows: Vec<usize> = placed.iter().map(|&cell| cell as usize).collect();
            map.fit(
                &cells.select_cells(&placed)?,
                embedding.coordinates.select(Axis(0), &rows).view(),
                genes,
            )?
        }))
    }
}
