//! The linear map from expression to given coordinates.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use qdiff_core::{Expression, Monitor, linalg::Operator as _};

use super::{Error, Genes, Kind, Model};
use crate::programs::{centered::Centered, ensure_factors_fit, require, require_same};

const MAX_ITERATIONS: usize = 500;

/// The squared residual of the normal equations at which to stop, as a share of the first.
const TOLERANCE: f64 = 1e-10;

/// Fits a linear map from expression to any coordinates of the same cells, such as an embedding.
///
/// It minimises `|Y - X B|² + α |B|²`, with `X` and `Y` centred, by conjugate gradients on the
/// sparse matrix. The paper names no penalty, but with more genes than cells an unpenalised map
/// fits the noise exactly. `α` is the genes' total variance times [`ridge`](Self::ridge).
///
/// Each of some tens of iterations takes time in proportion to the non-zeros, for up to 16 axes.
///
/// ```
/// use ndarray::Array2;
/// use qdiff_core::{Expression, Normalization};
/// use qdiff_factor::projection::{Genes, LinearMap};
///
/// let cells = qdiff_sim::CellSimulator::new(300, 2000).types(2).simulate()?;
/// let expression = Expression::from_counts(cells.counts, Normalization::default())?;
/// let places = Array2::from_shape_fn((300, 1), |(cell, _)| cells.types[cell] as f32);
/// let genes = Genes::new((0..2000).map(|gene| format!("gene{gene}")));
///
/// let fit = LinearMap::default().fit(&expression, places.view(), genes)?;
/// assert!(fit.converged && fit.explained[0] > 0.9);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(default))]
pub struct LinearMap {
    ridge: f64,
    #[cfg_attr(feature = "serde", serde(skip))]
    monitor: Monitor,
}

/// A fitted linear map, and how the fit went.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct LinearFit {
    /// The map.
    pub model: Model,
    /// The share of each axis's variance that the map reproduces on the cells it was fitted on.
    /// New cells do less well. It is 1 for a constant axis.
    pub explained: Vec<f64>,
    /// The iterations taken.
    pub iterations: usize,
    /// Whether the equations were solved within the limit of 500 iterations.
    pub converged: bool,
    /// The cells without any gene, which were left out.
    pub empty_cells: Vec<u32>,
}

impl Default for LinearMap {
    fn default() -> Self {
        Self { ridge: 1.0, monitor: Monitor::default() }
    }
}

impl LinearMap {
    /// Sets the penalty, from 10⁻⁶ to 10⁶. The default, 1, halves the fit along a direction that
    /// has only as much variance as one cell adds, and spares those that many cells share.
    pub fn ridge(self, ridge: f64) -> Self {
        Self { ridge, ..self }
    }

