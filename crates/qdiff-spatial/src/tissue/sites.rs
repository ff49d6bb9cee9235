//! The distinct positions of one sample, and the links between them.

use qdiff_core::random::generator;
use rand::seq::SliceRandom as _;
use spade::{DelaunayTriangulation, Point2, Triangulation as _};

use super::{Point, kd, squared_distance};

/// Gives a volume about as many links a cell as a triangulation gives a plane.
const NEIGHBORS_IN_VOLUME: usize = 6;

/// Of the cells at one position, this many get links to other positions. More would make hubs.
const LINKED_PER_SITE: usize = 4;

/// Positions lie on a line if they stray from it by less than this share of their spacing.
const STRAIGHT: f64 = 0.01;

pub(crate) struct Sites {
    /// In lexicographic order.
    pub(crate) points: Vec<Point>,
    cells: Vec<u32>,
    /// Where each site's cells start.
    offsets: Vec<usize>,
}

impl Sites {
    /// `cells` is not empty.
    pub(crate) fn new(cells: &[u32], points: &[Point]) -> Self {
        let mut entries: Vec<_> = cells.iter().map(|&cell| (points[cell as usize], cell)).collect();
        entries.sort_unstable_by(|a, b| a.partial_cmp(b).unwrap_or(std::cmp::Ordering::Equal));
        let cells = entries.iter().map(|entry| entry.1).collect();
        let mut sites = Self { points: Vec::new(), cells, offsets: vec![0] };
        let random = &mut generator(0, 0);
        for site in entries.chunk_by(|a, b| a.0 == b.0) {
            // Files are often sorted by cell type. Linking first to first would pair like cells.
            sites.cells[sites.offsets[sites.points.len()]..][..site.len()].shuffle(random);
            sites.offsets.push(sites.offsets[sites.len()] + site.len());
            sites.points.push(site[0].0);
        }
        sites
    }

    pub(crate) fn len(&self) -> usize {
        self.points.len()
    }

    /// The cells at a site, in an order that has nothing to do with their numbers.
    pub(crate) fn cells(&self, site: u32) -> &[u32] {
        &self.cells[self.offsets[site as usize]..self.offsets[site as usize + 1]]
    }

    pub(crate) fn length(&self, (a, b): (u32, u32)) -> f64 {
        squared_distance(self.points[a as usize], self.points[b as usize]).sqrt()
    }

    /// The pairs of neighbouring sites, however far apart.
    pub(crate) fn links(&self, dimensions: usize) -> Vec<(u32, u32)> {
        let in_plane = || (dimensions == 2).then(|| self.triangulate()).flatten();
        let in_volume = || kd::nearest_pairs(&self.points, NEIGHBORS_IN_VOLUME);
        self.path().or_else(in_plane).unwrap_or_else(in_volume)
    }

    /// Links each site to the next, if they lie on a line. There, a triangulation takes quadratic
    /// time and follows the rounding errors.
    fn path(&self) -> Option<Vec<(u32, u32)>> {
        let mut sites: Vec<u32> = (0..self.len() as u32).collect();
        let farthest = |from: u32| {
            sites
                .iter()
                .copied()
                .max_by(|&a, &b| self.length((from, a)).total_cmp(&self.length((from, b))))
        };
        let start = farthest(0)?;
        let end = farthest(start)?;
        let slack = STRAIGHT * self.length((start, end)) / self.len() as f64;
        let [origin, tip] = [start, end].map(|site| self.points[site as usize]);
        let is_on_line = |&site: &u32| {
            let share =
                self.length((start, site)) / self.length((start, end)).max(f64::MIN_POSITIVE);
            let expected = [0, 1, 2].map(|axis| origin[axis] + share * (tip[axis] - origin[axis]));
            squared_distance(expected, self.points[site as usize]) <= slack * slack
        };
        sites.iter().all(is_on_line).then_some(())?;
        sites.sort_by(|&a, &b| self.length((start, a)).total_cmp(&self.length((start, b))));
        Some(sites.windows(2).map(|pair| (pair[0], pair[1])).collect())
    }

    fn triangulate(&self) -> Option<Vec<(u32, u32)>> {
        let vertices = self.points.iter().map(|point| Point2::new(point[0], point[1])).collect();
        let mesh = DelaunayTriangulation::<Point2<f64>>::bulk_load_stable(vertices).ok()?;
        let ends = mesh.undirected_edges().map(|edge| edge.vertices().map(|it| it.index() as u32));
        Some(ends.map(|[a, b]| (a, b)).collect())
    }

    /// For each site, the sites that `links` joins it to.
    pub(crate) fn neighbors(&self, links: &[(u32, u32)]) -> Vec<Vec<u32>> {
        let mut lists: Vec<_> = (0..self.len()).map(|_| Vec::with_capacity(6)).collect();
        for &(a, b) in links {
            lists[a as usize].push(b);
            lists[b as usize].push(a);
        }
        lists
    }

    /// Tells the links that are at most `factor` times the spacing at one of their ends.
    ///
    /// The spacing is the median, over a site and its neighbours, of their median links. So it
    /// follows the density, but neither a stray cell nor the rim of a hole sets its own.
    pub(crate) fn short_link_test<'a>(
        &'a self,
        links: &[(u32, u32)],
        factor: f64,
    ) -> impl Fn((u32, u32)) -> bool + use<'a> {
        let neighbors = self.neighbors(links);
        let mut room = Vec::new();
        let mut medians = |value: &dyn Fn(u32, u32) -> f64, own: &[f64]| -> Vec<f64> {
            let of_site = |(site, others): (u32, &Vec<u32>)| {
                room.clear();
                room.extend(others.iter().map(|&other| value(site, other)));
                room.extend(own.get(site as usize));
                median(&mut room).unwrap_or(0.0)
            };
            (0..).zip(&neighbors).map(of_site).collect()
        };
        let own = medians(&|site, other| self.length((site, other)), &[]);
        let spacings = medians(&|_, other| own[other as usize], &own);
        move |(a, b)| self.length((a, b)) <= factor * spacings[a as usize].max(spacings[b as usize])
    }

    /// Turns links between sites into edges between cells, each once.
    pub(super) fn cell_edges(&self, links: &[(u32, u32)]) -> Vec<(u32, u32)> {
        let between = links.iter().flat_map(|&(a, b)| {
            let (a, b) = (self.cells(a), self.cells(b));
            let count = a.len().max(b.len()).min(LINKED_PER_SITE);
            (0..count).map(move |turn| (a[turn % a.len()], b[turn % b.len()]))
        });
        let within = (0..self.len() as u32).flat_map(|site| self.cells(site).windows(2));
        between.chain(within.map(|pair| (pair[0], pair[1]))).collect()
    }
}

/// Of two middle values, the lower.
pub(crate) fn median(values: &mut [f64]) -> Option<f64> {
    let middle = values.len().checked_sub(1)? / 2;
    Some(*values.select_nth_unstable_by(middle, f64::total_cmp).1)
}
