use std::hash::Hash;

use crate::{Result, contingency::Contingency};

/// The adjusted Rand index of two labellings of the same items (Hubert and Arabie 1985).
///
/// It is 1 when they group the items alike, whatever the labels are called, near 0 when they are
/// independent, and never below -0.5. Of all `N` pairs of items, let `A` be together in the first
/// labelling, `B` in the second and `T` in both:
///
/// ```text
/// ARI = (T - A B / N) / ((A + B) / 2 - A B / N)
/// ```
///
/// That is 0 / 0 when both labellings put all items together, or all apart, or there are fewer than
/// two items. The result is then 1, as in scikit-learn's `adjusted_rand_score`.
///
/// Pairs are counted in exact integers. For `n` items it takes `O(n log n)` time and `O(n)` memory,
/// however many clusters there are.
///
/// # Errors
/// If the labellings differ in length, or are longer than `u32::MAX`.
///
/// ```
/// use qdiff_stats::adjusted_rand_index;
///
/// assert_eq!(adjusted_rand_index(&[0, 0, 1, 1], &["x", "x", "y", "z"])?, 4.0 / 7.0);
/// assert_eq!(adjusted_rand_index(&[0, 0, 1, 1], &[0, 1, 0, 1])?, -0.5);
/// # Ok::<(), qdiff_stats::Error>(())
/// ```
pub fn adjusted_rand_index<A: Hash + Eq, B: Hash + Eq>(a: &[A], b: &[B]) -> Result<f64> {
    let table = Contingency::new(a, b)?;
    Ok(index_of(&table, &table.counts))
}

/// The index of `table` if its entries held `counts`.
pub(crate) fn index_of(table: &Contingency, counts: &[u32]) -> f64 {
    let (mut rows, mut columns) = (vec![0; table.shape.0], vec![0; table.shape.1]);
    for (&(row, column), &count) in table.positions.iter().zip(counts) {
        rows[row as usize] += count;
        columns[column as usize] += count;
    }
    let all = pairs_within(&[rows.iter().sum()]);
    let (first, second, both) = (pairs_within(&rows), pairs_within(&columns), pairs_within(counts));

    // Each count is below 2^63, so these fit.
    let excess = 2 * (both * all - first * second);
    let greatest_excess = first * (all - second) + second * (all - first);
    if greatest_excess == 0 { 1.0 } else { excess as f64 / greatest_excess as f64 }
}

/// The number of pairs of items that share a group.
fn pairs_within(sizes: &[u32]) -> i128 {
    let pairs = |&size: &u32| u64::from(size) * u64::from(size.saturating_sub(1)) / 2;
    sizes.iter().map(pairs).sum::<u64>().into()
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn the_largest_table_does_not_overflow() {
        let positions = vec![(0, 0), (0, 1), (1, 0), (1, 1)];
        let table = Contingency { shape: (2, 2), positions, counts: vec![] };
        assert_eq!(index_of(&table, &[u32::MAX - 1, 0, 0, 1]), 1.0);
        assert_eq!(index_of(&table, &[u32::MAX, 0, 0, 0]), 1.0);
        // Two even clusters, with a share p of the items swapped, tend to (1 - 2p)².
        let eighth = u32::MAX / 8;
        let index = index_of(&table, &[3 * eighth, eighth, eighth, 3 * eighth]);
        assert_relative_eq!(index, 0.25, epsilon = 1e-8);
    }
}
