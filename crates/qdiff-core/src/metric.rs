use crate::{Error, Result, Row, error::check_positive, q};

/// The q-diffused geometry: the deformation `q` and the inner bandwidth `φ`.
///
/// With `a = q - 1`, and `v = (x - y) / φ` for each gene, two cells have
///
/// ```text
/// separation     S = Σ ln(1 + a v²) / a         Σ v² at q = 1
/// squared norm   D = (exp(a S) - 1) / a         S at q = 1
/// affinity       K = (1 + a D / ρ) ^ (-1 / a)   exp(-D / ρ) at q = 1
/// ```
///
/// where `ρ` is the outer bandwidth. `D` is the paper's sum over all orders of interaction. It
/// overflows `f64` on whole transcriptomes, so this crate works with `S`, which orders pairs alike
/// and whose square root is a Euclidean distance.
///
/// ```
/// use ndarray::array;
/// use qdiff_core::{Matrix, Metric};
///
/// let cells = Matrix::from_dense(array![[3.0, 0.0], [0.0, 4.0]].view())?;
/// let (x, y) = (cells.row(0), cells.row(1));
/// assert_eq!(Metric::new(1.0, 1.0)?.separation(x, y), 25.0);
/// assert!((Metric::new(2.0, 1.0)?.separation(x, y) - (10f64 * 17.0).ln()).abs() < 1e-12);
/// # Ok::<(), qdiff_core::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(try_from = "crate::stored::Bandwidths"))]
pub struct Metric {
    q: f64,
    inner_bandwidth: f64,
}

impl Metric {
    /// Checks the two parameters.
    ///
    /// # Errors
    /// Unless `q` is from 1 to 2 and the inner bandwidth is positive and finite.
    pub fn new(q: f64, inner_bandwidth: f64) -> Result<Self> {
        if !(1.0..=2.0).contains(&q) {
            return Err(Error::Setting { name: "q", value: q, expected: "a number from 1 to 2" });
        }
        Ok(Self { q, inner_bandwidth: check_positive("the inner bandwidth", inner_bandwidth)? })
    }

    /// The deformation, from 1 (Gaussian) to 2.
    pub fn q(self) -> f64 {
        self.q
    }

    /// The difference in one gene beyond which that gene's influence saturates.
    pub fn inner_bandwidth(self) -> f64 {
        self.inner_bandwidth
    }

    /// The separation of two cells, straight from the definition. It is exactly 0 for equal cells.
    ///
    /// This takes a logarithm per gene. For many pairs, use a [`Kernel`](crate::Kernel).
    pub fn separation(self, x: Row<'_>, y: Row<'_>) -> f64 {
        let (mut x, mut y) = (x.iter().peekable(), y.iter().peekable());
        let differences = std::iter::from_fn(|| {
            let gene = x.peek().into_iter().chain(y.peek()).map(|entry| entry.0).min()?;
            let value = |entry: Option<(usize, f32)>| entry.map_or(0.0, |it| f64::from(it.1));
            Some(value(x.next_if(|it| it.0 == gene)) - value(y.next_if(|it| it.0 == gene)))
        });
        q::separation(self.q, differences.map(|difference| difference / self.inner_bandwidth))
    }

    /// `ln D` of a pair with this separation.
    pub fn ln_squared_norm(self, separation: f64) -> f64 {
        q::ln_squared_norm(self.q, separation)
    }

    /// The affinity of a pair, given as the outer bandwidth the separation at which `D = ρ`.
    ///
    /// Equal cells have affinity 1 at any bandwidth.
    pub fn affinity(self, separation: f64, outer_bandwidth: f64) -> f64 {
        if separation == 0.0 {
            return 1.0;
        }
        let ratio = self.ln_squared_norm(separation) - self.ln_squared_norm(outer_bandwidth);
        q::exp(self.q, -ratio.exp())
    }

    /// The separation beyond which the affinity is below `affinity`.
    pub(crate) fn reach(self, affinity: f64, outer_bandwidth: f64) -> f64 {
        let (a, ratio) = (self.q - 1.0, -q::ln(self.q, affinity));
        if a == 0.0 {
            return ratio * outer_bandwidth;
        }
        outer_bandwidth + ((1.0 - ratio) * (-a * outer_bandwidth).exp_m1()).ln_1p() / a
    }

    /// The relative change in `D` that an error in the separation brings about.
    pub(crate) fn relative_error(self, separation: f64, error: f64) -> f64 {
        let a = self.q - 1.0;
        if a == 0.0 { error / separation } else { a * error / -(-a * separation).exp_m1() }
    }
}
