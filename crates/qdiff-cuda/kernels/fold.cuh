// The innermost arithmetic: the total over genes for one pair of cells.
//
// Genes come in runs. A run has one float of its own, which `carry` merges into the total.

#pragma once

#include "common.cuh"

// The sum of ln((1 + (x - y)²) / (1 + y²)) over the genes of x.
//
// Logarithms are slow, so it multiplies their arguments, and moves the products' exponents to an
// integer before they overflow. Each factor comes from a difference, so nothing cancels.
class Product {
public:
    // A run's float is its denominator. Factors are at least 1, so both products start near the
    // bottom of the range of a float, from where they can grow by HEADROOM_BITS (src/plan.rs).
    static constexpr float START = 0x1p-124f;

    DEVICE void add(float& denominator, float x, float y) {
        const float difference = y - x;
        numerator *= fmaf(difference, difference, 1.0f);
        denominator *= fmaf(y, y, 1.0f);
    }

    DEVICE void carry(float denominator) {
        exponent += exponent_of(numerator) - exponent_of(denominator);
        numerator = digits_of(numerator, START) * reciprocal(digits_of(denominator, 1.0f));
    }

    DEVICE double separation(double unit, double, double base_of_y) const {
        const double ln_2 = 0.693147180559945309;
        return fma(fma(double(exponent), ln_2, double(logf(numerator / START))), unit, base_of_y);
    }

private:
    static constexpr unsigned DIGIT_BITS = 23;

    static DEVICE int exponent_of(float product) { return __float_as_uint(product) >> DIGIT_BITS; }

    // The digits of a product, with the exponent of a power of two.
    static DEVICE float digits_of(float product, float power) {
        const unsigned digits = __float_as_uint(product) & ((1u << DIGIT_BITS) - 1);
        return __uint_as_float(digits | __float_as_uint(power));
    }

    float numerator = START;
    int exponent = 0;
};

// The sum of x y, for q = 1. Summing runs apart keeps rounding small.
class Dot {
public:
    static constexpr float START = 0.0f;

    DEVICE void add(float& run, float x, float y) { run = fmaf(x, y, run); }

    DEVICE void carry(float run) { total += run; }

    DEVICE double separation(double unit, double base_of_x, double base_of_y) const {
        return fma(-2.0 * total, unit, base_of_x + base_of_y);
    }

private:
    float total = 0.0f;
};
