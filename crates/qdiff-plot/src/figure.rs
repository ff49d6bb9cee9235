use crate::{
    Format, Result,
    raster::{self, Canvas},
    shape::{Point, Shape},
    svg,
    viewport::Viewport,
};

/// With more dots, polygons and lines than this, an SVG is large and slow to open.
const MOST_VECTOR_SHAPES: usize = 20_000;

/// A finished drawing, the same in every format.
///
/// Beyond 20,000 points, polygons and borders, an SVG holds them as an embedded image, as
/// matplotlib's `rasterized=True` does. Its text and its legend stay vectors.
#[derive(Debug, Clone, Default)]
pub struct Figure {
    pub(crate) size: Point,
    pub(crate) shapes: Vec<Shape>,
}

impl Figure {
    /// The figure as an SVG document, which refers to no other file.
    ///
    /// # Errors
    /// If an embedded image cannot be encoded.
    pub fn svg(&self) -> Result<String> {
        svg::document(self.size, &self.shapes)
    }

    /// As [`svg`](Self::svg), but if that takes more than `bytes`, all but the text becomes one
    /// image, as fine as fits. A limit that the text alone exceeds is not met.
    ///
    /// # Errors
    /// If the image cannot be encoded.
    pub fn svg_within(&self, bytes: usize) -> Result<String> {
        let whole = self.svg()?;
        if whole.len() <= bytes {
            return Ok(whole);
        }
        let (origin, size) = ([0.0; 2], self.size);
        let (mut canvas, mut texts) = (Canvas::new(origin, size)?, Vec::new());
        for shape in &self.shapes {
            match shape {
                Shape::Text { .. } | Shape::UprightText { .. } => texts.push(shape.clone()),
                _ => canvas.paint(shape),
            }
        }
        let mut pixels = canvas.pixels;
        loop {
            let smaller = raster::shrink(&pixels);
            let shapes = [&[Shape::Image { origin, size, pixels }], &texts[..]].concat();
            let document = svg::document(size, &shapes)?;
            match smaller.filter(|_| document.len() > bytes) {
                Some(smaller) => pixels = smaller,
                None => return Ok(document),
            }
        }
    }

    /// The figure as a PNG file, with two pixels for each of the SVG's.
    ///
    /// The font has Latin, Greek and Cyrillic letters. Those it lacks appear as boxes.
    ///
    /// # Errors
    /// If the image cannot be encoded.
    pub fn png(&self) -> Result<Vec<u8>> {
        let mut canvas = Canvas::new([0.0; 2], self.size)?;
        for shape in &self.shapes {
            canvas.paint(shape);
        }
        raster::encode(&canvas.pixels)
    }

    /// The bytes of a file in that format.
    ///
    /// # Errors
    /// As [`svg`](Self::svg) and [`png`](Self::png).
    pub fn encode(&self, format: Format) -> Result<Vec<u8>> {
        match format {
            Format::Svg => self.svg().map(String::into_bytes),
            Format::Png => self.png(),
        }
    }

    /// Adds the shapes of a viewport: as one image if the whole figure's `n_shapes` are too many.
    pub(crate) fn add_data(
        &mut self,
        viewport: &Viewport,
        n_shapes: usize,
        shapes: impl Iterator<Item = Shape>,
    ) -> Result<()> {
        if n_shapes <= MOST_VECTOR_SHAPES {
            self.shapes.extend(shapes);
        } else {
            let mut canvas = Canvas::new(viewport.origin, viewport.size)?;
            shapes.for_each(|shape| canvas.paint(&shape));
            let (origin, size) = (viewport.origin, viewport.size);
            self.shapes.push(Shape::Image { origin, size, pixels: canvas.pixels });
        }
        Ok(())
    }
}
