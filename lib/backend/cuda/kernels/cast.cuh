/* One kernel for every pair of types. All threads take the same branches, so they cost little. */
#ifndef FY_CAST_CUH
#define FY_CAST_CUH

#include "backend/cuda/kernels/walk.cuh"
#include "layout/convert.h"

/* An item is held in the low bytes of a vector. */
__device__ inline ulonglong2 load_item(uint64_t address, const fy_cast_operand &operand)
{
    ulonglong2 item = {0, 0};
    if (!operand.aligned) {
#pragma unroll 1
        for (int i = operand.size - 1; i >= 0; i--)
            item = {item.x << 8 | at<uint8_t>(address + i), item.y << 8 | item.x >> 56};
    } else if (operand.size == 1) {
        item.x = at<uint8_t>(address);
    } else if (operand.size == 2) {
        item.x = at<uint16_t>(address);
    } else if (operand.size == 4) {
        item.x = at<uint32_t>(address);
    } else if (operand.size == 8) {
        item.x = at<uint64_t>(address);
    } else {
        item = at<ulonglong2>(address);
    }
    return item;
}

__device__ inline void store_item(uint64_t address, const fy_cast_operand &operand, ulonglong2 item)
{
    if (!operand.aligned) {
#pragma unroll 1
        for (int i = 0; i < operand.size; i++, item = {item.x >> 8 | item.y << 56, item.y >> 8})
            at<uint8_t>(address + i) = uint8_t(item.x);
    } else if (operand.size == 1) {
        at<uint8_t>(address) = uint8_t(item.x);
    } else if (operand.size == 2) {
        at<uint16_t>(address) = uint16_t(item.x);
    } else if (operand.size == 4) {
        at<uint32_t>(address) = uint32_t(item.x);
    } else if (operand.size == 8) {
        at<uint64_t>(address) = item.x;
    } else {
        at<ulonglong2>(address) = item;
    }
}

__device__ inline void cast_box(const fy_cast &cast)
{
    walk_box(
        cast.walk, [&](uint64_t src) { return load_item(src, cast.src); },
        [&](uint64_t dst, ulonglong2 item) {
            ulonglong2 result = {0, 0};
            fy_convert(&result, fy_scalar(cast.dst.type), &item, fy_scalar(cast.src.type));
            store_item(dst, cast.dst, result);
        });
}

#endif
