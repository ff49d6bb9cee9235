use ndarray::ArrayView2;
use rayon::prelude::*;

use crate::{Error, Result, error::check_same};

/// The silhouette of each item (Rousseeuw 1987), from the square matrix of their distances.
///
/// With `a` the item's mean distance to the others of its cluster, and `b` that to the members of
/// the nearest other cluster, it is `(b - a) / max(a, b)`: near 1 well inside a cluster, and below 0
/// in the wrong one. As in scikit-learn's `silhouette_samples`, it is 0 for an item that is alone
/// in its cluster. If there is only one cluster, it is 0 for all. Labels may be any numbers, and the
/// diagonal is taken to be 0. Time is in proportion to the entries.
///
/// # Errors
/// If there is not a row and a column for each label, or a distance is negative or not finite.
///
/// ```
/// use ndarray::array;
/// use qdiff_stats::silhouettes;
///
/// let distances = array![[0.0, 1.0, 4.0], [1.0, 0.0, 2.0], [4.0, 2.0, 0.0]];
/// assert_eq!(silhouettes(distances.view(), &[7, 7, 3])?, [0.75, 0.5, 0.0]);
/// # Ok::<(), qdiff_stats::Error>(())
/// ```
pub fn silhouettes<T: Copy + Into<f64> + Sync>(
    distances: ArrayView2<'_, T>,
    labels: &[u32],
) -> Result<Vec<f64>> {
    check_same("rows of distances", distances.nrows(), labels.len())?;
    check_same("columns of distances", distances.ncols(), labels.len())?;
    let mut items: Vec<usize> = (0..labels.len()).collect();
    items.sort_by_key(|&item| labels[item]);
    let clusters: Vec<_> = items.chunk_by(|&a, &b| labels[a] == labels[b]).collect();

    let silhouette = |item: usize| {
        let row = distances.row(item);
        let is_wrong = |it: &f64| !(0.0..=1e290).contains(it);
        if let Some(value) = row.iter().map(|&it| it.into()).find(is_wrong) {
            let expected = "a number from 0 to 1e290";
            return Err(Error::Setting { name: "a distance", value, expected });
        }
        let (mut own, mut nearest) = (f64::NAN, f64::INFINITY);
        for members in &clusters {
            let others = members.iter().filter(|&&other| other != item);
            let sum: f64 = others.map(|&other| row[other].into()).sum();
            if labels[members[0]] == labels[item] {
                own = sum / (members.len() - 1) as f64;
            } else {
                nearest = nearest.min(sum / members.len() as f64);
            }
        }
        // A lone item, a lone cluster and coinciding clusters all give NaN.
        let silhouette = (nearest - own) / nearest.max(own);
        Ok(if silhouette.is_nan() { 0.0 } else { silhouette })
    };
    let found: Vec<_> = (0..labels.len()).into_par_iter().map(silhouette).collect();
    found.into_iter().collect()
}
