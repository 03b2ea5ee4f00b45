/* Items in registers. Up to 16 bytes of them lie side by side at the low end of one vector. */
#ifndef FY_ITEMS_CUH
#define FY_ITEMS_CUH

#include "backend/cuda/kernels/parameters.h"

template <int size> struct unit_type;
template <> struct unit_type<1> {
    typedef uint8_t type;
};
template <> struct unit_type<2> {
    typedef uint16_t type;
};
template <> struct unit_type<4> {
    typedef uint32_t type;
};
template <> struct unit_type<8> {
    typedef uint2 type;
};
template <> struct unit_type<16> {
    typedef uint4 type;
};

/* What one access of this many bytes moves. */
template <int size> using unit = typename unit_type<size>::type;

template <typename Unit> __device__ uint4 to_vector(Unit value)
{
    if constexpr (sizeof(Unit) == 16)
        return value;
    else if constexpr (sizeof(Unit) == 8)
        return {value.x, value.y, 0, 0};
    else
        return {value, 0, 0, 0};
}

template <int size> __device__ unit<size> low_bytes(uint4 vector)
{
    if constexpr (size == 16)
        return vector;
    else if constexpr (size == 8)
        return {vector.x, vector.y};
    else
        return unit<size>(vector.x);
}

/* Item `k`, moved to the low end. Unless it is whole words, other bytes follow it. */
template <int size> __device__ uint4 item_of(uint4 vector, int k)
{
    const uint32_t words[] = {vector.x, vector.y, vector.z, vector.w};
    if constexpr (size == 16)
        return vector;
    else if constexpr (size == 8)
        return {words[2 * k], words[2 * k + 1], 0, 0};
    else
        return {words[k * size / 4] >> k * size % 4 * 8, 0, 0, 0};
}

/* Word `index` of what join() gives. */
template <int size, int count, typename Item> __device__ uint32_t join_word(Item item, int index)
{
    constexpr int in_word = 4 / size;
    int k = index * in_word;
    if constexpr (in_word == 1 || count == 1)
        return item(k).x;
    else if constexpr (size == 2)
        return __byte_perm(item(k).x, item(k + 1).x, 0x5410);
    else if constexpr (count == 2)
        return __byte_perm(item(k).x, item(k + 1).x, 0x40);
    else
        return __byte_perm(__byte_perm(item(k).x, item(k + 1).x, 0x40),
                           __byte_perm(item(k + 2).x, item(k + 3).x, 0x40), 0x5410);
}

/* Puts the items at the low ends of `item(0)` to `item(count - 1)` side by side. */
template <int size, int count, typename Item> __device__ uint4 join(Item item)
{
    if constexpr (count == 1) {
        return item(0);
    } else if constexpr (size == 8) {
        uint4 low = item(0), high = item(1);
        return {low.x, low.y, high.x, high.y};
    } else {
        auto word = [&](int i) {
            return i * 4 < size * count ? join_word<size, count>(item, i) : 0;
        };
        return {word(0), word(1), word(2), word(3)};
    }
}

#endif
