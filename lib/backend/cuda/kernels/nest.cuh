/* Units of memory, and finding a place in a nest of loops. */
#ifndef FY_NEST_CUH
#define FY_NEST_CUH

#include "backend/cuda/kernels/parameters.h"

template <typename T> __device__ T &at(uint64_t address)
{
    return *static_cast<T *>(__cvta_global_to_generic(address));
}

/* Divides `n`, and returns the remainder. */
__device__ inline uint32_t divide(uint32_t &n, const fy_divisor &divisor)
{
    uint32_t quotient = (n + __umulhi(n, divisor.multiplier)) >> divisor.shift;
    uint32_t remainder = n - quotient * divisor.value;
    n = quotient;
    return remainder;
}

struct offsets {
    int64_t to, from;
};

/* Inside a box, an Index of 32 bits is enough. */
template <typename Index>
__device__ offsets locate(const fy_loop *loops, const fy_nest &nest, uint32_t turn)
{
    offsets sum = {0, 0};
#pragma unroll 1
    for (uint32_t i = nest.begin; i < nest.end; i++) {
        const fy_loop &loop = loops[i];
        Index index = min(Index(divide(turn, loop.turns)) * loop.step, Index(loop.last));
        sum.to += int64_t(index) * loop.to_stride;
        sum.from += int64_t(index) * loop.from_stride;
    }
    return sum;
}

#endif
