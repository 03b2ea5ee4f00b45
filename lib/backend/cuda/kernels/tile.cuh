/*
 * The kernel that copies through shared memory. It stages a tile's source rows in aligned vectors,
 * then gathers each aligned vector of the destination rows unit by unit. So global memory sees
 * whole vectors on both sides, whatever the permutation, the item size and the alignment.
 */
#ifndef FY_TILE_CUH
#define FY_TILE_CUH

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

/*
 * What to add to a row's place in the stage for unit `line` counted from the start of the row's
 * vector `column`. A row that starts inside a vector reads on into the next one's units, so the
 * lines go on for a second vector. A warp then reads along a line, without bank conflicts.
 */
__device__ inline uint16_t *unit_offset(const fy_tiling &tiling, uint32_t line, uint32_t column)
{
    return shared_at<uint16_t>(tiling.table) + line * FY_TILE_TABLE_PITCH + column;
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

template <typename Unit> __device__ void tabulate_units(const fy_tiling &tiling)
{
    constexpr uint32_t count = FY_VECTOR / sizeof(Unit);
    for (uint32_t i = threadIdx.x; i < tiling.units.turns; i += FY_BLOCK_THREADS) {
        uint16_t offset = tiling.origin + locate<uint32_t>(tiling.loops, tiling.units, i).from;
        uint32_t line = i % count, column = i / count;
        *unit_offset(tiling, line, column) = offset;
        if (column > 0 && line + 1 < count)
            *unit_offset(tiling, line + count, column - 1) = offset;
    }
}

/* The vector whose units have their offsets from `offsets` down the table. */
template <typename Unit>
__device__ uint4 gather(const fy_tiling &tiling, uint32_t row, const uint16_t *offsets)
{
    auto unit = [&](uint32_t k) {
        return staged<Unit>(tiling, row + offsets[k * FY_TILE_TABLE_PITCH]);
    };
    if constexpr (sizeof(Unit) == 16) {
        return unit(0);
    } else if constexpr (sizeof(Unit) == 8) {
        uint2 low = unit(0), high = unit(1);
        return {low.x, low.y, high.x, high.y};
    } else if constexpr (sizeof(Unit) == 4) {
        return {unit(0), unit(1), unit(2), unit(3)};
    } else {
        /* Narrow units need so many reads that bank conflicts would limit the rate. Threads eight
         * apart tend to meet in a bank, so each quarter of a warp starts at another word. */
        uint32_t quarter = threadIdx.x / 8 % 4;
        auto word = [&](uint32_t turn) {
            uint32_t k = (turn ^ quarter) * (4 / sizeof(Unit));
            if constexpr (sizeof(Unit) == 2)
                return __byte_perm(unit(k), unit(k + 1), 0x5410);
            else
                return __byte_perm(__byte_perm(unit(k), unit(k + 1), 0x40),
                                   __byte_perm(unit(k + 2), unit(k + 3), 0x40), 0x5410);
        };
        uint4 v = {word(0), word(1), word(2), word(3)};
        v = quarter & 1 ? uint4{v.y, v.x, v.w, v.z} : v;
        return quarter & 2 ? uint4{v.z, v.w, v.x, v.y} : v;
    }
}

template <typename Unit> __device__ void write_vectors(const fy_tiling &tiling)
{
    const fy_tile_side &out = tiling.out;
    for (uint32_t i = threadIdx.x; i < out.rows.turns * out.vectors.value; i += FY_BLOCK_THREADS) {
        uint32_t index = i, column = divide(index, out.vectors);
        fy_tile_row row = row_of(out, index);
        uint32_t head = -uint32_t(row.address) % FY_VECTOR, along = head + column * FY_VECTOR;
        if (along + FY_VECTOR <= out.row_bytes)
            at<uint4>(row.address + along) =
                gather<Unit>(tiling, row.staged, unit_offset(tiling, head / sizeof(Unit), column));
    }
}

/* The units before a row's first whole vector and after its last. Each thread looks after one of
 * the first or last few units of the rows. */
template <typename Unit> __device__ void write_ends(const fy_tiling &tiling)
{
    constexpr uint32_t count = FY_VECTOR / sizeof(Unit);
    uint32_t slot = threadIdx.x % count;
    bool tail = threadIdx.x / count % 2;
    uint32_t unit = tail ? tiling.units.turns - count + slot : slot;
    uint32_t offset = *unit_offset(tiling, unit % count, unit / count);

    constexpr uint32_t rows_at_once = FY_BLOCK_THREADS / (2 * count);
    for (uint32_t i = threadIdx.x / (2 * count); i < tiling.out.rows.turns; i += rows_at_once) {
        fy_tile_row row = row_of(tiling.out, i);
        uint64_t address = row.address + unit * sizeof(Unit);
        uint32_t in_vector = uint32_t(address) / sizeof(Unit) % count;
        if (tail ? in_vector < slot : in_vector > slot)
            at<Unit>(address) = staged<Unit>(tiling, row.staged + offset);
    }
}

template <typename Unit> __device__ void copy_tile(const fy_tiling &tiling)
{
    offsets tile = locate<uint64_t>(tiling.loops, tiling.tiles, blockIdx.x);
    uint64_t dst = tiling.dst + tile.to, src = tiling.src + tile.from;
    uint32_t stage = uint32_t(__cvta_generic_to_shared(shared_memory)) + src % FY_VECTOR;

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
    tabulate_units<Unit>(tiling);
    finish_staging();

    write_vectors<Unit>(tiling);
    if (tiling.ragged)
        write_ends<Unit>(tiling);
}

#endif
