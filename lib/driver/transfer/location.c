/* Where an operand lives, and which device works on it. */
#include "driver/transfer/move.h"

#include "base/arithmetic.h"

/* Pageable memory, as far as the caller knows, may have been pinned since. */
static void look_up(fy_location *location, fy_stretch span)
{
    size_t size = (size_t)(span.stop - span.start);
    location->memory = location->found = fy_memory_find_host(location->host + span.start, size);
    if (!location->found)
        return;
    uintptr_t offset = (uintptr_t)location->host - (uintptr_t)fy_memory_host(location->found);
    if (fy_range_fits(offset + (uintptr_t)span.start, size, location->found->size)) {
        location->kind = location->found->block->kind;
        location->address = fy_memory_address(location->found) + offset;
    }
}

ferry_status fy_location_open(fy_location *location, const fy_operand *operand, fy_stretch span,
                              bool written)
{
    const ferry_memory *memory = operand->memory;
    *location = (fy_location){.kind = FERRY_MEMORY_PAGEABLE, .host = operand->host};
    if (memory)
        location->host = fy_memory_host(memory) ? fy_memory_host(memory) + operand->offset : NULL;
    if (memory && memory->block->kind != FERRY_MEMORY_PAGEABLE) {
        location->kind = memory->block->kind;
        location->memory = memory;
        location->address = fy_memory_address(memory) + (fy_address)operand->offset;
    } else {
        location->pageable = memory ? memory->block : NULL;
        look_up(location, span);
    }
    if (written && location->memory && fy_memory_is_read_only(location->memory)) {
        fy_location_close(location);
        return FY_FAIL(FERRY_VALUE_ERROR, "the destination is pinned read-only");
    }
    return FERRY_OK;
}

void fy_location_close(fy_location *location)
{
    ferry_release(location->found);
}

/* How firmly an operand ties the work to its own device. Pinned memory serves any. */
static int attachment(const fy_location *location)
{
    if (!location || !location->memory)
        return 0;
    if (location->kind == FERRY_MEMORY_DEVICE)
        return 3;
    return location->kind == FERRY_MEMORY_MANAGED ? 2 : 1;
}

ferry_context *fy_choose_context(const fy_location *dst, const fy_location *src,
                                 const ferry_stream *stream)
{
    int dst_tie = attachment(dst), src_tie = attachment(src);
    if (FY_MAX(dst_tie, src_tie) < 2 && stream)
        return stream->context;
    if (FY_MAX(dst_tie, src_tie) == 0)
        return NULL;
    if (src_tie < dst_tie)
        return dst->memory->block->context;
    ferry_context *context = src->memory->block->context;
    if (src_tie > dst_tie || (stream && stream->context->device == context->device))
        return context;
    return dst->memory->block->context;
}
