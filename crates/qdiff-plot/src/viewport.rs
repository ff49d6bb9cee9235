//! Placing data on the page, with one scale for both axes.

use crate::shape::Point;

/// The range of some finite numbers. It works in halves, which cannot overflow.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub(crate) low: f64,
    pub(crate) high: f64,
}

impl Extent {
    /// `None` if no number is finite.
    pub(crate) fn of(numbers: impl Iterator<Item = f64>) -> Option<Self> {
        let each = numbers.filter(|it| it.is_finite()).map(|it| Self { low: it, high: it });
        each.reduce(|a, b| Self { low: a.low.min(b.low), high: a.high.max(b.high) })
    }

    pub(crate) fn middle(self) -> f64 {
        self.low.midpoint(self.high)
    }

    pub(crate) fn radius(self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }
}

/// A box on the page that shows all the data.
#[derive(Clone, Copy)]
pub(crate) struct Viewport {
    pub(crate) origin: Point,
    pub(crate) size: Point,
    center: [f64; 2],
    /// Half the longer side, in the data's units and on the page.
    radii: (f64, f64),
    y_down: bool,
}

impl Viewport {
    /// A box of the data's proportions, with `side` as its longer side and `padding` inside it.
    pub(crate) fn fit(
        points: impl Iterator<Item = [f64; 2]> + Clone,
        side: f32,
        padding: f32,
        y_down: bool,
    ) -> Self {
        let extents = [0, 1].map(|axis| {
            let along = points.clone().filter(is_finite).map(|point| point[axis]);
            Extent::of(along).unwrap_or(Extent { low: 0.0, high: 0.0 })
        });
        let radius = extents[0].radius().max(extents[1].radius()).max(f64::MIN_POSITIVE);
        let inner = side - 2.0 * padding;
        // Thin data still leaves room for a title and a colour bar.
        let length =
            |it: Extent| ((it.radius() / radius) as f32 * inner + 2.0 * padding).max(side / 2.0);
        Self {
            origin: [0.0; 2],
            size: extents.map(|extent| length(extent).ceil()),
            center: extents.map(Extent::middle),
            radii: (radius, f64::from(inner / 2.0)),
            y_down,
        }
    }

    pub(crate) fn at(self, origin: Point) -> Self {
        Self { origin, ..self }
    }

    /// Where a point is on the page, unless a coordinate is missing.
    pub(crate) fn place(&self, point: [f64; 2]) -> Option<Point> {
        let signs = [1.0, if self.y_down { 1.0 } else { -1.0 }];
        is_finite(&point).then(|| {
            [0, 1].map(|axis| {
                let offset = (point[axis] - self.center[axis]) / self.radii.0 * self.radii.1;
                self.origin[axis] + self.size[axis] / 2.0 + signs[axis] * offset as f32
            })
        })
    }
}

fn is_finite(point: &[f64; 2]) -> bool {
    point.iter().all(|it| it.is_finite())
}
