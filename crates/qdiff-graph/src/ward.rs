//! Hierarchical clustering of a matrix of distances.

use ndarray::ArrayView2;
use qdiff_core::memory;

use crate::{Error, Partition, Result};

/// The order in which items merge into one cluster.
///
/// ```
/// use ndarray::array;
/// use qdiff_graph::Dendrogram;
///
/// let distances = array![[0.0, 5.0, 1.0], [5.0, 0.0, 4.0], [1.0, 4.0, 0.0]];
/// let tree = Dendrogram::ward(distances.view())?;
/// assert_eq!(tree.cut(2).labels(), [0, 1, 0]);
/// assert_eq!(tree.heights().next(), Some(1.0));
/// # Ok::<(), qdiff_graph::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Dendrogram {
    n_items: usize,
    /// The two clusters and their distance. Merge `i` makes the cluster `n_items + i`.
    merges: Vec<(usize, usize, f64)>,
}

impl Dendrogram {
    /// Ward's linkage (Ward 1963): each merge adds least to the squared distances within clusters.
    ///
    /// It matches `scipy.cluster.hierarchy.linkage(method="ward")`. Only the upper triangle is
    /// read. Time and memory grow as the square of the items.
    ///
    /// # Errors
    /// If the matrix is not square, a distance is not from 0 to 1e100, or memory is short.
    pub fn ward(distances: ArrayView2<'_, f64>) -> Result<Self> {
        let (n_items, found) = distances.dim();
        if found != n_items {
            let what = "columns of distances";
            return Err(qdiff_core::Error::Mismatch { what, found, expected: n_items }.into());
        }
        memory::ensure(distances.len() as u64, 4, "Ward's linkage", "cluster fewer items")
            .map_err(qdiff_core::Error::from)?;
        let upper = distances.indexed_iter().filter(|((row, column), _)| row < column);
        let mut condensed: Vec<f64> = upper.map(|(_, &distance)| distance).collect();
        if let Some(&value) = condensed.iter().find(|it| !(0.0..=1e100).contains(*it)) {
            let expected = "a number from 0 to 1e100";
            return Err(Error::Setting { name: "a distance", value, expected });
        }
        let tree = kodama::linkage(&mut condensed, n_items, kodama::Method::Ward);
        let merges = tree.steps().iter().map(|it| (it.cluster1, it.cluster2, it.dissimilarity));
        Ok(Self { n_items, merges: merges.collect() })
    }

    /// The distance at which each merge happens, ascending.
    pub fn heights(&self) -> impl ExactSizeIterator<Item = f64> {
        self.merges.iter().map(|merge| merge.2)
    }

    /// The partition into `n_clusters`, or into as near a number as there can be.
    pub fn cut(&self, n_clusters: usize) -> Partition {
        let n_merges = self.n_items.saturating_sub(n_clusters.max(1));
        let mut roots: Vec<u32> = (0..(self.n_items + n_merges) as u32).collect();
        for (at, &(a, b, _)) in self.merges[..n_merges].iter().enumerate().rev() {
            (roots[a], roots[b]) = (roots[self.n_items + at], roots[self.n_items + at]);
        }
        Partition::from_labels(&roots[..self.n_items])
    }
}
