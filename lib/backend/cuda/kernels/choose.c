/* Chooses a kernel and its launch from the properties of a layout. */
#include "backend/cuda/kernels/kernels.h"

#include "backend/cuda/kernels/tiling.h"
#include "base/arithmetic.h"
#include "base/error.h"
#include "layout/dtype/convert.h"

enum {
    MIN_TILE = 2 << 10, /* bytes. With less for each multiprocessor, a walk is over sooner. */
    MAX_TILE = 16 << 10,
    MAX_SHARED = 32 << 10, /* few enough for a multiprocessor to overlap many tiles */
    TILES_PER_MULTIPROCESSOR = 4,
    LONG_ROW = 512, /* bytes, beside which a shared sector at each end matters little */
    LONG_FILL = 128 /* units in a run, from which vectors pay for its ragged ends */
};

#define FAMILY(name) name "_1", name "_2", name "_4", name "_8", name "_16"

const char *const fy_strided_names[FY_STRIDED_KERNELS] = {
    FAMILY("ferry_walk"), FAMILY("ferry_tile"), FAMILY("ferry_fill"), "ferry_fill_ragged",
    "ferry_cast_walk",    "ferry_cast_tile",    "ferry_cast_dense"};

static int member(int family, int64_t unit)
{
    return family + __builtin_ctzll((uint64_t)unit);
}

static void set_launch(fy_strided_launch *out, int kernel, uint32_t blocks, int64_t shared_bytes)
{
    out->kernel = kernel;
    out->grid = blocks;
    out->block = FY_BLOCK_THREADS;
    out->shared_bytes = (unsigned)shared_bytes;
}

static ferry_status choose_walk(fy_box *box, int kernel, fy_walk *walk, fy_strided_launch *out)
{
    fy_loop_list list = {walk->loops, 0};
    fy_box_shape(box, FY_BLOCK_THREADS * FY_WALK_BATCH, 1);
    if (!fy_nest_boxes(box, &list, &walk->boxes))
        return FY_FAIL(FERRY_VALUE_ERROR, "the layout has too many elements for one kernel");
    walk->dst = box->dst;
    walk->src = box->src;
    walk->units = fy_nest_open(&list);
    for (int i = 0; i < box->rank; i++) {
        const fy_box_axis *axis = &box->axes[i];
        fy_nest_add(&walk->units, &list, axis->side, 1, axis->dst_stride, axis->src_stride);
    }
    set_launch(out, kernel, walk->boxes.turns, 0);
    return FERRY_OK;
}

/* The bytes of the largest tile worth trying, out of this many in all, or 0. */
static int64_t largest_tile(int64_t bytes, int multiprocessors)
{
    int64_t share = bytes / multiprocessors, tile = MAX_TILE;
    while (tile > MIN_TILE && tile * TILES_PER_MULTIPROCESSOR > share)
        tile /= 2;
    return share < MIN_TILE ? 0 : tile;
}

/* Whether the tile's destination rows share many sectors with other tiles'. */
static bool shares_sectors(const fy_tiling *tiling)
{
    return tiling->alignment < FY_SECTOR && tiling->seamed_tiles.value == 1 &&
           tiling->out.row_bytes < LONG_ROW;
}

/* Such a cast writes so little that a tile needs twice the items for its rows to be long. */
static bool narrows_to_bytes(const fy_box *box)
{
    return box->dst_unit == 1 && box->src_unit > 1;
}

/* The bytes that a unit counts for in the size of a tile. */
static int64_t unit_weight(const fy_box *box)
{
    return narrows_to_bytes(box) ? box->src_unit / 2 : FY_MAX(box->dst_unit, box->src_unit);
}

/* Sets `*out` to a tile of about this size and returns its shared memory, or 0 if there is none.
 * Its rows have as many units on both sides, unless the destination's have to be longer: then it
 * may also be larger by half. */
static int64_t shape_tile(fy_box *box, int64_t bytes, fy_tiling *out)
{
    static const struct {
        int64_t halves, favor;
    } shapes[] = {{2, 1}, {2, 2}, {3, 1}, {3, 2}, {3, 4}};

    int64_t chosen = 0;
    for (size_t i = 0; i < FY_COUNT(shapes); i++) {
        fy_tiling tiling;
        fy_box_shape(box, bytes * shapes[i].halves / 2 / unit_weight(box), shapes[i].favor);
        int64_t shared_bytes = fy_tile_box(box, &tiling);
        int64_t room = MAX_SHARED * (narrows_to_bytes(box) ? 3 : shapes[i].halves) / 2;
        if (shared_bytes > 0 && shared_bytes <= room &&
            (!chosen || tiling.out.row_bytes > out->out.row_bytes)) {
            chosen = shared_bytes;
            *out = tiling;
        }
        if (!chosen || !shares_sectors(out))
            break;
    }
    return chosen;
}

