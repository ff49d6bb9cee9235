//! Ticks, rules and labels.

use crate::{
    font,
    palette::INK,
    shape::{Point, Shape},
    ticks::ticks,
    viewport::Extent,
};

pub(super) const TEXT_SIZE: f32 = 12.0;
pub(super) const TITLE_SIZE: f32 = 15.0;
pub(super) const TITLE_HEIGHT: f32 = 28.0;
pub(super) const ROW_HEIGHT: f32 = 18.0;
pub(super) const TICK: f32 = 4.0;

/// Up to seven round numbers from 0 to `end`, which is above 0.
pub(super) fn round_ticks(end: f64) -> impl Iterator<Item = f64> {
    ticks(Extent { low: 0.0, high: end }).into_iter().map(|tick| tick.0)
}

/// A number to six significant digits, which hides the rounding in `3 * 0.1`.
pub(super) fn number(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e7).contains(&rounded) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

pub(super) fn rule(from: Point, to: Point) -> Shape {
    Shape::Line { ends: [from, to], width: 1.0, color: INK }
}

/// Text that starts at a point, shortened to the `room` it has.
pub(super) fn label(start: Point, text: &str, room: f32) -> Shape {
    Shape::text(start, TEXT_SIZE, font::fit(text, TEXT_SIZE, room))
}

/// The room that the widest of some texts needs, up to a limit.
pub(super) fn widest<'a>(texts: impl Iterator<Item = &'a str>, limit: f32) -> f32 {
    let width = |text| font::width(&font::fit(text, TEXT_SIZE, limit), TEXT_SIZE);
    texts.map(width).fold(0.0, f32::max).ceil()
}

/// Adds a horizontal axis with its ticks and its name, and gives the height where it ends.
pub(super) fn add_horizontal(
    shapes: &mut Vec<Shape>,
    [left, y]: Point,
    width: f32,
    ticks: impl Iterator<Item = (f32, f64)>,
    name: &str,
) -> f32 {
    shapes.push(rule([left, y], [left + width, y]));
    for (x, value) in ticks {
        shapes.push(rule([x, y], [x, y + TICK]));
        shapes.push(Shape::centered([x, y + TICK + 10.0], TEXT_SIZE, &number(value), width));
    }
    shapes.push(Shape::centered([left + width / 2.0, y + 34.0], TEXT_SIZE, name, width));
    y + 44.0
}
