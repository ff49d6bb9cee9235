use ndarray::ArrayView2;

use crate::{
    Error, Figure, Result,
    color_scale::ColorScale,
    error::{check_length, check_range},
    legend,
    palette::{self, MISSING},
    shape::{MARGIN, Rgb, Shape},
    viewport::Viewport,
};

const TITLE_SIZE: f32 = 16.0;
const TITLE_HEIGHT: f32 = 28.0;

/// What the colours of a [`Scatter`] show.
#[derive(Debug, Clone, Copy)]
pub enum Coloring<'a> {
    /// Nothing: all points are alike.
    Uniform,
    /// A category per point, with a legend of the first 120.
    ///
    /// The first 7 colours are Okabe and Ito's. Each further one is the most distinct from those
    /// before it, in normal, protan and deutan vision. After 48 they repeat.
    Categories {
        /// Each point's position in `names`, or `None`, which is grey.
        codes: &'a [Option<u32>],
        /// The categories, in the order of the legend.
        names: &'a [String],
    },
    /// A number per point, in viridis, with a colour bar. One that is not finite is grey.
    Values(&'a [f64]),
}

/// Points in two dimensions on equal axes, as `scanpy.pl.embedding` draws them.
///
/// Points overlap in a fixed, scattered order, so that the last sample in a file does not hide the
/// others. Grey points lie below the rest. A point with a coordinate that is not finite is left out.
///
/// ```
/// use qdiff_plot::{Coloring, Scatter};
///
/// let points = ndarray::array![[0.0_f32, 0.0], [1.0, 2.0], [2.0, 1.0]];
/// let names = ["B".into(), "T & NK".into()];
/// let types = Coloring::Categories { codes: &[Some(0), Some(1), None], names: &names };
/// let svg = Scatter::default().title("Cell types").draw(points.view(), types)?.svg()?;
/// assert!(svg.contains(">T &amp; NK</text>"));
/// # Ok::<(), qdiff_plot::Error>(())
/// ```
///
/// # Cost
/// Time is linear in the points. Memory and the size of the file are bounded: see [`Figure`].
#[derive(Debug, Clone)]
#[must_use]
pub struct Scatter {
    title: String,
    size: u32,
    radius: Option<f32>,
    y_down: bool,
}

impl Default for Scatter {
    fn default() -> Self {
        Self { title: String::new(), size: 560, radius: None, y_down: false }
    }
}

impl Scatter {
    /// The text above the points. By default there is none.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// The longer side of the area of the points, in CSS pixels: 100 to 4,000, by default 560.
    pub fn size(self, size: u32) -> Self {
        Self { size, ..self }
    }

    /// A point's radius in CSS pixels: 0.1 to 20. By default it shrinks as points get more.
    pub fn radius(self, radius: f32) -> Self {
        Self { radius: Some(radius), ..self }
    }

    /// Whether y grows downwards, as the pixel rows of a Visium slide do. By default it does not.
    pub fn y_down(self, y_down: bool) -> Self {
        Self { y_down, ..self }
    }

    /// Draws `points`, which has a row of x and y per cell, in `f32` or `f64`.
    ///
    /// # Errors
    /// If there are not two columns, the colouring does not fit the points, or a setting is out of
    /// its range.
    pub fn draw<T: Copy + Into<f64>>(
        &self,
        points: ArrayView2<'_, T>,
        coloring: Coloring<'_>,
    ) -> Result<Figure> {
        let (n_points, side) = (points.nrows(), self.size as f32);
        let radius =
            self.radius.unwrap_or((0.22 * side / (n_points as f32).sqrt()).clamp(0.5, 5.0));
        check_range("the size", self.size.into(), 100.0..=4000.0)?;
        check_range("the radius", radius.into(), 0.1..=20.0)?;
        if points.ncols() != 2 {
            return Err(Error::Dimensions(points.ncols()));
        }
        coloring.check(n_points)?;

        let point = |cell: usize| [0, 1].map(|axis| points[[cell, axis]].into());
        let top = MARGIN + if self.title.is_empty() { 0.0 } else { TITLE_HEIGHT };
        let viewport = Viewport::fit((0..n_points).map(point), side, radius + 1.0, self.y_down)
            .at([MARGIN, top]);
        let scale =
            ColorScale::new(if let Coloring::Values(values) = coloring { values } else { &[] });
        let is_grey = |&cell: &usize| coloring.is_missing(cell);
        let order =
            (0..n_points).filter(is_grey).chain(scattered(n_points).filter(|it| !is_grey(it)));
        let dots = order.filter_map(|cell| {
            let center = viewport.place(point(cell))?;
            Some(Shape::Dot { center, radius, color: coloring.color(cell, &scale) })
        });
        let mut figure = Figure::default();
        figure.add_data(&viewport, n_points, dots)?;
        self.annotate(&mut figure, &viewport, coloring, &scale);
        Ok(figure)
    }

    /// Adds the key and the title, and makes the figure large enough for them.
    fn annotate(
        &self,
        figure: &mut Figure,
        viewport: &Viewport,
        coloring: Coloring<'_>,
        scale: &ColorScale,
    ) {
        let (top, [width, height]) = (viewport.origin[1], viewport.size);
        let key = [width + 2.0 * MARGIN, top];
        let [right, bottom] = match coloring {
            Coloring::Uniform => [MARGIN + width, top],
            Coloring::Categories { codes, names } => {
                legend::add(&mut figure.shapes, names, codes.contains(&None), key, height)
            }
            Coloring::Values(_) => {
                figure.shapes.extend(scale.bar(key, height));
                [key[0] + scale.width(), top]
            }
        };
        figure.size = [right + MARGIN, bottom.max(top + height) + MARGIN];
        if !self.title.is_empty() {
            let center = [figure.size[0] / 2.0, MARGIN + TITLE_SIZE / 2.0];
            figure.shapes.push(Shape::centered(center, TITLE_SIZE, &self.title, right));
        }
    }
}

impl Coloring<'_> {
    fn check(&self, n_points: usize) -> Result<()> {
        match *self {
            Self::Uniform => Ok(()),
            Self::Values(values) => check_length("the list of values", values.len(), n_points),
            Self::Categories { codes, names } => {
                check_length("the list of labels", codes.len(), n_points)?;
                let n_categories = names.len();
                codes.iter().enumerate().try_for_each(|(cell, &code)| match code {
                    Some(code) if code as usize >= n_categories => {
                        Err(Error::Category { cell, code, n_categories })
                    }
                    _ => Ok(()),
                })
            }
        }
    }

    fn is_missing(&self, cell: usize) -> bool {
        match self {
            Self::Uniform => false,
            Self::Categories { codes, .. } => codes[cell].is_none(),
            Self::Values(values) => !values[cell].is_finite(),
        }
    }

    fn color(&self, cell: usize, scale: &ColorScale) -> Rgb {
        match self {
            Self::Uniform => palette::category(0),
            Self::Categories { codes, .. } => {
                codes[cell].map_or(MISSING, |code| palette::category(code as usize))
            }
            Self::Values(values) => scale.color(values[cell]),
        }
    }
}

/// Each of `0..n` once, with every stretch of the order spread evenly over the range.
fn scattered(n: usize) -> impl Iterator<Item = usize> {
    // An odd stride visits every residue of a power of two; the golden ratio spreads them best.
    let period = n.next_power_of_two();
    let stride = (period as f64 * 0.618_034) as usize | 1;
    (0..period).map(move |step| step.wrapping_mul(stride) & (period - 1)).filter(move |&it| it < n)
}
