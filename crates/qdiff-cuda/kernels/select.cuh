// Keeping each cell's nearest candidates on the card.
//
// A warp reads one cell's row or column of a sweep. Almost all of it fails the comparison with the
// last entry of the cell's list. The outcome does not depend on the order of the sweeps.

#pragma once

#include "common.cuh"

// The candidates that count, by their position in the sweep beside the owner's.
enum Among : unsigned { ALL, LATER, EARLIER };

struct SelectJob {
    const double* separations;
    // The cells that take candidates, and the candidates, by their number among all cells.
    const unsigned* owners;
    const unsigned* candidates;
    const double* offsets;
    // A sorted list of `length` entries for each of all cells. A vacant entry has every bit set.
    double* scores;
    unsigned* cells;
    unsigned length;
    unsigned n_owners, n_candidates;
    unsigned owner_stride, candidate_stride;
    Among among;
};

struct Candidate {
    double score;
    unsigned cell;

    // Put so that any candidate precedes a vacant entry, whose score is NaN.
    DEVICE bool precedes(Candidate other) const {
        return !(score > other.score || (score == other.score && cell >= other.cell));
    }
};

struct List {
    double* scores;
    unsigned* cells;
    unsigned length;

    DEVICE Candidate at(unsigned rank) const { return {scores[rank], cells[rank]}; }

    // Drops the last entry for a candidate that precedes it, moving 32 entries back at a time.
    DEVICE void insert(Candidate candidate) const {
        for (unsigned end = length; end > 0; end -= LANES) {
            const unsigned rank = end - 1 - lane();
            const bool changes = lane() < end && candidate.precedes(at(rank));
            const bool shifts = changes && rank > 0 && candidate.precedes(at(rank - 1));
            const Candidate entry = shifts ? at(rank - 1) : candidate;
            __syncwarp();
            if (changes) {
                scores[rank] = entry.score;
                cells[rank] = entry.cell;
            }
            __syncwarp();
            if (__ballot_sync(ALL_LANES, shifts) != ALL_LANES) {
                return;
            }
        }
    }
};

extern "C" __global__ void __launch_bounds__(ITEM_THREADS) select_nearest(const SelectJob job) {
    const unsigned owner = item();
    if (owner >= job.n_owners) {
        return;
    }
    const size_t start = size_t(job.owners[owner]) * job.length;
    const List list = {job.scores + start, job.cells + start, job.length};
    const double* separations = job.separations + owner * job.owner_stride;
    const unsigned end = job.among == EARLIER ? owner : job.n_candidates;

    Candidate last = list.at(list.length - 1);
    for (unsigned first = job.among == LATER ? owner + 1 : 0; first < end; first += LANES) {
        const unsigned at = first + lane();
        bool waits = at < end;
        Candidate own = {0.0, 0};
        if (waits) {
            own.cell = __ldg(job.candidates + at);
            own.score = __ldg(separations + at * job.candidate_stride) - __ldg(job.offsets + own.cell);
        }
        while (const unsigned better = __ballot_sync(ALL_LANES, waits && own.precedes(last))) {
            const unsigned source = __ffs(better) - 1;
            waits = waits && lane() != source;
            list.insert({__shfl_sync(ALL_LANES, own.score, source),
                         __shfl_sync(ALL_LANES, own.cell, source)});
            last = list.at(list.length - 1);
        }
    }
}
