/* Casts on the host. A batch is widened and then narrowed, which takes a loop for each type in
 * place of one for each pair. */
#include "layout/loops/loops.h"

#include "base/arithmetic.h"
#include "layout/dtype/convert.h"
#include "layout/loops/tiles.h"

#define SPECIALISED static inline __attribute__((always_inline))

/* clang-format off */
#define EACH_WHOLE_SCALAR(X)                                                           \
    X(FY_BOOL) X(FY_INT8) X(FY_INT16) X(FY_INT32) X(FY_INT64) X(FY_UINT8) X(FY_UINT16) \
    X(FY_UINT32) X(FY_UINT64)

#define EACH_SCALAR(X)                                                                 \
    EACH_WHOLE_SCALAR(X) X(FY_FLOAT16) X(FY_BFLOAT16) X(FY_FLOAT32) X(FY_FLOAT64)      \
    X(FY_COMPLEX64) X(FY_COMPLEX128)

#define EACH_COMMON_SCALAR(X) X(FY_INT64) X(FY_FLOAT32) X(FY_FLOAT64)
/* clang-format on */

enum {
    BATCH = 128
};

typedef struct cast {
    fy_scalar dst_type, src_type;
} cast;

static void widen(fy_wide *batch, int64_t count, const char *src, int64_t stride, fy_scalar type)
{
    switch (type) {
#define WIDEN(each)                                            \
    case each:                                                 \
        for (int64_t i = 0; i < count; i++)                    \
            batch[i] = fy_scalar_load(src + i * stride, each); \
        break;
        EACH_SCALAR(WIDEN)
    default:
        __builtin_unreachable();
    }
}

SPECIALISED void narrow(char *dst, int64_t stride, fy_scalar type, const fy_wide *batch,
                        int64_t count, fy_wide_kind kind)
{
    switch (type) {
#define NARROW(each)                                                 \
    case each:                                                       \
        for (int64_t i = 0; i < count; i++)                          \
            fy_scalar_store(dst + i * stride, each, batch[i], kind); \
        break;
        EACH_SCALAR(NARROW)
    default:
        __builtin_unreachable();
    }
}

/* A loop of fixed length is one that every compiler vectorises. */
SPECIALISED void convert_batch(void *restrict dst, fy_scalar dst_type, const void *restrict src,
                               fy_scalar src_type)
{
    const int64_t dst_size = fy_scalar_size(dst_type), src_size = fy_scalar_size(src_type);
    for (int64_t i = 0; i < BATCH; i++)
        fy_convert((char *)dst + i * dst_size, dst_type, (const char *)src + i * src_size,
                   src_type);
}

SPECIALISED bool convert_directly_to(char *restrict dst, fy_scalar dst_type,
                                     const char *restrict src, fy_scalar src_type)
{
    switch (src_type) {
#define FROM(each)                               \
    case each:                                   \
        convert_batch(dst, dst_type, src, each); \
        return true;
        EACH_COMMON_SCALAR(FROM)
    default:
        return false;
    }
}

/* Casts a dense batch between the commonest types. False for any others. */
static bool convert_directly(char *restrict dst, const char *restrict src, const cast *self)
{
    switch (self->dst_type) {
#define TO(each) \
    case each:   \
        return convert_directly_to(dst, each, src, self->src_type);
        EACH_COMMON_SCALAR(TO)
    default:
        return false;
    }
}

/* False if a float is 2^31 or more in size, or NaN. Its top bits tell, and raise no exception. */
SPECIALISED bool truncate_batch(int32_t *restrict batch, const char *restrict src, fy_scalar type)
{
    const bool single = type == FY_FLOAT32;
    const int64_t size = fy_scalar_size(type);
    uint32_t beyond = 0;
    for (int64_t i = 0; i < BATCH; i++) {
        uint64_t bits = fy_scalar_load(src + i * size, single ? FY_UINT32 : FY_UINT64).integer;
        uint32_t top = (uint32_t)(single ? bits : bits >> 32) & INT32_MAX;
        beyond |= top >= (single ? (127U + 31) << 23 : (1023U + 31) << 20);
    }
    if (beyond)
        return false;
    for (int64_t i = 0; i < BATCH; i++)
        batch[i] = (int32_t)fy_scalar_load(src + i * size, type).real;
    return true;
}

