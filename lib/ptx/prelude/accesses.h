/* What translated code calls to reach memory. */
#ifndef FY_PTX_ACCESSES_H
#define FY_PTX_ACCESSES_H

#include "ptx/meanings/atomic.h"
#include "ptx/prelude/lanes.h"

/* A guard may have narrowed the context's mask for the access. */
#define OR_REFUSE(access, instruction)     \
    if (UNLIKELY(!(access))) {             \
        c->mask = mask;                    \
        STOP(instruction, FY_PTX_REFUSED); \
    } else

static inline bool is_within(const fy_ptx_view *view, uint64_t address, uint64_t length,
                             unsigned alignment)
{
    const uint64_t offset = address - view->base;
    return LIKELY(offset < view->size) && LIKELY(offset + length <= view->size) &&
           LIKELY(!(address & (alignment - 1)));
}

static inline unsigned char *host_address(const fy_ptx_view *view, uint64_t address)
{
    return view->bytes + (address - view->base);
}

/* The next warps are likely to go on where this one ends.
 * The processor cannot look that far ahead. */
static inline void fetch_ahead(const void *cells, size_t length)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i += 64)
        __builtin_prefetch((const char *)cells + 8 * length + i);
}

static inline unsigned char *dense_cells(const fy_ptx_context *context, const fy_ptx_view *view,
                                         uint64_t address, unsigned size)
{
    unsigned char *cells = host_address(view, address);
    if (view != &context->shared)
        fetch_ahead(cells, FY_PTX_LANES * size);
    return cells;
}

static inline unsigned char *locate_one(fy_ptx_context *context, const fy_ptx_view *view,
                                        uint32_t site, unsigned size, uint64_t address)
{
    return is_within(view, address, size, size)
               ? host_address(view, address)
               : context->services.locate_one(context, site, address);
}

/* Whether the lanes' cells lie one after another. */
static inline bool is_dense(unsigned size, uint64_t across, uint64_t down)
{
    return (FY_PTX_ROW_WIDTH == 1 || across == size) &&
           (FY_PTX_ROW_WIDTH == FY_PTX_LANES || down == FY_PTX_ROW_WIDTH * size);
}

typedef unsigned char loose_vector __attribute__((vector_size(VECTOR_BYTES), aligned(1)));

/* In whole vectors, since a vector that is loaded just after smaller stores must wait for them. */
static inline void copy_cells(void *to, const void *from, size_t size)
{
    if (size < VECTOR_BYTES)
        memcpy(to, from, size);
#pragma GCC unroll 8
    for (size_t i = 0; i < size / VECTOR_BYTES; i++)
        ((loose_vector *)to)[i] = ((const loose_vector *)from)[i];
}

enum {
    ROWS = FY_PTX_LANES / FY_PTX_ROW_WIDTH
};

/* The block after next is likely to use the same row of the array. */
static inline void fetch_row_ahead(const unsigned char *cells, size_t length)
{
    __builtin_prefetch(cells + 2 * FY_MAX(length, 64));
}

/* Whether rows of `length` bytes, which start `down` bytes apart, are all in the view. */
static inline bool are_rows_within(const fy_ptx_view *view, uint64_t base, uint64_t down,
                                   uint64_t length, unsigned size)
{
    return !(down & ~(uint64_t)(UINT32_MAX - size + 1)) &&
           is_within(view, base, down * (ROWS - 1) + length, size);
}

/*
 * For cells of one size, the accesses that are worth a compiler's vectors: each row is dense, or
 * reads one cell. The lanes that are not running may be read for too, but only within the view. A
 * tile in shared memory is read so often that load_tile_rows() is worth its place inline.
 */
