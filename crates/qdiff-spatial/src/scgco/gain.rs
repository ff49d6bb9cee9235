//! The energy that the cuts gain on a gene, next to what they gain on permutations of it.

#[cfg(test)]
mod tests;

use fearless_simd::Level;
use qdiff_core::{Cancelled, Monitor, random::Generator};
use rand::seq::SliceRandom as _;

use super::{
    flow::{Flows, LANES, Lanes, ONE, fixed_point},
    mesh::Mesh,
};
use crate::{Depths, TissueExpression, measured::Gene};

/// The most cells that trade places among themselves.
const LARGEST_STRATUM: usize = 256;

/// A kind of pattern, and the cuts that show it best.
pub(super) struct View {
    /// The index of the smoothing.
    scale: usize,
    /// Thresholds nearer to 0 are left out.
    threshold: f32,
    /// The least spread of the gain's cube root. Permutations may gain nothing at all.
    least_spread: f64,
    /// What this view must lead by, as the logarithm of a ratio of p-values. Most patterns show
    /// best in the first, and this keeps them from paying in full for two more tests.
    pub(super) handicap: f32,
}

pub(super) const VIEWS: [View; 3] = [
    // Likeness between neighbours, as in thin layers.
    View { scale: 0, threshold: 0.0, least_spread: 1e-6, handicap: 0.0 },
    // Faint, broad regions.
    View { scale: 1, threshold: 0.0, least_spread: 1e-6, handicap: 2.0 },
    // Small, strong spots, which the noise of all other cells would drown.
    View { scale: 1, threshold: 0.25, least_spread: 0.1, handicap: 0.3 },
];

/// The standardised gain in each view.
pub(super) type Statistics = [f32; VIEWS.len()];

/// How a gene's gains compare with those of its permutations.
#[derive(Default)]
pub(super) struct Evidence {
    pub(super) observed: Statistics,
    /// Each permutation, standardised by the others.
    pub(super) null: Vec<Statistics>,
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
        let mut gains = VIEWS.map(|_| Vec::with_capacity(batches * LANES));
        for batch in 0..batches {
            monitor.advance(0)?;
            self.shuffle(random);
            for (all, new) in gains.iter_mut().zip(self.cut(mesh, (batch == 0).then_some(gene))) {
                // The cube root of a sum of squares is nearly normal, so genes' tails are alike.
                all.extend(new.map(f64::cbrt));
            }
        }
        let views: [_; VIEWS.len()] =
            std::array::from_fn(|view| studentize(&gains[view], VIEWS[view].least_spread));
        let statistics = |lane: usize| views.each_ref().map(|view| view[lane] as f32);
        Ok(Evidence {
            observed: statistics(0),
            null: (1..batches * LANES).map(statistics).collect(),
        })
    }

    /// Deals the scores into strata of one sample and like depth.
    ///
    /// A residual's mean is free of depth but its shape is not, least of all where the gene is
    /// often 0. So the more zeros, the narrower the strata. Without residuals they are narrowest.
    fn stratify(&mut self, data: &TissueExpression<'_>, gene: &Gene, random: &mut Generator) {
        let zeros = 1.0 - gene.detected as f64 / gene.scores.len() as f64;
        let largest = if data.depths() == Depths::Unknown { LANES } else { LARGEST_STRATUM };
        let size = ((LANES as f64 / zeros) as usize).min(largest);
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

    /// The gain of each lane in each view. Lane 0 holds `observed`, if that is given.
    fn cut(&mut self, mesh: &Mesh, observed: Option<&Gene>) -> [[f64; LANES]; VIEWS.len()] {
        let mut gains = [[0.0; LANES]; VIEWS.len()];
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
            for (scale, field) in self.fields.iter_mut().enumerate() {
                tile.level(scale, &mut self.flows, self.level);
                for (view, gains) in VIEWS.iter().zip(&mut gains).filter(|it| it.0.scale == scale) {
                    for (gain, more) in
                        gains.iter_mut().zip(self.flows.gains(view.threshold, self.level))
                    {
                        *gain += more;
                    }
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
fn studentize(values: &[f64], least: f64) -> Vec<f64> {
    let null = &values[1..];
    let count = null.len() as f64;
    let mean = null.iter().sum::<f64>() / count;
    let squares: f64 = null.iter().map(|value| (value - mean).powi(2)).sum();
    let spread = |squares: f64, count: f64| (squares.max(0.0) / (count - 1.0)).sqrt().max(least);
    let left_out = null.iter().map(|value| {
        let lead = (value - mean) * count / (count - 1.0);
        lead / spread(squares - lead * (value - mean), count - 1.0)
    });
    std::iter::once((values[0] - mean) / spread(squares, count)).chain(left_out).collect()
}
