//! Choosing neighbours among the candidates, by their true separations.

use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;

use crate::{Result, cell_graph::Link, engine::Engine, neighbors::Neighbor, q};

/// Each round takes half of what is left of a cell's hubness.
const OFFSET_ROUNDS: usize = 3;

/// Where cells lie, before and after the effects of depth and batch are taken out.
pub(super) struct Places {
    pub(super) raw: Array2<f32>,
    pub(super) corrected: Array2<f32>,
}

/// The same number of candidates for each of some cells.
pub(super) struct Candidates {
    n_queries: usize,
    count: usize,
    cells: Vec<u32>,
    separations: Vec<f64>,
    /// The separations in the components' unit, corrected for depth and batch.
    scores: Vec<f32>,
}

impl Candidates {
    /// Measures from each of `queries` to its `count` entries of `cells`.
    pub(super) fn measure(
        engine: &Engine<'_>,
        (places, unit): (&Places, f64),
        queries: &[u32],
        cells: Vec<u32>,
    ) -> Result<Self> {
        let count = cells.len() / queries.len().max(1);
        let pairs: Vec<(u32, u32)> =
            cells.iter().enumerate().map(|(at, &cell)| (queries[at / count], cell)).collect();
        let separations = separate_once(engine, &pairs, count)?;

        // The separation is the squared distance between the raw places, plus what they miss.
        let score = |(&(a, b), separation): (&(u32, u32), &f64)| {
            let gap = |at: &Array2<f32>| squared_distance(at.row(a as usize), at.row(b as usize));
            (separation / unit) as f32 - gap(&places.raw) + gap(&places.corrected)
        };
        let scores = pairs.par_iter().zip(&separations).map(score).collect();
        Ok(Self { n_queries: queries.len(), count, cells, separations, scores })
    }

    /// Takes out of the scores what batches add beyond the `corrected` coordinates. `queries` must
    /// hold every cell.
    ///
    /// That remainder depends on both batches and on the cell's type, so it is taken as the mean
    /// over a query's candidates from one batch. Those may be few, and their own noise would swamp
    /// the mean, so that goes first. A batch's only candidate is left with its coordinates.
    pub(super) fn level_batches(
        &mut self,
        corrected: &Array2<f32>,
        queries: &[u32],
        batches: &[u32],
    ) {
        let count = self.count;
        let gap = |(at, &cell): (usize, &u32)| {
            let query = queries[at / count];
            squared_distance(corrected.row(query as usize), corrected.row(cell as usize))
        };
        let gaps: Vec<f32> = self.cells.par_iter().enumerate().map(gap).collect();
        self.scores.iter_mut().zip(&gaps).for_each(|(score, gap)| *score -= gap);
        let noises = self.offsets(queries, count);
        for (score, &cell) in self.scores.iter_mut().zip(&self.cells) {
            *score -= noises[cell as usize];
        }

        let lists = (
            self.scores.par_chunks_mut(count),
            self.cells.par_chunks(count),
            gaps.par_chunks(count),
        );
        lists.into_par_iter().for_each(|(scores, cells, gaps)| {
            let batch = |&at: &usize| batches[cells[at] as usize];
            let mut order: Vec<usize> = (0..count).collect();
            order.sort_by_key(batch);
            for alike in order.chunk_by(|a, b| batch(a) == batch(b)) {
                let mean = alike.iter().map(|&at| scores[at]).sum::<f32>() / alike.len() as f32;
                for &at in alike {
                    scores[at] += gaps[at] - mean;
                }
            }
        });
    }

    /// For each cell, how near it is to its `k` neighbours, such that every cell is about equally
    /// near to its own once both ends' offsets are subtracted. `queries` must hold every cell.
    pub(super) fn offsets(&self, queries: &[u32], k: usize) -> Vec<f32> {
        let mut offsets = vec![0.0; queries.len()];
        for _ in 0..if k == 0 { 0 } else { OFFSET_ROUNDS } {
            // The median, since one duplicate would drag the mean far down.
            let typical = |scores: &mut Vec<f32>, query: usize| {
                scores.clear();
                scores.extend(self.adjusted(query, &offsets));
                *scores.select_nth_unstable_by(k / 2, f32::total_cmp).1
            };
            let typical: Vec<f32> =
                (0..queries.len()).into_par_iter().map_init(Vec::new, typical).collect();
            for (&cell, typical) in queries.iter().zip(typical) {
                offsets[cell as usize] = f32::midpoint(offsets[cell as usize], typical);
            }
        }
        offsets
    }