#define DEFINE_ACCESSES(size, type)                                                               \
    static inline bool load_tile_rows##size(fy_ptx_context *context, uint32_t site, void *values, \
                                            uint64_t base, uint64_t across, uint64_t down,        \
                                            const fy_ptx_view *view)                              \
    {                                                                                             \
        typedef type row __attribute__((vector_size(FY_PTX_ROW_WIDTH * size)));                   \
        unsigned char *from = host_address(view, base);                                           \
        if (LIKELY(across == size && are_rows_within(view, base, down, sizeof(row), size)))       \
            for (size_t i = 0; i < ROWS; i++)                                                     \
                copy_cells((row *)values + i, from + i * down, sizeof(row));                      \
        else if (LIKELY(across == 0 && are_rows_within(view, base, down, size, size)))            \
            for (size_t i = 0; i < ROWS; i++)                                                     \
                ((row *)values)[i] = (row){0} + *(const type *)(from + i * down);                 \
        else                                                                                      \
            return context->services.access_ramp(context, site, values, base, across, down);      \
        return true;                                                                              \
    }                                                                                             \
    APART bool load_rows##size(fy_ptx_context *context, uint32_t site, void *values,              \
                               uint64_t base, uint64_t across, uint64_t down,                     \
                               const fy_ptx_view *view)                                           \
    {                                                                                             \
        for (size_t i = 0; i < ROWS; i++)                                                         \
            fetch_row_ahead(host_address(view, base + i * down), FY_PTX_ROW_WIDTH *size);         \
        return load_tile_rows##size(context, site, values, base, across, down, view);             \
    }                                                                                             \
    APART bool store_rows##size(fy_ptx_context *context, uint32_t site, void *values,             \
                                uint64_t base, uint64_t across, uint64_t down,                    \
                                const fy_ptx_view *view)                                          \
    {                                                                                             \
        const size_t length = FY_PTX_ROW_WIDTH * size;                                            \
        if (context->mask != UINT32_MAX || across != size ||                                      \
            !are_rows_within(view, base, down, length, size))                                     \
            return context->services.access_ramp(context, site, values, base, across, down);      \
        unsigned char *to = host_address(view, base);                                             \
        for (size_t i = 0; i < ROWS; i++) {                                                       \
            fetch_row_ahead(to + i * down, length);                                               \
            copy_cells(to + i * down, (unsigned char *)values + i * length, length);              \
        }                                                                                         \
        return true;                                                                              \
    }

enum {
    FEW_LANES = 6
};

/* Where each lane's cell is in the view; false if one is not. A lane that is not running gets that
 * of the first lane that is. */
static inline bool find_offsets(uint32_t mask, const uint64_t *addresses, uint64_t offset,
                                const fy_ptx_view *view, unsigned size, uint64_t *out)
{
    const uint64_t shift = offset - view->base;
    const uint64_t last = view->size - size;
    const uint64_t first = addresses[fy_ptx_first_lane(mask)];
    uint64_t signs = last;
    uint64_t low_bits = 0;
    ALL_LANES (lane) {
        const uint64_t address = blend64(mask, lane, addresses[lane], first);
        out[lane] = address + shift;
        signs |= out[lane] | (last - out[lane]);
        low_bits |= address + offset;
    }
    return !(signs >> 63) && !(low_bits & (size - 1));
}

APART bool locate_in_view(fy_ptx_context *context, uint32_t site, unsigned char **cells,
                          const uint64_t *addresses, const fy_ptx_view *view)
{
    const fy_ptx_site *facts = &context->sites[site];
    LANES_OF(uint64_t, offsets, 1);
    if (__builtin_popcount(context->mask) <= FEW_LANES ||
        !find_offsets(context->mask, addresses, facts->offset, view, facts->size, offsets))
        return context->services.locate_each(context, site, cells, addresses);
    unsigned char *const bytes = view->bytes;
    ALL_LANES (lane)
        cells[lane] = bytes + offsets[lane];
    return true;
}

/* The cells of all lanes, if they happen to lie one after another in the view; or NULL. An index
 * that has been through a loop with an uneven count, as a grid-stride loop's has, is no ramp. */
static inline unsigned char *find_dense(const fy_ptx_context *context, const uint64_t *addresses,
                                        uint64_t offset, const fy_ptx_view *view, unsigned size)
{
    const uint64_t first = addresses[0];
    if (addresses[FY_PTX_LANES - 1] - first != (FY_PTX_LANES - 1) * size ||
        context->mask != UINT32_MAX || !is_within(view, first + offset, FY_PTX_LANES * size, size))
        return NULL;
    uint64_t differing = 0;
    ALL_LANES (lane)
        differing |= addresses[lane] ^ (first + lane * size);
    return differing ? NULL : dense_cells(context, view, first + offset, size);
}

