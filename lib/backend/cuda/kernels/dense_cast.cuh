/* The cast of one aligned run, which needs neither boxes nor shared memory. */
#ifndef FY_DENSE_CAST_CUH
#define FY_DENSE_CAST_CUH

#include "backend/cuda/kernels/convert.cuh"
#include "backend/cuda/kernels/nest.cuh"
#include "layout/dtype/convert.h"

/* A thread's groups lie a block's width apart, and it loads both before it casts either. */
template <int to, int from> __device__ void cast_groups(const fy_dense_cast &cast)
{
    constexpr int count = group_items<to, from>, in = from * count, out = to * count;
    constexpr int turns = FY_DENSE_CAST_TURNS(to, from);
    uint64_t group = uint64_t(blockIdx.x) * (turns * FY_BLOCK_THREADS) + threadIdx.x;
    uint4 items[turns];
#pragma unroll
    for (int i = 0; i < turns; i++)
        if (uint64_t own = group + i * FY_BLOCK_THREADS; own < cast.groups)
            items[i] = to_vector(at<unit<in>>(cast.src + own * in));
#pragma unroll 1
    for (int i = 0; i < turns && group < cast.groups; i++, group += FY_BLOCK_THREADS) {
        at<unit<out>>(cast.dst + group * out) =
            low_bytes<out>(cast_items<to, from, count>(cast.types, items[0]));
        items[0] = items[turns - 1];
    }
}

__device__ inline void cast_dense(const fy_dense_cast &cast)
{
    const fy_cast_types &types = cast.types;
    with_sizes(types, [&](auto to, auto from) { cast_groups<to, from>(cast); });
    if (blockIdx.x == 0 && threadIdx.x < cast.rest) {
        uint64_t item = cast.groups * group_items_of(types) + threadIdx.x;
        fy_convert(&at<char>(cast.dst + item * types.to_size), fy_scalar(types.to),
                   &at<char>(cast.src + item * types.from_size), fy_scalar(types.from));
    }
}

#endif
