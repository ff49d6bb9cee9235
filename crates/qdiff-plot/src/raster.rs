//! Painting shapes as pixels.

use tiny_skia::{
    Color, FillRule, FilterQuality, LineCap, Paint, Path, PathBuilder, Pixmap, PixmapPaint, Stroke,
    Transform,
};

use crate::{
    Error, Result, font,
    palette::INK,
    shape::{Point, Rgb, Shape},
};

/// Image pixels per CSS pixel, as on a dense screen.
const DENSITY: f32 = 2.0;

/// The pixels of a part of a figure, white at first.
pub(crate) struct Canvas {
    pub(crate) pixels: Pixmap,
    origin: Point,
}

impl Canvas {
    pub(crate) fn new(origin: Point, size: Point) -> Result<Self> {
        let [width, height] = size.map(|side| (side * DENSITY).ceil() as u32);
        let mut pixels = Pixmap::new(width, height)
            .ok_or_else(|| Error::Image(format!("it would have {width} by {height} pixels")))?;
        pixels.fill(Color::WHITE);
        Ok(Self { pixels, origin })
    }

    pub(crate) fn paint(&mut self, shape: &Shape) {
        match shape {
            Shape::Dot { center, radius, color } => self.dot(*center, *radius, *color),
            Shape::Tile { corners, color } => {
                if let Some(path) = path_through(corners) {
                    self.fill(&path, &Paint { anti_alias: false, ..solid(*color) });
                }
            }
            Shape::Line { ends, width, color } => {
                let stroke =
                    Stroke { width: *width, line_cap: LineCap::Round, ..Stroke::default() };
                if let Some(path) = path_through(ends) {
                    self.pixels.stroke_path(&path, &solid(*color), &stroke, self.transform(), None);
                }
            }
            Shape::Text { start, size, text } => {
                font::outlines(text, *size, *start).for_each(|path| self.fill(&path, &solid(INK)));
            }
            Shape::UprightText { start: [x, y], size, text } => {
                let turn = Transform::from_rotate_at(-90.0, *x, *y);
                let letters =
                    font::outlines(text, *size, [*x, *y]).filter_map(|it| it.transform(turn));
                letters.for_each(|path| self.fill(&path, &solid(INK)));
            }
            Shape::Image { origin, pixels, .. } => {
                let [x, y] = self.locate(*origin).map(|at| at.round() as i32);
                let (paint, unmoved) = (PixmapPaint::default(), Transform::identity());
                self.pixels.draw_pixmap(x, y, pixels.as_ref(), &paint, unmoved, None);
            }
        }
    }

    fn locate(&self, point: Point) -> Point {
        [0, 1].map(|axis| (point[axis] - self.origin[axis]) * DENSITY)
    }

    fn transform(&self) -> Transform {
        Transform::from_scale(DENSITY, DENSITY).pre_translate(-self.origin[0], -self.origin[1])
    }

    fn fill(&mut self, path: &Path, paint: &Paint<'_>) {
        self.pixels.fill_path(path, paint, FillRule::Winding, self.transform(), None);
    }

    /// Blends a disc in place: a path for each of a million dots would take seconds.
    fn dot(&mut self, center: Point, radius: f32, color: Rgb) {
        let ([x, y], reach) = (self.locate(center), radius * DENSITY + 0.5);
        let (width, height) = (self.pixels.width() as usize, self.pixels.height() as usize);
        let span =
            |at: f32, len: usize| (at - reach) as usize..((at + reach).ceil() as usize).min(len);
        let (pixels, _) = self.pixels.data_mut().as_chunks_mut::<4>();
        for row in span(y, height) {
            for column in span(x, width) {
                let (dx, dy) = (column as f32 + 0.5 - x, row as f32 + 0.5 - y);
                let cover = (reach - (dx * dx + dy * dy).sqrt()).clamp(0.0, 1.0);
                for (old, new) in pixels[row * width + column].iter_mut().zip(color) {
                    *old = (f32::from(*old) * (1.0 - cover) + f32::from(new) * cover + 0.5) as u8;
                }
            }
        }
    }
}

/// The picture with about half the pixels, unless it is tiny already.
pub(crate) fn shrink(pixels: &Pixmap) -> Option<Pixmap> {
    const FACTOR: f32 = 0.7;
    let [width, height] = [pixels.width(), pixels.height()].map(|it| it as f32);
    let mut small = Pixmap::new((width * FACTOR) as u32, (height * FACTOR) as u32)?;
    let scale = Transform::from_scale(small.width() as f32 / width, small.height() as f32 / height);
    let paint = PixmapPaint { quality: FilterQuality::Bilinear, ..PixmapPaint::default() };
    small.draw_pixmap(0, 0, pixels.as_ref(), &paint, scale, None);
    (width.max(height) > 64.0).then_some(small)
}

pub(crate) fn encode(pixels: &Pixmap) -> Result<Vec<u8>> {
    pixels.encode_png().map_err(|error| Error::Image(error.to_string()))
}

fn solid([red, green, blue]: Rgb) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, u8::MAX);
    paint
}

fn path_through(points: &[Point]) -> Option<Path> {
    let (&[x, y], rest) = points.split_first()?;
    let mut path = PathBuilder::with_capacity(points.len(), points.len());
    path.move_to(x, y);
    for &[x, y] in rest {
        path.line_to(x, y);
    }
    path.finish()
}