/* A load or a store whose lanes each have an address of their own. The checks are in vectors. */
static inline bool move_each(fy_ptx_context *context, uint32_t site, unsigned char *values,
                             const uint64_t *addresses, uint64_t offset, const fy_ptx_view *view,
                             unsigned size, bool writes)
{
    const uint32_t mask = context->mask;
    unsigned char *const dense = find_dense(context, addresses, offset, view, size);
    if (dense) {
        copy_cells(writes ? dense : values, writes ? values : dense, FY_PTX_LANES * size);
        return true;
    }
    LANES_OF(uint64_t, offsets, 1);
    if (__builtin_popcount(mask) <= FEW_LANES ||
        !find_offsets(mask, addresses, offset, view, size, offsets))
        return context->services.access_each(context, site, values, addresses);
    unsigned char *const bytes = view->bytes;
    if (writes) {
        FY_PTX_EACH_LANE (lane, mask)
            memcpy(bytes + offsets[lane], values + lane * size, size);
        return true;
    }
#pragma GCC unroll 8
    for (size_t lane = 0; lane < FY_PTX_LANES; lane++)
        memcpy(values + lane * size, bytes + offsets[lane], size);
    return true;
}

#define DEFINE_MOVE(name, size, writes)                                                        \
    APART bool name##size(fy_ptx_context *context, uint32_t site, void *values,                \
                          const uint64_t *addresses, uint64_t offset, const fy_ptx_view *view) \
    {                                                                                          \
        return move_each(context, site, values, addresses, offset, view, size, writes);        \
    }
#define DEFINE_MOVES(size) DEFINE_MOVE(gather, size, false) DEFINE_MOVE(scatter, size, true)

DEFINE_MOVES(1)
DEFINE_MOVES(2)
DEFINE_MOVES(4)
DEFINE_MOVES(8)
DEFINE_MOVES(16)
DEFINE_ACCESSES(1, uint8_t)
DEFINE_ACCESSES(2, uint16_t)
DEFINE_ACCESSES(4, uint32_t)
DEFINE_ACCESSES(8, uint64_t)

static inline bool is_in_shared(const fy_ptx_context *context, const fy_ptx_form *form,
                                const void *cell)
{
    return form->space == FY_PTX_SHARED ||
           (form->space == FY_PTX_GENERIC &&
            (uintptr_t)cell - (uintptr_t)context->shared.bytes < context->shared.size);
}

/* Atomics. Both tell whether any lane has changed its cell. Where all lanes have the same one, they
 * take their turns in a register, and memory is changed once. */
#define DEFINE_UPDATES(bits)                                                                      \
    static inline bool update_cells##bits(                                                        \
        const fy_ptx_context *context, const fy_ptx_form *form, unsigned char **cells,            \
        const uint##bits##_t *values, const uint##bits##_t *replacements, uint##bits##_t *olds)   \
    {                                                                                             \
        bool changed = false;                                                                     \
        FY_PTX_EACH_LANE (lane, context->mask) {                                                  \
            const bool in_shared = is_in_shared(context, form, cells[lane]);                      \
            const uint64_t value = values[lane], replacement = replacements[lane];                \
            const uint64_t old = fy_ptx_update(form, in_shared, cells[lane], value, replacement); \
            changed |= fy_ptx_updated(form, in_shared, old, value, replacement) != old;           \
            if (olds)                                                                             \
                olds[lane] = old;                                                                 \
        }                                                                                         \
        return changed;                                                                           \
    }                                                                                             \
    static inline bool update_one_cell##bits(                                                     \
        const fy_ptx_context *context, const fy_ptx_form *form, void *cell,                       \
        const uint##bits##_t *values, const uint##bits##_t *replacements, uint##bits##_t *olds)   \
    {                                                                                             \
        const unsigned size = fy_ptx_width(&form->type) / 8;                                      \
        const bool in_shared = is_in_shared(context, form, cell);                                 \
        for (uint64_t first = fy_ptx_load_bytes(cell, size, false);;) {                           \
            uint64_t last = first;                                                                \
            bool changed = false;                                                                 \
            FY_PTX_EACH_LANE (lane, context->mask) {                                              \
                const uint64_t old = last;                                                        \
                if (olds)                                                                         \
                    olds[lane] = old;                                                             \
                last = fy_ptx_updated(form, in_shared, last, values[lane], replacements[lane]);   \
                changed |= last != old;                                                           \
            }                                                                                     \
            if (fy_ptx_exchange(cell, size, &first, last))                                        \
                return changed;                                                                   \
        }                                                                                         \
    }

DEFINE_UPDATES(32)
DEFINE_UPDATES(64)

#endif
