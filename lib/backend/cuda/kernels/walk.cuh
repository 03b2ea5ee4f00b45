/* Kernels that take each unit straight to its place: copies and fills. */
#ifndef FY_WALK_CUH
#define FY_WALK_CUH

#include "backend/cuda/kernels/nest.cuh"

/* A thread's units of its block's box. It loads them all before it stores any, so that the loads
 * are in flight together. */
struct batch {
    uint64_t dst[FY_WALK_BATCH], src[FY_WALK_BATCH];
    uint32_t beyond[FY_WALK_BATCH]; /* not 0 for a unit past the end of the box */

    __device__ explicit batch(const fy_walk &walk)
    {
        offsets box = locate<uint64_t>(walk.loops, walk.boxes, blockIdx.x);
#pragma unroll
        for (int k = 0; k < FY_WALK_BATCH; k++) {
            dst[k] = walk.dst + box.to;
            src[k] = walk.src + box.from;
            beyond[k] = threadIdx.x + k * FY_BLOCK_THREADS;
        }
#pragma unroll 1
        for (uint32_t i = walk.units.begin; i < walk.units.end; i++) {
            const fy_loop &loop = walk.loops[i];
#pragma unroll
            for (int k = 0; k < FY_WALK_BATCH; k++) {
                uint32_t index = divide(beyond[k], loop.turns);
                dst[k] += index * loop.to_stride;
                src[k] += index * loop.from_stride;
            }
        }
    }

    template <typename Action> __device__ void each(Action action) const
    {
#pragma unroll
        for (int k = 0; k < FY_WALK_BATCH; k++)
            if (!beyond[k])
                action(k);
    }
};

template <typename Unit> __device__ void copy_box(const fy_walk &walk)
{
    batch units(walk);
    Unit values[FY_WALK_BATCH] = {};
    units.each([&](int k) { values[k] = at<Unit>(units.src[k]); });
    units.each([&](int k) { at<Unit>(units.dst[k]) = values[k]; });
}

template <typename Unit> __device__ void fill_box(const fy_fill &fill)
{
    batch units(fill.walk);
    const Unit *pattern = reinterpret_cast<const Unit *>(fill.pattern);
    if (fill.period.value == 1) {
        units.each([&](int k) { at<Unit>(units.dst[k]) = pattern[0]; });
        return;
    }
    units.each([&](int k) {
        uint64_t place = units.src[k];
        uint32_t narrow = uint32_t(place);
        uint32_t phase =
            place <= INT32_MAX ? divide(narrow, fill.period) : place % fill.period.value;
        at<Unit>(units.dst[k]) = pattern[phase];
    });
}

#endif
