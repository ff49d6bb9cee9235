//! The one labelling that agrees best with several.
//!
//! Several rounds are each improved by k-means on the indicators of all rounds' labels. The one that
//! is kept disagrees with the rounds on the fewest pairs of cells.

use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::{dense::largest, round::Round};

/// The rounds from whose own labels the search starts.
const STARTS: usize = 8;

const ITERATIONS: usize = 3;

/// The domain that each round gives to each of some rexels.
pub(super) struct Ballots {
    rounds: Vec<Vec<u32>>,
    n_domains: usize,
}

/// A labelling, beside the rounds.
struct Tally {
    labels: Vec<u32>,
    /// For each round, its labels by ours: the share of our domain that has its label.
    shares: Vec<Array2<f32>>,
    sizes: Vec<f32>,
}

impl Ballots {
    pub(super) fn cast(rounds: &[Round], rexels: ArrayView2<'_, f32>, n_domains: usize) -> Self {
        let vote = |round: &Round| round.centers(n_domains).nearest(rexels);
        Self { rounds: rounds.par_iter().map(vote).collect(), n_domains }
    }

    pub(super) fn consensus(&self) -> Vec<u32> {
        let search = |start: &Vec<u32>| {
            let mut tally = self.tally(start.clone());
            for _ in 0..ITERATIONS {
                let labels = self.reassign(&tally);
                if labels == tally.labels {
                    break;
                }
                let next = self.tally(labels);
                if next.n_domains() < tally.n_domains() {
                    break;
                }
                tally = next;
            }
            tally
        };
        let found: Vec<Tally> = self.rounds.par_iter().take(STARTS).map(search).collect();
        let better = |a: &Tally, b: &Tally| {
            a.n_domains().cmp(&b.n_domains()).then(a.cohesion().total_cmp(&b.cohesion()))
        };
        found.into_iter().max_by(better).map_or_default(|best| best.labels)
    }

    /// For each rexel, the share of the rounds that put it in a domain made mostly of its own.
    pub(super) fn agreement(&self, labels: &[u32]) -> Vec<f32> {
        let (tally, mut votes) = (self.tally(labels.to_vec()), vec![0.0; labels.len()]);
        for (round, shares) in self.rounds.iter().zip(&tally.shares) {
            let ours = shares.map_axis(Axis(1), |row| {
                largest(row.iter().zip(&tally.sizes).map(|(share, size)| share * size)) as u32
            });
            for ((votes, &theirs), &label) in votes.iter_mut().zip(round).zip(labels) {
                *votes += f32::from(ours[theirs as usize] == label) / self.rounds.len() as f32;
            }
        }
        votes
    }

    fn tally(&self, labels: Vec<u32>) -> Tally {
        let count = |round: &Vec<u32>| {
            let mut counts = Array2::<u32>::zeros((self.n_domains, self.n_domains));
            for (&theirs, &ours) in round.iter().zip(&labels) {
                counts[[theirs as usize, ours as usize]] += 1;
            }
            counts.mapv(|count| count as f32)
        };
        let sizes = count(&labels).into_diag();
        let shares =
            self.rounds.iter().map(|it| count(it) / &sizes.mapv(|it| it.max(1.0))).collect();
        Tally { labels, shares, sizes: sizes.to_vec() }
    }

    fn reassign(&self, tally: &Tally) -> Vec<u32> {
        let penalties: Vec<f32> = tally.norms().map(|norm| -norm / 2.0).collect();
        let mut scores = penalties.clone();
        let nearest = |rexel: usize| {
            // Most rexels have the same votes as the one before, which is its neighbour in space.
            if rexel == 0 || self.rounds.iter().any(|round| round[rexel] != round[rexel - 1]) {
                scores.copy_from_slice(&penalties);
                for (round, shares) in self.rounds.iter().zip(&tally.shares) {
                    let shares = shares.row(round[rexel] as usize);
                    scores.iter_mut().zip(shares).for_each(|(score, share)| *score += share);
                }
            }
            largest(scores.iter().copied()) as u32
        };
        (0..tally.labels.len()).map(nearest).collect()
    }
}

impl Tally {
    fn n_domains(&self) -> usize {
        self.sizes.iter().filter(|&&size| size > 0.0).count()
    }

    /// The squared length of each domain's centre.
    fn norms(&self) -> impl Iterator<Item = f32> {
        let of_round = |shares: &Array2<f32>, at| shares.column(at).dot(&shares.column(at));
        (0..self.sizes.len()).map(move |at| self.shares.iter().map(|it| of_round(it, at)).sum())
    }

    /// Over the pairs within a domain, the rounds that join them beyond half of all rounds. The sum
    /// of squares would not do: it splits a large domain that only a few rounds split.
    fn cohesion(&self) -> f32 {
        let half = self.shares.len() as f32 / 2.0;
        self.norms().zip(&self.sizes).map(|(norm, size)| (norm - half) * size * size).sum()
    }
}
