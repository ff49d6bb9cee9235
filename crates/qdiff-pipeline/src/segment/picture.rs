//! Domains drawn on the tissue. Sections, and the slabs of a volume, lie side by side at one scale.

use ndarray::{Array2, ArrayView2, Axis};
use qdiff_plot::{Coloring, Figure, Scatter};
use qdiff_spatial::Domains;

use super::Places;
use crate::{
    Result,
    words::{first_few, numbers},
};

/// A volume is cut into this many slabs across its thinnest axis.
const SLABS: usize = 4;

/// The space between panels, as a share of their longer side.
const GAP: f64 = 0.06;

/// The longer side of a picture of one panel, and of several.
const SIZES: [f64; 2] = [560.0, 900.0];

/// Some cells, and the corner and the extent of the box around them.
struct Panel {
    cells: Vec<usize>,
    corner: Vec<f64>,
    extent: Vec<f64>,
}

impl Panel {
    fn new(cells: Vec<usize>, coordinates: ArrayView2<'_, f64>) -> Self {
        let places = coordinates.select(Axis(0), &cells);
        let low = places.fold_axis(Axis(0), f64::INFINITY, |low, &it| low.min(it));
        let high = places.fold_axis(Axis(0), f64::NEG_INFINITY, |high, &it| high.max(it));
        Self { cells, extent: (&high - &low).to_vec(), corner: low.to_vec() }
    }

    /// Panels of equally many cells and the same box, in their order along an axis.
    fn slabs(mut self, coordinates: ArrayView2<'_, f64>, axis: usize) -> Vec<Self> {
        self.cells.sort_by(|&a, &b| coordinates[[a, axis]].total_cmp(&coordinates[[b, axis]]));
        let Self { cells, corner, extent } = self;
        let slab = |it: &[usize]| Self {
            cells: it.to_vec(),
            corner: corner.clone(),
            extent: extent.clone(),
        };
        cells.chunks(cells.len().div_ceil(SLABS)).map(slab).collect()
    }
}

pub(super) fn draw(found: &Domains, places: &Places) -> Result<Figure> {
    let coordinates = places.coordinates.view();
    let mut cells: Vec<usize> =
        (0..found.labels.len()).filter(|&it| found.labels[it].is_some()).collect();
    cells.sort_by_key(|&cell| places.samples[cell]);
    let sections = cells.chunk_by(|&a, &b| places.samples[a] == places.samples[b]);
    let mut panels: Vec<_> = sections.map(|it| Panel::new(it.to_vec(), coordinates)).collect();
    let extent: Vec<f64> = (0..coordinates.ncols())
        .map(|axis| panels.iter().map(|it| it.extent[axis]).fold(0.0, f64::max))
        .collect();

    let mut title = String::from("Domains");
    if panels.len() > 1 {
        let name = |panel: &Panel| places.names[places.samples[panel.cells[0]] as usize].clone();
        title = format!("{title} of {}", first_few(panels.iter().map(name), 8));
    }
    let mut axes: Vec<usize> = (0..extent.len()).collect();
    if let [_, _, _] = *extent {
        let depth =
            axes.remove((0..3).rev().min_by(|&a, &b| extent[a].total_cmp(&extent[b])).unwrap_or(2));
        if extent[depth] > 0.0 {
            panels = panels.into_iter().flat_map(|it| it.slabs(coordinates, depth)).collect();
            title = format!("{title}, in {SLABS} slabs along {}", ["x", "y", "z"][depth]);
        }
    }

    let (width, height) = (extent[axes[0]], extent[axes[1]]);
    let gap = GAP * width.max(height).max(f64::MIN_POSITIVE);
    let pitch = [width + gap, height + gap];
    let side = |columns: usize| {
        (pitch[0] * columns as f64).max(pitch[1] * panels.len().div_ceil(columns) as f64)
    };
    let columns =
        (1..=panels.len()).rev().min_by(|&a, &b| side(a).total_cmp(&side(b))).unwrap_or(1);
    let mut points = Array2::from_elem((found.labels.len(), 2), f64::NAN);
    for (at, panel) in panels.iter().enumerate() {
        for (column, (&axis, place)) in axes.iter().zip([at % columns, at / columns]).enumerate() {
            let shift = place as f64 * pitch[column] - panel.corner[axis];
            for &cell in &panel.cells {
                points[[cell, column]] = coordinates[[cell, axis]] + shift;
            }
        }
    }

    // Dots that nearly touch read as areas.
    let size = SIZES[usize::from(panels.len() > 1)];
    let spacing = (width * height * panels.len() as f64 / cells.len() as f64).sqrt();
    let radius = (0.36 * spacing * size / side(columns)).clamp(0.6, 8.0) as f32;
    let coloring =
        Coloring::Categories { codes: &found.labels, names: &numbers(found.n_domains()) };
    let scatter = Scatter::default().title(title).size(size as u32).radius(radius).y_down(true);
    Ok(scatter.draw(points.view(), coloring)?)
}
