// The separations of a rectangle of cells, in single precision.
//
// A gene that x lacks adds the same to S(x, y) as to S(0, y), so S(x, y) is S(0, y) plus a
// correction for each non-zero of x. A block of threads takes 128 rows x by 128 columns y, and goes
// through the genes a stretch at a time. It lays the columns' stretch out as a dense tile in shared
// memory, and each warp streams the non-zeros of 8 rows over it, with 4 columns to a lane. So one
// 16-byte read without bank conflicts feeds four pairs, and all totals stay in registers.

#pragma once

#include "fold.cuh"

constexpr unsigned SWEEP_THREADS = 512;
constexpr unsigned SWEEP_WARPS = SWEEP_THREADS / LANES;
constexpr unsigned COLUMNS_PER_LANE = 4;
constexpr unsigned LANE_BYTES = COLUMNS_PER_LANE * sizeof(float);
constexpr unsigned SIDE = COLUMNS_PER_LANE * LANES;
constexpr unsigned CELLS_PER_WARP = SIDE / SWEEP_WARPS;

// The bytes of one gene in the tile. The padding spreads a column over eight banks.
constexpr unsigned GENE_BYTES = (SIDE + 4) * sizeof(float);

// Shared memory holds a queue of entries for each warp, then a gene of zeros, then the tile.
constexpr unsigned ENTRY_BYTES = sizeof(uint2);
constexpr unsigned ZEROS_AT = SWEEP_THREADS * ENTRY_BYTES;
constexpr unsigned TILE_AT = ZEROS_AT + GENE_BYTES;

struct SweepJob {
    Chosen rows, columns;
    // Rows by columns.
    double* separations;
    double unit;
    unsigned n_genes;
    // The genes in a tile.
    unsigned stretch;
    // The most genes between two carries. It is even.
    unsigned run;
    // Whether the rows are the columns, and nothing below the diagonal is wanted.
    unsigned is_triangle;
};

struct Entry {
    unsigned gene;
    float value;
};

// The position of a warp's `slot`-th cell. Cells are dealt round, which evens out the warps' work.
DEVICE unsigned dealt(unsigned slot) { return slot * SWEEP_WARPS + warp(); }

// A warp's place in each of its cells. Lane i remembers that of slot i.
class Reader {
public:
    DEVICE Reader(const Chosen& chosen, unsigned first) : store(chosen.store) {
        if (lane() < CELLS_PER_WARP && first + dealt(lane()) < chosen.count) {
            const unsigned cell = chosen.cells[first + dealt(lane())];
            next = store.starts[cell];
            end = store.starts[cell + 1];
        }
    }

    // A cell's next 32 entries, one to a lane. Past its end they are beyond every gene.
    DEVICE Entry peek(unsigned slot) const {
        const unsigned at = __shfl_sync(ALL_LANES, next, slot) + lane();
        const bool exists = at < __shfl_sync(ALL_LANES, end, slot);
        return {exists ? __ldg(store.genes + at) : ~0u, exists ? __ldg(store.scaled + at) : 0.0f};
    }

    // Moves past those of the peeked entries that come before a gene, and counts them.
    DEVICE unsigned take(unsigned slot, Entry entry, unsigned limit) {
        const unsigned count = __popc(__ballot_sync(ALL_LANES, entry.gene < limit));
        next += lane() == slot ? count : 0;
        return count;
    }

private:
    const Store& store;
    unsigned next = 0, end = 0;
};

// The genes that are in the tile.
struct Stretch {
    unsigned first, limit;

    DEVICE unsigned place_of(unsigned gene) const { return TILE_AT + (gene - first) * GENE_BYTES; }
};

// Replaces the tile, once all warps are done with it. It is whole after the next barrier.
DEVICE void lay_out(Reader& columns, Stretch genes) {
    // These reads are under way while the tile is cleared.
    Entry entries[CELLS_PER_WARP];
#pragma unroll
    for (unsigned slot = 0; slot < CELLS_PER_WARP; ++slot) {
        entries[slot] = columns.peek(slot);
    }

    __syncthreads();
    const unsigned end = genes.place_of(genes.limit), step = SWEEP_THREADS * sizeof(float4);
    for (unsigned at = ZEROS_AT + threadIdx.x * sizeof(float4); at < end; at += step) {
        *reinterpret_cast<float4*>(shared_memory() + at) = make_float4(0.0f, 0.0f, 0.0f, 0.0f);
    }
    __syncthreads();

#pragma unroll
    for (unsigned slot = 0; slot < CELLS_PER_WARP; ++slot) {
        for (Entry entry = entries[slot];; entry = columns.peek(slot)) {
            if (entry.gene < genes.limit) {
                char* gene = shared_memory() + genes.place_of(entry.gene);
                reinterpret_cast<float*>(gene)[dealt(slot)] = entry.value;
            }
            if (columns.take(slot, entry, genes.limit) < LANES) {
                break;
            }
        }
    }
}

