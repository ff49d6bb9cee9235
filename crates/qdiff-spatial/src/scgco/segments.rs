//! From a gene's scores to its labels, its segments and the paper's score.

use std::f64::consts::LN_10;

use qdiff_core::Monitor;
use qdiff_graph::{AlphaExpansion, Partition};
use statrs::function::factorial::ln_factorial;

use super::{
    Segment, Segmentation,
    flow::SMOOTHINGS,
    levels,
    mesh::Mesh,
    mixture::{self, MOST_CLASSES},
};
use crate::{Result, TissueExpression, measured::Gene};

/// The smoothings that are tried when none is given.
pub(super) const LADDER: [f64; 3] = [0.8, 0.4, 0.2];

/// A third cycle over the labels changes next to nothing.
const CYCLES: usize = 2;

/// What it costs to describe a link between two labels, in nats. It is the coupling at which a
/// triangular lattice orders.
const BORDER_COST: f64 = 0.55;

/// The share of the variance that counts as noise however well labels fit, since they can copy it.
const LEAST_NOISE: f64 = 0.35;

/// The labels at one smoothing.
struct Attempt {
    labels: Vec<u32>,
    pieces: Partition,
    smoothing: f64,
    effect: f64,
    /// The length of the gene's description by these labels, or infinity if they show nothing.
    cost: f64,
}

/// One thread's room for segmenting genes.
pub(super) struct Segmenter<'a> {
    mesh: &'a Mesh,
    solver: AlphaExpansion,
}

/// A gene's segmentation, by place.
pub(super) struct Segmented {
    pub(super) n_classes: usize,
    pub(super) segments: Vec<Segment>,
    pub(super) smoothing: f64,
    /// The share of the scores' variance that lies between labels.
    pub(super) effect: f64,
    classes: Vec<u8>,
    labels: Vec<u32>,
    pieces: Partition,
}

impl<'a> Segmenter<'a> {
    pub(super) fn new(mesh: &'a Mesh, monitor: &Monitor) -> Result<Self> {
        let solver = AlphaExpansion::new(&mesh.graph)?.max_cycles(CYCLES);
        let solver = solver.monitor(monitor.uncounted());
        Ok(Self { mesh, solver })
    }

    /// Segments at each of the descending `smoothings` in turn, while that describes the gene
    /// better. `fields` are the gene's levelled scores at each smoothing of the test.
    pub(super) fn segment(
        &mut self,
        gene: &Gene,
        fields: &[Vec<f32>; 2],
        (first, finer): (f64, &[f64]),
    ) -> Result<Segmented> {
        let mut classes = Vec::new();
        let n_classes = mixture::classify(&gene.logs, &mut classes);
        let mut label = |smoothing: f64| {
            let is_coarse = smoothing > SMOOTHINGS[0].midpoint(SMOOTHINGS[1]);
            self.label(gene, &levels::fit(&fields[usize::from(is_coarse)], n_classes), smoothing)
        };
        let mut best = label(first)?;
        for &smoothing in finer {
            let next = label(smoothing)?;
            if next.cost >= best.cost && best.cost.is_finite() {
                break;
            }
            best = next;
        }
        let Attempt { labels, pieces, smoothing, effect, .. } = best;
        let segments = describe(&pieces, &labels, &classes, &gene.logs);
        Ok(Segmented { n_classes, segments, smoothing, effect, classes, labels, pieces })
    }

    fn label(&mut self, gene: &Gene, levels: &[f32], smoothing: f64) -> Result<Attempt> {
        // Were small steps cheap, labels would follow the noise and line every border with a rim.
        let step = |a: usize, b: usize| (levels[a] - levels[b]).abs().max(f32::from(a != b));
        let mut labelling = self.solver.minimize(
            levels.len(),
            |place, label| 0.5 * (gene.scores[place] - levels[label]).powi(2),
            |a, b| smoothing as f32 * step(a, b),
        )?;
        let effect = compact(&mut labelling.labels, &gene.scores);
        let (pieces, labels) = (labelling.segments(&self.mesh.graph)?, labelling.labels);
        let is_border = |&(a, b, _): &(u32, u32, f32)| labels[a as usize] != labels[b as usize];
        let border =
            if effect > 0.0 { self.mesh.graph.edges().filter(is_border).count() } else { 0 };
        // The noise that is left, where each segment lies, and how its border runs.
        let n_cells = labels.len() as f64;
        let length = 0.5 * n_cells * (1.0 - effect).max(LEAST_NOISE).ln()
            + n_cells.ln() * pieces.n_clusters() as f64
            + BORDER_COST * border as f64;
        let cost = if border > 0 { length } else { f64::INFINITY };
        Ok(Attempt { labels, pieces, smoothing, effect, cost })
    }
}

