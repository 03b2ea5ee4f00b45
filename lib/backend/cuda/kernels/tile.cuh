/*
 * The kernels that copy and cast through shared memory. They stage a tile's source rows, then
 * gather each aligned vector of the destination rows unit by unit. So global memory sees whole
 * vectors on both sides, whatever the permutation, the item size and the alignment.
 */
#ifndef FY_TILE_CUH
#define FY_TILE_CUH

#include "backend/cuda/kernels/convert.cuh"
#include "backend/cuda/kernels/stage.cuh"

/* Where the units of a destination row are in the stage, counted from the row's place. This one is
 * for rows along a single axis. */
struct spaced_units {
    uint32_t origin, stride;

    __device__ explicit spaced_units(const fy_tiling &tiling)
        : origin(tiling.origin), stride(uint32_t(tiling.loops[tiling.units.begin].from_stride))
    {
    }

    /* Of the unit `k` after unit `first` of the row. */
    __device__ uint32_t operator()(uint32_t first, uint32_t k) const
    {
        return origin + first * stride + k * stride;
    }
};

typedef uint16_t table_line[FY_TILE_TABLE_PITCH];

/*
 * The same for any row, from a table with a column for each vector of `count` units. A warp then
 * reads along a line of it, without bank conflicts. Since a vector of the destination may start
 * anywhere in the row, a column goes on with the units of the next.
 */
template <uint32_t count> struct tabled_units {
    table_line *table;

    __device__ explicit tabled_units(const fy_tiling &tiling)
        : table(shared_at<table_line>(tiling.table))
    {
    }

    __device__ uint32_t operator()(uint32_t first, uint32_t k) const
    {
        return (table + first % count)[k][first / count];
    }
};

__device__ inline void make_table(const fy_tiling &tiling, uint32_t count)
{
    table_line *table = shared_at<table_line>(tiling.table);
    for (uint32_t i = threadIdx.x; i < tiling.units.turns; i += FY_BLOCK_THREADS) {
        uint16_t offset = tiling.origin + locate<uint32_t>(tiling.loops, tiling.units, i).from;
        uint32_t line = i & (count - 1), column = i >> __popc(count - 1);
        table[line][column] = offset;
        if (column > 0 && line + 1 < count)
            table[line + count][column - 1] = offset;
    }
}

/* Reads `count` units of a destination row from the stage, from unit `first` on. */
template <int size, int count, typename Units>
__device__ uint4 gather(const fy_tiling &tiling, Units units, uint32_t row, uint32_t first,
                        uint32_t column)
{
    auto read = [&](uint32_t k) {
        return to_vector(staged<unit<size>>(tiling, row + units(first, k)));
    };
    if constexpr (size >= 4 || size * count < FY_VECTOR) {
        return join<size, count>(read);
    } else {
        /* Narrow units need so many reads that bank conflicts would limit the rate. Columns eight
         * apart tend to meet in a bank, so each eight start at another word. */
        uint32_t start = column / 8 % 4;
        auto word = [&](uint32_t turn) { return join_word<size, count>(read, turn ^ start); };
        uint4 v = {word(0), word(1), word(2), word(3)};
        v = start & 1 ? uint4{v.y, v.x, v.w, v.z} : v;
        return start & 2 ? uint4{v.z, v.w, v.x, v.y} : v;
    }
}

/* Which ends of this tile's destination rows lie in a seam. */
struct seams {
    bool head, tail;
};

__device__ inline seams find_seams(const fy_tiling &tiling)
{
    uint32_t tile = blockIdx.x, in_run = divide(tile, tiling.seamed_tiles);
    return {in_run > 0, in_run + 1 < tiling.seamed_tiles.value};
}

