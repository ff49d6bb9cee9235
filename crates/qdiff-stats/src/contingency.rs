//! The table that counts the items under each pair of labels.

use std::{collections::HashMap, hash::Hash};

use rayon::prelude::*;

use crate::{Error, Result, error::check_len};

/// A contingency table of two labellings. Only its occupied entries are stored, so it is never
/// larger than the input.
pub(crate) struct Contingency {
    /// The number of distinct labels in each labelling.
    pub(crate) shape: (usize, usize),
    /// The row and column of each entry.
    pub(crate) positions: Vec<(u32, u32)>,
    /// The number of items in each entry.
    pub(crate) counts: Vec<u32>,
}

impl Contingency {
    pub(crate) fn new<A: Hash + Eq, B: Hash + Eq>(a: &[A], b: &[B]) -> Result<Self> {
        if a.len() != b.len() {
            return Err(Error::LengthMismatch { first: a.len(), second: b.len() });
        }
        check_len(a.len())?;

        let (mut rows, mut columns) = (HashMap::new(), HashMap::new());
        let locate = |(a, b)| (number(&mut rows, a), number(&mut columns, b));
        let mut items: Vec<_> = a.iter().zip(b).map(locate).collect();
        items.par_sort_unstable();
        let (positions, counts) =
            items.chunk_by(PartialEq::eq).map(|run| (run[0], run.len() as u32)).unzip();
        Ok(Self { shape: (rows.len(), columns.len()), positions, counts })
    }
}

/// Numbers labels by first appearance, so that nothing depends on the order of a hash map.
fn number<L: Hash + Eq>(numbers: &mut HashMap<L, u32>, label: L) -> u32 {
    let next = numbers.len() as u32;
    *numbers.entry(label).or_insert(next)
}
