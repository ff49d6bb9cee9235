use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::{Error, Result, error::check_same, memory};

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
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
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

    /// The part of [`Pairwise::nearest`](crate::Pairwise::nearest) that all back ends share.
    ///
    /// It checks the query, and calls `shortlist` with a count from 1 to the number of other cells
    /// and with every cell's offset. That gives for each cell, in any order, candidates among which
    /// are its nearest: each once, with its separation minus its offset.
    ///
    /// # Errors
    /// As `nearest`, or if a shortlist is missing, too short, or names no cell.
    ///
    /// ```
    /// use qdiff_core::Neighbors;
    ///
    /// let lists = vec![[(2, 9.0), (1, 1.0)], [(0, 1.0), (2, 4.0)], [(0, 9.0), (1, 4.0)]];
    /// let nearest = Neighbors::search(3, 1, None, |_, _| Ok(lists))?;
    /// assert_eq!(nearest.cells(), ndarray::array![[1], [0], [1]]);
    /// # Ok::<(), qdiff_core::Error>(())
    /// ```
    pub fn search<List: IntoIterator<Item = (u32, f64)> + Send>(
        n_cells: usize,
        count: usize,
        offsets: Option<&[f64]>,
        shortlist: impl FnOnce(usize, &[f64]) -> Result<Vec<List>>,
    ) -> Result<Self> {
        let zeros = vec![0.0; n_cells];
        let offsets = offsets.unwrap_or(&zeros);
        check_same("offsets", offsets.len(), n_cells)?;
        if let Some(&value) = offsets.iter().find(|offset| !offset.is_finite()) {
            return Err(Error::Setting { name: "an offset", value, expected: "a finite number" });
        }
        let count = count.min(n_cells.saturating_sub(1));
        if count == 0 {
            return Ok(Self::from_lists(&vec![[]; n_cells], 0));
        }
        let entries = n_cells as u64 * count as u64;
        memory::ensure(entries, 44, "the search for neighbours", "ask for fewer neighbours")?;

        let lists = shortlist(count, offsets)?;
        check_same("shortlists", lists.len(), n_cells)?;
        let best = lists.into_par_iter().map(|list| best_of(list, count, offsets));
        let broken = || Error::Backend("the back end gave an incomplete list of neighbours".into());
        Ok(Self::from_lists(&best.collect::<Option<Vec<_>>>().ok_or_else(broken)?, count))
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

/// The `count` candidates with the lowest scores, in order, with their offsets added back.
fn best_of(
    candidates: impl IntoIterator<Item = (u32, f64)>,
    count: usize,
    offsets: &[f64],
) -> Option<Vec<Neighbor>> {
    let rank = |(cell, separation)| Neighbor { cell, separation }.rank();
    let mut ranks: Vec<u128> = candidates.into_iter().map(rank).collect();
    ranks.get(count - 1)?;
    ranks.select_nth_unstable(count - 1).0.sort_unstable();
    let mut best: Vec<_> = ranks[..count].iter().copied().map(Neighbor::from_rank).collect();
    for entry in &mut best {
        entry.separation = (entry.separation + offsets.get(entry.cell as usize)?).max(0.0);
    }
    Some(best)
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
