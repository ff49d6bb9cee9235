use super::axis::{self, TITLE_HEIGHT, TITLE_SIZE};
use crate::{
    Figure, Result,
    error::check_range,
    font,
    palette::{self, MISSING},
    shape::{MARGIN, Shape},
};

const AXIS_WIDTH: f32 = 320.0;
const ROW_HEIGHT: f32 = 20.0;
/// The extra space above a row that has a heading.
const GAP: f32 = 6.0;
const WIDEST_TEXT: f32 = 300.0;
/// The axis ends here, so that one wide interval does not squeeze the others.
const LARGEST_RATIO: f64 = 100.0;

/// One line of a [`ForestPlot`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ForestRow {
    /// The text on the left. A row without one belongs to the row above.
    pub heading: String,
    /// The text after it, such as an arm.
    pub label: String,
    /// The ratio and its interval, if there is one.
    pub ratio: Option<(f64, [f64; 2])>,
    /// The number of the colour.
    pub series: usize,
    /// The text on the right, such as a p-value.
    pub note: String,
}

/// Hazard ratios with their intervals, on a logarithmic axis and in figures.
///
/// The axis reaches from 0.01 to 100 at most, and an arrowhead marks what goes beyond.
///
/// ```
/// use qdiff_plot::{ForestPlot, ForestRow};
///
/// let ratio = Some((1.5, [1.1, 2.05]));
/// let age = ForestRow { heading: "age".into(), ratio, ..ForestRow::default() };
/// let svg = ForestPlot::default().draw(&[age])?.svg()?;
/// assert!(svg.contains(">1.50 (1.10 to 2.05)</text>"));
/// # Ok::<(), qdiff_plot::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct ForestPlot {
    title: String,
}

impl ForestPlot {
    /// The text above the rows. By default there is none.
    pub fn title(self, title: impl Into<String>) -> Self {
        Self { title: title.into() }
    }

    /// Draws up to 200 rows.
    ///
    /// # Errors
    /// If there are more, or a ratio or a limit is negative or NaN.
    pub fn draw(&self, rows: &[ForestRow]) -> Result<Figure> {
        check_range("the number of rows", rows.len() as f64, 0.0..=200.0)?;
        let ratios = || rows.iter().filter_map(|it| it.ratio).flat_map(|(it, [a, b])| [it, a, b]);
        ratios().try_for_each(|ratio| check_range("a ratio", ratio, 0.0..=f64::INFINITY))?;
        let farthest = ratios().fold(1.0, |most, it| it.max(it.recip()).max(most));
        let ticks = ticks_beyond(farthest);

        let figures: Vec<_> = rows.iter().map(ForestRow::figures).collect();
        let texts: Vec<[&str; 4]> = (rows.iter().zip(&figures))
            .map(|(row, figures)| [&*row.heading, &row.label, figures, &row.note])
            .collect();
        let room = |column: usize| axis::widest(texts.iter().map(|it| it[column]), WIDEST_TEXT);
        let labels = MARGIN + room(0) + MARGIN;
        let scale = Scale { left: labels + room(1) + MARGIN, reach: ticks[ticks.len() - 1] };
        let numbers = scale.left + AXIS_WIDTH + MARGIN;
        let starts = [MARGIN, labels, numbers, numbers + room(2) + MARGIN];
        let width = starts[3] + room(3) + MARGIN;

        let top = MARGIN + if self.title.is_empty() { 0.0 } else { TITLE_HEIGHT };
        let title = font::fit(&self.title, TITLE_SIZE, width - 2.0 * MARGIN);
        let mut shapes = vec![Shape::text([MARGIN, MARGIN + TITLE_SIZE / 2.0], TITLE_SIZE, title)];
        let mut bottom = top;
        for (row, texts) in rows.iter().zip(texts) {
            bottom += ROW_HEIGHT + if row.heading.is_empty() { 0.0 } else { GAP };
            let y = bottom - ROW_HEIGHT / 2.0;
            let filled = starts.iter().zip(texts).filter(|(_, text)| !text.is_empty());
            shapes.extend(filled.map(|(&x, text)| axis::label([x, y], text, WIDEST_TEXT)));
            scale.add_interval(&mut shapes, row, y);
        }
        let (one, bottom) = (scale.x(1.0), bottom + GAP);
        shapes.insert(
            0,
            Shape::Line { ends: [[one, top], [one, bottom]], width: 1.0, color: MISSING },
        );
        let ticks = ticks.iter().map(|&tick| (scale.x(tick), tick));
        let start = [scale.left, bottom];
        let end = axis::add_horizontal(&mut shapes, start, AXIS_WIDTH, ticks, "Hazard ratio");
        Ok(Figure { size: [width, end + MARGIN / 2.0], shapes })
    }
}

impl ForestRow {
    fn figures(&self) -> String {
        let figure = |it: f64| match it {
            0.01..1000.0 => format!("{it:.2}"),
            _ => format!("{it:.1e}"),
        };
        let words = |(it, [a, b]): (f64, [f64; 2])| {
            format!("{} ({} to {})", figure(it), figure(a), figure(b))
        };
        self.ratio.map_or_default(words)
    }
}

/// Round ratios around 1, the last of which is the end of the axis.
fn ticks_beyond(farthest: f64) -> &'static [f64] {
    match farthest {
        ..=2.0 => &[0.5, 0.7, 1.0, 1.4, 2.0],
        ..=4.0 => &[0.25, 0.5, 1.0, 2.0, 4.0],
        ..=10.0 => &[0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0],
        ..=25.0 => &[0.04, 0.2, 1.0, 5.0, 25.0],
        _ => &[0.01, 0.1, 1.0, 10.0, LARGEST_RATIO],
    }
}

/// The axis, from the inverse of `reach` to `reach`.
struct Scale {
    left: f32,
    reach: f64,
}

impl Scale {
    fn x(&self, ratio: f64) -> f32 {
        self.left + (1.0 + ratio.log(self.reach).clamp(-1.0, 1.0) as f32) * AXIS_WIDTH / 2.0
    }

    fn add_interval(&self, shapes: &mut Vec<Shape>, row: &ForestRow, y: f32) {
        let Some((ratio, [lower, upper])) = row.ratio else { return };
        let color = palette::category(row.series);
        let line = |from, to| Shape::Line { ends: [from, to], width: 1.8, color };
        let is_shown = |it: f64| it.max(it.recip()) <= self.reach;
        shapes.push(line([self.x(lower), y], [self.x(upper), y]));
        for limit in [lower, upper].into_iter().filter(|&it| !is_shown(it)) {
            let (tip, back) = (self.x(limit), if limit < 1.0 { 6.0 } else { -6.0 });
            shapes.extend([-4.0, 4.0].map(|rise| line([tip, y], [tip + back, y + rise])));
        }
        let center = [self.x(ratio), y];
        shapes.extend(is_shown(ratio).then_some(Shape::Dot { center, radius: 4.0, color }));
    }
}
