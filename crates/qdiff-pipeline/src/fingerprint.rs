//! Hashes that tell whether a stored result still belongs to its data.

use bytemuck::Pod;
use qdiff_core::{AffinityGraph, Matrix};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

pub(crate) fn of_matrix(matrix: &Matrix) -> String {
    of_sparse(matrix.n_genes(), matrix.offsets(), matrix.genes(), matrix.values())
}

pub(crate) fn of_graph(graph: &AffinityGraph) -> String {
    of_sparse(graph.n_cells(), graph.offsets(), graph.targets(), graph.weights())
}

pub(crate) fn of_numbers(numbers: &[f64]) -> String {
    format!("{:032x}", hash(numbers))
}

fn of_sparse(columns: usize, offsets: &[usize], indices: &[u32], values: &[f32]) -> String {
    format!("{:032x}", hash(&[columns as u128, hash(offsets), hash(indices), hash(values)]))
}

fn hash<T: Pod>(items: &[T]) -> u128 {
    let chunks = bytemuck::cast_slice(items).par_chunks(1 << 20);
    xxh3_128(bytemuck::cast_slice(&chunks.map(xxh3_128).collect::<Vec<_>>()))
}