    /// Each query's links to its `k` best candidates, best first.
    ///
    /// With `max_chosen`, queries choose in turns, and pass over a cell that so many have chosen
    /// unless they would run short.
    pub(super) fn choose(
        &self,
        k: usize,
        offsets: &[f32],
        max_chosen: Option<usize>,
        q: f64,
    ) -> Vec<Vec<Link>> {
        let mut ranked = vec![(0, 0.0); self.cells.len()];
        let rank = |(query, list): (usize, &mut [(u32, f32)])| {
            for (slot, (place, score)) in
                list.iter_mut().zip((0..).zip(self.adjusted(query, offsets)))
            {
                *slot = (place, score);
            }
            list.sort_by(|a, b| a.1.total_cmp(&b.1));
        };
        ranked.par_chunks_mut(self.count.max(1)).enumerate().for_each(rank);

        let mut is_taken = vec![false; ranked.len()];
        let (mut n_taken, mut n_chosen) = (vec![0; self.n_queries], vec![0; offsets.len()]);
        for turn in 0..self.count {
            for (query, n_taken) in n_taken.iter_mut().enumerate().filter(|it| *it.1 < k) {
                let first = query * self.count;
                let n_chosen =
                    &mut n_chosen[self.cells[first + ranked[first + turn].0 as usize] as usize];
                if max_chosen.is_none_or(|most| *n_chosen < most)
                    || *n_taken + self.count - turn == k
                {
                    is_taken[first + turn] = true;
                    (*n_taken, *n_chosen) = (*n_taken + 1, *n_chosen + 1);
                }
            }
        }

        let links = |query: usize| {
            let first = query * self.count;
            let taken = (first..first + self.count).filter(|&at| is_taken[at]);
            self.weigh(
                &taken.map(|at| (first + ranked[at].0 as usize, ranked[at].1)).collect::<Vec<_>>(),
                q,
            )
        };
        (0..self.n_queries).into_par_iter().map(links).collect()
    }

    /// Weighs entries by the adaptive kernel, counting their scores from the best: in many
    /// dimensions all distances are large and alike, and only their differences tell.
    fn weigh(&self, ranked: &[(usize, f32)], q: f64) -> Vec<Link> {
        let mut distinct =
            ranked.iter().filter(|&&(at, _)| self.separations[at] > 0.0).map(|it| it.1);
        let first = distinct.next().unwrap_or(f32::INFINITY);
        let bandwidth = distinct.next_back().map_or(0.0, |last| last - first);
        let link = |&(at, score): &(usize, f32)| {
            let ratio =
                if score > first { f64::from((score - first) / bandwidth).min(1.0) } else { 0.0 };
            let to = Neighbor { cell: self.cells[at], separation: self.separations[at] };
            Link::new(to, q::exp(q, -ratio))
        };
        ranked.iter().map(link).collect()
    }

    /// The scores of one query's candidates, less their offsets.
    fn adjusted(&self, query: usize, offsets: &[f32]) -> impl Iterator<Item = f32> {
        let entries = query * self.count..(query + 1) * self.count;
        entries.map(|at| self.scores[at] - offsets[self.cells[at] as usize])
    }
}

/// The separations of `count` pairs for each query. Two that list each other are measured once.
fn separate_once(engine: &Engine<'_>, pairs: &[(u32, u32)], count: usize) -> Result<Vec<f64>> {
    let mut lists = vec![0..0; engine.n_cells()];
    for start in (0..pairs.len()).step_by(count.max(1)) {
        lists[pairs[start].0 as usize] = start..start + count;
    }
    let first_of = |(at, &(a, b)): (usize, &(u32, u32))| {
        let mut earlier = lists[b as usize].clone().take_while(|&other| other < at);
        earlier.find(|&other| pairs[other].1 == a).unwrap_or(at)
    };
    let firsts: Vec<usize> = pairs.par_iter().enumerate().map(first_of).collect();
    let fresh = || (0..pairs.len()).filter(|&at| firsts[at] == at);
    let distinct: Vec<_> = fresh().map(|at| pairs[at]).collect();

    engine.monitor.begin("Measuring candidates", distinct.len() as u64);
    let measured = engine.pairwise.pairs(&distinct, &engine.monitor)?;
    drop(distinct);
    let mut separations = vec![0.0; pairs.len()];
    fresh().zip(measured).for_each(|(at, separation)| separations[at] = separation);
    for (at, &first) in firsts.iter().enumerate() {
        separations[at] = separations[first];
    }
    Ok(separations)
}

pub(super) fn squared_distance(a: ArrayView1<'_, f32>, b: ArrayView1<'_, f32>) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
