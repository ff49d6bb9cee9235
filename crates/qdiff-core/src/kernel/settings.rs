//! What decides the kernel's results.

use crate::{Error, InnerBandwidth, Metric, Result, error::check_positive, random::DEFAULT_SEED};

/// How [`Kernel::graph`](crate::Kernel::graph) links cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Method {
    /// The q-diffused distance, corrected for noise, sequencing depth and hubs.
    ///
    /// 1. The separations from landmark cells are reduced to 30 principal coordinates, and the
    ///    trend that depth causes within groups of similar cells is taken out of them.
    /// 2. A cell's candidates are the `2k` cells at the smallest angle in those coordinates.
    /// 3. The candidates' true separations are computed, less the same trend, and less an offset
    ///    per cell for how near that cell is to all its neighbours. The `k` nearest are kept,
    ///    passing over any cell that `3k` others have chosen.
    #[default]
    Denoised,
    /// The adaptive kernel as published, from the exact separations of all pairs.
    ///
    /// A cell's own noise adds to all its distances, so the least noisy cells become hubs.
    Paper,
}

/// How [`Method::Denoised`] finds each cell's candidates.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Search {
    /// Whichever of the two is predicted to cost less, or exact where both cost next to nothing.
    #[default]
    Auto,
    /// Every cell is a landmark, and every pair is compared. Time grows as the square of the cells.
    Exact,
    /// A sample of cells are landmarks, and an index finds the candidates. Time grows linearly.
    Landmark,
}

/// The settings of a [`Kernel`](crate::Kernel), whose setters describe them. With the same cells,
/// equal settings give equal results.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct KernelSettings {
    /// How cells are linked.
    pub method: Method,
    /// The deformation.
    pub q: f64,
    /// The rule for the inner bandwidth.
    pub inner_bandwidth: InnerBandwidth,
    /// `k`.
    pub neighbors: usize,
    /// The outer bandwidth, if it is fixed.
    pub outer_bandwidth: Option<f64>,
    /// The cap on entries per cell, if any.
    pub max_entries: Option<usize>,
    /// How candidates are found.
    pub search: Search,
    /// The number of landmarks, if it is given.
    pub landmarks: Option<usize>,
    /// The seed.
    pub seed: u64,
}

impl KernelSettings {
    pub(super) fn new(method: Method) -> Self {
        let (quantile, neighbors) = match method {
            Method::Denoised => (0.99, 15),
            Method::Paper => (0.5, 16),
        };
        Self {
            method,
            q: 1.2,
            inner_bandwidth: InnerBandwidth::Quantile(quantile),
            neighbors,
            outer_bandwidth: None,
            max_entries: None,
            search: Search::default(),
            landmarks: None,
            seed: DEFAULT_SEED,
        }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        let at_least = |name, value: usize, least, expected| {
            if value >= least {
                Ok(())
            } else {
                Err(Error::Setting { name, value: value as f64, expected })
            }
        };
        Metric::new(self.q, self.inner_bandwidth.pick(&mut [])?)?;
        self.outer_bandwidth.map(|it| check_positive("the outer bandwidth", it)).transpose()?;
        at_least("the number of neighbours", self.neighbors, 1, "1 or more")?;
        let (entries, landmarks) = (self.max_entries, self.landmarks);
        let expected = "at least the number of neighbours";
        at_least("the cap on entries", entries.unwrap_or(usize::MAX), self.neighbors, expected)?;
        at_least("the number of landmarks", landmarks.unwrap_or(usize::MAX), 8, "8 or more")
    }

    /// Checks the settings for a graph, so that a mistake need not wait for the data.
    ///
    /// # Errors
    /// If a setting is out of range, or does not go with the method.
    pub fn check(&self) -> Result<()> {
        self.validate()?;
        Err(Error::Unsupported(match self.method {
            Method::Paper if self.search == Search::Landmark || self.landmarks.is_some() => {
                "the paper's method is exact, and has no landmarks"
            }
            Method::Denoised if self.outer_bandwidth.is_some() || self.max_entries.is_some() => {
                "a fixed outer bandwidth and a cap on entries go only with the paper's method"
            }
            _ => return Ok(()),
        }))
    }
}
