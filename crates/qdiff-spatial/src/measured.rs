mod depth;
mod scores;

use std::ops::Range;

use qdiff_core::{Expression, Matrix, random::generator};
use rand::seq::SliceRandom as _;

pub(crate) use self::scores::Gene;
use crate::{Error, Result, Tissue, error::check_same, tissue::median};

/// The entries that are copied out of the matrix at a time, gene by gene: 128 MB.
pub(crate) const BLOCK_ENTRIES: usize = 1 << 24;

/// The non-zero values of a gene, each with the place of its cell.
pub(crate) type Column = Vec<(u32, f32)>;

/// Where the sequencing depth of each cell came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Depths {
    /// The total of its counts.
    Totals,
    /// The total of the counts that were recovered from its log-normalised values.
    Recovered,
    /// [`TissueExpression::with_depths`].
    Given,
    /// There is a single gene, so all cells are taken to be equally deep.
    Equal,
    /// The values are not logarithms of scaled counts, and are tested as they are. The number of
    /// genes detected stands in for depth, which guards less well against a pattern in depth.
    Unknown,
}

/// A matrix of cells by genes on a [`Tissue`], with the sequencing depth of each cell.
///
/// Depth is itself spatial, and shows through normalised values. So the methods here compare each
/// count with what its cell's depth predicts, and counts are the best input. The matrix is
/// borrowed, and this adds about 30 bytes a cell. Cells without coordinates are left out.
///
/// ```
/// use qdiff_core::{Expression, Normalization};
/// use qdiff_sim::TissueSimulator;
/// use qdiff_spatial::{Depths, TissueExpression, TissueGraph};
///
/// let data = TissueSimulator::new(200, 50).simulate()?;
/// let tissue = TissueGraph::default().build(data.coordinates.view())?;
/// assert_eq!(TissueExpression::from_counts(&tissue, &data.counts)?.depths(), Depths::Totals);
///
/// let logged = Expression::from_counts(data.counts, Normalization::MedianTotal)?;
/// assert_eq!(TissueExpression::from_log(&tissue, &logged)?.depths(), Depths::Recovered);
/// # Ok::<(), qdiff_spatial::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct TissueExpression<'a> {
    pub(crate) tissue: &'a Tissue,
    matrix: &'a Matrix,
    /// The cell at each place. Places number the cells with coordinates, in the tissue's order.
    pub(crate) cells: Vec<u32>,
    /// The places of each sample.
    pub(crate) samples: Vec<Range<usize>>,
    /// The places of each sample, by ascending depth.
    pub(crate) by_depth: Vec<u32>,
    /// For each gene, the number of places at which it is not 0.
    pub(crate) detected: Vec<u32>,
    source: Depths,
    /// At each place, the depth over the median depth.
    depths: Vec<f64>,
    /// The way back to counts, if they were recovered.
    scaling: Option<depth::Scaling>,
}

impl<'a> TissueExpression<'a> {
    /// Takes counts, which need not be whole. Pass all genes, as their total is the depth.
    ///
    /// # Errors
    /// If the matrix does not have a row for each cell, or a count is negative.
    pub fn from_counts(tissue: &'a Tissue, counts: &'a Matrix) -> Result<Self> {
        let this = Self::new(tissue, counts)?;
        for (cell, row) in counts.rows().enumerate() {
            if let Some((gene, value)) = row.iter().find(|entry| entry.1 < 0.0) {
                let expected = "a count, 0 or more";
                return Err(qdiff_core::Error::Value { cell, gene, value, expected }.into());
            }
        }
        let source = if counts.n_genes() > 1 { Depths::Totals } else { Depths::Equal };
        let depth = |&cell: &u32| match source {
            Depths::Totals => counts.row(cell as usize).total(),
            _ => 1.0,
        };
        let depths = this.cells.iter().map(depth).collect();
        Ok(this.deepen(source, depths))
    }

    /// Takes log-normalised values.
    ///
    /// If they are `log(1 + scaled counts)` to base e, 2 or 10, the counts are recovered: in each
    /// cell, they are whole multiples of one number. Otherwise see [`Depths::Unknown`].
    ///
    /// # Errors
    /// If the matrix does not have a row for each cell.
    pub fn from_log(tissue: &'a Tissue, expression: &'a Expression) -> Result<Self> {
        let matrix = expression.matrix();
        let this = Self::new(tissue, matrix)?;
        if matrix.n_genes() == 1 {
            let equal = vec![1.0; this.cells.len()];
            return Ok(this.deepen(Depths::Unknown, equal));
        }
        Ok(if let Some((scaling, totals)) = depth::recover(matrix, &this.cells) {
            Self { scaling: Some(scaling), ..this }.deepen(Depths::Recovered, totals)
        } else {
            let genes = depth::genes_detected(matrix, &this.cells, &this.detected);
            this.deepen(Depths::Unknown, genes)
        })
    }

