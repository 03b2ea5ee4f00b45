/*
 * Shared memory holds a tile's source rows as they are in global memory, gaps and direction
 * included. Each stride there equals the source's stride modulo a vector. So an aligned vector of
 * the source is an aligned vector of the stage however the rows start, and yet a unit's place in
 * the stage is a plain sum of index times stride.
 */
#include "backend/cuda/kernels/tiling.h"

#include <stdlib.h>

#include "base/arithmetic.h"

enum {
    MAX_GAP = 16,          /* bytes between units of a source row that are read along with them */
    MIN_SRC_ROW = 16,      /* bytes */
    MIN_DST_ROW = 32,      /* bytes; so a row has a whole vector wherever it starts */
    MAX_SEAMED_ROW = 1024, /* bytes; beside more, a shared sector matters little */
    SEAM_PART = 4,         /* a seam adds at most this part to a tile */
    BANK_BITS = 7,         /* of an address in shared memory, those that choose its bank */
    VECTOR_BITS = 4
};

typedef struct stage {
    int64_t strides[FY_BOX_MAX_RANK];
    int64_t bytes;
} stage;

/* How many units a thread gathers and stores at once. */
static int64_t units_in_vector(const fy_box *box)
{
    return FY_VECTOR / FY_MAX(box->dst_unit, box->src_unit);
}

/* In bytes of the destination. */
static int64_t longest_tabled_row(const fy_box *box)
{
    return FY_TILE_ROW_VECTORS * units_in_vector(box) * box->dst_unit;
}

static void find_source_span(const fy_box *box, fy_tiling *tiling)
{
    tiling->src_begin = box->src;
    tiling->src_end = box->src + (uint64_t)box->src_unit;
    for (int i = 0; i < box->rank; i++) {
        int64_t reach = (box->axes[i].extent - 1) * box->axes[i].src_stride;
        *(reach < 0 ? &tiling->src_begin : &tiling->src_end) += (uint64_t)reach;
    }
}

/* The bits in which the starts of boxes along this axis differ. */
static uint64_t start_bits(const fy_box_axis *axis, int64_t stride)
{
    if (axis->side == axis->extent)
        return 0;
    return (uint64_t)(stride * (axis->side - axis->seam) | stride * (axis->extent - axis->side));
}

/* Widens the box by a seam, if its destination rows would otherwise meet inside a sector and that
 * adds little. Returns whether it did. */
static bool add_seam(fy_box *box)
{
    int cut = fy_first_cut(box, box->by_dst);
    if (cut < 0)
        return false;
    int64_t dense = box->dst_unit; /* the bytes of a row for each step along the cut */
    for (int i = 0; i <= cut; i++) {
        if (box->axes[i].dst_stride != dense)
            return false;
        dense *= i < cut ? box->axes[i].extent : 1;
    }

    fy_box_axis *axis = &box->axes[cut];
    uint64_t bits = box->dst | (uint64_t)(dense * axis->side);
    for (int i = cut + 1; i < box->rank; i++)
        bits |= (uint64_t)box->axes[i].dst_stride;
    int64_t seam = fy_divide_up(FY_SECTOR - fy_alignment_of(bits, FY_SECTOR), dense);
    int64_t side = axis->side + seam;
    if (seam == 0 || seam * SEAM_PART > axis->side || side >= axis->extent ||
        side * dense > (cut == 0 ? MAX_SEAMED_ROW : longest_tabled_row(box)))
        return false;
    axis->side = side;
    axis->seam = seam;
    return true;
}

static bool lay_out_source(const fy_box *box, fy_loop_list *list, fy_tiling *tiling, stage *staged)
{
    bool in_row[FY_BOX_MAX_RANK] = {false};
    int64_t row = box->src_unit, origin = 0;
    for (int place = 0; place < box->rank; place++) {
        int i = box->by_src[place];
        int64_t stride = box->axes[i].src_stride, steps = box->axes[i].side - 1;
        in_row[i] = llabs(stride) <= row + MAX_GAP;
        if (in_row[i]) {
            staged->strides[i] = stride;
            row += steps * llabs(stride);
            origin += stride < 0 ? steps * -stride : 0;
        }
    }
    if (row < MIN_SRC_ROW || row > UINT16_MAX)
        return false;

    tiling->src = box->src - (uint64_t)origin;
    tiling->origin = (uint32_t)origin;
    uint64_t bits = tiling->src;
    for (int i = 0; i < box->rank; i++) {
        const fy_box_axis *axis = &box->axes[i];
        bits |= in_row[i] ? start_bits(axis, axis->src_stride) : (uint64_t)axis->src_stride;
    }
    int64_t slack = FY_VECTOR - fy_alignment_of(bits, FY_VECTOR); /* before a row, in its vector */
    tiling->in.row_bytes = (uint32_t)row;
    tiling->in.vectors = fy_divisor_of(fy_divide_up(row + slack, FY_VECTOR));
    tiling->in.rows = fy_nest_open(list);

    /* No swizzle suits vectors that each span several axes, so their rows are spread over banks. */
    bool spread = box->axes[0].side < units_in_vector(box);
    int64_t covered = row;
    for (int i = 0; i < box->rank; i++) {
        const fy_box_axis *axis = &box->axes[i];
        if (in_row[i])
            continue;
        int64_t least = covered + slack; /* so that no two rows share a vector */
        /* Agreeing modulo a whole sector makes the staging faster still. */
        staged->strides[i] = least + ((axis->src_stride - least) & (FY_SECTOR - 1));
        if (spread && staged->strides[i] % FY_SECTOR == 0)
            staged->strides[i] += FY_VECTOR;
        covered += (axis->side - 1) * staged->strides[i];
        fy_nest_add(&tiling->in.rows, list, axis->side, 1, staged->strides[i], axis->src_stride);
    }
    staged->bytes =
        (int64_t)fy_round_up((size_t)(covered + slack + FY_SECTOR - FY_VECTOR), 1 << BANK_BITS);
    return true;
}

