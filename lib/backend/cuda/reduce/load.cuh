/* Finding a thread's elements, and loading them. */
#ifndef FY_REDUCE_LOAD_CUH
#define FY_REDUCE_LOAD_CUH

#include "backend/cuda/reduce/block.cuh"

struct place {
    uint64_t address;
    uint32_t number;
    uint32_t group; /* along the innermost loop */
};

/* Finds several turns of a nest at once, so that they share the reading of its loops. */
template <int Count>
FY_REDUCE_FUNCTION void locate(const fy_reduce_parameters &p, const fy_reduce_nest &nest,
                               const place &origin, uint32_t first, uint32_t distance,
                               place (&places)[Count])
{
    uint32_t outer[Count];
#pragma unroll
    for (int i = 0; i < Count; i++) {
        const uint32_t turn = outer[i] = first + i * distance;
        places[i] = {origin.address + turn * nest.stride, origin.number + turn * nest.step, turn};
    }
    uint32_t row = nest.extent;
#pragma unroll 1
    for (int level = nest.begin; level < nest.end; level++, row = 0) {
        const fy_reduce_loop &loop = p.loops[level];
#pragma unroll
        for (int i = 0; i < Count; i++) {
            outer[i] = (outer[i] + __umulhi(outer[i], loop.multiplier)) >> p.shifts[level];
            places[i].address += outer[i] * loop.stride_carry;
            places[i].number += outer[i] * loop.step_carry;
            places[i].group -= outer[i] * row;
        }
    }
}

/* How many lanes the group has. */
FY_REDUCE_FUNCTION int width_of(const fy_reduce_parameters &p, const place &at)
{
    return p.lanes + (at.group < p.long_groups);
}

/* An element for each lane, packed as they would be in memory. */
template <int Size> struct group {
    static constexpr int lanes = FY_LANES(Size);
    static constexpr uint32_t mask = Size < 4 ? (1U << 8 * Size % 32) - 1 : ~0U;

    uint32_t words[4];

    __device__ __forceinline__ fy_item get(int lane) const
    {
        const int word = lane * Size / 4;
        if constexpr (Size <= 4)
            return {words[word] >> lane * Size % 4 * 8 & mask, 0};
        else
            return {words[word] | uint64_t(words[word + 1]) << 32,
                    Size == 16 ? words[2] | uint64_t(words[3]) << 32 : 0};
    }

    /* The word that has a short element, shifted until that is at its top. */
    __device__ __forceinline__ uint32_t raised(int lane) const
    {
        return words[lane * Size / 4] << (4 - Size - lane * Size % 4) * 8;
    }

    __device__ __forceinline__ void fill(fy_item padding)
    {
        memcpy(words, &padding, sizeof words);
    }

    __device__ __forceinline__ void load_vector(uint64_t address)
    {
        if (Size == 1)
            load_pair(0, address);
        else {
            const uint4 vector = __ldg(global<uint4>(address));
            memcpy(words, &vector, sizeof vector);
        }
    }

    /* Loads the first `width` lanes. The others keep their padding. */
    __device__ __forceinline__ void load_items(uint64_t address, int64_t stride, int width)
    {
        const uint32_t padding = words[0] & mask;
#pragma unroll
        for (int lane = 0; lane < lanes; lane++, address += stride) {
            const int word = lane * Size / 4, shift = lane * Size % 4 * 8;
            if constexpr (Size <= 4) {
                const uint32_t item = lane < width ? load_word(address) : padding;
                words[word] = shift == 0 ? item : words[word] + (item << shift);
            } else if (lane < width) {
                load_pair(word, address);
                if (Size == 16)
                    load_pair(2, address + 8);
            }
        }
    }

  private:
    FY_REDUCE_FUNCTION uint32_t load_word(uint64_t address)
    {
        return Size == 1   ? __ldg(global<uint8_t>(address))
               : Size == 2 ? __ldg(global<uint16_t>(address))
                           : __ldg(global<uint32_t>(address));
    }

    __device__ __forceinline__ void load_pair(int word, uint64_t address)
    {
        const uint2 pair = __ldg(global<uint2>(address));
        words[word] = pair.x;
        words[word + 1] = pair.y;
    }
};

/* fy_item_key() of all the short elements in a word at once.
 * No sum carries from one to the next. */
FY_REDUCE_FUNCTION uint32_t packed_keys(fy_reduce_form form, const fy_recipe &recipe, uint32_t word)
{
    const int last_bit = 8 * form.size - 1;
    const uint32_t ones = form.size == 1 ? 0x01010101 : 0x00010001, tops = ones << last_bit;
    const uint32_t flip = uint32_t(recipe.sign ^ recipe.flip) * ones;
    const bool ties = form.method == FY_FIRST_BEST;
    if (form.reading == FY_AS_WHOLE) {
        const uint32_t truths = ((((word & ~tops) + ~tops) | word) & tops) >> last_bit;
        word = ties && form.size == 1 && recipe.source_type == FY_BOOL ? truths : word;
        return (word & uint32_t(recipe.magnitude) * ones) ^ flip;
    }
    const uint32_t negatives = word >> 15 & ones;
    const uint32_t nans =
        ((word & ~tops) + (0x7fff - uint32_t(recipe.infinity)) * ones) >> 15 & ones;
    const uint32_t keys = (word ^ (negatives * 0x7fff | tops)) + (ties ? negatives : 0);
    return (keys ^ flip) | nans * 0xffff;
}

template <int Size> FY_REDUCE_FUNCTION fy_item load_unaligned(uint64_t address)
{
    fy_item item = {};
#pragma unroll
    for (int i = 0; i < Size; i++)
        (i < 8 ? item.low : item.high) |= uint64_t(__ldg(global<uint8_t>(address + i)))
                                          << i % 8 * 8;
    return item;
}

#endif
