//! Measuring and outlining text in `DejaVu` Sans, which is also matplotlib's font.

use std::sync::LazyLock;

use tiny_skia::{Path, PathBuilder, Transform};
use ttf_parser::{Face, GlyphId, OutlineBuilder};

use crate::shape::Point;

static FACE: LazyLock<Face<'static>> =
    LazyLock::new(|| Face::parse(dejavu::sans::regular(), 0).expect("the built-in font is valid"));

/// A letter's glyph, or the box that stands for one the font lacks.
fn glyph(letter: char) -> GlyphId {
    FACE.glyph_index(letter).unwrap_or_default()
}

fn scale(size: f32) -> f32 {
    size / f32::from(FACE.units_per_em())
}

fn advance(letter: char, size: f32) -> f32 {
    f32::from(FACE.glyph_hor_advance(glyph(letter)).unwrap_or_default()) * scale(size)
}

pub(crate) fn width(text: &str, size: f32) -> f32 {
    text.chars().map(|letter| advance(letter, size)).sum()
}

/// The text on one line, without what XML forbids, and cut to an ellipsis if it lacks `room`.
pub(crate) fn fit(text: &str, size: f32, room: f32) -> String {
    let text =
        text.replace(|it: char| it.is_control() || matches!(it, '\u{fffe}' | '\u{ffff}'), " ");
    if width(&text, size) <= room {
        return text;
    }
    let mut used = advance('…', size);
    let fits = |&letter: &char| {
        used += advance(letter, size);
        used <= room
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// The outline of each visible letter.
pub(crate) fn outlines(text: &str, size: f32, [mut x, y]: Point) -> impl Iterator<Item = Path> {
    text.chars().filter_map(move |letter| {
        let place = Transform::from_row(scale(size), 0.0, 0.0, -scale(size), x, y);
        x += advance(letter, size);
        let mut outline = Outline(PathBuilder::new());
        FACE.outline_glyph(glyph(letter), &mut outline)?;
        outline.0.finish()?.transform(place)
    })
}

struct Outline(PathBuilder);

impl OutlineBuilder for Outline {
    fn move_to(&mut self, x: f32, y: f32) {
        self.0.move_to(x, y);
    }

    fn line_to(&mut self, x: f32, y: f32) {
        self.0.line_to(x, y);
    }

    fn quad_to(&mut self, x1: f32, y1: f32, x: f32, y: f32) {
        self.0.quad_to(x1, y1, x, y);
    }

    fn curve_to(&mut self, x1: f32, y1: f32, x2: f32, y2: f32, x: f32, y: f32) {
        self.0.cubic_to(x1, y1, x2, y2, x, y);
    }

    fn close(&mut self) {
        self.0.close();
    }
}
