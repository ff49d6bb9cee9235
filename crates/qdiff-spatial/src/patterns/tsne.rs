//! t-SNE with attraction between neighbours and exact repulsion, which suits thousands of genes.

use fearless_simd::{Level, dispatch};
use ndarray::Array2;
use qdiff_core::{AffinityGraph, Monitor, random::generator};
use rand::RngExt as _;
use rayon::prelude::*;

use super::Neighbor;
use crate::Result;

const ITERATIONS: usize = 500;

/// For the first iterations attraction is this much stronger, so that groups form.
const EARLY_ITERATIONS: usize = 125;
const EXAGGERATION: f32 = 12.0;

/// How far the first map reaches from its centre.
const SMALLEST_MAP: f32 = 1e-3;

const LANES: usize = 16;

/// The map, and its Kullback-Leibler divergence. The perplexity is a third of a list's length.
pub(super) fn embed(
    lists: &[Vec<Neighbor>],
    seed: u64,
    monitor: &Monitor,
) -> Result<(Array2<f32>, f64)> {
    let n = lists.len();
    if n < 2 {
        return Ok((Array2::zeros((n, 2)), 0.0));
    }
    let chances: Vec<Vec<f32>> = lists.par_iter().map(|list| choose(list)).collect();
    let edges = (0..).zip(lists.iter().zip(&chances)).flat_map(|(gene, (list, chances))| {
        list.iter().zip(chances).map(move |(it, chance)| (gene, it.0, chance / (2 * n) as f32))
    });
    let affinities = AffinityGraph::from_edges(n, edges)?;

    let random = &mut generator(seed, 0);
    let mut axes: [Vec<f32>; 2] = [(); 2]
        .map(|()| (0..n).map(|_| random.random_range(-SMALLEST_MAP..SMALLEST_MAP)).collect());
    let mut velocities = vec![[0.0f32; 2]; n];
    let level = Level::new();
    let mut total = 0.0;
    monitor.begin("Mapping genes", ITERATIONS as u64);
    for iteration in 0..=ITERATIONS {
        let push_on = |gene| dispatch!(level, _ => repel(&axes, gene));
        let forces = |gene| (attract(&axes, &affinities, gene), push_on(gene));
        let forces: Vec<_> = (0..n).into_par_iter().with_min_len(64).map(forces).collect();
        total = forces.iter().map(|(_, push)| f64::from(push[2])).sum::<f64>().max(1e-30);
        if iteration == ITERATIONS {
            break;
        }
        let (boost, momentum) =
            if iteration < EARLY_ITERATIONS { (EXAGGERATION, 0.5) } else { (1.0, 0.8) };
        // The longest step that the attraction does not overshoot (Belkina et al. 2019).
        let rate = n as f32 / boost;
        for (gene, ((pull, push), velocity)) in forces.iter().zip(&mut velocities).enumerate() {
            for axis in 0..2 {
                let force = push[axis] / total as f32 - boost * pull[axis];
                velocity[axis] = momentum * velocity[axis] + rate * force;
                axes[axis][gene] += velocity[axis];
            }
        }
        recentre(&mut axes, &mut velocities);
        monitor.advance(1)?;
    }
    let term = |(a, b, p): (u32, u32, f32)| {
        let q = f64::from(offset(&axes, a as usize, b as usize).1) / total;
        2.0 * f64::from(p) * (f64::from(p) / q).ln()
    };
    let divergence = affinities.edges().map(term).sum::<f64>().max(0.0);
    Ok((Array2::from_shape_fn((n, 2), |(gene, axis)| axes[axis][gene]), divergence))
}

/// Strong attraction can shrink a small map until rounding makes it one point, which it would stay.
fn recentre(axes: &mut [Vec<f32>; 2], velocities: &mut [[f32; 2]]) {
    for (axis, values) in axes.iter_mut().enumerate() {
        let mean = values.iter().sum::<f32>() / values.len() as f32;
        let reach = values.iter().map(|value| (value - mean).abs()).fold(1e-20, f32::max);
        let scale = (SMALLEST_MAP / reach).max(1.0);
        for (value, velocity) in values.iter_mut().zip(&mut *velocities) {
            *value = (*value - mean) * scale;
            velocity[axis] *= scale;
        }
    }
}

/// The chance of picking each neighbour, under the Gaussian that has the wanted perplexity.
fn choose(list: &[Neighbor]) -> Vec<f32> {
    let wanted = (list.len() as f32 / 3.0).max(1.5).ln();
    let (mut low, mut high) = (1e-2f32, 1e6f32);
    let mut chances = Vec::new();
    for _ in 0..24 {
        let precision = (low * high).sqrt();
        chances.clear();
        chances.extend(list.iter().map(|it| (precision * (it.1 - list[0].1)).exp()));
        let sum: f32 = chances.iter().sum();
        for chance in &mut chances {
            *chance /= sum;
        }
        let entropy: f32 = chances.iter().filter(|&&it| it > 0.0).map(|it| -it * it.ln()).sum();
        *(if entropy > wanted { &mut low } else { &mut high }) = precision;
    }
    chances
}

/// The way from `b` to `a`, and the Cauchy kernel of its length.
fn offset(axes: &[Vec<f32>; 2], a: usize, b: usize) -> ([f32; 2], f32) {
    let [x, y] = [axes[0][a] - axes[0][b], axes[1][a] - axes[1][b]];
    ([x, y], 1.0 / (1.0 + x * x + y * y))
}

fn attract(axes: &[Vec<f32>; 2], affinities: &AffinityGraph, gene: usize) -> [f32; 2] {
    affinities.neighbors(gene).fold([0.0; 2], |sum, (other, affinity)| {
        let (way, kernel) = offset(axes, gene, other as usize);
        [0, 1].map(|axis| sum[axis] + affinity * kernel * way[axis])
    })
}

/// The push on a gene along each axis, and the sum of its kernels, by which all pushes are divided.
#[expect(clippy::inline_always, reason = "compiled anew for each set of vector instructions")]
#[inline(always)]
fn repel([xs, ys]: &[Vec<f32>; 2], gene: usize) -> [f32; 3] {
    let mut sums = [[0.0; LANES]; 3];
    let (x, y) = (xs[gene], ys[gene]);
    let mut add = |xs: &[f32], ys: &[f32]| {
        for (lane, (other_x, other_y)) in (0..LANES).zip(xs.iter().zip(ys)) {
            let (x, y) = (x - other_x, y - other_y);
            let kernel = 1.0 / (1.0 + x * x + y * y);
            sums[0][lane] += kernel * kernel * x;
            sums[1][lane] += kernel * kernel * y;
            sums[2][lane] += kernel;
        }
    };
    let (xs, ys) = (xs.as_chunks::<LANES>(), ys.as_chunks::<LANES>());
    for (xs, ys) in xs.0.iter().zip(ys.0) {
        add(xs, ys);
    }
    add(xs.1, ys.1);
    // The gene met itself, at a kernel of 1.
    sums[2][gene % LANES] -= 1.0;
    sums.map(|lanes| lanes.iter().sum())
}
