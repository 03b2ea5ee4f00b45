/* What both kinds of kernel do once each thread has a partial result. */
#ifndef FY_REDUCE_BLOCK_CUH
#define FY_REDUCE_BLOCK_CUH

#include "backend/cuda/reduce/parameters.h"
#include "layout/reduce/result.h"

/* A plain cast: with __cvta_global_to_generic(), nvcc 13.0 never finishes compiling this file. */
template <typename T> FY_REDUCE_FUNCTION T *global(uint64_t address)
{
    return reinterpret_cast<T *>(address);
}

FY_REDUCE_FUNCTION uint32_t member_of(const fy_block_shape &block)
{
    return threadIdx.x >> block.member_shift & (block.members - 1);
}

/* The thread's column among `count` in the whole grid, or -1 if it has none. */
FY_REDUCE_FUNCTION int column_of(const fy_block_shape &block, uint32_t count)
{
    uint32_t within = threadIdx.x >> block.column_shift & block.column_mask;
    uint32_t column = blockIdx.x * block.columns + within;
    return within < block.columns && column < count ? int(column) : -1;
}

/*
 * Every thread of the block calls this, and the first member of each column gets the whole.
 *
 * CUB's WarpReduce and BlockReduce need their width at compile time, and their threads adjacent.
 * Here both depend on the array's layout, and a kernel for each would multiply the image.
 */
template <int Words>
FY_REDUCE_FUNCTION fy_partial merge_members(fy_reduce_form form, const fy_block_shape &block,
                                            fy_partial mine)
{
    const uint32_t nearest = 1U << block.member_shift, end = block.members << block.member_shift;
#pragma unroll 1
    for (uint32_t distance = nearest; distance < min(end, 32U); distance *= 2) {
        fy_partial other = {};
#pragma unroll
        for (int w = 0; w < Words; w++)
            other.words[w] = __shfl_xor_sync(~0U, mine.words[w], distance);
        mine = fy_partial_merge(form, mine, other);
    }

    const uint32_t across_warps = max(nearest, 32U);
    if (end <= across_warps)
        return mine;
    __shared__ uint64_t words[Words][FY_REDUCE_THREADS];
    __syncthreads(); /* the call before this one has finished reading */
#pragma unroll
    for (int w = 0; w < Words; w++)
        words[w][threadIdx.x] = mine.words[w];
    __syncthreads();
    if (member_of(block) != 0)
        return mine;
#pragma unroll 1
    for (uint32_t distance = across_warps; distance < end; distance += across_warps) {
        fy_partial other = {};
#pragma unroll
        for (int w = 0; w < Words; w++)
            other.words[w] = words[w][threadIdx.x + distance];
        mine = fy_partial_merge(form, mine, other);
    }
    return mine;
}

FY_REDUCE_FUNCTION uint64_t *partial_word(const fy_reduce_output &output, int word, uint32_t slice,
                                          uint32_t result)
{
    return global<uint64_t>(output.partials) +
           ((word * output.slices + slice) * output.count + result);
}

/* The recipe's result_size, in a way that shows the compiler which sizes a form can have. */
FY_REDUCE_FUNCTION int result_size(fy_reduce_form form, const fy_recipe &recipe)
{
    if (form.method == FY_BEST)
        return form.reading == FY_AS_WHOLE && recipe.result_size == 1 ? 1 : form.size;
    if (form.reading == FY_AS_TRUTH)
        return form.size == 16 && recipe.result_size == 1 ? 1 : 8;
    if (form.method == FY_FIRST_BEST_COMPLEX)
        return recipe.result_size == 8 ? 8 : form.size;
    return form.reading == FY_AS_FLOAT && form.method != FY_FIRST_BEST ? form.size : 8;
}

FY_REDUCE_FUNCTION void store_result(fy_reduce_form form, const fy_recipe &recipe,
                                     const fy_reduce_output &output, uint32_t result,
                                     fy_partial whole)
{
    const fy_item item = fy_partial_finish(form, &recipe, whole);
    const int size = result_size(form, recipe);
    if (size == 1)
        global<uint8_t>(output.results)[result] = uint8_t(item.low);
    else if (size == 2)
        global<uint16_t>(output.results)[result] = uint16_t(item.low);
    else if (size == 4)
        global<uint32_t>(output.results)[result] = uint32_t(item.low);
    else if (size == 8)
        global<uint64_t>(output.results)[result] = item.low;
    else
        global<ulonglong2>(output.results)[result] = make_ulonglong2(item.low, item.high);
}

#endif
