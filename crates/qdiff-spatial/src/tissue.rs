mod kd;
mod sites;

use ndarray::ArrayView2;
use qdiff_core::{AffinityGraph, Monitor, memory};
use rayon::prelude::*;

pub(crate) use self::{
    kd::Tree,
    sites::{Sites, median},
};
use crate::{
    Error, Result,
    error::{check_same, require},
};

/// A position. In a plane, the last coordinate is 0.
pub(crate) type Point = [f64; 3];

/// The range in which the triangulation's arithmetic is exact. Smaller coordinates count as 0.
const SMALLEST: f64 = 1e-40;
const LARGEST: f64 = 1e50;

/// Links each cell to its neighbours in space, from coordinates alone.
///
/// In a plane the links are the edges of the Delaunay triangulation, on a line they join each cell
/// to the next, and in a volume to its six nearest. A link that is much longer than those around
/// both its ends spans a hole or a bay, and is dropped. Cells that share a position are linked to
/// each other and to the neighbours of that position. No link joins two samples.
///
/// ```
/// use ndarray::array;
/// use qdiff_spatial::TissueGraph;
///
/// // A triangle, a second cell on one corner, and a cell without coordinates.
/// let coordinates = array![[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 1.0], [f64::NAN, 0.0]];
/// let tissue = TissueGraph::default().build(coordinates.view())?;
/// assert_eq!(tissue.graph().n_edges(), 6);
/// assert_eq!((tissue.n_coincident(), tissue.n_missing()), (1, 1));
/// # Ok::<(), qdiff_spatial::Error>(())
/// ```
///
/// # Cost
/// Time `n log n`, and about 400 bytes a cell while it works.
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct TissueGraph {
    samples: Option<Vec<u32>>,
    longest_edge: f64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// Cells in space and the links between them, as [`TissueGraph`] builds it.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Tissue {
    pub(crate) points: Vec<Point>,
    /// For each sample, the cells that have coordinates. Near in a list is near in space.
    pub(crate) samples: Vec<Vec<u32>>,
    pub(crate) longest_edge: f64,
    graph: AffinityGraph,
    dimensions: usize,
    n_coincident: usize,
    n_dropped_edges: usize,
}

impl Default for TissueGraph {
    fn default() -> Self {
        Self { samples: None, longest_edge: 2.5, monitor: Monitor::default() }
    }
}

impl TissueGraph {
    /// Sets the sample, or section, of each cell. Any numbers will do. The default is one sample.
    pub fn samples(self, samples: impl IntoIterator<Item = u32>) -> Self {
        Self { samples: Some(samples.into_iter().collect()), ..self }
    }

    /// Sets the longest edge to keep, as a multiple of the median edge around whichever of its
    /// ends lies in sparser tissue. The default is 2.5, and infinity keeps all.
    pub fn longest_edge(self, longest_edge: f64) -> Self {
        Self { longest_edge, ..self }
    }

    /// Sets the hook that hears of each sample and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Builds the tissue from a row of 2 or 3 coordinates for each cell, all in one unit.
    ///
    /// A cell with a NaN among its coordinates keeps its number and has no links. Three columns of
    /// which one is constant within each sample are taken as a plane.
    ///
    /// # Errors
    /// If there are not 2 or 3 columns, a coordinate is beyond ±1e50, there is not one sample for
    /// each cell, the longest edge is below 1, memory is short, or the monitor cancels.
    pub fn build<T: Copy + Into<f64>>(&self, coordinates: ArrayView2<'_, T>) -> Result<Tissue> {
        let (n_cells, longest_edge) = (coordinates.nrows(), self.longest_edge);
        require(longest_edge >= 1.0, "the longest edge", longest_edge, "1 or more")?;
        require(n_cells < 1 << 28, "the number of cells", n_cells as f64, "below 268435456")?;
        memory::ensure(n_cells as u64, 400, "the tissue graph", "use fewer cells")?;
        let mut points = read_points(coordinates)?;
        let mut samples = self.group(&points)?;
        let dimensions = flatten(&mut points, &samples);

        self.monitor.begin("Linking cells", samples.len() as u64);
        let link = |cells: &mut Vec<u32>| {
            kd::arrange(cells, &points);
            let sites = Sites::new(cells, &points);
            let mut links = sites.links(dimensions);
            let candidates = links.len();
            let is_short = sites.short_link_test(&links, longest_edge);
            links.retain(|&link| is_short(link));
            self.monitor.advance(1)?;
            Ok((sites.cell_edges(&links), cells.len() - sites.len(), candidates - links.len()))
        };
        let linked: Vec<_> = samples.par_iter_mut().map(link).collect::<Result<_>>()?;
        let edges = linked.iter().flat_map(|it| &it.0).map(|&(a, b)| (a, b, 1.0));
        Ok(Tissue {
            graph: AffinityGraph::from_edges(n_cells, edges)?,
            n_coincident: linked.iter().map(|it| it.1).sum(),
            n_dropped_edges: linked.iter().map(|it| it.2).sum(),
            points,
            samples,
            longest_edge,
            dimensions,
        })
    }

