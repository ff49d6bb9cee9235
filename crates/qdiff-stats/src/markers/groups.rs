//! Which cells are compared with which.

use std::collections::BTreeMap;

use crate::{Error, Result, error::check_same};

/// The comparisons to make: each group against the rest, or one against another, among all cells
/// or within each level of a second labelling.
///
/// Labels are codes, one for each cell, and need not be consecutive. A cell whose label is `None`
/// takes no part, not even in the rest.
#[derive(Debug, Clone, Copy)]
#[must_use]
pub struct Groups<'a> {
    codes: &'a [Option<u32>],
    pair: Option<[u32; 2]>,
    levels: Option<&'a [Option<u32>]>,
}

/// Cells that are ranked together. Each tested group is compared with all the others here.
pub(crate) struct Pool {
    pub(crate) level: Option<u32>,
    pub(crate) reference: Option<u32>,
    /// Each cell, ascending, and the position of its group in `sizes`.
    pub(crate) cells: Vec<(u32, u32)>,
    /// The codes of the groups to be tested, which come first in `sizes`.
    pub(crate) tested: Vec<u32>,
    pub(crate) sizes: Vec<usize>,
}

/// The cells, sorted into pools.
#[derive(Default)]
pub(crate) struct Design {
    pub(crate) pools: Vec<Pool>,
    pub(crate) skipped_levels: Vec<u32>,
    pub(crate) n_unlabelled: usize,
}

impl<'a> Groups<'a> {
    /// Each group against all other labelled cells.
    pub fn new(codes: &'a [Option<u32>]) -> Self {
        Self { codes, pair: None, levels: None }
    }

    /// Only `group` against `reference`.
    pub fn between(self, group: u32, reference: u32) -> Self {
        Self { pair: Some([group, reference]), ..self }
    }

    /// Makes the comparisons separately within each level, such as each cell type.
    pub fn within(self, levels: &'a [Option<u32>]) -> Self {
        Self { levels: Some(levels), ..self }
    }

    pub(crate) fn design(self, n_cells: usize) -> Result<Design> {
        self.check(n_cells)?;
        let mut design = Design::default();
        let mut cells_by_level: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (cell, &code) in self.codes.iter().enumerate() {
            let level = self.levels.map(|levels| levels[cell]);
            if level == Some(None) {
                design.n_unlabelled += 1;
                continue;
            }
            let cells = cells_by_level.entry(level.flatten()).or_default();
            match code {
                None => design.n_unlabelled += 1,
                Some(code) if self.pair.is_some_and(|pair| !pair.contains(&code)) => {}
                Some(code) => cells.push((cell as u32, code)),
            }
        }
        for (level, cells) in cells_by_level {
            match self.pool(level, cells) {
                Some(pool) => design.pools.push(pool),
                None => design.skipped_levels.extend(level),
            }
        }
        if design.pools.is_empty() {
            return Err(Error::NothingToCompare { within_levels: self.levels.is_some() });
        }
        Ok(design)
    }

    fn check(self, n_cells: usize) -> Result<()> {
        check_same("group labels", self.codes.len(), n_cells)?;
        check_same("level labels", self.levels.map_or(n_cells, <[_]>::len), n_cells)?;
        let Some(pair) = self.pair else { return Ok(()) };
        if pair[0] == pair[1] {
            return Err(Error::SameGroup(pair[0]));
        }
        let absent = pair.into_iter().find(|&code| !self.codes.contains(&Some(code)));
        absent.map_or(Ok(()), |code| Err(Error::EmptyGroup(code)))
    }

    /// The pool of these cells, given with their codes, if they are of two groups or more.
    fn pool(self, level: Option<u32>, mut cells: Vec<(u32, u32)>) -> Option<Pool> {
        let reference = self.pair.map(|[_, reference]| reference);
        let reference_last = |code: u32| (Some(code) == reference, code);
        let mut codes: Vec<u32> = cells.iter().map(|&(_, code)| code).collect();
        codes.sort_unstable_by_key(|&code| reference_last(code));
        let (mut tested, sizes): (Vec<_>, Vec<_>) =
            codes.chunk_by(PartialEq::eq).map(|run| (run[0], run.len())).unzip();
        for (_, group) in &mut cells {
            let sought = reference_last(*group);
            *group = tested.partition_point(|&code| reference_last(code) < sought) as u32;
        }
        tested.retain(|&code| Some(code) != reference);
        (sizes.len() > 1).then_some(Pool { level, reference, cells, tested, sizes })
    }
}
