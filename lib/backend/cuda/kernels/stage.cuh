/* The first half of a tile's work: its source rows go to shared memory, in aligned vectors. */
#ifndef FY_STAGE_CUH
#define FY_STAGE_CUH

#include "backend/cuda/kernels/nest.cuh"

extern __shared__ __align__(128) uint4 shared_memory[];

template <typename T> __device__ T *shared_at(uint32_t offset)
{
    return reinterpret_cast<T *>(reinterpret_cast<char *>(shared_memory) + offset);
}

/* Places in the stage are whole shared addresses, which saves an addition for each unit. */
template <typename T> __device__ T &staged(const fy_tiling &tiling, uint32_t place)
{
    place ^= place >> tiling.swizzle_shift & tiling.swizzle_mask;
    return *static_cast<T *>(__cvta_shared_to_generic(place));
}

__device__ inline fy_tile_row &row_of(const fy_tile_side &side, uint32_t row)
{
    return shared_at<fy_tile_row>(side.table)[row];
}

__device__ inline void start_staging(uint4 &stage, const uint4 &source)
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                 :
                 : "r"(uint32_t(__cvta_generic_to_shared(&stage))), "l"(&source)
                 : "memory");
#else
    stage = source;
#endif
}

__device__ inline void finish_staging()
{
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
    __syncthreads();
}

/* For the vectors that hold the source's first and last byte. */
__device__ inline void stage_within_span(const fy_tiling &tiling, uint32_t place, uint64_t address)
{
#pragma unroll 1
    for (uint32_t i = 0; i < FY_VECTOR; i++)
        if (address + i >= tiling.src_begin && address + i < tiling.src_end)
            staged<uint8_t>(tiling, place + i) = at<uint8_t>(address + i);
}

__device__ inline void stage_rows(const fy_tiling &tiling)
{
    const fy_tile_side &in = tiling.in;
    for (uint32_t i = threadIdx.x; i < in.rows.turns * in.vectors.value; i += FY_BLOCK_THREADS) {
        uint32_t index = i, column = divide(index, in.vectors);
        fy_tile_row row = row_of(in, index);
        int32_t along = column * FY_VECTOR - row.staged % FY_VECTOR;
        if (along >= int32_t(in.row_bytes))
            continue;
        uint64_t address = row.address + along;
        if (address >= tiling.src_begin && address + FY_VECTOR <= tiling.src_end)
            start_staging(staged<uint4>(tiling, row.staged + along), at<uint4>(address));
        else
            stage_within_span(tiling, row.staged + along, address);
    }
}

/* Sends for the source rows, and notes where each row of either side starts. */
__device__ inline void start_tile(const fy_tiling &tiling)
{
    offsets tile = locate<uint64_t>(tiling.loops, tiling.tiles, blockIdx.x);
    uint64_t dst = tiling.dst + tile.to, src = tiling.src + tile.from;
    uint32_t stage = uint32_t(__cvta_generic_to_shared(shared_memory)) + src % FY_SECTOR;

    for (uint32_t i = threadIdx.x; i < tiling.in.rows.turns; i += FY_BLOCK_THREADS) {
        offsets row = locate<uint32_t>(tiling.loops, tiling.in.rows, i);
        row_of(tiling.in, i) = {src + row.from, stage + uint32_t(row.to)};
    }
    __syncthreads();
    stage_rows(tiling);

    /* The other tables are made while the rows are on their way. */
    for (uint32_t i = threadIdx.x; i < tiling.out.rows.turns; i += FY_BLOCK_THREADS) {
        offsets row = locate<uint32_t>(tiling.loops, tiling.out.rows, i);
        row_of(tiling.out, i) = {dst + row.to, stage + uint32_t(row.from)};
    }
}

#endif
