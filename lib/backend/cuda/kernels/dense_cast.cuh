/* The cast of one aligned run, which needs neither boxes nor shared memory. */
#ifndef FY_DENSE_CAST_CUH
#define FY_DENSE_CAST_CUH

#include "backend/cuda/kernels/convert.cuh"
#include "backend/cuda/kernels/nest.cuh"
#include "layout/dtype/convert.h"

/* A thread casts one group, since more for each measured slower. */
__device__ inline void cast_dense(const fy_dense_cast &cast)
{
    const fy_cast_types &types = cast.types;
    uint64_t group = uint64_t(blockIdx.x) * FY_BLOCK_THREADS + threadIdx.x;
    if (group < cast.groups)
        with_sizes(types, [&](auto to, auto from) {
            constexpr int count = group_items<to, from>, in = from * count, out = to * count;
            uint4 items = to_vector(at<unit<in>>(cast.src + group * in));
            at<unit<out>>(cast.dst + group * out) =
                low_bytes<out>(cast_items<to, from, count>(types, items));
        });
    if (group < cast.rest) {
        uint64_t item = cast.groups * group_items_of(types) + group;
        fy_convert(&at<char>(cast.dst + item * types.to_size), fy_scalar(types.to),
                   &at<char>(cast.src + item * types.from_size), fy_scalar(types.from));
    }
}

#endif
