use ndarray::{Axis, s};
use qdiff_core::{Method, Monitor, random::DEFAULT_SEED};
use qdiff_factor::{
    embedding::{Branches, Branching, Embedding, Phate, local_dimension},
    projection::{Kind, LinearFit, LinearMap},
};
use qdiff_io::{Annotations, Column, Metadata};
use qdiff_plot::{Coloring, Figure, Scatter};

use crate::{
    Frame, GraphOutcome, Input, Outcome, Result, Table,
    genes::genes_of,
    model::{record_of, score_names},
    record::{PREFIX, Record, key_or, path_of},
    words::{count, first_few, numbers},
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

/// The place of every cell in a few dimensions.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct EmbedOutcome {
    /// The embedding.
    pub embedding: Embedding,
    /// Each cell's branch and local intrinsic dimension, if they were asked for.
    pub branches: Option<(Branches, Vec<f32>)>,
    /// The linear map from expression to the coordinates, unless it was declined.
    pub map: Option<LinearFit>,
    key: String,
    /// The start of the names of columns in `obs`.
    prefix: String,
    path: String,
    record: Record,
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
            (LinearMap::default().monitor(self.monitor.clone()), genes_of(&input.metadata));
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

impl EmbedOutcome {
    /// Draws the first two coordinates, coloured by a column of `obs`, or else by the branches.
    ///
    /// # Errors
    /// If there is no such column, or only one coordinate.
    pub fn draw(&self, input: &Metadata, column: Option<&str>) -> Result<Figure> {
        let coordinates = &self.embedding.coordinates;
        let points = coordinates.slice(s![.., ..coordinates.ncols().min(2)]);
        let title = column.or(self.branches.as_ref().map(|_| "branch"));
        let scatter = Scatter::default()
            .title(title.map_or("qPHATE".into(), |it| format!("qPHATE, by {it}")));
        let (codes, names) = match (column.map(|it| input.column(it)).transpose()?, &self.branches)
        {
            (Some(Column::Float(values)), _) => {
                return Ok(scatter.draw(points, Coloring::Values(&values))?);
            }
            (Some(column), _) => column.to_categorical(),
            (None, Some((branches, _))) => {
                (branches.labels.clone(), numbers(branches.n_branches()))
            }
            (None, None) => return Ok(scatter.draw(points, Coloring::Uniform)?),
        };
        Ok(scatter.draw(points, Coloring::Categories { codes: &codes, names: &names })?)
    }
}

impl Outcome for EmbedOutcome {
    fn summary(&self) -> Vec<String> {
        let it = &self.embedding;
        let mut lines = vec![
            format!(
                "Embedded {} in {}",
                count(it.coordinates.nrows(), "cell"),
                count(it.coordinates.ncols(), "dimension")
            ),
            format!("diffusion time {}, stress {:.3}", it.time, it.stress),
        ];
        if it.n_pieces > 1 {
            let aside = count(it.set_aside.len(), "cell");
            lines.push(format!(
                "the graph has {} pieces, whose distances mean nothing; {aside} set aside",
                it.n_pieces
            ));
        }
        if it.is_degenerate {
            lines.push("all cells coincide; use fewer --neighbors or a shorter --time".into());
        }
        if let Some((branches, _)) = &self.branches {
            lines.push(format!(
                "cells in each branch: {}",
                first_few(branches.sizes.iter().map(ToString::to_string), 12)
            ));
        }
        if let Some(map) = &self.map {
            let shares = map.explained.iter().map(|share| format!("{:.0}%", 100.0 * share));
            lines.push(format!(
                "the linear map for projection reproduces {} of the axes",
                first_few(shares, 6)
            ));
        }
        lines
    }

    fn annotate<'a>(&'a self, annotations: &mut Annotations<'a>) {
        let model = self.map.as_ref().map(|map| record_of(&map.model));
        annotations.obsm(format!("X_{}", self.key), self.embedding.coordinates.view());
        annotations.uns(&self.path, self.record.clone().with_some("model", model).into());
        if let Some((branches, dimensions)) = &self.branches {
            let categories = numbers(branches.n_branches());
            let dimensions = dimensions.iter().copied().map(f64::from).collect();
            annotations
                .obs(
                    format!("{}_branch", self.prefix),
                    Column::Categorical { codes: branches.labels.clone(), categories },
                )
                .obs(format!("{}_local_dimension", self.prefix), Column::Float(dimensions));
        }
    }

    fn write_table(&self, names: &Metadata, table: Table<'_>) -> Result<()> {
        let coordinates = &self.embedding.coordinates;
        let axes = score_names(Kind::Linear, coordinates.ncols());
        let mut frame = Frame::default().texts("cell", &names.cell_names).array(&axes, coordinates);
        if let Some((branches, dimensions)) = &self.branches {
            let labels =
                branches.labels.iter().map(|it| it.map(|it| it.to_string()).unwrap_or_default());
            frame =
                frame.texts("branch", labels).floats("local_dimension", dimensions.iter().copied());
        }
        frame.write(table)
    }
}
