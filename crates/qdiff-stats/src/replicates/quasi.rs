//! The quasi-likelihood test of summed counts: [`ReplicateTest::genes`](super::ReplicateTest::genes)
//! has the formulas.

use std::f64::consts::LOG2_E;

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use super::{
    Verdict, Verdicts,
    binomial::Model,
    contrast::{Contrast, mean},
    prior::{Prior, Residual},
};

/// A gene with fewer counts in all can hardly be significant, and would only dilute the others.
const MIN_TOTAL: f64 = 20.0;

/// A gene has a say in a sum's size if this many counts are expected, and this many genes have.
const MIN_EXPECTED: f64 = 5.0;
const MIN_VOTERS: usize = 20;

/// The most abundant genes, in which counting noise matters least, give the dispersion.
const DISPERSION_GENES: usize = 256;
const DISPERSIONS: (f64, f64) = (1e-4, 16.0);
const BISECTIONS: usize = 7;

/// The residual degrees of freedom that it takes to fit a prior well, and the most priors.
const FREEDOM_PER_PRIOR: f64 = 2000.0;
const MAX_PRIORS: f64 = 20.0;

/// What is added to a sum of the mean size, so that a fold change over zero is finite.
const PRIOR_COUNT: f64 = 0.125;

/// Means are reported in counts per this many.
const REPORTED_TOTAL: f64 = 1e4;

/// One gene's fits.
struct Evidence {
    residual: Residual,
    /// The fall in deviance that the fold change brings, with the sign of its logarithm.
    gain: f64,
}

pub(super) fn test(contrast: &Contrast) -> Verdicts {
    let (sizes, design) = (sizes(&contrast.values), contrast.replication);
    let ones = vec![1.0; sizes.len()];
    let counts = |gene: usize| contrast.scaled(gene, &ones);
    let totals = contrast.values.fold_axis(Axis(1), 0.0, |total, &sum| total + f64::from(sum));
    let least = MIN_TOTAL.max(sizes.len() as f64);
    let mut tested: Vec<usize> = (0..totals.len()).filter(|&gene| totals[gene] >= least).collect();
    tested.sort_by(|&a, &b| totals[b].total_cmp(&totals[a]));

    let n_group = design.replicates[0];
    let n_blocks = if design.is_paired { n_group } else { 1 };
    let abundant: Vec<_> = tested.iter().take(DISPERSION_GENES).map(|&gene| counts(gene)).collect();
    let model = Model { sizes: &sizes, n_group, n_blocks, dispersion: 1.0 };
    let model = with_dispersion(model, &abundant);

    let untested = |gene| Verdict::untested(Some(log2_fold_change(model, counts(gene))));
    let mut of_features: Vec<_> = (0..totals.len()).into_par_iter().map(untested).collect();
    let evidence: Vec<_> = tested.par_iter().map(|&gene| weigh(model, &counts(gene))).collect();
    for ((&gene, evidence), known) in tested.iter().zip(&evidence).zip(moderate(&evidence)) {
        let of_poisson = (1.0 + model.dispersion * totals[gene] / sizes.len() as f64).recip();
        let t = (evidence.gain.abs() / known.variance.max(of_poisson)).sqrt();
        let fold_change = of_features[gene].log2_fold_change;
        of_features[gene] = Verdict::of(t.copysign(evidence.gain), known.freedom, fold_change);
    }
    Verdicts { of_features, units: sizes.iter().map(|size| size / REPORTED_TOTAL).collect() }
}

/// Each sum's total, corrected so that a change in a few abundant genes does not seem one in all.
fn sizes(sums: &Array2<f32>) -> Vec<f64> {
    let totals = sums.fold_axis(Axis(0), 0.0, |total, &sum| total + f64::from(sum));
    let totals = totals.mapv(|total: f64| total.max(1.0));
    let shares = sums.map_axis(Axis(1), |gene| {
        let shares = gene.iter().zip(&totals).map(|(&sum, total)| f64::from(sum) / total);
        shares.sum::<f64>() / totals.len() as f64
    });
    let size = |at: usize| {
        let expected = sums.column(at).into_iter().zip(shares.iter().map(|it| it * totals[at]));
        let voters = expected.filter(|it| it.1 >= MIN_EXPECTED);
        let mut ratios: Vec<f64> = voters.map(|(&sum, wanted)| f64::from(sum) / wanted).collect();
        if ratios.len() < MIN_VOTERS {
            return totals[at];
        }
        let middle = ratios.len() / 2;
        let median = *ratios.select_nth_unstable_by(middle, f64::total_cmp).1;
        if median > 0.0 { (totals[at] * median).max(1.0) } else { totals[at] }
    };
    (0..totals.len()).into_par_iter().map(size).collect()
}

/// Finds the dispersion at which the typical one of these genes has `σ² = 1`. It need not be exact,
/// as it only weighs large sums against small ones.
fn with_dispersion<'a>(model: Model<'a>, genes: &[Vec<f64>]) -> Model<'a> {
    let between = |(low, high): (f64, f64)| Model { dispersion: (low * high).sqrt(), ..model };
    between((0..BISECTIONS).fold(DISPERSIONS, |(low, high), _| {
        let model = between((low, high));
        let residual = |it: &Vec<f64>| residual(model, it, model.full(it).deviance);
        let residuals: Vec<_> = genes.par_iter().map(residual).collect();
        let is_too_low = Prior::fit(&residuals).variance > 1.0;
        if is_too_low { (model.dispersion, high) } else { (low, model.dispersion) }
    }))
}

fn residual(model: Model<'_>, counts: &[f64], deviance: f64) -> Residual {
    let freedom = model.freedom(counts);
    Residual { deviance: if freedom > 0.0 { deviance } else { 0.0 }, freedom }
}

fn weigh(model: Model<'_>, counts: &[f64]) -> Evidence {
    let full = model.full(counts);
    let gain = (model.null(counts).deviance - full.deviance).max(0.0).copysign(full.log_fold);
    Evidence { residual: residual(model, counts, full.deviance), gain }
}

/// Each gene's variance, given those of its neighbours in the order of abundance.
fn moderate(genes: &[Evidence]) -> Vec<Prior> {
    let residuals: Vec<Residual> = genes.iter().map(|it| it.residual).collect();
    let freedom: f64 = residuals.iter().map(|it| it.freedom).sum();
    let n_priors = (freedom / FREEDOM_PER_PRIOR).clamp(1.0, MAX_PRIORS) as usize;
    let alike = residuals.par_chunks(genes.len().div_ceil(n_priors).max(1));
    let update = |genes: &[Residual]| -> Vec<Prior> {
        let prior = Prior::fit(genes);
        genes.iter().map(|&gene| prior.updated(gene)).collect()
    };
    alike.flat_map_iter(update).collect()
}

fn log2_fold_change(model: Model<'_>, mut counts: Vec<f64>) -> f64 {
    let added = PRIOR_COUNT / mean(model.sizes);
    counts.iter_mut().zip(model.sizes).for_each(|(count, size)| *count += added * size);
    model.full(&counts).log_fold * LOG2_E
}
