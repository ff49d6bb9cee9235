//! The energy that the cuts gain on a gene, next to what they gain on permutations of it.

use fearless_simd::Level;
use qdiff_core::{Cancelled, Monitor, random::Generator};
use rand::seq::SliceRandom as _;

use super::{
    flow::{Flows, LANES, Lanes, ONE, fixed_point},
    mesh::Mesh,
};
use crate::{TissueExpression, measured::Gene};

/// The most cells that trade places among themselves.
const LARGEST_STRATUM: usize = 256;

/// What the coarse smoothing must lead by, in standard deviations, to decide. Most patterns show
/// best at the fine one, and this keeps them from paying for a second test.
const COARSE_HANDICAP: f64 = 1.0;

/// How a gene's gains compare with those of its permutations.
pub(super) struct Evidence {
    /// The greater of the standardised gains, after the handicap.
    pub(super) statistic: f64,
    /// The statistic of each permutation, standardised by the others.
    pub(super) null: Vec<f32>,
}

/// One thread's room for cutting genes.
pub(crate) struct Gains {
    /// The gene's levelled scores at each smoothing, by place.
    pub(crate) fields: [Vec<f32>; 2],
    level: Level,
    flows: Flows,
    /// Each stratum's scores, followed by its first [`LANES`] again.
    deck: Vec<i16>,
    /// The length of each stratum.
    strata: Vec<usize>,
    /// For each place, where in the deck its lanes start.
    slots: Vec<u32>,
}

impl Default for Gains {
    fn default() -> Self {
        let (deck, strata, slots) = Default::default();
        let (fields, flows) = Default::default();
        Self { fields, level: Level::new(), flows, deck, strata, slots }
    }
}

impl Gains {
    /// Fills [`fields`](Self::fields), without any test.
    pub(crate) fn smooth(&mut self, mesh: &Mesh, gene: &Gene) {
        self.slots.clear();
        self.cut(mesh, Some(gene));
    }

    /// Fills [`fields`](Self::fields), and compares the gene with `batches * LANES - 1`
    /// permutations.
    pub(super) fn test(
        &mut self,
        (data, mesh): (&TissueExpression<'_>, &Mesh),
        gene: &Gene,
        batches: usize,
        random: &mut Generator,
        monitor: &Monitor,
    ) -> Result<Evidence, Cancelled> {
        self.stratify(data, gene, random);
        let mut gains = [(); 2].map(|()| Vec::with_capacity(batches * LANES));
        for batch in 0..batches {
            monitor.advance(0)?;
            self.shuffle(random);
            for (all, new) in gains.iter_mut().zip(self.cut(mesh, (batch == 0).then_some(gene))) {
                // The cube root of a sum of squares is nearly normal, so genes' tails are alike.
                all.extend(new.map(f64::cbrt));
            }
        }
        let [fine, coarse] = gains.map(|gains| studentize(&gains));
        let statistic = |lane: usize| fine[lane].max(coarse[lane] - COARSE_HANDICAP);
        let null = (1..fine.len()).map(|lane| statistic(lane) as f32).collect();
        Ok(Evidence { statistic: statistic(0), null })
    }

    /// Deals the scores into strata of one sample and like depth.
    ///
    /// A residual's mean is free of depth but its shape is not, least of all where the gene is
    /// often 0. So the more zeros, the narrower the strata.
    fn stratify(&mut self, data: &TissueExpression<'_>, gene: &Gene, random: &mut Generator) {
        let zeros = 1.0 - gene.detected as f64 / gene.scores.len() as f64;
        let size = ((LANES as f64 / zeros) as usize).min(LARGEST_STRATUM);
        self.deck.clear();
        self.strata.clear();
        self.slots.resize(gene.scores.len(), 0);
        let mut members = Vec::new();
        for sample in &data.samples {
            let (places, count) = (&data.by_depth[sample.clone()], (sample.len() / size).max(1));
            for stratum in 0..count {
                let [start, end] = [stratum, stratum + 1].map(|it| it * places.len() / count);
                places[start..end].clone_into(&mut members);
                members.shuffle(random);
                for &place in &members {
                    self.slots[place as usize] = self.deck.len() as u32;
                    self.deck.push(fixed_point(gene.scores[place as usize]));
                }
                self.deck.extend([0; LANES]);
                self.strata.push(members.len());
            }
        }
    }

    /// One shuffle serves all lanes: each reads the stratum turned by one more step.
    fn shuffle(&mut self, random: &mut Generator) {
        let mut start = 0;
        for &len in &self.strata {
            let stratum = &mut self.deck[start..start + len + LANES];
            stratum[..len].shuffle(random);
            for lane in 0..LANES {
                stratum[len + lane] = stratum[lane];
            }
            start += stratum.len();
        }
    }

    /// The gain of each lane at each smoothing. Lane 0 holds `observed`, if that is given.
    fn cut(&mut self, mesh: &Mesh, observed: Option<&Gene>) -> [[f64; LANES]; 2] {
        let mut gains = [[0.0; LANES]; 2];
        for tile in &mesh.tiles {
            let dealt = |place: usize| {
                let cards = self.deck[*self.slots.get(place)? as usize..].first_chunk()?;
                Some(Lanes(*cards))
            };
            self.flows.cells.clear();
            self.flows.cells.extend(tile.places.clone().map(|it| dealt(it).unwrap_or_default()));
            if let Some(gene) = observed {
                for (cell, &score) in
                    self.flows.cells.iter_mut().zip(&gene.scores[tile.places.clone()])
                {
                    cell.0[0] = fixed_point(score);
                }
            }
            for (scale, (gains, field)) in gains.iter_mut().zip(&mut self.fields).enumerate() {
                let squares = tile.level(scale, &mut self.flows, self.level);
                for (gain, square) in gains.iter_mut().zip(squares) {
                    *gain += f64::from(square / (2.0 * ONE * ONE));
                }
                if observed.is_some() {
                    field.truncate(tile.places.start);
                    field.extend(self.flows.cells.iter().map(|cell| f32::from(cell.0[0]) / ONE));
                }
            }
        }
        gains
    }
}

/// Standardises the first value by all the others, and each of those by the rest of them. A
/// permutation that helped set its own mean and spread would look tamer than the gene can.
fn studentize(values: &[f64]) -> Vec<f64> {
    let null = &values[1..];
    let count = null.len() as f64;
    let mean = null.iter().sum::<f64>() / count;
    let squares: f64 = null.iter().map(|value| (value - mean).powi(2)).sum();
    // Permutations that all tie leave no spread but the rounding.
    let least = (1e-6 * mean).max(1e-9);
    let spread = |squares: f64, count: f64| (squares.max(0.0) / (count - 1.0)).sqrt().max(least);
    let left_out = null.iter().map(|value| {
        let lead = (value - mean) * count / (count - 1.0);
        lead / spread(squares - lead * (value - mean), count - 1.0)
    });
    std::iter::once((values[0] - mean) / spread(squares, count)).chain(left_out).collect()
}

#[cfg(test)]
mod tests {
    use qdiff_graph::MaxFlow;
    use rand::RngExt as _;

