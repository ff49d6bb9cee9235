// What all kernels share.

#pragma once

#define DEVICE __device__ __forceinline__

// The two things that the host shim cannot give under CUDA's own names.
#ifdef __CUDACC__
DEVICE char* shared_memory() {
    extern __shared__ float4 memory[];
    return reinterpret_cast<char*>(memory);
}

// 1 / x, to within one unit in the last place.
DEVICE float reciprocal(float x) {
    float result;
    asm("rcp.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
}
#endif

constexpr unsigned LANES = 32;
constexpr unsigned ALL_LANES = 0xffffffff;

// The threads of a block, in the kernels that give each item a warp.
constexpr unsigned ITEM_THREADS = 256;

DEVICE unsigned lane() { return threadIdx.x % LANES; }
DEVICE unsigned warp() { return threadIdx.x / LANES; }
DEVICE unsigned item() { return blockIdx.x * (ITEM_THREADS / LANES) + warp(); }

// Sparse cells. Cell i has the entries from starts[i] to starts[i + 1], with genes ascending.
struct Store {
    const unsigned* starts;
    const unsigned* genes;
    const float* values;
    // The values in units in which the bandwidth drops out.
    float* scaled;
    // Each cell's separation from an empty cell.
    double* bases;
};

// Some cells of a store, by their position in it.
struct Chosen {
    Store store;
    const unsigned* cells;
    unsigned count;
};