static bool is_integer(fy_scalar type)
{
    return type != FY_BOOL && fy_scalar_wide_kind(type) != FY_WIDE_FLOAT;
}

/* False if the cast needs more of the values than 32-bit integers keep. */
static bool load_int32(int32_t *restrict batch, const char *restrict src, const cast *self)
{
    bool drops_fraction = is_integer(self->dst_type);
    if (self->src_type == FY_FLOAT32)
        return drops_fraction && truncate_batch(batch, src, FY_FLOAT32);
    if (self->src_type == FY_FLOAT64)
        return drops_fraction && truncate_batch(batch, src, FY_FLOAT64);

    bool wraps = is_integer(self->dst_type) && fy_scalar_size(self->dst_type) <= 4;
    if (!wraps && fy_scalar_size(self->src_type) >= 4 && self->src_type != FY_INT32)
        return false;
    switch (self->src_type) {
#define LOAD(each)                                 \
    case each:                                     \
        convert_batch(batch, FY_INT32, src, each); \
        return true;
        EACH_WHOLE_SCALAR(LOAD)
    default:
        return false;
    }
}

/* Vector units convert between floats and 32-bit integers, but no other integers. */
static bool convert_through_int32(char *restrict dst, const char *restrict src, const cast *self)
{
    int32_t batch[BATCH];
    if (!load_int32(batch, src, self))
        return false;
    switch (self->dst_type) {
#define STORE(each)                                \
    case each:                                     \
        convert_batch(dst, each, batch, FY_INT32); \
        return true;
        EACH_SCALAR(STORE)
    default:
        __builtin_unreachable();
    }
}

static void convert_any(char *dst, const char *src, fy_axis axis, const cast *self)
{
    const fy_wide_kind kind = fy_scalar_wide_kind(self->src_type);
    fy_wide batch[BATCH];
    widen(batch, axis.extent, src, axis.src_stride, self->src_type);
    if (kind == FY_WIDE_FLOAT)
        narrow(dst, axis.dst_stride, self->dst_type, batch, axis.extent, FY_WIDE_FLOAT);
    else if (kind == FY_WIDE_SIGNED)
        narrow(dst, axis.dst_stride, self->dst_type, batch, axis.extent, FY_WIDE_SIGNED);
    else
        narrow(dst, axis.dst_stride, self->dst_type, batch, axis.extent, FY_WIDE_UNSIGNED);
}

static void convert_row(char *dst, const char *src, fy_axis axis, const cast *self)
{
    bool dense = axis.dst_stride == fy_scalar_size(self->dst_type) &&
                 axis.src_stride == fy_scalar_size(self->src_type);
    for (int64_t done = 0; done < axis.extent; done += BATCH) {
        fy_axis part = axis;
        part.extent = FY_MIN(BATCH, axis.extent - done);
        char *to = dst + done * axis.dst_stride;
        const char *from = src + done * axis.src_stride;
        if (!dense || part.extent < BATCH ||
            !(convert_through_int32(to, from, self) || convert_directly(to, from, self)))
            convert_any(to, from, part, self);
    }
}

static void convert_tile(const fy_tile *given, const void *argument)
{
    const fy_tile tile = fy_tile_lengthwise(given);
    for (int64_t row = 0; row < tile.rows.extent; row++)
        convert_row(tile.dst + row * tile.rows.dst_stride, tile.src + row * tile.rows.src_stride,
                    tile.columns, argument);
}

void fy_loop_convert(void *dst, fy_scalar dst_type, const void *src, fy_scalar src_type,
                     const fy_plan *plan)
{
    cast self = {dst_type, src_type};
    fy_visit_tiles(dst, src, plan, &(fy_visitor){convert_tile, &self, plan->run, false});
}