static bool choose_tile(fy_box *box, const fy_plan *plan, int multiprocessors, int kernel,
                        fy_tiling *tiling, fy_strided_launch *out)
{
    int64_t total = fy_plan_bytes(plan) / box->dst_unit * unit_weight(box);
    for (int64_t bytes = largest_tile(total, multiprocessors); bytes >= MIN_TILE; bytes /= 2) {
        int64_t shared_bytes = shape_tile(box, bytes, tiling);
        if (shared_bytes > 0) {
            set_launch(out, kernel, tiling->tiles.turns, shared_bytes);
            return true;
        }
    }
    return false;
}

ferry_status fy_strided_copy(uint64_t dst, uint64_t src, const fy_plan *plan, int multiprocessors,
                             fy_strided_launch *out)
{
    fy_box box;
    int64_t unit = fy_widest_unit(dst, src, plan);
    fy_box_start(&box, dst, src, plan, unit, plan->run);
    if (choose_tile(&box, plan, multiprocessors, member(FY_STRIDED_TILE, unit),
                    &out->parameters.tiling, out))
        return FERRY_OK;
    return choose_walk(&box, member(FY_STRIDED_WALK, unit), &out->parameters.walk, out);
}

ferry_status fy_strided_fill(uint64_t dst, const void *pattern, size_t pattern_size,
                             const fy_plan *plan, fy_strided_launch *out)
{
    fy_fill *fill = &out->parameters.fill;
    fill->period = fy_divisor_of((int64_t)pattern_size);
    fill->run = plan->run;
    const unsigned char *bytes = pattern;
    for (size_t phase = 0; phase < pattern_size; phase++)
        for (size_t i = 0, at = phase; i < FY_VECTOR; i++, at = at + 1 < pattern_size ? at + 1 : 0)
            fill->phases[phase][i] = bytes[at];

    fy_box box;
    uint64_t src = -(uint64_t)plan->src_offset; /* so that the first run starts at 0 */
    int64_t unit = fy_widest_unit(dst, src, plan);
    if (unit == FY_VECTOR || plan->run < LONG_FILL * unit) {
        fy_box_start(&box, dst, src, plan, unit, plan->run);
        return choose_walk(&box, member(FY_STRIDED_FILL, unit), &fill->walk, out);
    }
    fy_box_start(&box, dst, src, plan, FY_VECTOR, plan->run + FY_VECTOR - unit);
    return choose_walk(&box, FY_STRIDED_FILL_RAGGED, &fill->walk, out);
}

/* Sets `*out` and returns true if the box is one run on each side, and both start on a group. */
static bool choose_dense_cast(const fy_box *box, fy_cast_types types, fy_strided_launch *out)
{
    const fy_box_axis *axis = &box->axes[0];
    int64_t count = FY_VECTOR / FY_MAX(box->dst_unit, box->src_unit);
    if (box->rank != 1 || axis->dst_stride != box->dst_unit || axis->src_stride != box->src_unit ||
        box->dst % (uint64_t)(count * box->dst_unit) != 0 ||
        box->src % (uint64_t)(count * box->src_unit) != 0)
        return false;
    int turns = FY_DENSE_CAST_TURNS(types.to_size, types.from_size);
    int64_t blocks = fy_divide_up(axis->extent, count * turns * FY_BLOCK_THREADS);
    if (blocks > INT32_MAX)
        return false;
    out->parameters.dense_cast = (fy_dense_cast){types, (uint32_t)(axis->extent % count), box->dst,
                                                 box->src, (uint64_t)(axis->extent / count)};
    set_launch(out, FY_STRIDED_CAST_DENSE, (uint32_t)blocks, 0);
    return true;
}

ferry_status fy_strided_cast(uint64_t dst, fy_scalar dst_type, uint64_t src, fy_scalar src_type,
                             const fy_plan *plan, int multiprocessors, fy_strided_launch *out)
{
    const fy_cast_types types = {(uint8_t)dst_type, (uint8_t)src_type,
                                 (uint8_t)fy_scalar_size(dst_type),
                                 (uint8_t)fy_scalar_size(src_type)};
    fy_box box;
    fy_box_start(&box, dst, src, plan, plan->run, plan->run);
    box.src_unit = types.from_size;
    if (choose_dense_cast(&box, types, out))
        return FERRY_OK;

    uint64_t dst_bits = box.dst, src_bits = box.src;
    for (int i = 0; i < box.rank; i++) {
        dst_bits |= (uint64_t)box.axes[i].dst_stride;
        src_bits |= (uint64_t)box.axes[i].src_stride;
    }
    bool dst_aligned = dst_bits % types.to_size == 0, src_aligned = src_bits % types.from_size == 0;

    fy_tiled_cast *tiled = &out->parameters.tiled_cast;
    tiled->types = types;
    if (dst_aligned && src_aligned &&
        choose_tile(&box, plan, multiprocessors, FY_STRIDED_CAST_TILE, &tiled->tiling, out))
        return FERRY_OK;

    fy_walked_cast *walked = &out->parameters.walked_cast;
    walked->types = types;
    walked->dst_aligned = dst_aligned;
    walked->src_aligned = src_aligned;
    return choose_walk(&box, FY_STRIDED_CAST_WALK, &walked->walk, out);
}
