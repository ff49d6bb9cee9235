use ndarray::ArrayView2;

use crate::{
    Figure, Result,
    color_scale::ColorScale,
    error::{check_length, check_range},
    font,
    palette::INK,
    shape::{MARGIN, Point, Shape},
};

const PITCH: f32 = 18.0;
const TEXT_SIZE: f32 = 11.0;
const LONGEST_LABEL: f32 = 180.0;
const GAP: f32 = 6.0;
const BAR_HEIGHT: f32 = 80.0;
const KEY_WIDTH: f32 = 130.0;
const KEY_SHARES: [f32; 4] = [0.25, 0.5, 0.75, 1.0];

/// Groups by genes, like `scanpy.pl.dotplot` with `standard_scale="var"`.
///
/// A dot's area is the share of the group's cells that have the gene. Its colour is their mean, as
/// a share of the gene's highest mean above its lowest.
///
/// ```
/// use ndarray::array;
/// use qdiff_plot::DotPlot;
///
/// let (means, shares) = (array![[2.1, 0.0], [0.1, 3.0]], array![[0.9, 0.0], [0.1, 1.0]]);
/// let figure = DotPlot::new(["T", "B"], ["CD3E", "MS4A1"]).draw(means.view(), shares.view())?;
/// assert!(figure.svg()?.contains(">MS4A1</text>"));
/// # Ok::<(), qdiff_plot::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct DotPlot {
    groups: Vec<String>,
    genes: Vec<String>,
}

impl DotPlot {
    /// The most groups, and the most genes.
    pub const MOST: usize = 200;

    /// A row for each group and a column for each gene.
    pub fn new(
        groups: impl IntoIterator<Item = impl AsRef<str>>,
        genes: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        let label = |name: &str| font::fit(name, TEXT_SIZE, LONGEST_LABEL);
        Self {
            groups: groups.into_iter().map(|it| label(it.as_ref())).collect(),
            genes: genes.into_iter().map(|it| label(it.as_ref())).collect(),
        }
    }

    /// Draws arrays of groups by genes.
    ///
    /// # Errors
    /// If an array has another shape, or there are no or too many groups or genes.
    pub fn draw(&self, means: ArrayView2<'_, f32>, shares: ArrayView2<'_, f32>) -> Result<Figure> {
        let (n_groups, n_genes) = (self.groups.len(), self.genes.len());
        check_range("the number of groups", n_groups as f64, 1.0..=Self::MOST as f64)?;
        check_range("the number of genes", n_genes as f64, 1.0..=Self::MOST as f64)?;
        for array in [means.dim(), shares.dim()] {
            check_length("a column", array.0, n_groups)?;
            check_length("a row", array.1, n_genes)?;
        }
        let widest = |labels: &[String]| {
            labels.iter().map(|it| font::width(it, TEXT_SIZE)).fold(0.0, f32::max).ceil()
        };
        let (left, top) = (MARGIN + widest(&self.groups) + GAP, MARGIN + widest(&self.genes) + GAP);
        let x = |gene: usize| left + (gene as f32 + 0.5) * PITCH;
        let y = |group: usize| top + (group as f32 + 0.5) * PITCH;
        let (right, scale) = (left + n_genes as f32 * PITCH, ColorScale::new(&[0.0, 1.0]));

        let mut shapes = Vec::new();
        for (group, name) in self.groups.iter().enumerate() {
            let ends = [[left, y(group)], [right, y(group)]];
            shapes.push(Shape::Line { ends, width: 1.0, color: [0xe8; 3] });
            shapes.push(Shape::flush_right([left - GAP, y(group)], TEXT_SIZE, name, left));
        }
        for (gene, name) in self.genes.iter().enumerate() {
            let start = [x(gene) + 0.36 * TEXT_SIZE, top - GAP];
            shapes.push(Shape::UprightText { start, size: TEXT_SIZE, text: name.clone() });
            let means: Vec<f64> = means.column(gene).iter().map(|&it| it.into()).collect();
            let own = ColorScale::new(&means);
            for (group, &share) in shares.column(gene).iter().enumerate().filter(|it| *it.1 > 0.0) {
                let (center, color) = ([x(gene), y(group)], own.color(means[group]));
                shapes.push(Shape::Dot { center, radius: radius(share), color });
            }
        }
        let key_bottom = add_key(&mut shapes, &scale, [right + MARGIN, top]);
        let size = [right + KEY_WIDTH + MARGIN, key_bottom.max(y(n_groups - 1) + GAP) + MARGIN];
        Ok(Figure { size, shapes })
    }
}

fn radius(share: f32) -> f32 {
    0.46 * PITCH * share.min(1.0).sqrt()
}

/// Gives the key's bottom.
fn add_key(shapes: &mut Vec<Shape>, scale: &ColorScale, [left, top]: Point) -> f32 {
    let y = |line: usize| top + (line as f32 + 0.5) * PITCH;
    shapes.push(Shape::text([left, y(0)], TEXT_SIZE, "Share of cells".into()));
    for (line, share) in (1..).zip(KEY_SHARES) {
        let center = [left + PITCH / 2.0, y(line)];
        shapes.push(Shape::Dot { center, radius: radius(share), color: INK });
        let label = format!("{}%", 100.0 * share);
        shapes.push(Shape::text([left + PITCH + GAP, y(line)], TEXT_SIZE, label));
    }
    let line = KEY_SHARES.len() + 2;
    shapes.push(Shape::text([left, y(line)], TEXT_SIZE, "Mean, scaled".into()));
    shapes.extend(scale.bar([left, y(line + 1)], BAR_HEIGHT));
    y(line + 1) + BAR_HEIGHT
}
