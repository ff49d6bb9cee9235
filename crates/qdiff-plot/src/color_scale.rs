//! Colours for numbers, and the bar that explains them.

use crate::{
    font,
    palette::{INK, MISSING},
    shape::{Point, Rgb, Shape},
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

    /// Round values within the range, with their labels; or its ends, if it holds none.
    fn ticks(&self) -> Vec<(f64, String)> {
        const MOST_TICKS: u8 = 7;
        let Some(extent @ Extent { low, high }) = self.0 else { return Vec::new() };
        let rough = extent.radius() / 3.0;
        let largest = low.abs().max(high.abs());
        if rough <= (largest * 1e-12).max(1e-300) {
            let ends = if low == high { vec![low] } else { vec![low, high] };
            return ends.into_iter().map(|end| (end, format!("{end:?}"))).collect();
        }
        let power = 10_f64.powf(rough.log10().floor());
        let multiple = [1.0, 2.0, 5.0].into_iter().find(|it| it * power >= rough).unwrap_or(10.0);
        let step = multiple * power;
        let magnitude = |number: f64| (number.log10() + 1e-9).floor();
        let label = |value: f64| {
            if (1e-3..1e6).contains(&largest) {
                format!("{value:.*}", (-magnitude(step)) as usize)
            } else {
                format!("{value:.*e}", (magnitude(largest) - magnitude(step)) as usize)
            }
        };
        let values = (0..MOST_TICKS).map(|tick| ((low / step).ceil() + f64::from(tick)) * step);
        values.filter(|value| value - high <= step * 1e-9).map(|it| (it, label(it))).collect()
    }
}

fn viridis(fraction: f64) -> Rgb {
    colorous::VIRIDIS.eval_continuous(fraction).as_array()
}