    /// Sets the hook that hears of progress and can cancel.
    pub fn monitor(self, monitor: Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Fits the map to `coordinates`, cells by axes. `genes` are the columns of `reference`.
    ///
    /// # Errors
    /// If the shapes disagree, a coordinate is not finite, no gene varies, the ridge is out of
    /// range, the job does not fit in memory, or the monitor cancels.
    pub fn fit(
        &self,
        reference: &Expression,
        coordinates: ArrayView2<'_, f32>,
        genes: Genes,
    ) -> Result<LinearFit, Error> {
        self.validate(reference, coordinates, &genes)?;
        let matrix = Centered::new(reference.matrix())?;
        let unit = f64::from(matrix.sparse.unit);
        let variance = (&matrix.moments.deviations / unit).pow2().sum();
        if variance == 0.0 {
            return Err(qdiff_core::Error::Unsupported("no gene varies between the cells").into());
        }

        let (targets, centers, lengths) = standardize(coordinates, &matrix);
        let (slopes, iterations, converged) = self.solve(&matrix, &targets, variance)?;
        let errors = squares(&(matrix.apply(slopes.view()) - targets));
        let weights = narrow(&(slopes.mapv(f64::from) * lengths / unit)).reversed_axes();
        let weights = weights.as_standard_layout().into_owned();
        let statistics = (&matrix.moments, reference.evident_total());
        Ok(LinearFit {
            model: Model::new(Kind::Linear, genes, weights, narrow(&centers).to_vec(), statistics)?,
            explained: errors.iter().map(|error| 1.0 - error).collect(),
            iterations,
            converged,
            empty_cells: matrix.empty_cells,
        })
    }

    fn validate(
        &self,
        reference: &Expression,
        coordinates: ArrayView2<'_, f32>,
        genes: &Genes,
    ) -> Result<(), Error> {
        require((1e-6..=1e6).contains(&self.ridge), "the ridge", self.ridge, "1e-6 to 1e6")?;
        require(coordinates.ncols() > 0, "the number of axes", 0.0, "1 or more")?;
        require_same("rows of coordinates", coordinates.nrows(), reference.n_cells())?;
        genes.check(reference.n_genes())?;
        ensure_factors_fit(reference.matrix(), coordinates.ncols(), "the map", "use fewer axes")?;
        let stray = coordinates.indexed_iter().find(|(_, value)| !value.is_finite());
        stray.map_or(Ok(()), |((cell, axis), &value)| Err(Error::Coordinate { cell, axis, value }))
    }

    /// Conjugate gradients on the normal equations, for all axes at once.
    fn solve(
        &self,
        matrix: &Centered<'_>,
        targets: &Array2<f32>,
        variance: f64,
    ) -> qdiff_core::Result<(Array2<f32>, usize, bool)> {
        self.monitor.begin("Fitting the linear map", 0);
        let penalty = self.ridge * variance;
        let mut residuals = matrix.apply_transposed(targets.view());
        let (mut slopes, mut directions) = (Array2::zeros(residuals.dim()), residuals.clone());
        let mut sizes = squares(&residuals);
        let goals = &sizes * TOLERANCE;
        for iteration in 0..MAX_ITERATIONS {
            let is_open = |axis: usize| sizes[axis] > goals[axis];
            if !(0..sizes.len()).any(is_open) {
                return Ok((slopes, iteration, true));
            }
            // An axis that is done stands still.
            let ratios = |above: &Array1<f64>, below: &Array1<f64>| {
                let ratio = |axis| if is_open(axis) { above[axis] / below[axis] } else { 0.0 };
                narrow(&Array1::from_shape_fn(sizes.len(), ratio))
            };
            let images = matrix.apply(directions.view());
            let steps = ratios(&sizes, &(squares(&images) + squares(&directions) * penalty));
            slopes += &(&directions * &steps);
            let change = matrix.apply_transposed(images.view()) + &directions * penalty as f32;
            residuals -= &(change * &steps);
            let new_sizes = squares(&residuals);
            directions = directions * &ratios(&new_sizes, &sizes) + &residuals;
            sizes = new_sizes;
            self.monitor.advance(1)?;
        }
        Ok((slopes, MAX_ITERATIONS, false))
    }
}

/// The axes centred and at unit length, without the empty cells; their means; their lengths.
fn standardize(
    coordinates: ArrayView2<'_, f32>,
    matrix: &Centered<'_>,
) -> (Array2<f32>, Array1<f64>, Array1<f64>) {
    let mut targets = coordinates.mapv(f64::from);
    matrix.clear_empty_cells(&mut targets);
    let centers = targets.sum_axis(Axis(0)) / matrix.moments.n_cells as f64;
    targets -= &centers;
    matrix.clear_empty_cells(&mut targets);
    let lengths = targets.pow2().sum_axis(Axis(0)).sqrt();
    (narrow(&(targets / lengths.mapv(|it| it.max(f64::MIN_POSITIVE)))), centers, lengths)
}

/// The squared length of each column.
fn squares(columns: &Array2<f32>) -> Array1<f64> {
    columns.map_axis(Axis(0), |column| column.iter().map(|&it| f64::from(it).powi(2)).sum())
}

fn narrow<D: ndarray::Dimension>(values: &ndarray::Array<f64, D>) -> ndarray::Array<f32, D> {
    values.mapv(|it| it as f32)
}
