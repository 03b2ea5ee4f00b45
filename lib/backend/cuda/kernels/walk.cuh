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

/* The bytes of the pattern from this place in a run on. */
__device__ inline const unsigned char *pattern_from(const fy_fill &fill, uint64_t place)
{
    uint32_t narrow = uint32_t(place);
    return fill
        .phases[place <= INT32_MAX ? divide(narrow, fill.period) : place % fill.period.value];
}

template <typename Unit> __device__ Unit unit_at(const unsigned char *bytes)
{
    return *reinterpret_cast<const Unit *>(bytes);
}

template <typename Unit> __device__ void fill_box(const fy_fill &fill)
{
    batch units(fill.walk);
    if (fill.period.multiplier == 0 && fill.period.value <= sizeof(Unit)) /* it divides a unit */
        units.each([&](int k) { at<Unit>(units.dst[k]) = unit_at<Unit>(fill.phases[0]); });
    else
        units.each([&](int k) {
            at<Unit>(units.dst[k]) = unit_at<Unit>(pattern_from(fill, units.src[k]));
        });
}

/* For long runs that are not aligned. A unit stands for the aligned vector that it starts in, of
 * which it writes what lies in the run. */
__device__ inline void fill_ragged_box(const fy_fill &fill)
{
    batch units(fill.walk);
    units.each([&](int k) {
        uint64_t skew = units.dst[k] % FY_VECTOR, run = units.dst[k] - units.src[k];
        int64_t start = max(int64_t(units.src[k] - skew), int64_t(0));
        int64_t stop = min(int64_t(units.src[k] - skew + FY_VECTOR), fill.run);
        const unsigned char *pattern = pattern_from(fill, start);
        if (stop - start == FY_VECTOR) {
            at<uint4>(run + start) = unit_at<uint4>(pattern);
            return;
        }
#pragma unroll 1
        for (int i = 0; i < int(stop - start); i++)
            at<uint8_t>(run + start + i) = pattern[i];
    });
}

#endif
