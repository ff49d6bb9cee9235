//! The permutation test of the earth mover's distance.

use qdiff_core::{Cancelled, Monitor, random::Generator};
use rand::RngExt;

use super::{column::Column, earth_mover::Quantiles};
use crate::hypergeometric::Hypergeometric;

/// Shuffling stops when this many have reached the observed distance, which gives p to about 22%.
const ENOUGH_REACHED: u32 = 20;
const SHUFFLES_PER_CANCEL_CHECK: u32 = 256;

/// Tests the groups of one gene after another.
#[derive(Default)]
pub(super) struct Permutations {
    quantiles: Quantiles,
    /// For each group, where its values stand in the sorted column.
    members: Vec<Vec<u32>>,
    /// A bit for each non-zero value; all clear between shuffles.
    chosen: Vec<u64>,
    sample: Vec<u32>,
}

impl Permutations {
    pub(super) fn fill(&mut self, column: &Column, n_groups: usize) {
        self.quantiles.fill(column);
        self.members.resize_with(n_groups, Vec::new);
        self.members.iter_mut().for_each(Vec::clear);
        for (entry, at) in column.entries().iter().zip(0..) {
            self.members[entry.group()].push(at);
        }
        self.chosen.resize(column.entries().len().div_ceil(64), 0);
    }

    /// The distance of a group of `size` cells from the rest, and its log p-value.
    pub(super) fn test(
        &mut self,
        group: usize,
        size: usize,
        most_shuffles: u32,
        random: &mut Generator,
        monitor: &Monitor,
    ) -> Result<(f64, f64), Cancelled> {
        let total = self.quantiles.n_cells();
        let work = self.quantiles.work(&self.members[group], size);
        let distance = work * total as f64 / (size as f64 * (total - size) as f64);

        let drawn = size.min(total - size);
        let threshold = work - self.quantiles.tolerance(total - drawn);
        let bound = self.quantiles.log_p_bound(work, drawn);
        let log_share =
            |reached: u32| f64::from(reached).ln_1p() - f64::from(most_shuffles).ln_1p();
        if threshold <= 0.0 || bound < log_share(0) {
            return Ok((distance, bound));
        }

        // A shuffle settles how many non-zero values the sample gets, and then which.
        let null = Hypergeometric { total, marked: self.quantiles.n_nonzero(), drawn };
        let (fewest, mut cumulative) = null.weights();
        let whole = cumulative.iter_mut().fold(0.0, |sum, weight| {
            *weight += sum;
            *weight
        });
        let mut reached = 0;
        for shuffles in 1..=most_shuffles {
            let point = random.random::<f64>() * whole;
            self.draw(fewest + cumulative.partition_point(|&sum| sum < point), random);
            reached += u32::from(self.quantiles.work(&self.sample, drawn) >= threshold);
            if reached == ENOUGH_REACHED {
                return Ok((distance, (f64::from(reached) / f64::from(shuffles)).ln()));
            }
            if shuffles % SHUFFLES_PER_CANCEL_CHECK == 0 {
                monitor.advance(0)?;
            }
        }
        Ok((distance, log_share(reached)))
    }

    /// Chooses `count` non-zero values by Floyd's method. Reading the bits back sorts them.
    fn draw(&mut self, count: usize, random: &mut Generator) {
        let n_values = self.quantiles.n_nonzero() as u32;
        let chosen = self.chosen.as_mut_slice();
        for last in n_values - count as u32..n_values {
            let pick = random.random_range(0..=last);
            let is_taken = chosen[pick as usize / 64] >> (pick % 64) & 1 == 1;
            let pick = std::hint::select_unpredictable(is_taken, last, pick);
            chosen[pick as usize / 64] |= 1 << (pick % 64);
        }
        self.sample.clear();
        for (word, at) in chosen.iter_mut().zip(0..) {
            let mut bits = std::mem::take(word);
            while bits != 0 {
                self.sample.push(64 * at + bits.trailing_zeros());
                bits &= bits - 1;
            }
        }
    }
}