static bool lay_out_destination(const fy_box *box, const stage *staged, fy_loop_list *list,
                                fy_tiling *tiling)
{
    int64_t pieces[FY_BOX_MAX_RANK]; /* of each side, what one row holds */
    int64_t row = box->dst_unit;
    uint64_t bits = box->dst;
    bool whole = true; /* the row holds all of each axis so far */
    tiling->units = fy_nest_open(list);
    for (int i = 0; i < box->rank; i++) {
        const fy_box_axis *axis = &box->axes[i];
        int64_t stride = axis->dst_stride,
                room = i == 0 ? axis->side : longest_tabled_row(box) / row;
        bool along = whole && stride == row && room > 0;
        pieces[i] = along ? fy_even_side(axis->side, room, (uint64_t)stride) : 1;
        whole = along && pieces[i] == axis->extent;
        row *= pieces[i];
        bits |= start_bits(axis, stride);
        if (pieces[i] < axis->side)
            bits |= (uint64_t)(stride * pieces[i] | stride * axis->side);
        fy_nest_add(&tiling->units, list, pieces[i], 1, 0, staged->strides[i]);
    }
    if (row < MIN_DST_ROW)
        return false;

    int64_t vector = units_in_vector(box) * box->dst_unit;
    tiling->dst = box->dst;
    tiling->alignment = (uint32_t)fy_alignment_of(bits | (uint64_t)row, FY_SECTOR);
    tiling->out.row_bytes = (uint32_t)row;
    tiling->out.vectors = fy_divisor_of(row / vector);
    tiling->seamed_vectors = fy_divisor_of(row / FY_SECTOR * (FY_SECTOR / vector));

    /* In the source's order, since a warp's rows then lie in different banks. */
    tiling->out.rows = fy_nest_open(list);
    for (int place = 0; place < box->rank; place++) {
        int i = box->by_src[place];
        const fy_box_axis *axis = &box->axes[i];
        fy_nest_add(&tiling->out.rows, list, axis->side, pieces[i], axis->dst_stride,
                    staged->strides[i]);
    }
    return true;
}

/*
 * Neighbouring threads gather from places that are a fixed distance apart. Over eight threads, the
 * three address bits from its lowest set bit on take every value. Those among them that are above
 * the bank bits are folded into the bank bits that would otherwise stay the same.
 */
static void choose_swizzle(const fy_box *box, fy_tiling *tiling)
{
    int64_t distance = tiling->loops[tiling->units.begin].from_stride * units_in_vector(box);
    int lowest = distance ? __builtin_ctzll((uint64_t)distance) : VECTOR_BITS;
    int constant_bits = FY_MAX(FY_MIN(lowest, BANK_BITS) - VECTOR_BITS, 0);
    tiling->swizzle_shift = (uint32_t)(FY_MAX(lowest, BANK_BITS) - VECTOR_BITS);
    tiling->swizzle_mask = ((1U << constant_bits) - 1) << VECTOR_BITS;
}

int64_t fy_tile_box(fy_box *box, fy_tiling *tiling)
{
    fy_loop_list list = {tiling->loops, 0};
    stage staged = {0};
    bool seamed = add_seam(box);
    if (!fy_nest_boxes(box, &list, &tiling->tiles) ||
        !lay_out_source(box, &list, tiling, &staged) ||
        !lay_out_destination(box, &staged, &list, tiling))
        return 0;
    tiling->seamed_tiles = seamed ? tiling->loops[tiling->tiles.begin].turns : fy_divisor_of(1);
    find_source_span(box, tiling);
    choose_swizzle(box, tiling);

    int64_t end = staged.bytes;
    tiling->in.table = (uint32_t)end;
    end += tiling->in.rows.turns * (int64_t)sizeof(fy_tile_row);
    tiling->out.table = (uint32_t)end;
    end += tiling->out.rows.turns * (int64_t)sizeof(fy_tile_row);
    tiling->table = 0;
    if (tiling->units.end - tiling->units.begin > 1) {
        int64_t lines = 2 * units_in_vector(box) - 1;
        tiling->table = (uint32_t)end;
        end += lines * FY_TILE_TABLE_PITCH * (int64_t)sizeof(uint16_t);
    }
    return end;
}
