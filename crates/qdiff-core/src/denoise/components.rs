//! Principal coordinates from the separations to landmarks.
//!
//! The square root of the separation is Euclidean, so taking out row and column means leaves inner
//! products. That also removes each cell's own noise, which adds a constant to its row.

use ndarray::{Array1, Array2, ArrayView2, ArrayViewMut2, Axis, Zip};
use rayon::prelude::*;

use super::directions::Directions;
use crate::{
    Result, Shard,
    engine::Engine,
    linalg::{Svd, product, truncated_svd},
    memory,
    random::{Generator, sample},
};

/// The number of coordinates, where the cells span that many.
pub(super) const DIMENSIONS: usize = 30;

/// The most cells whose rows are held at once, to fit the axes on.
const FITTED_CELLS: usize = 8192;

/// The last coordinate is taken to be noise, and this share of its variance comes off every one.
/// Taking it all would leave a uniform population a few chance coordinates, along which to split.
const DISCOUNTED_NOISE: f32 = 0.5;

/// The cells whose separations one task holds.
const BAND: usize = 1024;

/// The linear map from a cell's separations to its coordinates.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Components {
    landmarks: Vec<u32>,
    /// The mean separation from each landmark, after the cells' own means are taken out.
    means: Array1<f32>,
    /// Landmarks by dimensions.
    axes: Array2<f32>,
    /// The factor on each coordinate when directions are taken.
    emphasis: Array1<f32>,
    /// How far noise alone puts a cell from the origin. Directions are taken from this height above
    /// it, or cells near the origin, such as those of a type too rare to have an axis, would scatter.
    noise_radius: f32,
    /// The separations are counted in this, so that they suit `f32` whatever their size.
    pub(super) unit: f64,
}

/// The cells on which the axes were fitted, and the rest.
struct Fitted {
    cells: Vec<u32>,
    coordinates: Array2<f32>,
    others: Vec<u32>,
}

impl Components {
    /// Fits the map, and returns it with the coordinates of all cells.
    pub(super) fn fit(
        engine: &Engine<'_>,
        n_landmarks: usize,
        random: &mut Generator,
    ) -> Result<(Self, Array2<f32>)> {
        let (this, fitted) = Self::fit_axes(engine, n_landmarks, random)?;
        let mut coordinates = Array2::zeros((engine.n_cells(), this.n_dimensions()));
        let mut place = |cells: &[u32], rows: Array2<f32>| {
            for (&cell, row) in cells.iter().zip(rows.rows()) {
                coordinates.row_mut(cell as usize).assign(&row);
            }
        };
        place(&fitted.cells, fitted.coordinates);
        if engine.parts.is_none() {
            place(&fitted.others, this.project(engine, &fitted.others)?);
        }
        for part in engine.parts.unwrap_or_default() {
            let cells = share(&fitted.others, part.shard);
            part.read(|values| {
                let shape = (cells.len(), this.n_dimensions());
                let rows = ArrayView2::from_shape(shape, values.take(shape.0 * shape.1)?).ok()?;
                place(&cells, rows.mapv(|it| it as f32));
                Some(())
            })?;
        }
        Ok((this, coordinates))
    }

    /// The coordinates that [`fit`](Self::fit) takes from one part.
    pub(super) fn part(
        engine: &Engine<'_>,
        n_landmarks: usize,
        random: &mut Generator,
        shard: Shard,
    ) -> Result<Vec<f64>> {
        let (this, fitted) = Self::fit_axes(engine, n_landmarks, random)?;
        let coordinates = this.project(engine, &share(&fitted.others, shard))?;
        Ok(coordinates.into_iter().map(f64::from).collect())
    }

    fn fit_axes(
        engine: &Engine<'_>,
        n_landmarks: usize,
        random: &mut Generator,
    ) -> Result<(Self, Fitted)> {
        let n = engine.n_cells();
        let landmarks = sample(n, n_landmarks, random);
        let fitted = sample(n, FITTED_CELLS, random);
        let (m, advice) = (landmarks.len(), "use landmark search, or fewer landmarks");
        let held = fitted.len() + 2 * n.min(BAND * rayon::current_num_threads());
        memory::ensure(held as u64 * m as u64, 4, "the separations from the landmarks", advice)?;
        engine.monitor.begin("Comparing cells with landmarks", n as u64 * m as u64);

        let spread = |&cell: &u32| (landmarks[0], cell);
        let probes: Vec<_> = landmarks.iter().step_by(m.div_ceil(64).max(1)).map(spread).collect();
        let probed = engine.pairwise.pairs(&probes, &engine.monitor.uncounted())?;
        let unit = probed.into_iter().filter(|&it| it > 0.0).reduce(f64::max).unwrap_or(1.0);
        let (means, axes, emphasis) = (Array1::zeros(m), Array2::zeros((m, 0)), Array1::zeros(0));
        let mut this = Self { landmarks, means, axes, emphasis, noise_radius: 0.0, unit };

        let mut block = Array2::zeros((fitted.len(), m));
        for_bands(&fitted, &mut block, |cells, band| this.centered(engine, cells, band))?;
        this.means = column_means(&block);
        block -= &this.means;
        fill_gaps(&mut block);

        let Svd { values, right } = truncated_svd(&block.view(), DIMENSIONS, random);
        // Scaled so that squared distances between coordinates estimate separations.
        let scale = (fitted.len() as f32 / m as f32).sqrt() / 2.0;
        this.axes = right * values.mapv(|value| (scale / value).sqrt());
        let noise = values.get(DIMENSIONS - 1).copied().unwrap_or(0.0);
        this.noise_radius = (DIMENSIONS as f32 * noise * scale / fitted.len() as f32).sqrt();
        this.emphasis = values.mapv(|value| (1.0 - DISCOUNTED_NOISE * noise / value).sqrt());

        let of_fitted = product(block.view(), this.axes.view());
        drop(block);
        let others = (0..n as u32).filter(|it| fitted.binary_search(it).is_err()).collect();
        Ok((this, Fitted { cells: fitted, coordinates: of_fitted, others }))
    }

