use crate::{
    Figure,
    palette::{self, INK},
    shape::{MARGIN, Point, Shape},
    ticks::ticks,
    viewport::Extent,
};

const BINS: usize = 48;
const AREA: Point = [288.0, 140.0];
const LEFT: f32 = MARGIN + 48.0;
const TOP: f32 = MARGIN + 20.0;
const TEXT_SIZE: f32 = 11.0;
const TICK_LENGTH: f32 = 4.0;
/// The share of values at the top that do not stretch the axis.
const TAIL: f64 = 0.005;

/// How many cells have each value.
///
/// Values that are not finite are left out. The highest half percent fall in the last bar.
///
/// ```
/// let figure = qdiff_plot::Histogram::new("Genes per cell").draw(&[480.0, 512.0, 900.0]);
/// assert!(figure.svg()?.contains(">600</text>"));
/// # Ok::<(), qdiff_plot::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Histogram {
    label: String,
}

impl Histogram {
    /// A histogram whose horizontal axis has this label.
    pub fn new(label: impl Into<String>) -> Self {
        Self { label: label.into() }
    }

    /// Draws a value per cell.
    pub fn draw(&self, values: &[f64]) -> Figure {
        let (range, counts) = bin(values);
        let most = counts.iter().copied().fold(1.0, f64::max);
        let ([width, height], bottom) = (AREA, TOP + AREA[1]);
        let x = |value: f64| LEFT + width * fraction(range, value) as f32;
        let y = |count: f64| bottom - height * (count / most) as f32;
        let line =
            |from: Point, to: Point| Shape::Line { ends: [from, to], width: 1.0, color: INK };

        let bar_width = width / counts.len() as f32;
        let bar = |(bin, &count): (usize, &f64)| {
            let origin = [LEFT + bin as f32 * bar_width, y(count)];
            Shape::rectangle(origin, [bar_width, bottom - y(count)], palette::category(0))
        };
        let mut shapes: Vec<_> = counts.iter().enumerate().map(bar).collect();
        shapes.extend([
            line([LEFT, TOP], [LEFT, bottom]),
            line([LEFT, bottom], [LEFT + width, bottom]),
        ]);
        for (value, label) in ticks(range) {
            shapes.push(line([x(value), bottom], [x(value), bottom + TICK_LENGTH]));
            shapes.push(Shape::centered([x(value), bottom + 13.0], TEXT_SIZE, &label, 60.0));
        }
        let whole_counts =
            ticks(Extent { low: 0.0, high: most }).into_iter().filter(|it| it.0.fract() == 0.0);
        for (count, _) in whole_counts {
            shapes.push(line([LEFT - TICK_LENGTH, y(count)], [LEFT, y(count)]));
            let end = [LEFT - 2.0 * TICK_LENGTH, y(count)];
            shapes.push(Shape::flush_right(end, TEXT_SIZE, &count.to_string(), LEFT));
        }
        shapes.push(Shape::flush_right([LEFT, MARGIN + 4.0], TEXT_SIZE, "Cells", LEFT));
        shapes.push(Shape::centered([LEFT + width / 2.0, bottom + 32.0], 12.0, &self.label, width));
        Figure { size: [LEFT + width + 2.0 * MARGIN, bottom + 32.0 + MARGIN], shapes }
    }
}

fn fraction(range: Extent, value: f64) -> f64 {
    Extent { high: value, ..range }.radius() / range.radius().max(f64::MIN_POSITIVE)
}

/// The range of the axis, and the count in each of its equal parts.
fn bin(values: &[f64]) -> (Extent, Vec<f64>) {
    let mut values: Vec<f64> = values.iter().copied().filter(|it| it.is_finite()).collect();
    let Some(mut range) = Extent::of(values.iter().copied()) else {
        return (Extent { low: 0.0, high: 1.0 }, vec![0.0]);
    };
    let last = values.len() - 1 - (TAIL * values.len() as f64) as usize;
    range.high = *values.select_nth_unstable_by(last, f64::total_cmp).1;
    let mut n_bins = BINS;
    // Bins that hold unequal numbers of whole values would draw a comb.
    if range.radius() < 1e9 && values.iter().all(|it| it.fract() == 0.0) {
        let span = range.high - range.low + 1.0;
        let step = (span / BINS as f64).ceil();
        n_bins = (span / step).ceil() as usize;
        range = Extent { low: range.low - 0.5, high: range.low - 0.5 + step * n_bins as f64 };
    }
    let mut counts = vec![0.0; n_bins];
    for value in values {
        counts[((fraction(range, value) * n_bins as f64) as usize).min(n_bins - 1)] += 1.0;
    }
    (range, counts)
}
