/* The cast that takes any layout and any alignment. A thread takes its whole batch through each
 * step, so it branches on a type once and not for each item. */
#ifndef FY_WALKED_CAST_CUH
#define FY_WALKED_CAST_CUH

#include "backend/cuda/kernels/walk.cuh"
#include "layout/dtype/convert.h"

/* An item is held in the low bytes of a vector. */
typedef ulonglong2 item_bits;

/* Calls `action` with `value` as a constant, by a binary search from `low` up to `high`. */
template <int low, int high, typename Action> __device__ void as_constant(int value, Action action)
{
    if constexpr (high - low == 1)
        action(low);
    else if (value < (low + high) / 2)
        as_constant<low, (low + high) / 2>(value, action);
    else
        as_constant<(low + high) / 2, high>(value, action);
}

__device__ inline void load_items(const batch &items, int size, bool aligned, item_bits *bits)
{
    if (!aligned)
        items.each([&](int k) {
#pragma unroll 1
            for (int i = size - 1; i >= 0; i--)
                bits[k] = {bits[k].x << 8 | at<uint8_t>(items.src[k] + i),
                           bits[k].y << 8 | bits[k].x >> 56};
        });
    else if (size == 1)
        items.each([&](int k) { bits[k].x = at<uint8_t>(items.src[k]); });
    else if (size == 2)
        items.each([&](int k) { bits[k].x = at<uint16_t>(items.src[k]); });
    else if (size == 4)
        items.each([&](int k) { bits[k].x = at<uint32_t>(items.src[k]); });
    else if (size == 8)
        items.each([&](int k) { bits[k].x = at<uint64_t>(items.src[k]); });
    else
        items.each([&](int k) { bits[k] = at<item_bits>(items.src[k]); });
}

__device__ inline void store_items(const batch &items, int size, bool aligned, item_bits *bits)
{
    if (!aligned)
        items.each([&](int k) {
#pragma unroll 1
            for (int i = 0; i < size; i++) {
                at<uint8_t>(items.dst[k] + i) = uint8_t(bits[k].x);
                bits[k] = {bits[k].x >> 8 | bits[k].y << 56, bits[k].y >> 8};
            }
        });
    else if (size == 1)
        items.each([&](int k) { at<uint8_t>(items.dst[k]) = uint8_t(bits[k].x); });
    else if (size == 2)
        items.each([&](int k) { at<uint16_t>(items.dst[k]) = uint16_t(bits[k].x); });
    else if (size == 4)
        items.each([&](int k) { at<uint32_t>(items.dst[k]) = uint32_t(bits[k].x); });
    else if (size == 8)
        items.each([&](int k) { at<uint64_t>(items.dst[k]) = bits[k].x; });
    else
        items.each([&](int k) { at<item_bits>(items.dst[k]) = bits[k]; });
}

__device__ inline void cast_box(const fy_walked_cast &cast)
{
    batch items(cast.walk);
    item_bits bits[FY_WALK_BATCH] = {};
    fy_wide wide[FY_WALK_BATCH];
    fy_wide_kind kind = fy_scalar_wide_kind(fy_scalar(cast.types.from));

    load_items(items, cast.types.from_size, cast.src_aligned, bits);
    as_constant<0, FY_SCALAR_COUNT>(cast.types.from, [&](int type) {
#pragma unroll
        for (int k = 0; k < FY_WALK_BATCH; k++)
            wide[k] = fy_scalar_load(&bits[k], fy_scalar(type));
    });
    as_constant<0, FY_SCALAR_COUNT>(cast.types.to, [&](int type) {
#pragma unroll
        for (int k = 0; k < FY_WALK_BATCH; k++) {
            bits[k] = {0, 0};
            fy_scalar_store(&bits[k], fy_scalar(type), wide[k], kind);
        }
    });
    store_items(items, cast.types.to_size, cast.dst_aligned, bits);
}

#endif