    use super::*;
    use crate::scgco::flow::{SMOOTHINGS, Tile};

    /// The gain of the exact minimum cut at each threshold, added up.
    fn exact_gain(edges: &[(u32, u32)], scores: &[f32], smoothing: f32) -> f64 {
        const STEP: f32 = 0.004;
        let mut solver = MaxFlow::new(scores.len(), edges).unwrap();
        let gain = |step: i16| {
            let lead = |cell: usize| scores[cell] - STEP * (f32::from(step) + 0.5);
            let terminals = |cell| (lead(cell).max(0.0), (-lead(cell)).max(0.0));
            let flow = solver.solve(terminals, |_| (smoothing, smoothing)).unwrap().flow;
            let flat =
                (0..scores.len()).map(terminals).fold((0.0, 0.0), |a, b| (a.0 + b.0, a.1 + b.1));
            f64::from(STEP) * (f64::from(flat.0.min(flat.1)) - flow)
        };
        (-1000..1000).map(gain).sum()
    }

    #[test]
    fn the_gain_is_that_of_the_exact_cuts() {
        // A triangulated torus, on which all weights are 1, with a raised band.
        let edges: Vec<_> =
            (0..400).flat_map(|a| [1, 20, 21].map(|it| (a, (a + it) % 400))).collect();
        let weighted = edges.iter().map(|&(a, b)| (a, b, 1.0));
        let graph = qdiff_core::AffinityGraph::from_edges(400, weighted).unwrap();
        let mesh = Mesh { tiles: vec![Tile::new(&graph, 0..400, |_, _| true)], graph };
        let random = &mut qdiff_core::random::generator(0, 0);
        let mut gene = Gene::default();
        gene.scores.extend(
            (0..400).map(|cell| random.random_range(-1.4..1.4) + f32::from(cell < 140) * 1.5),
        );
        let mean = gene.scores.iter().sum::<f32>() / 400.0;
        gene.scores = gene.scores.iter().map(|score| score - mean).collect();

        let gains = Gains::default().cut(&mesh, Some(&gene));
        for (gains, smoothing) in gains.iter().zip(SMOOTHINGS) {
            let exact = exact_gain(&edges, &gene.scores, smoothing as f32);
            println!("{} against {exact}", gains[0]);
            assert!((0.995..1.1).contains(&(gains[0] / exact)), "{} against {exact}", gains[0]);
        }
    }

    #[test]
    fn each_value_is_standardised_without_itself() {
        let values = [9.0, 1.0, 4.0, 2.0, 7.0, 3.0];
        for (index, found) in studentize(&values).into_iter().enumerate() {
            let others: ndarray::Array1<f64> =
                (1..6).filter(|&it| it != index).map(|it| values[it]).collect();
            let expected = (values[index] - others.mean().unwrap()) / others.std(1.0);
            approx::assert_relative_eq!(found, expected, epsilon = 1e-12);
        }
    }
}