impl Segmented {
    /// Goes from places back to cells.
    pub(super) fn by_cell(self, data: &TissueExpression<'_>, gene: &Gene) -> Segmentation {
        fn scatter<T: Clone>(
            data: &TissueExpression<'_>,
            at: impl Fn(usize) -> T,
        ) -> Vec<Option<T>> {
            let mut values = vec![None; data.tissue.n_cells()];
            for (place, &cell) in data.cells.iter().enumerate() {
                values[cell as usize] = Some(at(place));
            }
            values
        }
        Segmentation {
            expression: scatter(data, |place| gene.logs[place]),
            classes: scatter(data, |place| self.classes[place]),
            labels: scatter(data, |place| self.labels[place] as u8),
            membership: scatter(data, |place| self.pieces.labels()[place]),
            segments: self.segments,
        }
    }
}

/// Renumbers the labels in use from 0, and returns the share of the variance between them.
fn compact(labels: &mut [u32], scores: &[f32]) -> f64 {
    let mut groups = [(0.0, 0.0); MOST_CLASSES];
    for (&label, &score) in labels.iter().zip(scores) {
        let group = &mut groups[label as usize];
        *group = (group.0 + f64::from(score), group.1 + 1.0);
    }
    let used = |below: usize| groups[..below].iter().filter(|group| group.1 > 0.0);
    let numbers: [u32; MOST_CLASSES] = std::array::from_fn(|label| used(label).count() as u32);
    for label in labels {
        *label = numbers[*label as usize];
    }
    let between: f64 = used(MOST_CLASSES).map(|(sum, count)| sum * sum / count).sum();
    if used(MOST_CLASSES).count() > 1 { (between / scores.len() as f64).min(1.0) } else { 0.0 }
}

fn describe(pieces: &Partition, labels: &[u32], classes: &[u8], logs: &[f32]) -> Vec<Segment> {
    let mut tallies = vec![(0, 0.0, [0u32; MOST_CLASSES]); pieces.n_clusters()];
    let mut totals = [0u32; MOST_CLASSES];
    for (place, &piece) in pieces.labels().iter().enumerate() {
        let (label, sum, counts) = &mut tallies[piece as usize];
        *label = labels[place] as u8;
        *sum += f64::from(logs[place]);
        counts[usize::from(classes[place])] += 1;
        totals[usize::from(classes[place])] += 1;
    }
    let segment = |((label, sum, counts), &n_cells): ((u8, f64, [u32; MOST_CLASSES]), &usize)| {
        let share = n_cells as f64 / labels.len() as f64;
        let scores = counts.iter().zip(totals).map(|(&k, all)| surprise(k, share * f64::from(all)));
        let poisson_score = scores.fold(0.0, f64::max);
        Segment { label, n_cells, mean_expression: sum / n_cells as f64, poisson_score }
    };
    tallies.into_iter().zip(pieces.sizes()).map(segment).collect()
}

/// `-log10 P(X ≥ count)` for a Poisson `X`, or 0 if the count is not above the mean. The tail is
/// summed relative to its first term, which would underflow.
fn surprise(count: u32, mean: f64) -> f64 {
    let k = f64::from(count);
    if k <= mean {
        return 0.0;
    }
    let (mut term, mut sum, mut next) = (1.0, 1.0, k + 1.0);
    while term > 1e-12 {
        term *= mean / next;
        sum += term;
        next += 1.0;
    }
    (mean + ln_factorial(u64::from(count)) - k * mean.ln() - sum.ln()) / LN_10
}
