//! Removing the batch effect between samples, as one shift each.
//!
//! Samples differ in their mixtures of cells too, so their means cannot be matched. The shift is
//! measured between mutual nearest neighbours (Haghverdi et al. 2018), which are of one type.

use std::cmp::Reverse;

use ndarray::{Array1, Array2, Axis, concatenate, s};
use qdiff_core::random::Generator;

use super::dense::{draw, largest, squared_distances};

/// The cells on each side among which pairs are sought.
const COMPARED: usize = 1024;

/// A shift hides the true pairs, so each pass finds only most of what is left of it.
const PASSES: usize = 4;

/// With fewer pairs than this, noise would outweigh the shift.
const LEAST_PAIRS: usize = 10;

/// Moves each sample, from the largest down, onto those before it. Their rows follow each other.
pub(super) fn align(coordinates: &mut Array2<f32>, samples: &[Vec<u32>], random: &mut Generator) {
    let mut end = 0;
    let mut spans: Vec<_> = samples
        .iter()
        .map(|it| {
            end..{
                end += it.len();
                end
            }
        })
        .collect();
    spans.sort_by_key(|span| Reverse(span.len()));

    let mut aligned = Array2::zeros((0, coordinates.ncols()));
    for span in spans {
        let mut sample = coordinates.slice_mut(s![span, ..]);
        let reference = draw(aligned.view(), COMPARED, random);
        let mut own = draw(sample.view(), COMPARED, random);
        for _ in 0..PASSES {
            let Some(shift) = shift_between(&own, &reference) else { break };
            own += &shift;
            sample += &shift;
        }
        aligned = concatenate![Axis(0), aligned, own];
    }
}

fn shift_between(from: &Array2<f32>, to: &Array2<f32>) -> Option<Array1<f32>> {
    if to.is_empty() {
        return None;
    }
    let nearness = -squared_distances(from.view(), to.view());
    let [forth, back] =
        [1, 0].map(|axis| nearness.map_axis(Axis(axis), |it| largest(it.iter().copied())));
    let (ours, theirs): (Vec<_>, Vec<_>) =
        forth.into_iter().enumerate().filter(|&(a, b)| back[b] == a).unzip();
    let gaps = to.select(Axis(0), &theirs) - from.select(Axis(0), &ours);
    gaps.mean_axis(Axis(0)).filter(|_| ours.len() >= LEAST_PAIRS)
}
