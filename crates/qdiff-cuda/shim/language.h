// The parts of CUDA C++ that the kernels use.

#pragma once

#include <math.h>

#include <algorithm>
#include <cstring>

#include "threads.h"

#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)

using std::min;

struct alignas(8) uint2 {
    unsigned x, y;
};
struct alignas(16) uint4 {
    unsigned x, y, z, w;
};
struct alignas(16) float4 {
    float x, y, z, w;
};
inline uint2 make_uint2(unsigned x, unsigned y) { return {x, y}; }
inline float4 make_float4(float x, float y, float z, float w) { return {x, y, z, w}; }

template <class To, class From>
To bits_as(From from) {
    To to{};
    std::memcpy(&to, &from, min(sizeof to, sizeof from));
    return to;
}
inline unsigned __float_as_uint(float value) { return bits_as<unsigned>(value); }
inline float __uint_as_float(unsigned bits) { return bits_as<float>(bits); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }

template <class T>
T __ldg(const T* address) {
    return *address;
}

inline char* block_memory;
inline char* shared_memory() { return block_memory; }

// As far off as PTX allows `rcp.approx` to be, and always to one side.
inline float reciprocal(float x) {
    const float nearest = 1.0f / x;
    return double(nearest) * x > 1.0 ? nearest : __uint_as_float(__float_as_uint(nearest) + 1);
}

inline void __syncthreads() { threads::wait(threads::Stop::BARRIER); }
inline void __syncwarp() { threads::wait(threads::Stop::WARP_BARRIER); }

inline unsigned __ballot_sync(unsigned mask, bool vote) {
    require(mask == ~0u, "only whole warps are imitated");
    threads::wait(threads::Stop::BALLOT, vote);
    return threads::ballot;
}

template <class T>
T __shfl_sync(unsigned mask, T value, unsigned source) {
    require(mask == ~0u, "only whole warps are imitated");
    threads::wait(threads::Stop::SHUFFLE, bits_as<uint64_t>(value));
    return bits_as<T>(threads::exchanged[source % threads::WARP]);
}

template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned distance) {
    return __shfl_sync(mask, value, threadIdx.x ^ distance);
}
