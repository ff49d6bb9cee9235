use super::{
    axis::{self, ROW_HEIGHT, TEXT_SIZE, TICK, TITLE_HEIGHT, TITLE_SIZE},
    bands::{self, Band},
};
use crate::{
    Figure, Result,
    error::check_range,
    font, palette,
    shape::{MARGIN, Point, Rgb, Shape},
};

/// The area of the curves.
const AREA: Point = [440.0, 260.0];
const WIDEST_NAME: f32 = 220.0;
const SWATCH: f32 = 16.0;
/// The room beside the area for half a number at risk.
const OVERHANG: f32 = 30.0;

/// A [`SurvivalCurve`] from one time on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SurvivalStep {
    /// The time, 0 or more.
    pub time: f64,
    /// The height, from 0 to 1.
    pub survival: f64,
    /// The lower and the upper edge of the band, if there is one.
    pub band: Option<[f64; 2]>,
    /// The subjects followed until at least then.
    pub at_risk: f64,
    /// Whether a subject was censored then, which a tick shows.
    pub has_censored: bool,
}

/// A curve that starts at 1.
#[derive(Debug, Clone, PartialEq)]
pub struct SurvivalCurve {
    /// Its name in the table of numbers at risk, which is also the legend.
    pub name: String,
    /// The steps, by ascending time.
    pub steps: Vec<SurvivalStep>,
}

/// Curves on one pair of axes.
#[derive(Debug, Clone, PartialEq)]
pub struct SurvivalPanel {
    /// The text above them.
    pub title: String,
    /// Up to 48 curves. With more than six, bands are left out.
    pub curves: Vec<SurvivalCurve>,
}

/// Kaplan-Meier curves with their bands, ticks for the censored, and the numbers at risk.
///
/// ```
/// use qdiff_plot::{SurvivalCurve, SurvivalPanel, SurvivalPlot, SurvivalStep};
///
/// let band = Some([0.3, 0.8]);
/// let step = SurvivalStep { time: 9.0, survival: 0.5, band, at_risk: 17.0, has_censored: false };
/// let curves = vec![SurvivalCurve { name: "age < 60".into(), steps: vec![step] }];
/// let panel = SurvivalPanel { title: "Overall survival".into(), curves };
/// let svg = SurvivalPlot::default().time_label("Months").draw(&[panel])?.svg()?;
/// assert!(svg.contains(">age &lt; 60</text>") && svg.contains(">17</text>"));
/// # Ok::<(), qdiff_plot::Error>(())
/// ```
///
/// # Cost
/// Time is linear in the steps. Those within one pixel merge, so the size of the file is bounded.
#[derive(Debug, Clone)]
#[must_use]
pub struct SurvivalPlot {
    time_label: String,
}

impl Default for SurvivalPlot {
    fn default() -> Self {
        Self { time_label: "Time".into() }
    }
}

impl SurvivalPlot {
    /// The name of the horizontal axis. The default is `Time`.
    pub fn time_label(self, label: impl Into<String>) -> Self {
        Self { time_label: label.into() }
    }

    /// Draws 1 to 12 panels, two to a row, on one scale of time.
    ///
    /// # Errors
    /// If there are too many panels or curves, times descend, or a number is out of its range.
    pub fn draw(&self, panels: &[SurvivalPanel]) -> Result<Figure> {
        check_range("the number of panels", panels.len() as f64, 1.0..=12.0)?;
        panels.iter().try_for_each(SurvivalPanel::check)?;
        let curves = || panels.iter().flat_map(|panel| &panel.curves);
        let last = curves().filter_map(|it| it.steps.last()).fold(0.0, |end, it| it.time.max(end));
        let end = if last > 1e-300 { last } else { 1.0 };
        let names = axis::widest(curves().map(|it| it.name.as_str()), WIDEST_NAME);
        let gutter = (SWATCH + names).max(44.0) + OVERHANG;
        let width = gutter + AREA[0] + OVERHANG;

        let (mut shapes, mut top) = (Vec::new(), MARGIN);
        for row in panels.chunks(2) {
            let mut bottom = top;
            for (column, panel) in row.iter().enumerate() {
                let left = MARGIN + column as f32 * (width + MARGIN);
                let axes = Axes { origin: [left + gutter, top + TITLE_HEIGHT + ROW_HEIGHT], end };
                let title = font::fit(&panel.title, TITLE_SIZE, width);
                shapes.push(Shape::text([left, top + TITLE_SIZE / 2.0], TITLE_SIZE, title));
                axes.add_curves(&mut shapes, &panel.curves);
                let below = axes.add_rules(&mut shapes, &self.time_label);
                bottom = bottom.max(axes.add_at_risk(&mut shapes, &panel.curves, [left, below]));
            }
            top = bottom + MARGIN;
        }
        Ok(Figure { size: [MARGIN + panels.len().min(2) as f32 * (width + MARGIN), top], shapes })
    }
}

