//! What is kept of a fit in order to score other samples.

use ndarray::{Array1, Array2};
use qdiff_core::Expression;

use super::{Error, Genes};
use crate::programs::{Programs, centered::Moments, require_same};

/// How a [`Model`] turns expression into scores.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Kind {
    /// The usages `u ≥ 0` that minimise `|x - u · weights|²`.
    Programs,
    /// The coordinates `centers + weights · (x - means)`.
    Linear,
}

impl Kind {
    /// The word under which to store the kind.
    pub fn name(self) -> &'static str {
        match self {
            Self::Programs => "programs",
            Self::Linear => "linear",
        }
    }

    /// The reverse of [`name`](Self::name).
    ///
    /// # Errors
    /// If there is no such kind.
    pub fn from_name(name: &str) -> Result<Self, Error> {
        let kind = [Self::Programs, Self::Linear].into_iter().find(|kind| kind.name() == name);
        kind.ok_or_else(|| Error::Damaged(format!("{name:?} is neither programs nor linear")))
    }
}

/// A [`Model`] as plain arrays, to keep in a container such as an h5ad.
///
/// The statistics of each gene are over the reference's cells that are not empty.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Parts {
    /// The [`Model::FORMAT_VERSION`] that gives the other fields their meaning.
    pub version: u32,
    /// How scores are computed.
    pub kind: Kind,
    /// The reference's genes.
    pub genes: Genes,
    /// Scores (programs or axes) by genes.
    pub weights: Array2<f32>,
    /// The mean of each axis of a linear map. Empty for programs.
    pub centers: Vec<f32>,
    /// Each gene's mean.
    pub means: Vec<f32>,
    /// Each gene's standard deviation.
    pub deviations: Vec<f32>,
    /// The share of cells in which each gene is not zero.
    pub detection: Vec<f32>,
    /// The total to which the reference's counts were scaled, if that is known.
    pub total: Option<f64>,
}

/// Programs or a linear map, with all that a [`Projector`](super::Projector) needs to know of the
/// cells they were fitted on.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{Expression, Matrix};
/// use qdiff_factor::{programs::{Method, Nmf}, projection::{Genes, Model}};
///
/// let cells = Expression::from_log(Matrix::from_dense(array![[3.0, 0.0], [0.0, 2.0]].view())?);
/// let programs = Nmf::default().fit(&cells, Method::Plain)?;
/// let model = Model::from_programs(&programs, &cells, Genes::new(["CD3E", "LYZ"]))?;
///
/// assert_eq!(Model::from_bytes(&model.to_bytes())?, model);
/// assert_eq!(Model::from_parts(model.parts().clone())?, model);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "Parts", into = "Parts"))]
pub struct Model(Parts);

impl Model {
    /// The version of [`Parts`] and of [`to_bytes`](Self::to_bytes) that this library writes.
    pub const FORMAT_VERSION: u32 = 1;

    /// Keeps `programs`, which were fitted on `reference`, whose columns are `genes`.
    ///
    /// # Errors
    /// If the three differ in their number of genes.
    pub fn from_programs(
        programs: &Programs,
        reference: &Expression,
        genes: Genes,
    ) -> Result<Self, Error> {
        let statistics = (&Moments::new(reference.matrix()), reference.evident_total());
        Self::new(Kind::Programs, genes, programs.weights.clone(), Vec::new(), statistics)
    }

    pub(super) fn new(
        kind: Kind,
        genes: Genes,
        weights: Array2<f32>,
        centers: Vec<f32>,
        (moments, total): (&Moments, Option<f64>),
    ) -> Result<Self, Error> {
        let narrow = |values: &Array1<f64>| values.iter().map(|&it| it as f32).collect();
        Self::from_parts(Parts {
            version: Self::FORMAT_VERSION,
            kind,
            genes,
            weights,
            centers,
            means: narrow(&moments.means),
            deviations: narrow(&moments.deviations),
            detection: narrow(&moments.detection),
            total,
        })
    }

    /// Checks the parts, and puts them together.
    ///
    /// # Errors
    /// If the version is unknown, the lengths disagree, or a number is out of range.
    pub fn from_parts(parts: Parts) -> Result<Self, Error> {
        check_version(parts.version)?;
        let (n_scores, n_genes) = parts.weights.dim();
        if parts.weights.is_empty() {
            return Err(Error::Damaged(format!("it has {n_scores} scores of {n_genes} genes")));
        }
        parts.genes.check(n_genes)?;
        let (n_centers, least_weight) = match parts.kind {
            Kind::Programs => (0, 0.0),
            Kind::Linear => (n_scores, f32::MIN),
        };
        check_range("weights", &parts.weights, least_weight, f32::MAX)?;
        for (name, values, len, least, most) in [
            ("centres", &parts.centers, n_centers, f32::MIN, f32::MAX),
            ("gene means", &parts.means, n_genes, f32::MIN, f32::MAX),
            ("gene deviations", &parts.deviations, n_genes, 0.0, f32::MAX),
            ("detection rates", &parts.detection, n_genes, 0.0, 1.0),
        ] {
            require_same(name, values.len(), len)?;
            check_range(name, values, least, most)?;
        }
        match parts.total {
            Some(total) if !(total > 0.0 && total.is_finite()) => {
                Err(Error::Damaged(format!("its total is {total}; expected a positive number")))
            }
            _ => Ok(Self(parts)),
        }
    }

    /// The arrays that make up the model.
    pub fn parts(&self) -> &Parts {
        &self.0
    }
}

pub(super) fn check_version(found: u32) -> Result<(), Error> {
    if found == Model::FORMAT_VERSION { Ok(()) } else { Err(Error::Version { found }) }
}

fn check_range<'a>(
    name: &str,
    values: impl IntoIterator<Item = &'a f32>,
    least: f32,
    most: f32,
) -> Result<(), Error> {
    let stray = values.into_iter().enumerate().find(|(_, it)| !(least..=most).contains(it));
    stray.map_or(Ok(()), |(at, value)| {
        let range = format!("{least:e} to {most:e}");
        Err(Error::Damaged(format!("entry {at} of its {name} is {value}; expected {range}")))
    })
}

impl TryFrom<Parts> for Model {
    type Error = Error;

    fn try_from(parts: Parts) -> Result<Self, Error> {
        Self::from_parts(parts)
    }
}

impl From<Model> for Parts {
    fn from(model: Model) -> Self {
        model.0
    }
}
