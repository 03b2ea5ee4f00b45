/* What compiled code asks of the library: above all, the accesses that gain little from vectors. */
#include <string.h>

#include "ptx/run/compiled.h"

#define INLINE static inline __attribute__((always_inline))

/* Where a site's accesses may start. */
typedef struct range {
    uint64_t base;
    uint64_t limit; /* of the offsets from `base` */
    unsigned char *bytes;
    size_t lane_stride;
} range;

INLINE range range_of(const fy_ptx_view *view, unsigned size, size_t lane_stride)
{
    return (range){view->base, view->size >= size ? view->size - size + 1 : 0, view->bytes,
                   lane_stride};
}

/* The grid's workspace is left to the interpreter, which watches it for a barrier that is stuck. */
static range look_up(fy_ptx_context *context, uint32_t number, uint64_t address)
{
    const fy_ptx_site *site = &context->sites[number];
    const fy_ptx_area area = fy_ptx_open_area(context->owner, site->space, address);
    const fy_ptx_view view = {area.region.base, area.region.size, area.region.bytes};
    if ((site->writes && !area.region.writable) || view.base == FY_PTX_WORKSPACE)
        return (range){0};
    /* Allocations and the kernel's parameters are the same for every warp. */
    if (!area.name || !area.region.writable)
        context->views[number] = view;
    return range_of(&view, site->size, area.lane_stride);
}

INLINE range range_around(fy_ptx_context *context, uint32_t number, uint64_t address)
{
    const fy_ptx_site *site = &context->sites[number];
    const fy_ptx_warp *warp = context->owner;
    /* Debug builds and calls use local memory all the time. */
    const uint64_t window = site->space == FY_PTX_GENERIC ? FY_PTX_LOCAL_WINDOW : 0;
    if ((window || fy_ptx_window(site->space) == FY_PTX_LOCAL_WINDOW) &&
        address - window < warp->frame->local_end)
        return range_of(&(fy_ptx_view){window, warp->frame->local_end, warp->local}, site->size,
                        warp->local_stride);
    const fy_ptx_view *view =
        site->space == FY_PTX_SHARED ? &context->shared : &context->views[number];
    return address - view->base < view->size ? range_of(view, site->size, 0)
                                             : look_up(context, number, address);
}

INLINE bool holds(const range *self, uint64_t address, unsigned size)
{
    return __builtin_expect(address - self->base < self->limit && !(address & (size - 1)), true);
}

static unsigned char *locate_one(fy_ptx_context *context, uint32_t number, uint64_t address)
{
    const range found = range_around(context, number, address);
    return holds(&found, address, context->sites[number].size) && !found.lane_stride
               ? found.bytes + (address - found.base)
               : NULL;
}

static bool locate_each(fy_ptx_context *context, uint32_t number, unsigned char **cells,
                        const uint64_t *addresses)
{
    const fy_ptx_site site = context->sites[number];
    range found = {0};
    FY_PTX_EACH_LANE (lane, context->mask) {
        const uint64_t address = (addresses[lane] + site.offset) & site.address_mask;
        if (!holds(&found, address, site.size)) {
            found = range_around(context, number, address);
            if (!holds(&found, address, site.size))
                return false;
        }
        cells[lane] = found.bytes + (address - found.base) + lane * found.lane_stride;
    }
    return true;
}

/* Kernels may race, as they may on a GPU, so ThreadSanitizer is not to watch these copies. */
#define UNWATCHED __attribute__((no_sanitize("thread")))

UNWATCHED INLINE void transfer(unsigned char *cell, unsigned char *value, unsigned size,
                               bool writes)
{
    __builtin_memcpy(writes ? cell : value, writes ? value : cell, size);
}

/* Calls `function` with a constant size and direction as its last arguments. */
#define SPECIALISED(site, function, ...)                            \
    switch ((site)->size * 2 + (site)->writes) {                    \
    case 2:                                                         \
        return function(__VA_ARGS__, 1, false);                     \
    case 3:                                                         \
        return function(__VA_ARGS__, 1, true);                      \
    case 4:                                                         \
        return function(__VA_ARGS__, 2, false);                     \
    case 5:                                                         \
        return function(__VA_ARGS__, 2, true);                      \
    case 8:                                                         \
        return function(__VA_ARGS__, 4, false);                     \
    case 9:                                                         \
        return function(__VA_ARGS__, 4, true);                      \
    case 16:                                                        \
        return function(__VA_ARGS__, 8, false);                     \
    case 17:                                                        \
        return function(__VA_ARGS__, 8, true);                      \
    case 32:                                                        \
        return function(__VA_ARGS__, 16, false);                    \
    case 33:                                                        \
        return function(__VA_ARGS__, 16, true);                     \
    default:                                                        \
        return function(__VA_ARGS__, (site)->size, (site)->writes); \
    }