    /// The directions in which candidates are sought.
    pub(super) fn directions(&self, coordinates: &Array2<f32>) -> Directions {
        Directions::of(&(coordinates * &self.emphasis), self.noise_radius)
    }

    pub(super) fn n_dimensions(&self) -> usize {
        self.axes.ncols()
    }

    pub(super) fn n_landmarks(&self) -> usize {
        self.landmarks.len()
    }

    /// The coordinates of any cells of an engine that starts with the fitted cells.
    pub(super) fn project(&self, engine: &Engine<'_>, cells: &[u32]) -> Result<Array2<f32>> {
        let mut coordinates = Array2::zeros((cells.len(), self.axes.ncols()));
        for_bands(cells, &mut coordinates, |cells, mut band| {
            let mut block = Array2::zeros((cells.len(), self.landmarks.len()));
            self.centered(engine, cells, block.view_mut())?;
            fill_gaps(&mut block);
            band.assign(&block.dot(&self.axes));
            Ok(())
        })?;
        Ok(coordinates)
    }

    /// Writes the cells' separations from the landmarks, less their own mean and the landmarks'.
    ///
    /// A landmark's separation from itself lacks the noise that all others have, so it is left as
    /// a gap, NaN. It is told by being the row's only zero, so that equal cells are treated alike.
    fn centered(
        &self,
        engine: &Engine<'_>,
        cells: &[u32],
        mut block: ArrayViewMut2<'_, f32>,
    ) -> Result<()> {
        let separations = engine.pairwise.block(cells, &self.landmarks, &engine.monitor)?;
        for ((&cell, row), mut centered) in
            cells.iter().zip(separations.rows()).zip(block.rows_mut())
        {
            let rounding = engine.rounding(cell, cell);
            let is_zero = |separation: &f64| *separation <= rounding;
            let has_gap =
                row.fold(0, |zeros, it| zeros + u32::from(is_zero(it))) == 1 && row.len() > 1;
            let (mean, scale) =
                (row.sum() / (row.len() - usize::from(has_gap)) as f64, self.unit.recip());
            Zip::from(&mut centered).and(row).and(&self.means).for_each(
                |centered, separation, expected| {
                    *centered = ((separation - mean) * scale) as f32 - expected;
                },
            );
            if let Some(own) = has_gap.then(|| row.iter().position(is_zero)).flatten() {
                centered[own] = f32::NAN;
            }
        }
        Ok(())
    }
}

/// Whole bands, so that each is computed as in an unsplit run.
fn share(cells: &[u32], shard: Shard) -> Vec<u32> {
    shard.take(cells.chunks(BAND)).flatten().copied().collect()
}

/// The mean of each column, with a gap counted as 0.
fn column_means(block: &Array2<f32>) -> Array1<f32> {
    let mut sums = Array1::zeros(block.ncols());
    for row in block.rows() {
        sums.zip_mut_with(&row, |sum, &value| *sum += if value.is_nan() { 0.0 } else { value });
    }
    sums / block.nrows().max(1) as f32
}

/// Takes a landmark to be as near to itself as to its nearest other.
fn fill_gaps(block: &mut Array2<f32>) {
    for mut row in block.rows_mut().into_iter().filter(|row| row.sum().is_nan()) {
        let nearest = row.fold(f32::INFINITY, |least, &value| least.min(value));
        row.mapv_inplace(|value| if value.is_nan() { nearest } else { value });
    }
}

/// Has `fill` write the rows of `matrix`, one per cell, in parallel bands.
fn for_bands(
    cells: &[u32],
    matrix: &mut Array2<f32>,
    fill: impl Fn(&[u32], ArrayViewMut2<'_, f32>) -> Result<()> + Sync,
) -> Result<()> {
    let bands = cells.chunks(BAND).zip(matrix.axis_chunks_iter_mut(Axis(0), BAND));
    bands.par_bridge().try_for_each(|(cells, band)| fill(cells, band))
}
