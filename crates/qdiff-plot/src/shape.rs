//! What figures are made of. Lengths are CSS pixels, from the top left corner.

use tiny_skia::Pixmap;

use crate::font;

pub(crate) type Point = [f32; 2];
/// Red, green and blue.
pub(crate) type Rgb = [u8; 3];

/// The space around a figure, and between its parts.
pub(crate) const MARGIN: f32 = 16.0;

#[derive(Debug, Clone)]
pub(crate) enum Shape {
    Dot {
        center: Point,
        radius: f32,
        color: Rgb,
    },
    /// A polygon with hard edges, so that no seam shows between it and the next.
    Tile {
        corners: Vec<Point>,
        color: Rgb,
    },
    Line {
        ends: [Point; 2],
        width: f32,
        color: Rgb,
    },
    /// One line of text, from the left end of its baseline.
    Text {
        start: Point,
        size: f32,
        text: String,
    },
    /// As `Text`, but reading upwards.
    UprightText {
        start: Point,
        size: f32,
        text: String,
    },
    /// Shapes that were too many to keep, painted with their top left corner at `origin`.
    Image {
        origin: Point,
        size: Point,
        pixels: Pixmap,
    },
}

impl Shape {
    pub(crate) fn rectangle([left, top]: Point, [width, height]: Point, color: Rgb) -> Self {
        let (right, bottom) = (left + width, top + height);
        Self::Tile {
            corners: vec![[left, top], [right, top], [right, bottom], [left, bottom]],
            color,
        }
    }

    /// Text that starts at `left` and is centred on the height `middle`.
    pub(crate) fn text([left, middle]: Point, size: f32, text: String) -> Self {
        Self::Text { start: [left, middle + 0.36 * size], size, text }
    }

    /// Text that ends at `right`, shortened to the `room` it has.
    pub(crate) fn flush_right([right, y]: Point, size: f32, text: &str, room: f32) -> Self {
        let text = font::fit(text, size, room);
        Self::text([right - font::width(&text, size), y], size, text)
    }

    /// Text around a point, shortened to the `room` it has.
    pub(crate) fn centered([x, y]: Point, size: f32, text: &str, room: f32) -> Self {
        let text = font::fit(text, size, room);
        Self::text([x - font::width(&text, size) / 2.0, y], size, text)
    }
}
