//! Rank sums of all groups from one sorted column, in exact integers.

use super::column::{Column, Entry};
use crate::hypergeometric::Hypergeometric;

/// Sums over some cells' non-zero values.
#[derive(Debug, Clone, Copy, Default)]
struct Tally {
    count: usize,
    negative: usize,
    sum: f64,
    /// Over the values, the cells below plus the cells at or below: twice the mid-rank, less 1.
    positions: u64,
}

/// The ranks of one gene in one pool.
#[derive(Default)]
pub(super) struct Ranks {
    groups: Vec<Tally>,
    pub(super) sum: f64,
    /// The variance of `U` over the product of the two sides' sizes.
    unit_variance: f64,
}

/// One group against the rest of its pool.
pub(super) struct RankSum {
    pub(super) z: f64,
    /// `U - a b / 2`.
    excess: f64,
    size: usize,
    rest: usize,
}

impl Ranks {
    pub(super) fn fill(&mut self, column: &Column, n_groups: usize) {
        self.groups.clear();
        self.groups.resize(n_groups, Tally::default());
        let (negative, positive) = column.entries().split_at(column.n_negative());
        let ties = self.add(negative, 0)
            + tie_term(column.n_zero())
            + self.add(positive, negative.len() + column.n_zero());
        for entry in negative {
            self.groups[entry.group()].negative += 1;
        }
        let n = column.n_cells() as f64;
        self.unit_variance = (tie_term(column.n_cells()) - ties) as f64 / (12.0 * n * (n - 1.0));
        self.sum = self.groups.iter().map(|group| group.sum).sum();
    }

    /// Tallies values that have `below` cells under them, and returns their tie terms.
    ///
    /// One sweep finds where each run of ties starts and another where it ends. A loop over the
    /// runs would mispredict a branch at nearly each.
    fn add(&mut self, entries: &[Entry], below: usize) -> u128 {
        let groups = self.groups.as_mut_slice();
        // No value has the key 0.
        let (mut key, mut start, mut ties) = (0, 0, 0);
        for (at, entry) in entries.iter().enumerate() {
            start = std::hint::select_unpredictable(entry.key() == key, start, at);
            key = entry.key();
            let earlier_ties = (at - start) as u64;
            ties += u128::from(earlier_ties * (earlier_ties + 1));
            let group = &mut groups[entry.group()];
            group.positions += (below + start) as u64;
            group.sum += entry.value();
        }
        let mut end = entries.len();
        for (at, entry) in entries.iter().enumerate().rev() {
            end = std::hint::select_unpredictable(entry.key() == key, end, at + 1);
            key = entry.key();
            let group = &mut groups[entry.group()];
            group.positions += (below + end) as u64;
            group.count += 1;
        }
        // t³ - t is the sum of 3 j (j + 1) over j < t.
        3 * ties
    }

    /// The means, and the shares above zero, of a group and of the rest.
    pub(super) fn means_and_shares(
        &self,
        column: &Column,
        group: usize,
        size: usize,
    ) -> ([f64; 2], [f64; 2]) {
        let Tally { count, negative, sum, .. } = self.groups[group];
        let per_cell = |part: f64, whole: f64| {
            [part / size as f64, (whole - part) / (column.n_cells() - size) as f64]
        };
        let positive = column.entries().len() - column.n_negative();
        (per_cell(sum, self.sum), per_cell((count - negative) as f64, positive as f64))
    }

    pub(super) fn test(&self, column: &Column, group: usize, size: usize) -> RankSum {
        let Tally { count, positions, .. } = self.groups[group];
        let zero_position = (2 * column.n_negative() + column.n_zero()) as u64;
        let positions = positions + (size - count) as u64 * zero_position;
        let expected = size as u64 * column.n_cells() as u64;
        let excess = positions.wrapping_sub(expected).cast_signed() as f64 / 2.0;

        let rest = column.n_cells() - size;
        let variance = size as f64 * rest as f64 * self.unit_variance;
        let z = if excess == 0.0 { 0.0 } else { excess / variance.sqrt() };
        RankSum { z, excess, size, rest }
    }
}

impl RankSum {
    pub(super) fn auc(&self) -> f64 {
        0.5 + self.excess / (self.size as f64 * self.rest as f64)
    }

    /// Raises the normal approximation `log_p` where a gene is too rare for it.
    ///
    /// A cell above the lowest value outranks those at it by `n / 2` on average, so a rank sum
    /// amounts to a number of such cells. For a rare gene it is that number, which is
    /// hypergeometric. For a common gene the ranks vary more than the number, and `log_p` stands.
    pub(super) fn guard(&self, column: &Column, log_p: f64) -> f64 {
        // A p-value of 0.1 or more is no discovery at any usual rate.
        if log_p >= -std::f64::consts::LN_10 {
            return log_p;
        }
        let total = column.n_cells();
        let drawn = if self.excess > 0.0 { self.size } else { self.rest };
        let null = Hypergeometric { total, marked: total - column.n_lowest(), drawn };
        let hits = (null.mean() + 2.0 * self.excess.abs() / total as f64).round() as usize;
        if hits > null.max() {
            return log_p;
        }
        (std::f64::consts::LN_2 + null.log_at_least(hits)).clamp(log_p, 0.0)
    }
}

fn tie_term(run: usize) -> u128 {
    (run as u128).pow(3) - run as u128
}
