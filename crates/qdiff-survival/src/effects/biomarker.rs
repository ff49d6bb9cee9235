use nalgebra::{DMatrix, DVector};
use ndarray::ArrayView2;

use super::Trial;
use crate::{
    Result,
    error::{LARGEST, check_length, check_values, require},
};

/// A candidate marker: a number per patient, which is NaN where it is missing.
///
/// ```
/// use qdiff_survival::Biomarker;
///
/// let embedding = ndarray::array![[0.0, 0.0], [3.0, 4.0], [6.0, 8.0]];
/// let component = Biomarker::embedding(embedding.view())?;
/// assert!((component.values()[2] - 5.0).abs() < 1e-12);
/// # Ok::<(), qdiff_survival::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Biomarker {
    values: Vec<f64>,
    /// Patients by axes, if the values are their first principal component.
    coordinates: Option<DMatrix<f64>>,
}

impl Biomarker {
    /// The usage of a program, the expression of a gene, or any other score.
    ///
    /// # Errors
    /// If a value is infinite.
    pub fn score(values: impl IntoIterator<Item = f64>) -> Result<Self> {
        let values: Vec<_> = values.into_iter().collect();
        check(&values)?;
        Ok(Self { values, coordinates: None })
    }

    /// The first principal component of patients by axes, centred, and signed so that its largest
    /// loading is positive. A patient who lacks a coordinate has no value.
    ///
    /// # Errors
    /// If a coordinate is infinite, or there are not 1 to 1,000 axes.
    pub fn embedding(coordinates: ArrayView2<'_, f64>) -> Result<Self> {
        let (n, k) = coordinates.dim();
        require((1..=1000).contains(&k), "the number of axes", k as f64, "1 to 1000")?;
        coordinates.columns().into_iter().try_for_each(|axis| check(&axis.to_vec()))?;
        let coordinates = DMatrix::from_fn(n, k, |row, axis| coordinates[[row, axis]]);
        let is_whole = |&row: &u32| !coordinates.row(row as usize).sum().is_nan();
        let values = component(&coordinates, &(0..n as u32).filter(is_whole).collect::<Vec<_>>());
        Ok(Self { values, coordinates: Some(coordinates) })
    }

    /// Each patient's score, or place on the component.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The same marker, missing for the patients that `keep` refuses.
    #[must_use]
    pub fn restricted(&self, keep: impl Fn(usize) -> bool) -> Self {
        let value = |(patient, &value)| if keep(patient) { value } else { f64::NAN };
        let values = self.values.iter().enumerate().map(value).collect();
        Self { values, coordinates: self.coordinates.clone() }
    }

    pub(super) fn is_embedding(&self) -> bool {
        self.coordinates.is_some()
    }

    pub(super) fn check(&self, trial: &Trial) -> Result<()> {
        check_length("the marker", self.values.len(), trial.cohort.n_subjects())
    }

    /// The values that these patients would have given, pointing the same way as the original.
    pub(super) fn resampled(&self, rows: &[u32]) -> Vec<f64> {
        let Some(coordinates) = &self.coordinates else { return self.values.clone() };
        let values = component(coordinates, rows);
        let along: f64 =
            rows.iter().map(|&it| values[it as usize] * self.values[it as usize]).sum();
        values.iter().map(|value| value * along.signum()).collect()
    }
}

fn check(values: &[f64]) -> Result<()> {
    let expected = "a number from -1e100 to 1e100, or a missing value";
    check_values("the marker", values, expected, |it| it.is_nan() || it.abs() <= LARGEST)
}

/// Every patient's place on the first principal component of those in `rows`.
fn component(coordinates: &DMatrix<f64>, rows: &[u32]) -> Vec<f64> {
    if rows.is_empty() {
        return vec![f64::NAN; coordinates.nrows()];
    }
    let rows: Vec<_> = rows.iter().map(|&row| row as usize).collect();
    let mut sample = coordinates.select_rows(&rows);
    let center = sample.row_mean();
    sample.row_iter_mut().for_each(|mut row| row -= &center);
    let eigen = sample.tr_mul(&sample).symmetric_eigen();
    let mut axis: DVector<f64> = eigen.eigenvectors.column(eigen.eigenvalues.imax()).into();
    axis *= axis[axis.iamax()].signum();
    coordinates.row_iter().map(|row| (row - &center).tr_dot(&axis)).collect()
}
