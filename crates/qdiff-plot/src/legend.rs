//! The key to the colours of categories.

use crate::{
    font,
    palette::{self, MISSING},
    shape::{MARGIN, Point, Shape},
};

const TEXT_SIZE: f32 = 12.0;
const ROW_HEIGHT: f32 = 18.0;
const SWATCH_RADIUS: f32 = 5.0;
const LABEL_OFFSET: f32 = 16.0;
const WIDEST_LABEL: f32 = 280.0;
const MOST_NAMES: usize = 120;
/// A column may be this long even beside a lower plot.
const SHORTEST_COLUMN: usize = 20;

/// Adds a legend in columns of about that `height`, and gives its bottom right corner.
pub(crate) fn add(
    shapes: &mut Vec<Shape>,
    names: &[String],
    has_missing: bool,
    [mut left, top]: Point,
    height: f32,
) -> Point {
    let entry = |(code, name): (usize, &String)| {
        (Some(palette::category(code)), font::fit(name, TEXT_SIZE, WIDEST_LABEL))
    };
    let mut entries: Vec<_> = names.iter().take(MOST_NAMES).enumerate().map(entry).collect();
    if names.len() > MOST_NAMES {
        entries.push((None, format!("and {} more", names.len() - MOST_NAMES)));
    }
    if has_missing {
        entries.push((Some(MISSING), "NA".into()));
    }
    let n_columns = entries.len().div_ceil(((height / ROW_HEIGHT) as usize).max(SHORTEST_COLUMN));
    let n_rows = entries.len().div_ceil(n_columns.max(1)).max(1);
    for column in entries.chunks(n_rows) {
        for (row, (color, label)) in column.iter().enumerate() {
            let y = top + (row as f32 + 0.5) * ROW_HEIGHT;
            let center = [left + SWATCH_RADIUS, y];
            shapes.extend(color.map(|color| Shape::Dot { center, radius: SWATCH_RADIUS, color }));
            shapes.push(Shape::text([left + LABEL_OFFSET, y], TEXT_SIZE, label.clone()));
        }
        let widths = column.iter().map(|(_, label)| font::width(label, TEXT_SIZE));
        left += LABEL_OFFSET + widths.fold(0.0, f32::max).ceil() + MARGIN;
    }
    [left - MARGIN, top + n_rows as f32 * ROW_HEIGHT]
}
