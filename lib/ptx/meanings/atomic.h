/* Reading, writing and updating one cell of memory. */
#ifndef FY_PTX_MEANINGS_ATOMIC_H
#define FY_PTX_MEANINGS_ATOMIC_H

#include "ptx/meanings/formats.h"

/* Other workers may race with any access, so all are atomic. */
static inline uint64_t fy_ptx_load_bytes(const void *bytes, unsigned size, bool ordered)
{
#define FY_PTX_LOAD(type)                                             \
    (ordered ? __atomic_load_n((const type *)bytes, __ATOMIC_SEQ_CST) \
             : __atomic_load_n((const type *)bytes, __ATOMIC_RELAXED))
    switch (size) {
    case 1:
        return FY_PTX_LOAD(uint8_t);
    case 2:
        return FY_PTX_LOAD(uint16_t);
    case 4:
        return FY_PTX_LOAD(uint32_t);
    default:
        return FY_PTX_LOAD(uint64_t);
    }
#undef FY_PTX_LOAD
}

static inline void fy_ptx_store_bytes(void *bytes, unsigned size, uint64_t value, bool ordered)
{
#define FY_PTX_STORE(type)                                                    \
    (ordered ? __atomic_store_n((type *)bytes, (type)value, __ATOMIC_SEQ_CST) \
             : __atomic_store_n((type *)bytes, (type)value, __ATOMIC_RELAXED))
    if (size == 4)
        FY_PTX_STORE(uint32_t);
    else if (size == 8)
        FY_PTX_STORE(uint64_t);
    else if (size == 2)
        FY_PTX_STORE(uint16_t);
    else
        FY_PTX_STORE(uint8_t);
#undef FY_PTX_STORE
}

/* The GPU adds to shared memory with its ordinary instructions. Global memory has adders of its
 * own, which flush subnormal singles and pass on a double's NaN untouched. */
static inline uint64_t global_float_sum(const fy_ptx_form *form, uint64_t old, uint64_t value)
{
    const fy_ptx_type *type = &form->type;
    if (type->bits == 32)
        return fy_ptx_flush(
            fy_ptx_combine(form, fy_ptx_flush(old, type), fy_ptx_flush(value, type)), type);
    if (fy_ptx_is_nan(value, type))
        return value;
    return fy_ptx_is_nan(old, type) ? old : fy_ptx_combine(form, old, value);
}

/* The cell's new value. `replacement` is that of a compare-and-swap. */
static inline uint64_t fy_ptx_updated(const fy_ptx_form *form, bool in_shared, uint64_t old,
                                      uint64_t value, uint64_t replacement)
{
    const fy_ptx_type *type = &form->type;
    const uint64_t mask = UINT64_MAX >> (64 - fy_ptx_width(type));
    if (form->operation == FY_PTX_CAS)
        return old == (value & mask) ? replacement & mask : old;
    if (type->kind == FY_PTX_FLOAT && type->bits >= 32 && !in_shared)
        return global_float_sum(form, old, value) & mask;
    return fy_ptx_combine(form, old, value) & mask;
}

/* On failure, `*expected` becomes what is there. */
static inline bool fy_ptx_exchange(void *bytes, unsigned size, uint64_t *expected, uint64_t desired)
{
    uint64_t seen;
    if (size == 2)
        seen =
            __sync_val_compare_and_swap((uint16_t *)bytes, (uint16_t)*expected, (uint16_t)desired);
    else if (size == 4)
        seen =
            __sync_val_compare_and_swap((uint32_t *)bytes, (uint32_t)*expected, (uint32_t)desired);
    else
        seen = __sync_val_compare_and_swap((uint64_t *)bytes, *expected, desired);
    bool swapped = seen == *expected;
    *expected = seen;
    return swapped;
}

/* Updates the cell, and returns what it held. Shared memory needs no atomic instruction, because a
 * block stays on one of the host's threads. */
static inline uint64_t fy_ptx_update(const fy_ptx_form *form, bool in_shared, void *cell,
                                     uint64_t value, uint64_t replacement)
{
    const unsigned size = fy_ptx_width(&form->type) / 8;
    if (!in_shared && form->operation == FY_PTX_ADD && form->type.kind != FY_PTX_FLOAT)
        return size == 4 ? __atomic_fetch_add((uint32_t *)cell, (uint32_t)value, __ATOMIC_SEQ_CST)
                         : __atomic_fetch_add((uint64_t *)cell, value, __ATOMIC_SEQ_CST);
    uint64_t old = fy_ptx_load_bytes(cell, size, false);
    if (in_shared)
        fy_ptx_store_bytes(cell, size, fy_ptx_updated(form, true, old, value, replacement), false);
    else
        while (!fy_ptx_exchange(cell, size, &old,
                                fy_ptx_updated(form, false, old, value, replacement)))
            continue;
    return old;
}

#endif
