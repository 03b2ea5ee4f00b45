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
    "ferry_cast"};

static int member(int family, int64_t unit)
{
    return family + __builtin_ctzll((uint64_t)unit);
}

static void set_launch(fy_strided_launch *out, int kernel, fy_nest boxes, int64_t shared_bytes)
{
    out->kernel = kernel;
    out->grid = boxes.turns;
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
    set_launch(out, kernel, walk->boxes, 0);
    return FERRY_OK;
}

/* The bytes of the largest tile worth trying, or 0. */
static int64_t largest_tile(const fy_plan *plan, int multiprocessors)
{
    int64_t share = fy_plan_bytes(plan) / multiprocessors, tile = MAX_TILE;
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

/* Sets `*out` and returns true if there is a tile of about this size. Its rows are equally long on
 * both sides, unless the destination's have to be longer: then it may also be larger by half. */
static bool choose_tile(fy_box *box, int64_t bytes, fy_strided_launch *out)
{
    static const struct {
        int64_t halves, favor;
    } shapes[] = {{2, 1}, {2, 2}, {3, 1}, {3, 2}, {3, 4}};

    uint32_t longest = 0;
    for (size_t i = 0; i < FY_COUNT(shapes); i++) {
        fy_tiling tiling;
        fy_box_shape(box, bytes * shapes[i].halves / 2 / box->unit, shapes[i].favor);
        int64_t shared_bytes = fy_tile_box(box, &tiling);
        if (shared_bytes > 0 && shared_bytes <= MAX_SHARED * shapes[i].halves / 2 &&
            tiling.out.row_bytes > longest) {
            longest = tiling.out.row_bytes;
            out->parameters.tiling = tiling;
            set_launch(out, member(FY_STRIDED_TILE, box->unit), tiling.tiles, shared_bytes);
        }
        if (longest == 0 || !shares_sectors(&out->parameters.tiling))
            break;
    }
    return longest > 0;
}

ferry_status fy_strided_copy(uint64_t dst, uint64_t src, const fy_plan *plan, int multiprocessors,
                             fy_strided_launch *out)
{
    fy_box box;
    int64_t unit = fy_widest_unit(dst, src, plan);
    fy_box_start(&box, dst, src, plan, unit, plan->run);
    for (int64_t bytes = largest_tile(plan, multiprocessors); bytes >= MIN_TILE; bytes /= 2)
        if (choose_tile(&box, bytes, out))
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

static fy_cast_operand cast_operand(fy_scalar type, uint64_t address_bits)
{
    uint64_t size = (uint64_t)fy_scalar_size(type);
    return (fy_cast_operand){(uint8_t)type, (uint8_t)size, address_bits % size == 0};
}

ferry_status fy_strided_cast(uint64_t dst, fy_scalar dst_type, uint64_t src, fy_scalar src_type,
                             const fy_plan *plan, fy_strided_launch *out)
{
    fy_cast *cast = &out->parameters.cast;
    fy_box box;
    fy_box_start(&box, dst, src, plan, plan->run, plan->run);

    uint64_t dst_bits = box.dst, src_bits = box.src;
    for (int i = 0; i < box.rank; i++) {
        dst_bits |= (uint64_t)box.axes[i].dst_stride;
        src_bits |= (uint64_t)box.axes[i].src_stride;
    }
    cast->dst = cast_operand(dst_type, dst_bits);
    cast->src = cast_operand(src_type, src_bits);
    return choose_walk(&box, FY_STRIDED_CAST, &cast->walk, out);
}
