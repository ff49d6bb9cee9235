//! What serde reads, before it is checked and becomes a type with invariants.

use serde::Deserialize;

use crate::{AffinityGraph, Error, Matrix, Result, Shard};

#[derive(Deserialize)]
#[serde(rename = "Matrix")]
pub(crate) struct Csr {
    n_genes: usize,
    offsets: Vec<usize>,
    genes: Vec<u32>,
    values: Vec<f32>,
}

impl TryFrom<Csr> for Matrix {
    type Error = Error;

    fn try_from(it: Csr) -> Result<Self> {
        Self::from_csr(it.n_genes, it.offsets, it.genes, it.values)
    }
}

#[derive(Deserialize)]
#[serde(rename = "AffinityGraph")]
pub(crate) struct Adjacency {
    offsets: Vec<usize>,
    targets: Vec<u32>,
    weights: Vec<f32>,
}

impl TryFrom<Adjacency> for AffinityGraph {
    type Error = Error;

    fn try_from(it: Adjacency) -> Result<Self> {
        let n_cells = it.offsets.len().saturating_sub(1);
        Self::from_sprs(Matrix::from_csr(n_cells, it.offsets, it.targets, it.weights)?.as_sprs())
    }
}

#[derive(Deserialize)]
#[serde(rename = "Shard")]
pub(crate) struct Share {
    number: u32,
    count: u32,
}

impl TryFrom<Share> for Shard {
    type Error = Error;

    fn try_from(it: Share) -> Result<Self> {
        Self::new(it.number, it.count)
    }
}

#[cfg(feature = "kernel")]
#[derive(Deserialize)]
#[serde(rename = "Metric")]
pub(crate) struct Bandwidths {
    q: f64,
    inner_bandwidth: f64,
}

#[cfg(feature = "kernel")]
impl TryFrom<Bandwidths> for crate::Metric {
    type Error = Error;

    fn try_from(it: Bandwidths) -> Result<Self> {
        Self::new(it.q, it.inner_bandwidth)
    }
}
