//! Adding up the cells of each replicate.

use std::collections::BTreeMap;

use ndarray::Array2;
use qdiff_core::{Matrix, Monitor, memory};
use rayon::prelude::*;

use crate::{Marker, Result, markers::Pool};

/// The cells of each level, replicate and group, added up: the "pseudobulk".
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Sums {
    /// What each row is the sum of, by ascending level, replicate and group.
    pub rows: Vec<Sum>,
    /// Rows by genes or programs. Counts are exact up to 2²⁴.
    pub values: Array2<f32>,
    /// The number of cells above zero behind each value.
    pub(super) detected: Array2<u32>,
}

/// The cells behind one row of [`Sums`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Sum {
    /// Their level, if cells were compared within levels.
    pub level: Option<u32>,
    /// Their replicate.
    pub replicate: u32,
    /// Their group.
    pub group: u32,
    /// Their number.
    pub n_cells: usize,
}

impl Sums {
    pub(super) fn of(
        matrix: &Matrix,
        pools: &[Pool],
        replicates: &[Option<u32>],
        monitor: &Monitor,
    ) -> Result<Self> {
        let mut members: BTreeMap<_, Vec<u32>> = BTreeMap::new();
        for pool in pools {
            for &(cell, place) in &pool.cells {
                let group = pool.tested.get(place as usize).copied().or(pool.reference);
                if let (Some(replicate), Some(group)) = (replicates[cell as usize], group) {
                    members.entry((pool.level, replicate, group)).or_default().push(cell);
                }
            }
        }
        let shape = (members.len(), matrix.n_genes());
        // The sums, one comparison's copy of them, and the results.
        let comparisons: usize = pools.iter().map(|pool| pool.tested.len()).sum();
        let per_gene = 16 * shape.0 + comparisons * size_of::<Marker>();
        memory::ensure(shape.1 as u64, per_gene as u64, "the sums", "compare fewer groups")?;
        monitor.begin("adding up replicates", shape.0 as u64);

        let (mut values, mut detected) = (Array2::zeros(shape), Array2::<u32>::zeros(shape));
        let outputs = values.rows_mut().into_iter().zip(detected.rows_mut());
        members.values().zip(outputs).par_bridge().try_for_each(
            |(cells, (mut sums, mut seen))| {
                let mut exact = vec![0.0; shape.1];
                for (gene, value) in cells.iter().flat_map(|&cell| matrix.row(cell as usize).iter())
                {
                    exact[gene] += f64::from(value);
                    seen[gene] += u32::from(value > 0.0);
                }
                sums.iter_mut().zip(exact).for_each(|(sum, exact)| *sum = saturate(exact as f32));
                monitor.advance(1)
            },
        )?;
        let row = |((level, replicate, group), cells): (_, Vec<_>)| Sum {
            level,
            replicate,
            group,
            n_cells: cells.len(),
        };
        Ok(Self { rows: members.into_iter().map(row).collect(), values, detected })
    }
}

/// Keeps a sum finite.
pub(super) fn saturate(sum: f32) -> f32 {
    sum.clamp(f32::MIN, f32::MAX)
}
