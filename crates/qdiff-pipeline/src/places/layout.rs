//! A tissue laid flat. Sections, and the slabs of a volume, lie side by side at one scale.

use ndarray::{Array2, ArrayView2, Axis};

use super::Places;
use crate::words::first_few;

/// A volume is cut into this many slabs across its thinnest axis.
const SLABS: usize = 4;

/// The space between panels, as a share of their longer side.
const GAP: f64 = 0.06;

/// Where to draw each cell.
pub(crate) struct Layout {
    /// Two coordinates, which are NaN for a cell without a position.
    pub(crate) points: Array2<f64>,
    pub(crate) panels: Vec<u32>,
    pub(crate) n_panels: usize,
    /// What the panels are, to follow a title.
    pub(crate) caption: String,
    /// The usual distance between cells, as a share of the longer side.
    pub(crate) spacing: f64,
}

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

impl Layout {
    pub(crate) fn new(places: &Places) -> Self {
        let coordinates = places.coordinates.view();
        let mut cells: Vec<usize> = (0..coordinates.nrows())
            .filter(|&it| coordinates.row(it).iter().all(|it| it.is_finite()))
            .collect();
        cells.sort_by_key(|&cell| places.samples[cell]);
        let sections = cells.chunk_by(|&a, &b| places.samples[a] == places.samples[b]);
        let mut panels: Vec<_> = sections.map(|it| Panel::new(it.to_vec(), coordinates)).collect();
        let extent: Vec<f64> = (0..coordinates.ncols())
            .map(|axis| panels.iter().map(|it| it.extent[axis]).fold(0.0, f64::max))
            .collect();

        let mut caption = String::new();
        if panels.len() > 1 {
            let name =
                |panel: &Panel| places.names[places.samples[panel.cells[0]] as usize].clone();
            caption = format!(" of {}", first_few(panels.iter().map(name), 8));
        }
        let mut axes: Vec<usize> = (0..extent.len()).collect();
        if let [_, _, _] = *extent {
            let depth = axes
                .remove((0..3).rev().min_by(|&a, &b| extent[a].total_cmp(&extent[b])).unwrap_or(2));
            if extent[depth] > 0.0 {
                panels = panels.into_iter().flat_map(|it| it.slabs(coordinates, depth)).collect();
                caption = format!("{caption}, in {SLABS} slabs along {}", ["x", "y", "z"][depth]);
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
        let mut points = Array2::from_elem((coordinates.nrows(), 2), f64::NAN);
        let mut panel_of = vec![0; coordinates.nrows()];
        for (at, panel) in panels.iter().enumerate() {
            for (column, (&axis, place)) in
                axes.iter().zip([at % columns, at / columns]).enumerate()
            {
                let shift = place as f64 * pitch[column] - panel.corner[axis];
                for &cell in &panel.cells {
                    points[[cell, column]] = coordinates[[cell, axis]] + shift;
                    panel_of[cell] = at as u32;
                }
            }
        }

        let spacing = (width * height * panels.len() as f64 / cells.len() as f64).sqrt();
        Self {
            points,
            panels: panel_of,
            n_panels: panels.len(),
            caption,
            spacing: spacing / side(columns),
        }
    }
}
