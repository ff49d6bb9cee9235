use std::fmt;

use qdiff_core::Monitor;

use super::{Gains, Mesh, segments::Segmenter};
use crate::{Depths, Result, TissueExpression, error::check_same, measured::Gene};

/// Whether a gene was tested, or why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Status {
    /// The gene was tested.
    Tested,
    /// The gene is detected in fewer than three cells that have coordinates.
    TooSparse,
    /// Within each sample, the gene is the same in every cell once depth is allowed for.
    Constant,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tested => "tested",
            Self::TooSparse => "too sparse",
            Self::Constant => "constant",
        })
    }
}

/// What [`ScGco`](crate::ScGco) found for one gene.
///
/// A gene that was not tested has a p-value and FDR of 1, and 0 for its statistic, effect, score,
/// classes, labels, segments and permutations.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct GeneResult {
    /// Whether the gene was tested.
    pub status: Status,
    /// The natural logarithm of the calibrated p-value. Rank genes by this. Far below the share of
    /// one permutation in the pool it is extrapolated, and serves only to rank.
    pub log_p: f64,
    /// The Benjamini-Hochberg false discovery rate, among the genes tested.
    pub fdr: f64,
    /// The energy that the cuts gain, in standard deviations above that on permutations: the
    /// highest of the test's three views.
    pub statistic: f64,
    /// The share of the variance of the gene's scores that lies between its labels, from 0 to 1.
    pub effect: f64,
    /// The paper's score: the highest [`Segment::poisson_score`]. It is not a p-value.
    pub poisson_score: f64,
    /// The smoothing of the labels.
    pub smoothing: f64,
    /// The number of cells with coordinates in which the gene is detected.
    pub n_detected: usize,
    /// The number of mixture classes.
    pub n_classes: usize,
    /// The number of labels left after smoothing. 1 means that the gene was smoothed flat.
    pub n_labels: usize,
    /// The number of segments. Each separate piece of tissue has at least one.
    pub n_segments: usize,
    /// The number of permutations of this gene.
    pub n_permutations: usize,
}

impl GeneResult {
    /// The p-value, which is 0 when [`log_p`](Self::log_p) is below -745.
    pub fn p_value(&self) -> f64 {
        self.log_p.exp()
    }

    pub(super) fn untested(status: Status, n_detected: usize, smoothing: f64) -> Self {
        Self {
            status,
            log_p: 0.0,
            fdr: 1.0,
            statistic: 0.0,
            effect: 0.0,
            poisson_score: 0.0,
            smoothing,
            n_detected,
            n_classes: 0,
            n_labels: 0,
            n_segments: 0,
            n_permutations: 0,
        }
    }
}

/// What [`ScGco`](crate::ScGco) found. It holds nothing for each cell.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SpatialGenes {
    /// The result of each gene, in the order of the matrix.
    pub genes: Vec<GeneResult>,
    /// The number of cells used: those with coordinates.
    pub n_cells: usize,
    /// Where the depths came from.
    pub depths: Depths,
}

/// One gene divided into segments. The lists over cells have `None` where coordinates are missing.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Segmentation {
    /// Each cell's `ln(1 + count)`, with counts scaled to the median depth. Under
    /// [`Depths::Unknown`], the value given.
    pub expression: Vec<Option<f32>>,
    /// Each cell's mixture class, from 0 for the lowest.
    pub classes: Vec<Option<u8>>,
    /// Each cell's smoothed label, from 0 for the lowest.
    pub labels: Vec<Option<u8>>,
    /// Each cell's index into [`segments`](Self::segments).
    pub membership: Vec<Option<u32>>,
    /// The segments, largest first.
    pub segments: Vec<Segment>,
}

/// A connected piece of tissue in which a gene has one label.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Segment {
    /// The label.
    pub label: u8,
    /// The number of cells.
    pub n_cells: usize,
    /// The mean of [`Segmentation::expression`].
    pub mean_expression: f64,
    /// `-log10 P(X ≥ k)` for the most enriched class, of which `k` cells are here. `X` is Poisson,
    /// with the mean that the class's share of all cells predicts.
    pub poisson_score: f64,
}

impl SpatialGenes {
    /// The tested genes whose FDR is at most `fdr`, strongest first.
    pub fn significant(&self, fdr: f64) -> Vec<usize> {
        let passes = |gene: &GeneResult| gene.status == Status::Tested && gene.fdr <= fdr;
        let mut genes: Vec<_> =
            (0..self.genes.len()).filter(|&it| passes(&self.genes[it])).collect();
        genes.sort_by(|&a, &b| self.genes[a].log_p.total_cmp(&self.genes[b].log_p));
        genes
    }

    /// Recomputes the segments of one gene, exactly as the fit on `data` had them.
    ///
    /// This takes a few cuts of the tissue, and no permutations.
    ///
    /// # Errors
    /// If there is no such gene, `data` has another shape than was fitted, or memory is short.
    pub fn segments(&self, data: &TissueExpression<'_>, gene: usize) -> Result<Segmentation> {
        self.check_fitted_on(data)?;
        let missing =
            qdiff_core::Error::OutOfRange { axis: "gene", index: gene, len: data.n_genes() };
        let smoothing = self.genes.get(gene).ok_or(missing)?.smoothing;
        let mesh = Mesh::new(data)?;
        let (mut values, mut gains) = (Gene::default(), Gains::default());
        for (_, column) in data.blocks(&[gene]).flatten() {
            values.load(data, &column);
        }
        gains.smooth(&mesh, &values);
        let mut segmenter = Segmenter::new(&mesh, &Monitor::default())?;
        Ok(segmenter.segment(&values, &gains.fields, (smoothing, &[]))?.by_cell(data, &values))
    }

    pub(crate) fn check_fitted_on(&self, data: &TissueExpression<'_>) -> Result<()> {
        check_same("genes", data.n_genes(), self.genes.len())?;
        check_same("cells with coordinates", data.cells.len(), self.n_cells)
    }
}
