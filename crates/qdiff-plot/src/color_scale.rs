//! Colours for numbers, and the bar that explains them.

use crate::{
    font,
    palette::{INK, MISSING},
    shape::{Point, Rgb, Shape},
    ticks::ticks,
    viewport::Extent,
};

const BAR_WIDTH: f32 = 12.0;
const BANDS: usize = 64;
const TICK_LENGTH: f32 = 3.0;
const LABEL_OFFSET: f32 = BAR_WIDTH + 2.0 * TICK_LENGTH;
const TEXT_SIZE: f32 = 11.0;

/// Viridis, from the least finite value to the greatest.
pub(crate) struct ColorScale(Option<Extent>);

impl ColorScale {
    pub(crate) fn new(values: &[f64]) -> Self {
        Self(Extent::of(values.iter().copied()))
    }

    pub(crate) fn color(&self, value: f64) -> Rgb {
        if value.is_finite() { viridis(self.fraction(value)) } else { MISSING }
    }

    /// A constant is at the bottom, so that a gene that is nowhere expressed looks it.
    fn fraction(&self, value: f64) -> f64 {
        let extent = self.0.filter(|extent| extent.radius() > 0.0);
        extent.map_or(0.0, |it| Extent { high: value, ..it }.radius() / it.radius())
    }

    /// The width of the bar with its labels.
    pub(crate) fn width(&self) -> f32 {
        let labels = self.ticks().into_iter().map(|(_, label)| font::width(&label, TEXT_SIZE));
        labels.map(|width| (LABEL_OFFSET + width).ceil()).fold(0.0, f32::max)
    }

    /// The bar, which is absent if there are no values.
    pub(crate) fn bar(&self, [left, top]: Point, height: f32) -> Vec<Shape> {
        let Some(extent) = self.0 else { return Vec::new() };
        let (n_bands, right) = (if extent.radius() > 0.0 { BANDS } else { 1 }, left + BAR_WIDTH);
        // Each band reaches the top and is covered by the next, so rounding leaves no gap.
        let band = |band: usize| {
            let size = [BAR_WIDTH, height * (1.0 - band as f32 / BANDS as f32)];
            Shape::rectangle([left, top], size, viridis(band as f64 / (BANDS - 1) as f64))
        };
        let tick = |(value, label)| {
            let y = top + height * (1.0 - self.fraction(value) as f32);
            let ends = [[right, y], [right + TICK_LENGTH, y]];
            let label = Shape::text([left + LABEL_OFFSET, y], TEXT_SIZE, label);
            [Shape::Line { ends, width: 1.0, color: INK }, label]
        };
        (0..n_bands).map(band).chain(self.ticks().into_iter().flat_map(tick)).collect()
    }

    fn ticks(&self) -> Vec<(f64, String)> {
        self.0.map_or_else(Vec::new, ticks)
    }
}

fn viridis(fraction: f64) -> Rgb {
    colorous::VIRIDIS.eval_continuous(fraction).as_array()
}
