//! The overlap of sets.

use std::{collections::HashSet, hash::Hash};

/// The Jaccard index of two sets: the share of the items in either that are in both (Jaccard 1912).
///
/// Repeated items count once. Two empty sets share nothing, and give 0. It takes linear time.
///
/// ```
/// assert_eq!(qdiff_stats::jaccard(["CD3E", "CD8A", "NKG7"], ["NKG7", "GNLY"]), 0.25);
/// ```
pub fn jaccard<T: Hash + Eq>(
    a: impl IntoIterator<Item = T>,
    b: impl IntoIterator<Item = T>,
) -> f64 {
    let (a, b): (HashSet<T>, HashSet<T>) = (a.into_iter().collect(), b.into_iter().collect());
    index_of_sizes(a.len(), b.len(), a.intersection(&b).count())
}

pub(crate) fn index_of_sizes(first: usize, second: usize, both: usize) -> f64 {
    both as f64 / (first + second - both).max(1) as f64
}