// Adds the first `count` entries of the warp's queue to a row's totals. Nearly all the time is
// spent here.
template <class Fold>
DEVICE void accumulate(Fold (&totals)[COLUMNS_PER_LANE], unsigned count, unsigned run) {
    // All places are in bytes, which leaves the loop one addition for each address.
    const unsigned own_columns = threadIdx.x * LANE_BYTES % (LANES * LANE_BYTES);
    unsigned at = warp() * LANES * ENTRY_BYTES;
    const unsigned end = at + count * ENTRY_BYTES;
    do {
        float runs[COLUMNS_PER_LANE] = {Fold::START, Fold::START, Fold::START, Fold::START};
        const auto add = [&](unsigned place, unsigned bits) {
            const float x = __uint_as_float(bits);
            const float4 y = *reinterpret_cast<const float4*>(shared_memory() + (place + own_columns));
            totals[0].add(runs[0], x, y.x);
            totals[1].add(runs[1], x, y.y);
            totals[2].add(runs[2], x, y.z);
            totals[3].add(runs[3], x, y.w);
        };
        const unsigned stop = min(end, at + run * ENTRY_BYTES);
#pragma unroll 1
        do {
            const uint4 two = *reinterpret_cast<const uint4*>(shared_memory() + at);
            add(two.x, two.y);
            add(two.z, two.w);
            at += 2 * ENTRY_BYTES;
        } while (at < stop);
#pragma unroll
        for (unsigned column = 0; column < COLUMNS_PER_LANE; ++column) {
            totals[column].carry(runs[column]);
        }
    } while (at < end);
}

// Streams one row over the tile, starting with the entries that were peeked at.
template <class Fold>
DEVICE void stream(Reader& rows, unsigned slot, Entry entry, Stretch genes, unsigned run,
                   Fold (&totals)[COLUMNS_PER_LANE]) {
    for (unsigned count = LANES; count == LANES;) {
        count = rows.take(slot, entry, genes.limit);
        if (count == 0) {
            return;
        }
        // Entries are read in twos. A zero against the gene of zeros changes no total.
        reinterpret_cast<uint2*>(shared_memory())[threadIdx.x] =
            lane() < count ? make_uint2(genes.place_of(entry.gene), __float_as_uint(entry.value))
                           : make_uint2(ZEROS_AT, 0);
        if (count == LANES) {
            entry = rows.peek(slot);
        }
        __syncwarp();
        accumulate(totals, count, run);
        __syncwarp();
    }
}

template <class Fold>
DEVICE void report(const SweepJob& job, unsigned row, unsigned first_column,
                   const Fold (&totals)[COLUMNS_PER_LANE]) {
#pragma unroll
    for (unsigned own = 0; own < COLUMNS_PER_LANE; ++own) {
        const unsigned column = first_column + lane() * COLUMNS_PER_LANE + own;
        if (row < job.rows.count && column < job.columns.count) {
            const double of_x = job.rows.store.bases[job.rows.cells[row]];
            const double of_y = job.columns.store.bases[job.columns.cells[column]];
            job.separations[row * job.columns.count + column] =
                fmax(totals[own].separation(job.unit, of_x, of_y), 0.0);
        }
    }
}

template <class Fold>
DEVICE void sweep(const SweepJob& job) {
    // The last rows have the most non-zeros, so they start first.
    const unsigned first_row = (gridDim.y - 1 - blockIdx.y) * SIDE;
    const unsigned first_column = blockIdx.x * SIDE;
    if (job.is_triangle && first_column < first_row) {
        return;
    }

    Reader rows(job.rows, first_row), columns(job.columns, first_column);
    Fold totals[CELLS_PER_WARP][COLUMNS_PER_LANE];
    for (Stretch genes = {0, 0}; genes.limit < job.n_genes;) {
        genes = {genes.limit, genes.limit + min(job.stretch, job.n_genes - genes.limit)};
        lay_out(columns, genes);
        // Each row's entries are read while the row before it is worked on.
        Entry ahead = rows.peek(0);
        __syncthreads();
#pragma unroll
        for (unsigned slot = 0; slot < CELLS_PER_WARP; ++slot) {
            const Entry entry = ahead;
            if (slot + 1 < CELLS_PER_WARP) {
                ahead = rows.peek(slot + 1);
            }
            stream(rows, slot, entry, genes, job.run, totals[slot]);
        }
    }

#pragma unroll
    for (unsigned slot = 0; slot < CELLS_PER_WARP; ++slot) {
        report(job, first_row + dealt(slot), first_column, totals[slot]);
    }
}

extern "C" __global__ void __launch_bounds__(SWEEP_THREADS, 1) sweep_products(const SweepJob job) {
    sweep<Product>(job);
}

extern "C" __global__ void __launch_bounds__(SWEEP_THREADS, 1) sweep_squares(const SweepJob job) {
    sweep<Dot>(job);
}
