use std::f64::consts::TAU;

use qdiff_core::memory;
use rayon::prelude::*;

use crate::{
    Error, Result, Tissue,
    error::check_same,
    tissue::{Sites, median},
};

/// The corners of the regular polygon that stands for a disc.
const CORNERS: usize = 16;

/// How far a cell on the rim reaches, in lengths of its median link. It just fills a square grid.
const RIM_REACH: f64 = 0.75;

/// A corner, and the site beyond the side that starts there, if there is one.
type Corner = ([f64; 2], Option<u32>);

/// The Voronoi cells of a flat tissue, clipped to the tissue, as plain shapes to draw.
///
/// A cell's polygon holds the points that are nearer to it than to any other cell of its sample.
/// On the rim of the tissue or of a hole, it is rounded off at three quarters of the distance to
/// its neighbours. Samples are tiled separately, so theirs overlap if their coordinates do.
///
/// ```
/// use ndarray::Array2;
/// use qdiff_spatial::{TissueGraph, Voronoi};
///
/// let grid = Array2::from_shape_fn((9, 2), |(cell, axis)| [cell % 3, cell / 3][axis] as f64);
/// let voronoi = Voronoi::new(&TissueGraph::default().build(grid.view())?)?;
/// assert_eq!(voronoi.polygons()[4].len(), 4);
///
/// // The middle cell differs from the rest, so its square is the border.
/// let borders = voronoi.borders(&[0, 0, 0, 0, 1, 0, 0, 0, 0].map(Some))?;
/// assert_eq!(borders.len(), 4);
/// # Ok::<(), qdiff_spatial::Error>(())
/// ```
///
/// # Cost
/// As [`TissueGraph`](crate::TissueGraph), and about 300 bytes a cell to keep.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Voronoi {
    polygons: Vec<Vec<[f64; 2]>>,
    /// The two cells that share a side, and its two ends.
    walls: Vec<([u32; 2], [[f64; 2]; 2])>,
}

impl Voronoi {
    /// Tiles a tissue.
    ///
    /// # Errors
    /// If the tissue is a volume, or memory is short.
    pub fn new(tissue: &Tissue) -> Result<Self> {
        if tissue.dimensions() != 2 {
            let expected = "2, to be drawn as Voronoi cells";
            return Err(Error::Dimensions { found: tissue.dimensions(), expected });
        }
        memory::ensure(tissue.n_cells() as u64, 900, "the Voronoi diagram", "draw fewer cells")?;
        let mut voronoi = Self { polygons: vec![Vec::new(); tissue.n_cells()], walls: Vec::new() };
        for cells in &tissue.samples {
            let sites = Sites::new(cells, &tissue.points);
            let first_cell = |site| sites.cells(site).iter().copied().fold(u32::MAX, u32::min);
            let tiles = tile(&sites, tissue.longest_edge);
            for (site, corners) in (0..).zip(&tiles) {
                for &cell in sites.cells(site) {
                    voronoi.polygons[cell as usize] = corners.iter().map(|it| it.0).collect();
                }
                for other in corners.iter().filter_map(|it| it.1).filter(|&other| other > site) {
                    let cells = [site, other].map(first_cell);
                    voronoi.walls.extend(wall(&tiles, site, other).map(|ends| (cells, ends)));
                }
            }
        }
        Ok(voronoi)
    }

    /// For each cell, the corners of a convex polygon, anticlockwise, in the tissue's coordinates.
    /// Cells that share a position share a polygon, and those without coordinates have no corners.
    pub fn polygons(&self) -> &[Vec<[f64; 2]>] {
        &self.polygons
    }

    /// The two ends of each side that lies between cells of different labels, such as
    /// [`Segmentation::labels`](crate::Segmentation::labels). Of cells that share a position, the
    /// first counts.
    ///
    /// # Errors
    /// If there is not one label for each cell.
    pub fn borders<L: PartialEq>(&self, labels: &[L]) -> Result<Vec<[[f64; 2]; 2]>> {
        check_same("labels", labels.len(), self.polygons.len())?;
        let divides = |[a, b]: [u32; 2]| labels[a as usize] != labels[b as usize];
        Ok(self.walls.iter().filter(|wall| divides(wall.0)).map(|wall| wall.1).collect())
    }
}

