// Blocks of threads, imitated on one thread of the host.
//
// Each thread has a stack of its own, and runs until it meets a barrier or a warp operation. A warp
// runs as far as it can before the next one starts, and the order of warps and of lanes alternates
// from block to block. So a missing barrier gives wrong results, as it might on a card.

#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <utility>

// Ends the process over something that a card would not forgive.
inline void require(bool holds, const char* rule) {
    if (!holds) {
        std::fprintf(stderr, "CUDA shim: %s\n", rule);
        std::abort();
    }
}

struct Index {
    unsigned x, y;
};
inline Index threadIdx, blockIdx, gridDim;

// Saves the registers that a call must keep, and goes on from another stack. `swapcontext` would
// make a system call each time.
extern "C" void switch_stack(void** suspended, void* resumed);
asm(R"(
    .text
    .hidden switch_stack
    .globl switch_stack
switch_stack:
    push %rbx; push %rbp; push %r12; push %r13; push %r14; push %r15
    mov %rsp, (%rdi)
    mov %rsi, %rsp
    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbp; pop %rbx
    pop %rax
    jmp *%rax
)");

namespace threads {

constexpr unsigned WARP = 32, MAX_THREADS = 1024, STACK_WORDS = 2048 + 8;

enum class Stop { BARRIER, WARP_BARRIER, BALLOT, SHUFFLE, EXIT };

struct Thread {
    void* resume;
    Stop stop;
    // What it brought to its last warp operation.
    uint64_t given;
};

inline Thread all[MAX_THREADS];
alignas(16) inline void* stacks[MAX_THREADS][STACK_WORDS];
inline void* scheduler;
inline void (*kernel)(const void*);
inline const void* argument;

// What the lanes of the running warp brought to the operation that they are leaving.
inline uint64_t exchanged[WARP];
inline unsigned ballot;

inline void wait(Stop stop, uint64_t given = 0) {
    Thread& self = all[threadIdx.x];
    self.stop = stop;
    self.given = given;
    switch_stack(&self.resume, scheduler);
}

inline void start() {
    kernel(argument);
    wait(Stop::EXIT);
}

// Runs a warp to the block's next barrier, or to its end.
inline Stop run_warp(unsigned warp, bool backwards) {
    Thread* lanes = all + warp * WARP;
    for (;;) {
        for (unsigned turn = 0; turn < WARP; ++turn) {
            threadIdx.x = warp * WARP + (backwards ? WARP - 1 - turn : turn);
            switch_stack(&scheduler, all[threadIdx.x].resume);
        }
        ballot = 0;
        for (unsigned lane = 0; lane < WARP; ++lane) {
            require(lanes[lane].stop == lanes[0].stop, "the lanes of a warp must meet");
            exchanged[lane] = lanes[lane].given;
            ballot |= unsigned(lanes[lane].given != 0) << lane;
        }
        if (lanes[0].stop == Stop::BARRIER || lanes[0].stop == Stop::EXIT) {
            return lanes[0].stop;
        }
    }
}

inline void run_block(unsigned n_threads) {
    static unsigned blocks_run = 0;
    const unsigned order = blocks_run++, n_warps = n_threads / WARP;
    for (unsigned thread = 0; thread < n_threads; ++thread) {
        // Six registers, then where to start, then the return address that a call would have left.
        void** top = stacks[thread] + STACK_WORDS;
        top[-2] = reinterpret_cast<void*>(start);
        all[thread].resume = top - 8;
    }
    for (unsigned ended = 0; ended == 0;) {
        for (unsigned turn = 0; turn < n_warps; ++turn) {
            ended += run_warp(order & 1 ? n_warps - 1 - turn : turn, order & 2) == Stop::EXIT;
        }
        require(ended == 0 || ended == n_warps, "all warps must reach each barrier");
    }
}

}  // namespace threads
