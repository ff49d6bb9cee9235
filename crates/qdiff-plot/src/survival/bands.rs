//! Confidence bands that show through each other, made of opaque polygons.

use std::iter;

use crate::{
    palette,
    shape::{Point, Rgb, Shape},
};

/// More bands than this hide the curves.
const MOST_BANDS: usize = 6;
const OPACITY: f32 = 0.16;

/// The top and the bottom of a band in each column of pixels that it reaches.
pub(super) type Band = Vec<Option<[f32; 2]>>;

/// The overlap of each set of bands, in their mixed colour, with larger sets on top.
pub(super) fn shapes(bands: &[Band], left: f32) -> Vec<Shape> {
    let mut sets: Vec<u32> =
        if bands.len() <= MOST_BANDS { (1..1 << bands.len()).collect() } else { Vec::new() };
    sets.sort_by_key(|set| set.count_ones());
    let mut shapes = Vec::new();
    for set in sets {
        let members = || (0..bands.len()).filter(move |band| set >> band & 1 == 1);
        let shared = |column: usize| {
            let overlap = members().try_fold([f32::MIN, f32::MAX], |[top, bottom], band| {
                bands[band][column].map(|it| [top.max(it[0]), bottom.min(it[1])])
            });
            (left + column as f32, overlap.filter(|[top, bottom]| top < bottom))
        };
        let columns: Vec<_> = (0..bands[0].len()).map(shared).collect();
        let color = tint(members());
        for run in columns.split(|it| it.1.is_none()).filter(|run| !run.is_empty()) {
            let bottom = edge(run, 1).into_iter().rev();
            shapes.push(Shape::Tile {
                corners: edge(run, 0).into_iter().chain(bottom).collect(),
                color,
            });
        }
    }
    shapes
}

/// The corners along the top or the bottom of some adjacent columns.
fn edge(run: &[(f32, Option<[f32; 2]>)], side: usize) -> Vec<Point> {
    let points: Vec<Point> = run.iter().filter_map(|&(x, span)| Some([x, span?[side]])).collect();
    let ends = |flat: &[Point]| [flat[0], [flat[0][0] + flat.len() as f32, flat[0][1]]];
    points.chunk_by(|a, b| a[1] == b[1]).flat_map(ends).collect()
}

/// White, seen through a film of each curve's colour.
fn tint(curves: impl Iterator<Item = usize>) -> Rgb {
    let mut light = [255.0; 3];
    for color in curves.map(palette::category) {
        for (light, channel) in iter::zip(&mut light, color) {
            *light *= 1.0 - OPACITY * (1.0 - f32::from(channel) / 255.0);
        }
    }
    light.map(|channel: f32| channel.round() as u8)
}
