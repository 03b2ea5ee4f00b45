/* Casts on the host. A batch is widened and then narrowed, which takes a loop for each type in
 * place of one for each pair. */
#include "layout/loops.h"

#include "base/arithmetic.h"
#include "layout/convert.h"
#include "layout/walk.h"

#define SPECIALISED static inline __attribute__((always_inline))

/* clang-format off */
#define EACH_SCALAR(X)                                                                 \
    X(FY_BOOL) X(FY_INT8) X(FY_INT16) X(FY_INT32) X(FY_INT64) X(FY_UINT8) X(FY_UINT16) \
    X(FY_UINT32) X(FY_UINT64) X(FY_FLOAT16) X(FY_BFLOAT16) X(FY_FLOAT32) X(FY_FLOAT64) \
    X(FY_COMPLEX64) X(FY_COMPLEX128)

#define EACH_COMMON_SCALAR(X) X(FY_UINT8) X(FY_INT32) X(FY_INT64) X(FY_FLOAT32) X(FY_FLOAT64)
/* clang-format on */

enum {
    BATCH = 128,
    GROUP = 16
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
SPECIALISED void convert_groups(char *restrict dst, fy_scalar dst_type, const char *restrict src,
                                fy_scalar src_type, int64_t count)
{
    const int64_t dst_size = fy_scalar_size(dst_type), src_size = fy_scalar_size(src_type);
    for (int64_t group = 0; group < count; group += GROUP)
        for (int64_t i = 0; i < GROUP; i++)
            fy_convert(dst + (group + i) * dst_size, dst_type, src + (group + i) * src_size,
                       src_type);
}

SPECIALISED bool convert_groups_to(char *restrict dst, fy_scalar dst_type, const char *restrict src,
                                   fy_scalar src_type, int64_t count)
{
    switch (src_type) {
#define FROM(each)                                       \
    case each:                                           \
        convert_groups(dst, dst_type, src, each, count); \
        return true;
        EACH_COMMON_SCALAR(FROM)
    default:
        return false;
    }
}

/* Casts whole groups of dense items between the commonest types. False for any others. */
static bool convert_dense(char *restrict dst, const char *restrict src, int64_t count,
                          const cast *self)
{
    switch (self->dst_type) {
#define TO(each) \
    case each:   \
        return convert_groups_to(dst, each, src, self->src_type, count);
        EACH_COMMON_SCALAR(TO)
    default:
        return false;
    }
}

static void convert_row(char *dst, const char *src, fy_axis axis, const cast *self)
{
    const fy_wide_kind kind = fy_scalar_wide_kind(self->src_type);
    int64_t done = axis.extent / GROUP * GROUP;
    if (axis.dst_stride != fy_scalar_size(self->dst_type) ||
        axis.src_stride != fy_scalar_size(self->src_type) || !convert_dense(dst, src, done, self))
        done = 0;
    fy_wide batch[BATCH];
    for (; done < axis.extent; done += BATCH) {
        int64_t count = FY_MIN(BATCH, axis.extent - done);
        char *place = dst + done * axis.dst_stride;
        widen(batch, count, src + done * axis.src_stride, axis.src_stride, self->src_type);
        if (kind == FY_WIDE_FLOAT)
            narrow(place, axis.dst_stride, self->dst_type, batch, count, FY_WIDE_FLOAT);
        else if (kind == FY_WIDE_SIGNED)
            narrow(place, axis.dst_stride, self->dst_type, batch, count, FY_WIDE_SIGNED);
        else
            narrow(place, axis.dst_stride, self->dst_type, batch, count, FY_WIDE_UNSIGNED);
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
    fy_walk(dst, src, plan, &(fy_visitor){convert_tile, &self, plan->run, false});
}
