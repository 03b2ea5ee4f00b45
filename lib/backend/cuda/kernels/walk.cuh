/* Kernels that take each unit straight to its place: copies and fills. */
#ifndef FY_WALK_CUH
#define FY_WALK_CUH

#include "backend/cuda/kernels/nest.cuh"

/* Does `store(dst, load(src))` for each unit of this block's box, with a thread's loads first so
 * that they are in flight together. */
template <typename Load, typename Store>
__device__ void walk_box(const fy_walk &walk, Load load, Store store)
{
    offsets box = locate<uint64_t>(walk.loops, walk.boxes, blockIdx.x);
    uint32_t turns[FY_WALK_BATCH];
    uint64_t dst[FY_WALK_BATCH], src[FY_WALK_BATCH];
#pragma unroll
    for (int k = 0; k < FY_WALK_BATCH; k++) {
        turns[k] = threadIdx.x + k * FY_BLOCK_THREADS;
        dst[k] = walk.dst + box.to;
        src[k] = walk.src + box.from;
    }

    /* What is left of a turn after the last loop is 0 unless it is past the end of the box. */
#pragma unroll 1
    for (uint32_t i = walk.units.begin; i < walk.units.end; i++) {
        const fy_loop &loop = walk.loops[i];
#pragma unroll
        for (int k = 0; k < FY_WALK_BATCH; k++) {
            uint32_t index = divide(turns[k], loop.turns);
            dst[k] += index * loop.to_stride;
            src[k] += index * loop.from_stride;
        }
    }

    decltype(load(0)) values[FY_WALK_BATCH] = {};
#pragma unroll
    for (int k = 0; k < FY_WALK_BATCH; k++)
        if (turns[k] == 0)
            values[k] = load(src[k]);
#pragma unroll
    for (int k = 0; k < FY_WALK_BATCH; k++)
        if (turns[k] == 0)
            store(dst[k], values[k]);
}

template <typename Unit> __device__ void copy_box(const fy_walk &walk)
{
    walk_box(
        walk, [](uint64_t src) { return at<Unit>(src); },
        [](uint64_t dst, Unit value) { at<Unit>(dst) = value; });
}

template <typename Unit> __device__ void fill_box(const fy_fill &fill)
{
    const Unit *pattern = reinterpret_cast<const Unit *>(fill.pattern);
    auto store = [](uint64_t dst, Unit value) { at<Unit>(dst) = value; };
    auto in_period = [&](uint64_t place) {
        uint32_t narrow = uint32_t(place);
        return pattern[place <= INT32_MAX ? divide(narrow, fill.period)
                                          : place % fill.period.value];
    };
    if (fill.period.value == 1)
        walk_box(
            fill.walk, [&](uint64_t) { return pattern[0]; }, store);
    else
        walk_box(fill.walk, in_period, store);
}

#endif
