use std::hash::Hash;

use qdiff_core::random::{DEFAULT_SEED, Generator, generator};
use rand::RngExt;
use rand_distr::Binomial;
use rayon::prelude::*;

use crate::{Error, Result, contingency::Contingency, rand_index::index_of};

pub(crate) const MAX_REPLICATES: usize = 10_000_000;

/// About how many items can be drawn in the time of one binomial variate.
const ITEMS_PER_BINOMIAL: usize = 16;

/// Measures the sampling error of a statistic by redrawing the items with replacement (Efron 1979).
///
/// One seed gives one answer at any thread count.
#[derive(Debug, Clone, PartialEq, Eq)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct Bootstrap {
    replicates: usize,
    seed: u64,
}

/// A statistic and its spread under the [`Bootstrap`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Estimate {
    /// The statistic of the items as given.
    pub value: f64,
    /// The mean over the replicates. Its distance from `value` estimates the bias.
    pub mean: f64,
    /// The sample standard deviation over the replicates: the standard error of `value`.
    pub std_dev: f64,
    /// The number of replicates drawn.
    pub replicates: usize,
}

impl Default for Bootstrap {
    fn default() -> Self {
        Self { replicates: 1000, seed: DEFAULT_SEED }
    }
}

impl Bootstrap {
    /// Sets how often the items are redrawn. The default, 1,000, gives the standard deviation to
    /// about 2%.
    pub fn replicates(self, replicates: usize) -> Self {
        Self { replicates, ..self }
    }

    /// Sets the seed of the draws.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// The [adjusted Rand index](crate::adjusted_rand_index) and its standard error.
    ///
    /// Each item keeps its two labels, so this is the error from sampling the items, and not that
    /// from clustering them again. Copies of one item always agree, which lifts the replicates when
    /// clusters hold only a few items; [`Estimate::mean`] shows by how much.
    ///
    /// A replicate takes time in proportion to the pairs of labels that occur, not to the items.
    ///
    /// # Errors
    /// If the labellings differ in length or are longer than `u32::MAX`, or the replicates are
    /// fewer than 2 or more than ten million.
    ///
    /// ```
    /// use qdiff_stats::Bootstrap;
    ///
    /// let truth: Vec<_> = (0..1000).map(|cell| cell < 500).collect();
    /// let found: Vec<_> = (0..1000).map(|cell| cell < 550).collect();
    /// let estimate = Bootstrap::default().adjusted_rand_index(&truth, &found)?;
    /// assert!((estimate.value - 0.81).abs() < 0.001);
    /// assert!((estimate.std_dev - 0.025).abs() < 0.003);
    /// # Ok::<(), qdiff_stats::Error>(())
    /// ```
    pub fn adjusted_rand_index<A: Hash + Eq, B: Hash + Eq>(
        &self,
        a: &[A],
        b: &[B],
    ) -> Result<Estimate> {
        let Self { replicates, seed } = *self;
        if !(2..=MAX_REPLICATES).contains(&replicates) {
            return Err(Error::Replicates(replicates));
        }
        let table = Contingency::new(a, b)?;
        let sampler = Sampler::new(&table.counts);
        let replicate = |task| index_of(&table, &sampler.draw(&mut generator(seed, task as u64)));
        let values: Vec<f64> = (0..replicates).into_par_iter().map(replicate).collect();

        let mean = values.iter().sum::<f64>() / replicates as f64;
        let squares: f64 = values.iter().map(|value| (value - mean).powi(2)).sum();
        let std_dev = (squares / (replicates - 1) as f64).sqrt();
        Ok(Estimate { value: index_of(&table, &table.counts), mean, std_dev, replicates })
    }
}

/// Redraws the counts of a table, which are multinomial, by the cheaper of two exact methods.
enum Sampler<'a> {
    /// Each entry in turn takes a binomial share of the draws that are left.
    ByEntry { counts: &'a [u32], n_items: u32 },
    /// Items are drawn one by one.
    ByItem { entry_of_item: Vec<u32>, n_entries: usize },
}

impl<'a> Sampler<'a> {
    fn new(counts: &'a [u32]) -> Self {
        let n_items = counts.iter().sum();
        if counts.len() <= n_items as usize / ITEMS_PER_BINOMIAL {
            return Self::ByEntry { counts, n_items };
        }
        let items = |(&count, entry)| std::iter::repeat_n(entry, count as usize);
        let entry_of_item = counts.iter().zip(0..).flat_map(items).collect();
        Self::ByItem { entry_of_item, n_entries: counts.len() }
    }

    fn draw(&self, random: &mut Generator) -> Vec<u32> {
        match *self {
            Self::ByEntry { counts, n_items } => {
                let (mut draws_left, mut items_left) = (n_items, n_items);
                let take = |&count: &u32| {
                    let share = f64::from(count) / f64::from(items_left);
                    let binomial = Binomial::new(draws_left.into(), share);
                    let drawn = random.sample(binomial.expect("a share is from 0 to 1")) as u32;
                    draws_left -= drawn;
                    items_left -= count;
                    drawn
                };
                counts.iter().map(take).collect()
            }
            Self::ByItem { ref entry_of_item, n_entries } => {
                let mut counts = vec![0; n_entries];
                for _ in entry_of_item {
                    let item = random.random_range(0..entry_of_item.len());
                    counts[entry_of_item[item] as usize] += 1;
                }
                counts
            }
        }
    }
}