    /// Replaces the depth of each cell, for a matrix that holds only some of the genes.
    ///
    /// # Errors
    /// If there is not one depth for each cell, or one is neither 0 nor from 1e-30 to 1e30.
    pub fn with_depths(self, depths: &[f64]) -> Result<Self> {
        check_same("depths", depths.len(), self.tissue.n_cells())?;
        let checked = self.cells.iter().map(|&cell| match depths[cell as usize] {
            value if value == 0.0 || (1e-30..=1e30).contains(&value) => Ok(value),
            value => {
                let expected = "0, or a number from 1e-30 to 1e30";
                Err(Error::Cell { cell: cell as usize, name: "depth", value, expected })
            }
        });
        let depths = checked.collect::<Result<_>>()?;
        let source = if self.source == Depths::Unknown { self.source } else { Depths::Given };
        Ok(self.deepen(source, depths))
    }

    /// Where the depths came from.
    pub fn depths(&self) -> Depths {
        self.source
    }

    /// The number of genes.
    pub fn n_genes(&self) -> usize {
        self.matrix.n_genes()
    }

    fn new(tissue: &'a Tissue, matrix: &'a Matrix) -> Result<Self> {
        check_same("cells in the matrix", matrix.n_cells(), tissue.n_cells())?;
        let (mut cells, mut samples) = (Vec::new(), Vec::new());
        for sample in &tissue.samples {
            samples.push(cells.len()..cells.len() + sample.len());
            cells.extend(sample);
        }
        let mut detected = vec![0; matrix.n_genes()];
        for &gene in cells.iter().flat_map(|&cell| matrix.row(cell as usize).genes) {
            detected[gene as usize] += 1;
        }
        let (by_depth, depths, source) = (Vec::new(), Vec::new(), Depths::Equal);
        Ok(Self {
            tissue,
            matrix,
            cells,
            samples,
            by_depth,
            detected,
            source,
            depths,
            scaling: None,
        })
    }

    fn deepen(self, source: Depths, mut depths: Vec<f64>) -> Self {
        let mut filled: Vec<f64> = depths.iter().copied().filter(|&depth| depth > 0.0).collect();
        let typical = median(&mut filled).unwrap_or(1.0);
        for depth in &mut depths {
            *depth /= typical;
        }
        let mut by_depth: Vec<u32> = (0..depths.len() as u32).collect();
        let random = &mut generator(0, 0);
        for sample in &self.samples {
            let places = &mut by_depth[sample.clone()];
            // Cells of equal depth must not stay in spatial order.
            places.shuffle(random);
            places.sort_by(|&a, &b| depths[a as usize].total_cmp(&depths[b as usize]));
        }
        Self { by_depth, source, depths, ..self }
    }

    /// The columns of ascending `genes`, in blocks of a bounded size.
    pub(crate) fn blocks(&self, mut genes: &[usize]) -> impl Iterator<Item = Vec<(usize, Column)>> {
        std::iter::from_fn(move || {
            let mut entries = 0;
            let fits = |&&gene: &&usize| {
                let before = entries;
                entries += self.detected[gene] as usize;
                before < BLOCK_ENTRIES
            };
            let block = genes.split_off(..genes.iter().take_while(fits).count())?;
            Some(self.columns(block, *block.first()?..block.last()? + 1))
        })
    }

    fn columns(&self, genes: &[usize], span: Range<usize>) -> Vec<(usize, Column)> {
        let mut wanted: Vec<Option<Column>> = vec![None; span.len()];
        for &gene in genes {
            wanted[gene - span.start] = Some(Vec::with_capacity(self.detected[gene] as usize));
        }
        for (place, &cell) in (0..).zip(&self.cells) {
            let row = self.matrix.row(cell as usize);
            let first = row.genes.partition_point(|&gene| (gene as usize) < span.start);
            for (&gene, &value) in row.genes[first..].iter().zip(&row.values[first..]) {
                match wanted.get_mut(gene as usize - span.start) {
                    Some(Some(column)) => column.push((place, value)),
                    Some(None) => {}
                    None => break,
                }
            }
        }
        span.zip(wanted).filter_map(|(gene, column)| Some((gene, column?))).collect()
    }
}