/// The polygon of each site.
fn tile(sites: &Sites, longest_edge: f64) -> Vec<Vec<Corner>> {
    let links = sites.links(2);
    let is_short = sites.short_link_test(&links, longest_edge);
    let lengths = links.iter().filter(|&&link| is_short(link)).map(|&link| sites.length(link));
    let typical = median(&mut lengths.collect::<Vec<_>>()).unwrap_or(1.0);

    let neighbors = sites.neighbors(&links);
    let lengths = |site: u32| -> Vec<f64> {
        let links = neighbors[site as usize].iter().map(|&other| (site, other));
        links.filter(|&link| is_short(link)).map(|link| sites.length(link)).collect()
    };
    let spacing = |site: u32| median(&mut lengths(site)).unwrap_or(typical);
    let within = |site: u32, radius: f64| {
        let [x, y, _] = sites.points[site as usize];
        let corners = neighbors[site as usize].iter().fold(disc(radius), |corners, &other| {
            let point = sites.points[other as usize];
            clip(&corners, [point[0] - x, point[1] - y], other)
        });
        corners.into_iter().map(|(it, side)| ([it[0] + x, it[1] + y], side)).collect::<Vec<_>>()
    };

    // A site is inside the tissue if near neighbours close it in on every side.
    let whole = |site: u32| {
        let corners = within(site, 1.5 * lengths(site).into_iter().reduce(f64::max)?);
        let is_walled = |corner: &Corner| corner.1.is_some_and(|other| is_short((site, other)));
        corners.iter().all(is_walled).then_some(corners)
    };
    let wholes: Vec<_> = (0..sites.len() as u32).into_par_iter().map(whole).collect();
    let is_rim: Vec<bool> = wholes.iter().map(Option::is_none).collect();
    let polygon = |(site, whole): (usize, Option<Vec<Corner>>)| match whole {
        Some(corners) if !neighbors[site].iter().any(|&other| is_rim[other as usize]) => corners,
        // Just behind the rim, a whole cell can be a spike that pokes through it.
        Some(_) => within(site as u32, spacing(site as u32)),
        None => within(site as u32, RIM_REACH * spacing(site as u32)),
    };
    wholes.into_par_iter().enumerate().map(polygon).collect()
}

/// The stretch that two sites' polygons have in common. Rounding off can shorten either's side.
fn wall(tiles: &[Vec<Corner>], a: u32, b: u32) -> Option<[[f64; 2]; 2]> {
    let side = |own: u32, beyond: u32| {
        let (start, end) = sides(&tiles[own as usize]).find(|side| side.0.1 == Some(beyond))?;
        Some([start.0, end.0])
    };
    let ([start, end], [other_end, other_start]) = (side(a, b)?, side(b, a)?);
    let along =
        |it: [f64; 2]| (0..2).map(|k| (it[k] - start[k]) * (end[k] - start[k])).sum::<f64>();
    let first = if along(other_start) > 0.0 { other_start } else { start };
    let last = if along(other_end) < along(end) { other_end } else { end };
    (along(first) < along(last)).then_some([first, last])
}

fn disc(radius: f64) -> Vec<Corner> {
    let angles = (0..CORNERS).map(|corner| TAU * corner as f64 / CORNERS as f64);
    angles.map(|angle| ([radius * angle.cos(), radius * angle.sin()], None)).collect()
}

/// Keeps the part of a polygon that is nearer to the origin than to `site`, which is at `point`.
fn clip(corners: &[Corner], point: [f64; 2], site: u32) -> Vec<Corner> {
    let square = point[0] * point[0] + point[1] * point[1];
    // Snapping to the bisector keeps a grid's corners from splitting into tiny sides.
    let beyond = |[x, y]: [f64; 2]| match (x * point[0] + y * point[1]) / square - 0.5 {
        share if share.abs() < 1e-9 => 0.0,
        share => share,
    };
    let mut kept = Vec::with_capacity(corners.len() + 1);
    for (&(start, side), &(end, _)) in sides(corners) {
        let (from, to) = (beyond(start), beyond(end));
        if from <= 0.0 {
            kept.push((start, if from == 0.0 && to > 0.0 { Some(site) } else { side }));
        }
        if from * to < 0.0 {
            let crossing = [0, 1].map(|it| start[it] + (end[it] - start[it]) * from / (from - to));
            kept.push((crossing, if from < 0.0 { Some(site) } else { side }));
        }
    }
    kept
}

fn sides(corners: &[Corner]) -> impl Iterator<Item = (&Corner, &Corner)> {
    corners.iter().zip(corners.iter().cycle().skip(1))
}
