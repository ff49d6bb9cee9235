//! The innermost arithmetic: one streamed cell against a vector of tiled cells.
//!
//! Values are scaled so that the bandwidth drops out.

use std::f32::consts::SQRT_2;

use fearless_simd::prelude::*;

/// A running total over genes, one per vector lane.
pub(super) trait Fold<S: Simd>: Copy {
    /// The total of no genes, as two vectors.
    fn empty(simd: S) -> [S::f32s; 2];

    /// Takes up a total that was put aside.
    fn resume(simd: S, stored: [S::f32s; 2]) -> Self;

    /// Adds a gene at which the streamed cell has `x` and the tiled cells have `y`.
    fn add(&mut self, simd: S, x: S::f32s, y: S::f32s);

    /// Adds a gene that has no part in the tiled cells' bases.
    fn add_common(&mut self, simd: S, x: S::f32s, y: S::f32s);

    /// Makes room for another run of genes. It ends every run.
    fn carry(&mut self, simd: S);

    /// The total, to be put aside.
    fn suspend(self, simd: S) -> [S::f32s; 2];

    /// The value of a total that was put aside: the lower lanes, then the upper.
    fn finish(simd: S, stored: [S::f32s; 2]) -> [S::f64s; 2];
}

/// The sum of `ln(1 + (x - y)²)`, less that of `ln(1 + y²)` over the genes that are not common.
///
/// Logarithms are slow, so it multiplies their arguments, and moves the products' exponents to an
/// integer before they overflow. Each factor comes from a difference, so nothing cancels.
#[derive(Clone, Copy)]
pub(super) struct Product<S: Simd> {
    numerator: S::f32s,
    denominator: S::f32s,
    exponent: S::u32s,
}

/// The powers of two by which a product can grow between carries: factors are at least 1, so
/// each run starts at the bottom of the range of `f32`.
pub(super) const HEADROOM_BITS: f64 = 252.0;

const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;

/// Splits a product into its biased exponent and the same digits at biased exponent 1.
#[inline(always)]
fn split<S: Simd>(product: S::f32s) -> (S::u32s, S::f32s) {
    let bits = product.to_bits();
    let lowest = bits & ((1 << MANTISSA_BITS) - 1) | f32::MIN_POSITIVE.to_bits();
    (bits >> MANTISSA_BITS, S::f32s::from_bits(lowest))
}

impl<S: Simd> Fold<S> for Product<S> {
    #[inline(always)]
    fn empty(simd: S) -> [S::f32s; 2] {
        [S::f32s::splat(simd, f32::MIN_POSITIVE), S::f32s::splat(simd, 0.0)]
    }

    #[inline(always)]
    fn resume(simd: S, [numerator, exponent]: [S::f32s; 2]) -> Self {
        let denominator = S::f32s::splat(simd, f32::MIN_POSITIVE);
        Self { numerator, denominator, exponent: exponent.to_bits() }
    }

    #[inline(always)]
    fn add(&mut self, simd: S, x: S::f32s, y: S::f32s) {
        self.add_common(simd, x, y);
        self.denominator *= y.mul_add(y, S::f32s::splat(simd, 1.0));
    }

    #[inline(always)]
    fn add_common(&mut self, simd: S, x: S::f32s, y: S::f32s) {
        let difference = y - x;
        self.numerator *= difference.mul_add(difference, S::f32s::splat(simd, 1.0));
    }

    #[inline(always)]
    fn carry(&mut self, _: S) {
        let (gained, lost);
        (gained, self.numerator) = split::<S>(self.numerator);
        (lost, self.denominator) = split::<S>(self.denominator);
        self.exponent += gained - lost;
    }

    #[inline(always)]
    fn suspend(mut self, _: S) -> [S::f32s; 2] {
        let (exponent, ratio) = split::<S>(self.numerator / self.denominator);
        self.exponent += exponent - (1f32.to_bits() >> MANTISSA_BITS);
        [ratio, S::f32s::from_bits(self.exponent)]
    }

    #[inline(always)]
    fn finish(simd: S, [product, exponent]: [S::f32s; 2]) -> [S::f64s; 2] {
        let splat = |value| S::f32s::splat(simd, value);
        // For digits m from 1 to 2, ln m = ln √2 + 2 atanh z, and |z| < 0.18.
        let digits = product * (1.0 / f32::MIN_POSITIVE);
        let z = (digits - SQRT_2) / (digits + SQRT_2);
        let z2 = z * z;
        let series = z2.mul_add(splat(2.0 / 7.0), splat(2.0 / 5.0));
        let series = series.mul_add(z2, splat(2.0 / 3.0)).mul_add(z2, splat(2.0));
        let ln_digits = series.mul_add(z, splat(std::f32::consts::LN_2 / 2.0)).widen();

        let exponent = S::f32s::float_from(exponent.bitcast::<S::i32s>()).widen();
        let ln_2 = S::f64s::splat(simd, std::f64::consts::LN_2);
        [exponent.0.mul_add(ln_2, ln_digits.0), exponent.1.mul_add(ln_2, ln_digits.1)]
    }
}

/// The sum of `-2 x y`, for `q = 1`. Short runs are summed apart, which keeps rounding small.
#[derive(Clone, Copy)]
pub(super) struct Dot<S: Simd> {
    run: S::f32s,
    total: S::f32s,
}

impl<S: Simd> Fold<S> for Dot<S> {
    #[inline(always)]
    fn empty(simd: S) -> [S::f32s; 2] {
        [S::f32s::splat(simd, 0.0); 2]
    }

    #[inline(always)]
    fn resume(_: S, [run, total]: [S::f32s; 2]) -> Self {
        Self { run, total }
    }

    #[inline(always)]
    fn add(&mut self, _: S, x: S::f32s, y: S::f32s) {
        self.run = x.mul_add(y, self.run);
    }

    #[inline(always)]
    fn add_common(&mut self, simd: S, x: S::f32s, y: S::f32s) {
        self.add(simd, x, y);
    }

    #[inline(always)]
    fn carry(&mut self, simd: S) {
        self.total += std::mem::replace(&mut self.run, S::f32s::splat(simd, 0.0));
    }

    #[inline(always)]
    fn suspend(self, _: S) -> [S::f32s; 2] {
        [self.run, self.total]
    }

    #[inline(always)]
    fn finish(_: S, [_, total]: [S::f32s; 2]) -> [S::f64s; 2] {
        (total * -2.0).widen().into()
    }
}
