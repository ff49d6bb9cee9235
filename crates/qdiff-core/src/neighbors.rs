use ndarray::{Array2, ArrayView2};

use crate::{Error, Result};

/// The same number of neighbours for each cell, nearest first. No cell is its own neighbour.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::Neighbors;
///
/// let neighbors = Neighbors::new(array![[1], [0]], array![[2.5], [2.5]])?;
/// assert_eq!(neighbors.of(1).collect::<Vec<_>>(), [(0, 2.5)]);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Neighbors {
    cells: Array2<u32>,
    separations: Array2<f64>,
}

impl Neighbors {
    /// Pairs each cell's neighbours with their separations from it.
    ///
    /// # Errors
    /// If the two arrays differ in shape.
    pub fn new(cells: Array2<u32>, separations: Array2<f64>) -> Result<Self> {
        if cells.dim() != separations.dim() {
            let (cells, separations) = (cells.dim(), separations.dim());
            let problem = format!("{cells:?} neighbours with {separations:?} separations");
            return Err(Error::Malformed(problem));
        }
        Ok(Self { cells, separations })
    }

    /// Takes the first `count` entries of each list.
    pub(crate) fn from_lists<L: AsRef<[Neighbor]>>(lists: &[L], count: usize) -> Self {
        let entry = |(cell, rank): (usize, usize)| lists[cell].as_ref()[rank];
        Self {
            cells: Array2::from_shape_fn((lists.len(), count), |at| entry(at).cell),
            separations: Array2::from_shape_fn((lists.len(), count), |at| entry(at).separation),
        }
    }

    /// The number of cells that have a list.
    pub fn n_cells(&self) -> usize {
        self.cells.nrows()
    }

    /// The length of each list.
    pub fn n_neighbors(&self) -> usize {
        self.cells.ncols()
    }

    /// The neighbours, one row per cell.
    pub fn cells(&self) -> ArrayView2<'_, u32> {
        self.cells.view()
    }

    /// The separation (see [`Metric`](crate::Metric)) that goes with each of [`cells`](Self::cells).
    pub fn separations(&self) -> ArrayView2<'_, f64> {
        self.separations.view()
    }

    /// One cell's `(neighbour, separation)` pairs.
    ///
    /// # Panics
    /// If there is no such cell, as indexing a slice does.
    pub fn of(&self, cell: usize) -> impl ExactSizeIterator<Item = (u32, f64)> + Clone {
        let pairs = self.cells.row(cell).into_iter().zip(self.separations.row(cell));
        pairs.map(|(&cell, &separation)| (cell, separation))
    }
}

/// One entry of a list of neighbours that is being worked on.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Neighbor {
    pub(crate) cell: u32,
    pub(crate) separation: f64,
}

impl Neighbor {
    /// A sort key: nearest first, and ties by position.
    pub(crate) fn rank(&self) -> u128 {
        let bits = self.separation.to_bits();
        let ascending = bits ^ ((bits as i64 >> 63) as u64 | 1 << 63);
        u128::from(ascending) << 32 | u128::from(self.cell)
    }

    /// The inverse of [`rank`](Self::rank).
    pub(crate) fn from_rank(rank: u128) -> Self {
        let ascending = (rank >> 32) as u64;
        let bits = ascending ^ ((!ascending as i64 >> 63) as u64 | 1 << 63);
        Self { cell: rank as u32, separation: f64::from_bits(bits) }
    }
}
