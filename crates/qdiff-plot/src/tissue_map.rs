use crate::{
    Figure, Result,
    color_scale::ColorScale,
    error::{check_length, check_range},
    palette::BORDER,
    shape::{MARGIN, Shape},
    viewport::Viewport,
};

const TITLE_SIZE: f32 = 14.0;
const TITLE_HEIGHT: f32 = 24.0;
const BAR_GAP: f32 = 8.0;
const WIDEST_BORDER: f32 = 2.0;

/// One gene of a [`TissueMap`].
#[derive(Debug, Clone, Copy)]
pub struct Panel<'a> {
    title: &'a str,
    values: &'a [f64],
    borders: &'a [[[f64; 2]; 2]],
}

impl<'a> Panel<'a> {
    /// A panel with a value per cell. One that is not finite is grey.
    pub fn new(title: &'a str, values: &'a [f64]) -> Self {
        Self { title, values, borders: &[] }
    }

    /// Line segments to draw on top, each by its two ends, in the polygons' coordinates.
    #[must_use]
    pub fn borders(self, borders: &'a [[[f64; 2]; 2]]) -> Self {
        Self { borders, ..self }
    }
}

/// A grid of panels that show genes on the polygons of one tissue, each with its own colour bar.
///
/// ```
/// use qdiff_plot::{Panel, TissueMap};
///
/// let cells = [vec![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]], vec![[1.0, 1.0], [1.0, 0.0], [0.0, 1.0]]];
/// let gene = Panel::new("Pcp4", &[0.0, 2.5]).borders(&[[[1.0, 0.0], [0.0, 1.0]]]);
/// let svg = TissueMap::default().draw(&cells, &[gene])?.svg()?;
/// assert!(svg.contains(">Pcp4</text>"));
/// # Ok::<(), qdiff_plot::Error>(())
/// ```
///
/// # Cost
/// Time is linear in cells times panels. Memory and the size of the file grow with the panels
/// alone: see [`Figure`].
#[derive(Debug, Clone)]
#[must_use]
pub struct TissueMap {
    size: u32,
    columns: Option<usize>,
    y_down: bool,
}

impl Default for TissueMap {
    fn default() -> Self {
        Self { size: 360, columns: None, y_down: false }
    }
}

impl TissueMap {
    /// The most panels that one figure holds.
    pub const MOST_PANELS: usize = 100;

    /// The longer side of a panel, in CSS pixels: 100 to 4,000, by default 360.
    ///
    /// Several panels may together have no more area than one of the largest size.
    pub fn size(self, size: u32) -> Self {
        Self { size, ..self }
    }

    /// The most panels in a row, at least 1. By default the grid is about square.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns: Some(columns), ..self }
    }

    /// Whether y grows downwards, as the pixel rows of a Visium slide do. By default it does not.
    pub fn y_down(self, y_down: bool) -> Self {
        Self { y_down, ..self }
    }

    /// Draws the panels, row by row, on `polygons`: the corners of each cell, in order around it.
    ///
    /// A polygon that is empty, or has a coordinate that is not finite, is left out.
    ///
    /// # Errors
    /// If there are no panels or too many, one has not a value per polygon, or a setting is out of
    /// its range.
    pub fn draw(&self, polygons: &[Vec<[f64; 2]>], panels: &[Panel<'_>]) -> Result<Figure> {
        let n_columns = self.check(polygons.len(), panels)?;
        let borders = panels.iter().flat_map(|panel| panel.borders.as_flattened());
        let corners = polygons.iter().flatten().chain(borders).copied();
        let viewport = Viewport::fit(corners, self.size as f32, WIDEST_BORDER, self.y_down);
        let [width, height] = viewport.size;
        let scales: Vec<_> = panels.iter().map(|panel| ColorScale::new(panel.values)).collect();
        let bar_width = BAR_GAP + scales.iter().map(ColorScale::width).fold(0.0, f32::max);
        let pitch = [width + bar_width + MARGIN, TITLE_HEIGHT + height + MARGIN];
        let corner = |column: usize, row: usize| {
            [MARGIN + column as f32 * pitch[0], MARGIN + row as f32 * pitch[1]]
        };

        let n_shapes = panels.iter().map(|panel| polygons.len() + panel.borders.len()).sum();
        let size = corner(n_columns, panels.len().div_ceil(n_columns));
        let mut figure = Figure { size, shapes: Vec::new() };
        for (at, (panel, scale)) in panels.iter().zip(&scales).enumerate() {
            let [left, top] = corner(at % n_columns, at / n_columns);
            let viewport = viewport.at([left, top + TITLE_HEIGHT]);
            figure.add_data(&viewport, n_shapes, tissue(polygons, panel, scale, &viewport))?;
            let center = [left + width / 2.0, top + TITLE_SIZE / 2.0];
            figure.shapes.push(Shape::centered(center, TITLE_SIZE, panel.title, width + MARGIN));
            figure.shapes.extend(scale.bar([left + width + BAR_GAP, viewport.origin[1]], height));
        }
        Ok(figure)
    }

    /// Checks the input and the settings, and gives the number of columns.
    fn check(&self, n_cells: usize, panels: &[Panel<'_>]) -> Result<usize> {
        let n_panels = panels.len() as f64;
        check_range("the number of panels", n_panels, 1.0..=Self::MOST_PANELS as f64)?;
        check_range("the size", self.size.into(), 100.0..=(4000.0 / n_panels.sqrt()).floor())?;
        let n_columns = self.columns.unwrap_or(n_panels.sqrt().ceil() as usize).min(panels.len());
        check_range("the number of columns", n_columns as f64, 1.0..=n_panels)?;
        for Panel { title, values, .. } in panels {
            check_length(&format!("the panel {title:?}"), values.len(), n_cells)?;
        }
        Ok(n_columns)
    }
}

/// The cells of a panel, then its borders.
fn tissue(
    polygons: &[Vec<[f64; 2]>],
    panel: &Panel<'_>,
    scale: &ColorScale,
    viewport: &Viewport,
) -> impl Iterator<Item = Shape> {
    let cells = polygons.iter().zip(panel.values).filter(|(polygon, _)| polygon.len() >= 3);
    let tiles = cells.filter_map(|(polygon, &value)| {
        let corners =
            polygon.iter().map(|&corner| viewport.place(corner)).collect::<Option<_>>()?;
        Some(Shape::Tile { corners, color: scale.color(value) })
    });
    // Borders thin with the cells, so as not to hide them.
    let cell_width = (viewport.size[0] * viewport.size[1] / polygons.len() as f32).sqrt();
    let width = (cell_width / 8.0).clamp(0.5, WIDEST_BORDER);
    let lines = panel.borders.iter().filter_map(move |&[from, to]| {
        Some(Shape::Line {
            ends: [viewport.place(from)?, viewport.place(to)?],
            width,
            color: BORDER,
        })
    });
    tiles.chain(lines)
}
