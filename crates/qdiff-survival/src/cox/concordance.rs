//! Harrell's concordance, in `O(n log n)` time.

use rayon::prelude::*;

use super::risk_sets::RiskSets;

/// Of the pairs in a stratum in which one subject outlasts the other's event, the weighted share
/// in which that subject has the lower predictor. Equal predictors count half.
pub(super) fn concordance(sets: &RiskSets, predictors: &[f64]) -> Option<f64> {
    let (mut concordant, mut comparable) = (0.0, 0.0);
    for times in sets.times.chunk_by(|_, earlier| !earlier.opens) {
        let subjects = times[0].censored.start..times[times.len() - 1].events.end;
        let ranks = dense_ranks(&predictors[subjects.clone()]);
        let subject = |at: usize| (ranks[at - subjects.start] as usize, sets.weights[at]);
        let mut outlasting = RankWeights::new(ranks.len());
        for time in times {
            time.censored.clone().map(subject).for_each(|it| outlasting.add(it));
            for (rank, weight) in time.events.clone().map(subject) {
                concordant += weight * (outlasting.below(rank) + outlasting.at[rank] / 2.0);
                comparable += weight * outlasting.total;
            }
            time.events.clone().map(subject).for_each(|it| outlasting.add(it));
        }
    }
    (comparable > 0.0).then(|| concordant / comparable)
}

fn dense_ranks(values: &[f64]) -> Vec<u32> {
    let mut sorted: Vec<(f64, u32)> = values.iter().copied().zip(0..).collect();
    sorted.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranks = vec![0; values.len()];
    for (rank, equal) in (0..).zip(sorted.chunk_by(|a, b| a.0 == b.0)) {
        for &(_, at) in equal {
            ranks[at as usize] = rank;
        }
    }
    ranks
}

/// The weight at each rank, with a Fenwick tree for the weight below it.
struct RankWeights {
    at: Vec<f64>,
    tree: Vec<f64>,
    total: f64,
}

impl RankWeights {
    fn new(n_ranks: usize) -> Self {
        Self { at: vec![0.0; n_ranks], tree: vec![0.0; n_ranks], total: 0.0 }
    }

    fn add(&mut self, (mut rank, weight): (usize, f64)) {
        self.at[rank] += weight;
        self.total += weight;
        while let Some(node) = self.tree.get_mut(rank) {
            *node += weight;
            rank |= rank + 1;
        }
    }

    fn below(&self, mut rank: usize) -> f64 {
        let mut sum = 0.0;
        while rank > 0 {
            sum += self.tree[rank - 1];
            rank &= rank - 1;
        }
        sum
    }
}