impl SurvivalPanel {
    fn check(&self) -> Result<()> {
        check_range("the number of curves", self.curves.len() as f64, 0.0..=48.0)?;
        for curve in &self.curves {
            let mut previous = 0.0;
            for step in &curve.steps {
                check_range("a step's time", step.time, previous..=1e300)?;
                check_range("a number at risk", step.at_risk, 0.0..=1e300)?;
                let mut heights = step.band.into_iter().flatten().chain([step.survival]);
                heights.try_for_each(|it| check_range("a step's height", it, 0.0..=1.0))?;
                previous = step.time;
            }
        }
        Ok(())
    }
}

/// The area of one panel, which shows the times from 0 to `end`.
struct Axes {
    origin: Point,
    end: f64,
}

impl Axes {
    fn x(&self, time: f64) -> f32 {
        self.origin[0] + ((time / self.end) as f32 * AREA[0]).round()
    }

    fn y(&self, survival: f64) -> f32 {
        self.origin[1] + (1.0 - survival as f32) * AREA[1]
    }

    fn add_curves(&self, shapes: &mut Vec<Shape>, curves: &[SurvivalCurve]) {
        let bands: Vec<_> = curves.iter().map(|curve| self.band(&curve.steps)).collect();
        shapes.extend(bands::shapes(&bands, self.origin[0]));
        for (index, curve) in curves.iter().enumerate() {
            self.add_line(shapes, &curve.steps, palette::category(index));
        }
    }

    fn band(&self, steps: &[SurvivalStep]) -> Band {
        let at = |column: usize| {
            let x = self.origin[0] + column as f32;
            let passed = steps.partition_point(|step| self.x(step.time) <= x);
            let [lower, upper] = steps[..passed].last().filter(|_| passed < steps.len())?.band?;
            Some([self.y(upper), self.y(lower)])
        };
        (0..AREA[0] as usize).map(at).collect()
    }

    fn add_line(&self, shapes: &mut Vec<Shape>, steps: &[SurvivalStep], color: Rgb) {
        let line = |from, to, width| Shape::Line { ends: [from, to], width, color };
        let mut pen = self.origin;
        for together in steps.chunk_by(|a, b| self.x(a.time) == self.x(b.time)) {
            let last = together[together.len() - 1];
            let [x, y] = [self.x(last.time), self.y(last.survival)];
            shapes.push(line(pen, [x, pen[1]], 1.8));
            shapes.extend((y != pen[1]).then(|| line([x, pen[1]], [x, y], 1.8)));
            if together.iter().any(|step| step.has_censored) {
                shapes.push(line([x, y - 3.0], [x, y + 3.0], 0.8));
            }
            pen = [x, y];
        }
    }

    /// Gives the height where they end.
    fn add_rules(&self, shapes: &mut Vec<Shape>, time_label: &str) -> f32 {
        let [left, top] = self.origin;
        shapes.push(axis::label([left - 36.0, top - ROW_HEIGHT], "Survival", AREA[0]));
        shapes.push(axis::rule(self.origin, [left, self.y(0.0)]));
        for height in [0.0, 0.25, 0.5, 0.75, 1.0] {
            let y = self.y(height);
            shapes.push(axis::rule([left - TICK, y], [left, y]));
            shapes.push(axis::label([left - 36.0, y], &format!("{height:.2}"), 36.0));
        }
        let ticks = axis::round_ticks(self.end).map(|time| (self.x(time), time));
        axis::add_horizontal(shapes, [left, self.y(0.0)], AREA[0], ticks, time_label)
    }

    /// Gives the height where the table ends.
    fn add_at_risk(
        &self,
        shapes: &mut Vec<Shape>,
        curves: &[SurvivalCurve],
        [left, top]: Point,
    ) -> f32 {
        shapes.push(axis::label([left, top], "At risk", AREA[0]));
        for (index, SurvivalCurve { name, steps }) in curves.iter().enumerate() {
            let (y, color) = (top + (index + 1) as f32 * ROW_HEIGHT, palette::category(index));
            shapes.push(Shape::Dot { center: [left + 5.0, y], radius: 5.0, color });
            shapes.push(axis::label([left + SWATCH, y], name, WIDEST_NAME));
            for time in axis::round_ticks(self.end) {
                let next = steps.get(steps.partition_point(|step| step.time < time));
                let count = format!("{:.0}", next.map_or(0.0, |step| step.at_risk));
                shapes.push(Shape::centered([self.x(time), y], TEXT_SIZE, &count, 2.0 * OVERHANG));
            }
        }
        top + (curves.len() as f32 + 0.5) * ROW_HEIGHT
    }
}