UNWATCHED INLINE bool transfer_each(fy_ptx_context *context, uint32_t number, unsigned char *values,
                                    const uint64_t *addresses, unsigned size, bool writes)
{
    const fy_ptx_site *site = &context->sites[number];
    const uint32_t mask = context->mask;
    uint32_t rest = mask;
    if (!writes) {
        /* A load needs no second pass while its lanes stay in one allocation. */
        const uint64_t offset = site->offset;
        const uint64_t width = site->address_mask;
        const range found =
            range_around(context, number, (addresses[fy_ptx_first_lane(mask)] + offset) & width);
        for (; rest && !found.lane_stride; rest &= rest - 1) {
            const size_t lane = fy_ptx_first_lane(rest);
            const uint64_t address = (addresses[lane] + offset) & width;
            if (!holds(&found, address, size))
                break;
            transfer(found.bytes + (address - found.base), values + lane * size, size, false);
        }
    }
    unsigned char *cells[FY_PTX_LANES];
    if (rest && !locate_each(context, number, cells, addresses))
        return false;
    FY_PTX_EACH_LANE (lane, rest)
        transfer(cells[lane], values + lane * size, size, writes);
    return true;
}

UNWATCHED static bool access_each(fy_ptx_context *context, uint32_t number, void *values,
                                  const uint64_t *addresses)
{
    SPECIALISED(&context->sites[number], transfer_each, context, number, values, addresses);
}

/* `host` is a ramp of the host's addresses. */
UNWATCHED INLINE bool transfer_ramp(const fy_ptx_context *context, unsigned char *values,
                                    fy_ptx_ramp host, unsigned size, bool writes)
{
    const unsigned width = context->row_width;
    // NOLINTBEGIN(performance-no-int-to-ptr): the first lane's may be outside, if it is not running
    if (context->mask != UINT32_MAX && width == FY_PTX_LANES) {
        FY_PTX_EACH_LANE (lane, context->mask)
            transfer((unsigned char *)(uintptr_t)(host.base + lane * host.across),
                     values + lane * size, size, writes);
        return true;
    }
    if (context->mask != UINT32_MAX || width < 4) {
        FY_PTX_EACH_LANE (lane, context->mask)
            transfer((unsigned char *)(uintptr_t)fy_ptx_ramp_at(host, width, lane),
                     values + lane * size, size, writes);
        return true;
    }
    for (const unsigned char *end = values + FY_PTX_LANES * size; values < end;
         host.base += host.down)
        for (uint64_t column = 0, at = host.base; column < width; column += 4)
#pragma GCC unroll 4
            for (unsigned i = 0; i < 4; i++, at += host.across, values += size)
                transfer((unsigned char *)(uintptr_t)at, values, size, writes);
    // NOLINTEND(performance-no-int-to-ptr)
    return true;
}

/* The least and the greatest address of the running lanes, or of more. */
static bool find_ends(const fy_ptx_context *context, fy_ptx_ramp ramp, uint64_t ends[2])
{
    int64_t least;
    int64_t greatest;
    if (!fy_ptx_ramp_extent(ramp, context->row_width, &least, &greatest))
        return false;
    if (context->mask != UINT32_MAX && context->row_width == FY_PTX_LANES) {
        const int64_t first = (int64_t)ramp.across * fy_ptx_first_lane(context->mask);
        const int64_t last = (int64_t)ramp.across * (31 - __builtin_clz(context->mask));
        least = FY_MIN(first, last);
        greatest = FY_MAX(first, last);
    }
    ends[0] = ramp.base + (uint64_t)least;
    ends[1] = ramp.base + (uint64_t)greatest;
    return true;
}

UNWATCHED static bool access_ramp(fy_ptx_context *context, uint32_t number, void *values,
                                  uint64_t base, uint64_t across, uint64_t down)
{
    const fy_ptx_site *site = &context->sites[number];
    const unsigned width = context->row_width;
    const fy_ptx_ramp ramp = {base, across, down};
    const range found = range_around(context, number,
                                     fy_ptx_ramp_at(ramp, width, fy_ptx_first_lane(context->mask)) &
                                         site->address_mask);
    uint64_t ends[2];
    if (find_ends(context, ramp, ends) && holds(&found, ends[0], site->size) &&
        holds(&found, ends[1], site->size) && !((across | down) & (site->size - 1)) &&
        ends[1] <= site->address_mask) {
        const fy_ptx_ramp host = {(uintptr_t)found.bytes + (base - found.base),
                                  across + found.lane_stride, down + found.lane_stride * width};
        SPECIALISED(site, transfer_ramp, context, values, host);
    }
    uint64_t addresses[FY_PTX_LANES];
    FY_PTX_EACH_LANE (lane, context->mask)
        addresses[lane] = fy_ptx_ramp_at(ramp, width, lane) - site->offset;
    return access_each(context, number, values, addresses);
}

static int find_lead(const fy_ptx_context *context, unsigned bits, uint64_t base, uint64_t across,
                     uint64_t down)
{
    const unsigned lead = fy_ptx_first_lane(context->mask);
    const fy_ptx_ramp ramp = {base, across, down};
    const uint64_t first = fy_ptx_ramp_at(ramp, context->row_width, lead);
    int64_t least;
    int64_t greatest;
    if (!fy_ptx_ramp_extent(ramp, context->row_width, &least, &greatest))
        return -1;
    FY_PTX_EACH_LANE (lane, context->mask)
        if ((fy_ptx_ramp_at(ramp, context->row_width, lane) ^ first) >> bits)
            return -1;
    return (int)lead;
}

const fy_ptx_services fy_ptx_library_services = {
    .access_ramp = access_ramp,
    .access_each = access_each,
    .locate_each = locate_each,
    .locate_one = locate_one,
    .find_lead = find_lead,
    .round_toward = fy_ptx_round_toward,
};
