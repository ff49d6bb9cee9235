// Separations in double precision, from the definition. A warp takes one, a gene to a lane.

#pragma once

#include "common.cuh"

struct Geometry {
    // q - 1.
    double a;
    double inverse_bandwidth;
};

// The sum of ln(1 + a v²) / a.
//
// It keeps (∏(1 + a v²) - 1) / a, which spares the logarithms. All terms of that are positive, so
// its relative error stays small between near-duplicates too, and at a = 0 it is the sum of squares.
class ExactSum {
public:
    DEVICE explicit ExactSum(Geometry geometry) : geometry(geometry) {}

    DEVICE void add(float x, float y) {
        const double v = (double(x) - double(y)) * geometry.inverse_bandwidth;
        const double growth = fma(geometry.a, norm, 1.0);
        norm = fma(v * v, growth, norm);
        // No v² exceeds 1e28.
        if (growth > 1e200) {
            settle();
        }
    }

    // The sum over the warp. Every lane must call this.
    DEVICE double total() {
        settle();
        for (unsigned distance = LANES / 2; distance > 0; distance /= 2) {
            settled += __shfl_xor_sync(ALL_LANES, settled, distance);
        }
        return settled;
    }

private:
    DEVICE void settle() {
        settled += geometry.a == 0.0 ? norm : log1p(geometry.a * norm) / geometry.a;
        norm = 0.0;
    }

    Geometry geometry;
    double norm = 0.0, settled = 0.0;
};

struct Row {
    const unsigned* genes;
    const float* values;
    unsigned length;

    DEVICE Row(const Store& store, unsigned cell)
        : genes(store.genes + store.starts[cell]),
          values(store.values + store.starts[cell]),
          length(store.starts[cell + 1] - store.starts[cell]) {}

    // The position of a gene, or `length` if the cell lacks it. The lanes of a warp look for
    // nearby genes in the same number of steps, so they share cache lines and do not diverge.
    DEVICE unsigned find(unsigned gene) const {
        unsigned at = 0;
        for (unsigned left = length; left > 1; left -= left / 2) {
            at += __ldg(genes + at + left / 2) <= gene ? left / 2 : 0;
        }
        return length > 0 && __ldg(genes + at) == gene ? at : length;
    }
};

struct MeasureJob {
    Store store;
    Geometry geometry;
    double scale;
    unsigned count;
};

// Fills in the scaled values and the bases of cells that have just arrived.
extern "C" __global__ void __launch_bounds__(ITEM_THREADS) measure_cells(const MeasureJob job) {
    if (item() >= job.count) {
        return;
    }
    const Row row(job.store, item());
    float* scaled = job.store.scaled + job.store.starts[item()];
    ExactSum sum(job.geometry);
    for (unsigned at = lane(); at < row.length; at += LANES) {
        const float value = __ldg(row.values + at);
        scaled[at] = float(value * job.scale);
        sum.add(value, 0.0f);
    }
    const double base = sum.total();
    if (lane() == 0) {
        job.store.bases[item()] = base;
    }
}

struct PairsJob {
    Chosen firsts, seconds;
    Geometry geometry;
    double* separations;
};

extern "C" __global__ void __launch_bounds__(ITEM_THREADS) separate_pairs(const PairsJob job) {
    if (item() >= job.firsts.count) {
        return;
    }
    const Row x(job.firsts.store, job.firsts.cells[item()]);
    const Row y(job.seconds.store, job.seconds.cells[item()]);
    ExactSum sum(job.geometry);
    for (unsigned at = lane(); at < x.length; at += LANES) {
        const unsigned match = y.find(__ldg(x.genes + at));
        sum.add(__ldg(x.values + at), match < y.length ? __ldg(y.values + match) : 0.0f);
    }
    for (unsigned at = lane(); at < y.length; at += LANES) {
        if (x.find(__ldg(y.genes + at)) == x.length) {
            sum.add(0.0f, __ldg(y.values + at));
        }
    }
    const double separation = sum.total();
    if (lane() == 0) {
        job.separations[item()] = separation;
    }
}
