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

/* Where the units of a destination row are in the stage, counted from the row's place. This one is
 * for rows along a single axis. */
template <typename Unit> struct spaced_units {
    uint32_t origin, stride;

    __device__ explicit spaced_units(const fy_tiling &tiling)
        : origin(tiling.origin), stride(uint32_t(tiling.loops[tiling.units.begin].from_stride))
    {
    }

    /* Of the unit `k` after the one that is `along` bytes into the row. */
    __device__ uint32_t operator()(uint32_t along, uint32_t k) const
    {
        return origin + along / uint32_t(sizeof(Unit)) * stride + k * stride;
    }
};

/*
 * The same for any row, from a table with a column for each vector. A warp then reads along a line
 * of it, without bank conflicts. Since a vector of the destination may start anywhere in the row,
 * a column goes on with the units of the next.
 */
template <typename Unit> struct tabled_units {
    static constexpr uint32_t count = FY_VECTOR / sizeof(Unit);
    uint16_t (*table)[FY_TILE_TABLE_PITCH];

    /* The whole block makes the table, and must meet at a barrier before it is used. */
    __device__ explicit tabled_units(const fy_tiling &tiling)
        : table(shared_at<uint16_t[FY_TILE_TABLE_PITCH]>(tiling.table))
    {
        for (uint32_t i = threadIdx.x; i < tiling.units.turns; i += FY_BLOCK_THREADS) {
            uint16_t offset = tiling.origin + locate<uint32_t>(tiling.loops, tiling.units, i).from;
            uint32_t line = i % count, column = i / count;
            table[line][column] = offset;
            if (column > 0 && line + 1 < count)
                table[line + count][column - 1] = offset;
        }
    }

    __device__ uint32_t operator()(uint32_t along, uint32_t k) const
    {
        return (table + along % FY_VECTOR / uint32_t(sizeof(Unit)))[k][along / FY_VECTOR];
    }
};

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

/* The vector of `unit(0)`, `unit(1)` and so on, for the thread at this column of a row. */
template <typename Unit, typename Read> __device__ uint4 gather(Read unit, uint32_t column)
{
    if constexpr (sizeof(Unit) == 16) {
        return unit(0);
    } else if constexpr (sizeof(Unit) == 8) {
        uint2 low = unit(0), high = unit(1);
        return {low.x, low.y, high.x, high.y};
    } else if constexpr (sizeof(Unit) == 4) {
        return {unit(0), unit(1), unit(2), unit(3)};
    } else {
        /* Narrow units need so many reads that bank conflicts would limit the rate. Columns eight
         * apart tend to meet in a bank, so each eight start at another word. */
        uint32_t first = column / 8 % 4;
        auto word = [&](uint32_t turn) {
            uint32_t k = (turn ^ first) * uint32_t(4 / sizeof(Unit));
            if constexpr (sizeof(Unit) == 2)
                return __byte_perm(unit(k), unit(k + 1), 0x5410);
            else
                return __byte_perm(__byte_perm(unit(k), unit(k + 1), 0x40),
                                   __byte_perm(unit(k + 2), unit(k + 3), 0x40), 0x5410);
        };
        uint4 v = {word(0), word(1), word(2), word(3)};
        v = first & 1 ? uint4{v.y, v.x, v.w, v.z} : v;
        return first & 2 ? uint4{v.z, v.w, v.x, v.y} : v;
    }
}

/* Which ends of this tile's destination rows lie in a seam. */
struct seams {
    bool head, tail;
};

template <typename Unit, typename Units>
__device__ void write_vectors(const fy_tiling &tiling, Units units, seams seam)
{
    const fy_tile_side &out = tiling.out;
    fy_divisor vectors = seam.head && seam.tail ? tiling.seamed_vectors : out.vectors;
    uint32_t head_mask = (seam.head ? FY_SECTOR : FY_VECTOR) - 1;
    uint32_t tail_mask = (seam.tail ? FY_SECTOR : FY_VECTOR) - 1;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < out.rows.turns * vectors.value; i += FY_BLOCK_THREADS) {
        uint32_t index = i, column = divide(index, vectors);
        fy_tile_row row = row_of(out, index);
        uint32_t start = uint32_t(row.address), along = (-start & head_mask) + column * FY_VECTOR;
        if (along + ((start + out.row_bytes) & tail_mask) < out.row_bytes)
            at<uint4>(row.address + along) = gather<Unit>(
                [&](uint32_t k) { return staged<Unit>(tiling, row.staged + units(along, k)); },
                column);
    }
}

/* The units before a row's first whole vector and after its last. Each thread looks after one of
 * the first or last few units of the rows. */
template <typename Unit, typename Units>
__device__ void write_ends(const fy_tiling &tiling, Units units, seams seam)
{
    constexpr uint32_t count = FY_VECTOR / sizeof(Unit);
    bool tail = threadIdx.x / count % 2;
    if (tail ? seam.tail : seam.head)
        return;
    uint32_t slot = threadIdx.x % count * sizeof(Unit);
    uint32_t along = tail ? tiling.out.row_bytes - FY_VECTOR + slot : slot;
    uint32_t offset = units(along, 0);

    constexpr uint32_t rows_at_once = FY_BLOCK_THREADS / (2 * count);
    for (uint32_t i = threadIdx.x / (2 * count); i < tiling.out.rows.turns; i += rows_at_once) {
        fy_tile_row row = row_of(tiling.out, i);
        uint32_t in_vector = (uint32_t(row.address) + along) % FY_VECTOR;
        if (tail ? in_vector < slot : in_vector > slot)
            at<Unit>(row.address + along) = staged<Unit>(tiling, row.staged + offset);
    }
}

template <typename Unit, typename Units>
__device__ void write_rows(const fy_tiling &tiling, Units units)
{
    uint32_t tile = blockIdx.x, in_run = divide(tile, tiling.seamed_tiles);
    seams seam = {in_run > 0, in_run + 1 < tiling.seamed_tiles.value};
    finish_staging();
    write_vectors<Unit>(tiling, units, seam);
    if (tiling.alignment < FY_VECTOR)
        write_ends<Unit>(tiling, units, seam);
}

template <typename Unit> __device__ void copy_tile(const fy_tiling &tiling)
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
    if (tiling.table)
        write_rows<Unit>(tiling, tabled_units<Unit>(tiling));
    else
        write_rows<Unit>(tiling, spaced_units<Unit>(tiling));
}

#endif
