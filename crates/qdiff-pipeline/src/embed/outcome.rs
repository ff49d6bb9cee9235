//! An embedding, as a summary, a table, slots of an h5ad and pictures.

use ndarray::s;
use qdiff_factor::{
    embedding::{Branches, Embedding},
    projection::{Kind, LinearFit},
};
use qdiff_io::{Annotations, Column, Metadata};
use qdiff_plot::{Coloring, Figure, Scatter};

use crate::{
    Frame, Outcome, Result, Table,
    model::{record_of, score_names},
    record::Record,
    words::{count, first_few, numbers},
};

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
    pub(super) key: String,
    /// The start of the names of columns in `obs`.
    pub(super) prefix: String,
    pub(super) path: String,
    pub(super) record: Record,
}

impl EmbedOutcome {
    /// Draws the first two coordinates, coloured by a column of `obs`, or else by the branches.
    ///
    /// # Errors
    /// If there is no such column, or only one coordinate.
    pub fn draw(&self, input: &Metadata, column: Option<&str>) -> Result<Figure> {
        const SIDE: u32 = 560;
        match (column, &self.branches) {
            (Some(name), _) => {
                self.draw_by(&format!("qPHATE, by {name}"), &input.column(name)?, SIDE)
            }
            (None, Some((branches, _))) => {
                self.draw_by("qPHATE, by branch", &column_of(branches), SIDE)
            }
            (None, None) => self.scatter("qPHATE", Coloring::Uniform, SIDE),
        }
    }

    /// Whole numbers are taken for labels if there are few of them.
    pub(crate) fn draw_by(&self, title: &str, column: &Column, side: u32) -> Result<Figure> {
        const FEW: usize = 30;
        let labels = (!matches!(column, Column::Float(_))).then(|| column.to_categorical());
        match (column.to_numbers(), labels) {
            (numbers, Some((codes, names))) if numbers.is_none() || names.len() <= FEW => {
                self.scatter(title, Coloring::Categories { codes: &codes, names: &names }, side)
            }
            (numbers, _) => {
                self.scatter(title, Coloring::Values(&numbers.unwrap_or_default()), side)
            }
        }
    }

    fn scatter(&self, title: &str, coloring: Coloring<'_>, side: u32) -> Result<Figure> {
        let coordinates = &self.embedding.coordinates;
        let points = coordinates.slice(s![.., ..coordinates.ncols().min(2)]);
        Ok(Scatter::default().title(title).size(side).draw(points, coloring)?)
    }
}

fn column_of(branches: &Branches) -> Column {
    Column::Categorical {
        codes: branches.labels.clone(),
        categories: numbers(branches.n_branches()),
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
            let dimensions = dimensions.iter().copied().map(f64::from).collect();
            annotations
                .obs(format!("{}_branch", self.prefix), column_of(branches))
                .obs(format!("{}_local_dimension", self.prefix), Column::Float(dimensions));
        }
    }

    fn write_table(&self, names: &Metadata, table: Table<'_>) -> Result<()> {
        let coordinates = &self.embedding.coordinates;
        let axes = score_names(Kind::Linear, coordinates.ncols());
        let mut frame = Frame::default().array(&axes, coordinates);
        if let Some((branches, dimensions)) = &self.branches {
            let labels = branches.labels.iter().map(|it| it.map_or_default(|it| it.to_string()));
            frame =
                frame.texts("branch", labels).floats("local_dimension", dimensions.iter().copied());
        }
        frame.write_per_cell("cell", names, table)
    }
}