    /// The cells of each sample that have coordinates.
    fn group(&self, points: &[Point]) -> Result<Vec<Vec<u32>>> {
        if let Some(samples) = &self.samples {
            check_same("sample labels", samples.len(), points.len())?;
        }
        let sample = |&cell: &u32| self.samples.as_ref().map_or(0, |it| it[cell as usize]);
        let is_placed = |&cell: &u32| !points[cell as usize].iter().any(|value| value.is_nan());
        let mut cells: Vec<u32> = (0..points.len() as u32).filter(is_placed).collect();
        cells.sort_by_key(sample);
        Ok(cells.chunk_by(|a, b| sample(a) == sample(b)).map(<[u32]>::to_vec).collect())
    }
}

impl Tissue {
    /// The links between cells, each of weight 1.
    pub fn graph(&self) -> &AffinityGraph {
        &self.graph
    }

    /// The number of cells, with or without coordinates.
    pub fn n_cells(&self) -> usize {
        self.points.len()
    }

    /// 2 if each sample lies in a plane of two axes, or else 3.
    pub fn dimensions(&self) -> usize {
        self.dimensions
    }

    /// The number of samples in which some cell has coordinates.
    pub fn n_samples(&self) -> usize {
        self.samples.len()
    }

    /// The number of cells without coordinates.
    pub fn n_missing(&self) -> usize {
        self.n_cells() - self.samples.iter().map(Vec::len).sum::<usize>()
    }

    /// The number of cells that repeat the position of another in their sample.
    pub fn n_coincident(&self) -> usize {
        self.n_coincident
    }

    /// The number of links between positions that were dropped for their length.
    pub fn n_dropped_edges(&self) -> usize {
        self.n_dropped_edges
    }
}

fn read_points<T: Copy + Into<f64>>(coordinates: ArrayView2<'_, T>) -> Result<Vec<Point>> {
    if !(2..=3).contains(&coordinates.ncols()) {
        return Err(Error::Dimensions { found: coordinates.ncols(), expected: "2 or 3" });
    }
    let mut points = vec![[0.0; 3]; coordinates.nrows()];
    for ((cell, axis), &value) in coordinates.indexed_iter() {
        let value: f64 = value.into();
        if value.abs() > LARGEST {
            let expected = "a number from -1e50 to 1e50, or NaN if it is missing";
            return Err(Error::Cell { cell, name: "coordinate", value, expected });
        }
        points[cell][axis] = if value.abs() < SMALLEST { 0.0 } else { value };
    }
    Ok(points)
}

/// Removes an axis along which no sample extends, if there is one, and returns the dimensions.
fn flatten(points: &mut [Point], samples: &[Vec<u32>]) -> usize {
    let is_flat = |&axis: &usize| {
        let along = |cell: u32| points[cell as usize][axis];
        samples.iter().all(|cells| cells.iter().all(|&cell| along(cell) == along(cells[0])))
    };
    let Some(axis) = (0..3).rfind(is_flat) else { return 3 };
    for point in points {
        point[axis..].rotate_left(1);
        point[2] = 0.0;
    }
    2
}

pub(crate) fn squared_distance(a: Point, b: Point) -> f64 {
    (0..3).map(|axis| (a[axis] - b[axis]).powi(2)).sum()
}
