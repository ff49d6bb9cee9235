//! The q-deformed functions of Tsallis statistics, on which the kernel is built.
//!
//! Each is the ordinary function at `q = 1`, and approaches it smoothly. Like [`f64::ln`], they
//! return NaN outside their domain.
//!
//! ```
//! use qdiff_core::q;
//!
//! // The q-sum is to the q-exponential what addition is to the exponential.
//! let product = q::exp(1.2, -0.5) * q::exp(1.2, -2.0);
//! assert!((product - q::exp(1.2, q::sum(1.2, -0.5, -2.0))).abs() < 1e-15);
//! ```

/// The q-exponential, `max(0, 1 + (1 - q) x) ^ (1 / (1 - q))`.
///
/// ```
/// assert_eq!(qdiff_core::q::exp(2.0, -3.0), 0.25);
/// ```
pub fn exp(q: f64, x: f64) -> f64 {
    if q == 1.0 {
        x.exp()
    } else {
        (((1.0 - q) * x).clamp(-1.0, f64::INFINITY).ln_1p() / (1.0 - q)).exp()
    }
}

/// The q-logarithm, `(y ^ (1 - q) - 1) / (1 - q)`: the inverse of [`exp`].
///
/// ```
/// assert_eq!(qdiff_core::q::ln(2.0, 0.5), -1.0);
/// ```
pub fn ln(q: f64, y: f64) -> f64 {
    if q == 1.0 { y.ln() } else { ((1.0 - q) * y.ln()).exp_m1() / (1.0 - q) }
}

/// The q-sum, `x + y + (1 - q) x y`.
///
/// ```
/// assert_eq!(qdiff_core::q::sum(2.0, -2.0, -3.0), -11.0);
/// ```
pub fn sum(q: f64, x: f64, y: f64) -> f64 {
    x + y + (1.0 - q) * x * y
}

/// The q-diffused norm of a vector, for `q >= 1`.
///
/// Its square is the sum of all `v²`, plus `q - 1` times the sum of all their products in pairs,
/// plus `(q - 1)²` times those in triples, and so on. That overflows on a whole transcriptome,
/// where [`ln_norm`] does not.
///
/// ```
/// // 1 + 4 + 0.5 * (1 * 4)
/// assert!((qdiff_core::q::norm(1.5, [1.0, -2.0]) - 7f64.sqrt()).abs() < 1e-12);
/// ```
pub fn norm(q: f64, vector: impl IntoIterator<Item = f64>) -> f64 {
    ln_norm(q, vector).exp()
}

/// The natural logarithm of [`norm`].
///
/// ```
/// let long = || std::iter::repeat_n(3.0, 20_000);
/// assert!(qdiff_core::q::norm(1.2, long()).is_infinite());
/// assert!(qdiff_core::q::ln_norm(1.2, long()).is_finite());
/// ```
pub fn ln_norm(q: f64, vector: impl IntoIterator<Item = f64>) -> f64 {
    ln_squared_norm(q, separation(q, vector)) / 2.0
}

/// The sum of `-ln exp_q(-v²)` over a vector: the closed form of its recursive q-sum.
pub(crate) fn separation(q: f64, vector: impl IntoIterator<Item = f64>) -> f64 {
    let a = q - 1.0;
    let term = |v: f64| if a == 0.0 { v * v } else { (a * v * v).ln_1p() / a };
    vector.into_iter().fold(0.0, |sum, v| sum + term(v))
}

/// `ln((exp(a s) - 1) / a)` for a separation `s`, without overflow.
pub(crate) fn ln_squared_norm(q: f64, separation: f64) -> f64 {
    let a = q - 1.0;
    if a == 0.0 { separation.ln() } else { a * separation + (-(-a * separation).exp_m1() / a).ln() }
}
