//! Writing shapes as SVG.

use base64::{Engine, prelude::BASE64_STANDARD};

use crate::{
    Result,
    palette::INK,
    raster,
    shape::{Point, Rgb, Shape},
};

pub(crate) fn document([width, height]: Point, shapes: &[Shape]) -> Result<String> {
    let head = format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="DejaVu Sans, Verdana, sans-serif" fill="{}" stroke-linecap="round">
<rect width="{width}" height="{height}" fill="#ffffff"/>"##,
        hex(INK)
    );
    let body = shapes.iter().map(element).collect::<Result<Vec<_>>>()?.join("\n");
    Ok(format!("{head}\n{body}\n</svg>\n"))
}

fn element(shape: &Shape) -> Result<String> {
    Ok(match shape {
        Shape::Dot { center: [x, y], radius, color } => {
            format!(r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius:.2}" fill="{}"/>"#, hex(*color))
        }
        Shape::Tile { corners, color } => {
            let (points, fill) = (list(corners), hex(*color));
            format!(r#"<polygon points="{points}" fill="{fill}" shape-rendering="crispEdges"/>"#)
        }
        Shape::Line { ends, width, color } => {
            let (points, stroke) = (list(ends), hex(*color));
            format!(r#"<polyline points="{points}" stroke="{stroke}" stroke-width="{width:.2}"/>"#)
        }
        Shape::Text { start: [x, y], size, text } => {
            let text = htmlize::escape_text(text);
            format!(r#"<text x="{x:.1}" y="{y:.1}" font-size="{size}">{text}</text>"#)
        }
        Shape::UprightText { start: [x, y], size, text } => {
            let (place, text) = (format!("translate({x:.1} {y:.1})"), htmlize::escape_text(text));
            format!(r#"<text transform="{place} rotate(-90)" font-size="{size}">{text}</text>"#)
        }
        Shape::Image { origin: [x, y], size: [width, height], pixels } => {
            let png = BASE64_STANDARD.encode(raster::encode(pixels)?);
            format!(
                r#"<image x="{x}" y="{y}" width="{width}" height="{height}" xlink:href="data:image/png;base64,{png}"/>"#
            )
        }
    })
}

fn hex([red, green, blue]: Rgb) -> String {
    format!("#{red:02x}{green:02x}{blue:02x}")
}

fn list(points: &[Point]) -> String {
    points.iter().map(|[x, y]| format!("{x:.1},{y:.1}")).collect::<Vec<_>>().join(" ")
}