/* `make(constant<n>, row, first, column)` gives n units of the destination, as gather() does. */
template <int size, int count, typename Make>
__device__ void write_vectors(const fy_tiling &tiling, seams seam, Make make)
{
    constexpr uint32_t width = size * count;
    const fy_tile_side &out = tiling.out;
    fy_divisor vectors = seam.head && seam.tail ? tiling.seamed_vectors : out.vectors;
    uint32_t head_mask = (seam.head ? FY_SECTOR : width) - 1;
    uint32_t tail_mask = (seam.tail ? FY_SECTOR : width) - 1;
#pragma unroll 1
    for (uint32_t i = threadIdx.x; i < out.rows.turns * vectors.value; i += FY_BLOCK_THREADS) {
        uint32_t index = i, column = divide(index, vectors);
        fy_tile_row row = row_of(out, index);
        uint32_t start = uint32_t(row.address), along = (-start & head_mask) + column * width;
        if (along + ((start + out.row_bytes) & tail_mask) < out.row_bytes)
            at<unit<width>>(row.address + along) =
                low_bytes<width>(make(constant<count>(), row.staged, along / size, column));
    }
}

/* The units before a row's first whole vector and after its last. Each thread looks after one of
 * the first or last few units of the rows. */
template <int size, int count, typename Make>
__device__ void write_ends(const fy_tiling &tiling, seams seam, Make make)
{
    constexpr uint32_t width = size * count;
    bool tail = threadIdx.x / count % 2;
    if (tail ? seam.tail : seam.head)
        return;
    uint32_t slot = threadIdx.x % count * size;
    uint32_t along = tail ? tiling.out.row_bytes - width + slot : slot;

    constexpr uint32_t rows_at_once = FY_BLOCK_THREADS / (2 * count);
#pragma unroll 1
    for (uint32_t i = threadIdx.x / (2 * count); i < tiling.out.rows.turns; i += rows_at_once) {
        fy_tile_row row = row_of(tiling.out, i);
        uint32_t in_vector = (uint32_t(row.address) + along) % width;
        if (tail ? in_vector < slot : in_vector > slot)
            at<unit<size>>(row.address + along) =
                low_bytes<size>(make(constant<1>(), row.staged, along / size, 0));
    }
}

template <int size, int count, typename Make>
__device__ void write_rows(const fy_tiling &tiling, seams seam, Make make)
{
    write_vectors<size, count>(tiling, seam, make);
    if (count > 1 && tiling.alignment < size * count)
        write_ends<size, count>(tiling, seam, make);
}

/* Leaves the tile in shared memory, for a destination whose vectors have `count` units. */
__device__ inline seams stage_tile(const fy_tiling &tiling, uint32_t count)
{
    start_tile(tiling);
    if (tiling.table)
        make_table(tiling, count);
    seams seam = find_seams(tiling);
    finish_staging();
    return seam;
}

template <typename Unit> __device__ void copy_tile(const fy_tiling &tiling)
{
    constexpr int size = sizeof(Unit), count = FY_VECTOR / size;
    seams seam = stage_tile(tiling, count);
    auto write = [&](auto units) {
        write_rows<size, count>(tiling, seam, [&](auto n, auto... place) {
            return gather<size, n>(tiling, units, place...);
        });
    };
    if (tiling.table)
        write(tabled_units<count>(tiling));
    else
        write(spaced_units(tiling));
}

/* Unlike a copy, it chooses between the two kinds of row inside the loop, which halves its code. */
__device__ inline void cast_tile(const fy_tiled_cast &cast)
{
    const fy_tiling &tiling = cast.tiling;
    seams seam = stage_tile(tiling, group_items_of(cast.types));
    with_sizes(cast.types, [&](auto to, auto from) {
        constexpr int count = group_items<to, from>;
        write_rows<to, count>(tiling, seam, [&](auto n, auto... place) {
            uint4 items = tiling.table
                              ? gather<from, n>(tiling, tabled_units<count>(tiling), place...)
                              : gather<from, n>(tiling, spaced_units(tiling), place...);
            return cast_items<to, from, n>(cast.types, items);
        });
    });
}

#endif
