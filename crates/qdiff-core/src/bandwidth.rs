use rayon::prelude::*;

use crate::{Cells, Error, Result, Row, error::check_positive, order::quantile};

/// How the inner bandwidth `φ` is set.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{Cells, Expression, InnerBandwidth, Matrix};
///
/// // The second gene is constant, so only the first counts. Its variance is 4.
/// let values = Matrix::from_dense(array![[0.0, 7.0], [4.0, 7.0]].view())?;
/// let expression = Expression::from_log(values);
/// assert_eq!(InnerBandwidth::Quantile(0.5).resolve(&Cells::from(&expression))?, 8f64.sqrt());
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum InnerBandwidth {
    /// This quantile, over the genes that vary, of the root mean square difference between two
    /// cells, `sqrt(2 * variance)`. The paper's rule is the median.
    Quantile(f64),
    /// This value.
    Fixed(f64),
}

impl InnerBandwidth {
    /// The bandwidth for these cells. Where no gene varies it makes no difference, and is 1.
    ///
    /// # Errors
    /// If the quantile is not from 0 to 1, or the fixed value is not positive and finite.
    pub fn resolve(self, cells: &Cells<'_>) -> Result<f64> {
        self.pick(&mut scatters(cells))
    }

    pub(crate) fn pick(self, scatters: &mut [f64]) -> Result<f64> {
        match self {
            Self::Fixed(value) => check_positive("the inner bandwidth", value),
            Self::Quantile(share) if (0.0..=1.0).contains(&share) => {
                Ok(quantile(scatters, share).unwrap_or(1.0))
            }
            Self::Quantile(value) => Err(Error::Setting {
                name: "the inner bandwidth's quantile",
                value,
                expected: "a number from 0 to 1",
            }),
        }
    }
}

/// Sums are taken over at most this many runs of cells, whatever the number of threads.
const RUNS: usize = 16;

/// `sqrt(2 * variance)` of each gene that varies.
pub(crate) fn scatters(cells: &Cells<'_>) -> Vec<f64> {
    let rows = cells.rows();
    // Sums about the first cell do not cancel, and are exactly 0 for a constant gene.
    let mut origin = vec![0.0; cells.n_genes()];
    for (gene, value) in rows.iter().take(1).flat_map(|row| row.iter()) {
        origin[gene] = value;
    }
    let sum_run = |run: &[Row<'_>]| {
        let mut sums: Vec<_> = origin.iter().map(|&origin| Sums::about(origin)).collect();
        for row in run {
            row.iter().for_each(|(gene, value)| sums[gene].add(value));
        }
        sums
    };
    let run_length = rows.len().div_ceil(RUNS).max(1024);
    let runs: Vec<Vec<Sums>> = rows.par_chunks(run_length).map(sum_run).collect();

    let n = rows.len() as f64;
    let variance = |gene: usize| {
        let total = |part: fn(&Sums) -> f64| runs.iter().map(|run| part(&run[gene])).sum::<f64>();
        let (zeros, shift) = (n - total(|it| f64::from(it.count)), -f64::from(origin[gene]));
        let mean = (total(|it| it.values) + zeros * shift) / n;
        (total(|it| it.squares) + zeros * shift * shift) / n - mean * mean
    };
    (0..cells.n_genes()).map(variance).filter(|&it| it > 0.0).map(|it| (2.0 * it).sqrt()).collect()
}

/// The sums of one gene's non-zero values, taken about `origin`.
struct Sums {
    origin: f32,
    count: u32,
    values: f64,
    squares: f64,
}

impl Sums {
    fn about(origin: f32) -> Self {
        Self { origin, count: 0, values: 0.0, squares: 0.0 }
    }

    fn add(&mut self, value: f32) {
        let shifted = f64::from(value) - f64::from(self.origin);
        self.count += 1;
        self.values += shifted;
        self.squares += shifted * shifted;
    }
}
