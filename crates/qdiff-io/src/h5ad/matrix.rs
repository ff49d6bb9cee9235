//! Reading a stored matrix as sparse rows, whether it is CSR, CSC or dense.

use std::ops::Range;

use qdiff_core::Monitor;
use rayon::prelude::*;

use super::element::encoding;
use crate::{
    Result, allocate,
    compressed::Compressed,
    hdf5::{Array, File},
    read::STAGE,
    sparse::SparseRows,
};

/// The shape that the matrix claims to have.
pub(super) fn shape(file: &File, name: &str) -> Option<Vec<usize>> {
    if !file.is_group(name) {
        return Some(file.array(name).ok()?.shape().into());
    }
    let sides = ["shape", "h5sparse_shape"].iter().find_map(|it| file.sizes_attribute(name, it))?;
    sides.into_iter().map(|side| side.try_into().ok()).collect()
}

/// Reads a matrix, which must have the `expected` shape.
pub(super) fn read(
    file: &File,
    name: &str,
    expected: [usize; 2],
    monitor: &Monitor,
) -> Result<SparseRows> {
    let dense = if file.is_group(name) { None } else { Some(file.array(name)?) };
    let shape = shape(file, name).unwrap_or_default();
    if shape != expected {
        let problem = format!("has shape {shape:?}, but its names call for {expected:?}");
        return Err(file.malformed(name, problem));
    }
    if let Some(array) = dense {
        return read_dense(&array, expected, monitor);
    }
    let [n_rows, n_columns] = expected;
    let format = encoding(file, name).or_else(|| file.text_attribute(name, "h5sparse_format"));
    match format.as_deref().unwrap_or_default() {
        "csr_matrix" | "csr" => Compressed::open(file, name, n_rows)?.read_rows(monitor),
        "csc_matrix" | "csc" => {
            Compressed::open(file, name, n_columns)?.read_columns(n_rows, monitor)
        }
        other => {
            Err(file.malformed(name, format!("is stored as {other:?}; expected CSR, CSC or dense")))
        }
    }
}

/// Reads a dense array block by block, so that only its non-zero values add up in memory.
fn read_dense(
    array: &Array<'_>,
    [n_rows, n_columns]: [usize; 2],
    monitor: &Monitor,
) -> Result<SparseRows> {
    monitor.begin(STAGE, array.len() as u64);
    let block = array.block_shape();
    let spans = |len: usize, step: usize| -> Vec<_> {
        (0..len).step_by(step).map(|start| start..len.min(start + step)).collect()
    };
    let (bands, strips) = (spans(n_rows, block[0]), spans(n_columns, block[1]));
    let read_block = |band: &Range<usize>, strip: &Range<usize>| {
        let mut dense = allocate::zeros(band.len() * strip.len())?;
        array.read_block(&[band.clone(), strip.clone()], &mut dense)?;
        let mut block = SparseRows::new();
        for row in dense.chunks(strip.len()) {
            block.extend_dense(strip.start, row)?;
            block.end_row();
        }
        monitor.advance(dense.len() as u64)?;
        Ok(block)
    };

    let mut rows = SparseRows::new();
    let blocks_at_a_time = 32 * rayon::current_num_threads();
    for bands in bands.chunks(blocks_at_a_time.div_ceil(strips.len().max(1))) {
        let blocks: Vec<Vec<SparseRows>> = bands
            .par_iter()
            .map(|band| strips.par_iter().map(|strip| read_block(band, strip)).collect())
            .collect::<Result<_>>()?;
        for (band, blocks) in bands.iter().zip(blocks) {
            for row in 0..band.len() {
                blocks.iter().try_for_each(|block| rows.extend(block.row(row)))?;
                rows.end_row();
            }
        }
    }
    Ok(rows)
}
