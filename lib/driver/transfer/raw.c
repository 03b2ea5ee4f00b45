/* The public calls on raw memory. Each is a move of one item of `size` bytes. */
#include <ferry/transfer.h>

#include "driver/memory/memory.h"
#include "driver/transfer/transfer.h"

static ferry_status check_operand(const ferry_memory *memory, const char *name, size_t size)
{
    if (!fy_object_is(memory, &fy_memory_class)) {
        fy_set_class_error(memory, &fy_memory_class, name);
        return FERRY_TYPE_ERROR;
    }
    if (!ferry_is_device_memory(memory))
        return FY_FAIL(FERRY_TYPE_ERROR, "%s is %s host memory, not device memory", name,
                       memory->block->kind == FERRY_MEMORY_PINNED ? "unmapped pinned" : "pageable");
    if (size > memory->size)
        return FY_FAIL(FERRY_VALUE_ERROR, "size %zu is past the end of %s, which has %zu bytes",
                       size, name, memory->size);
    return FERRY_OK;
}

static ferry_status copy(fy_operand dst, fy_operand src, size_t size, ferry_stream *stream)
{
    return fy_transfer_copy(&dst, &src, 0, NULL, (int64_t)size, stream);
}

ferry_status ferry_host_to_device(ferry_memory *dst, const void *src, size_t size,
                                  ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_operand(dst, "dst", size));
    FERRY_TRY(fy_check_host_range(src, "src", size));
    return copy((fy_operand){.memory = dst}, (fy_operand){.host = (void *)src}, size, stream);
}

ferry_status ferry_device_to_host(void *dst, const ferry_memory *src, size_t size,
                                  ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_operand(src, "src", size));
    FERRY_TRY(fy_check_host_range(dst, "dst", size));
    return copy((fy_operand){.host = dst}, (fy_operand){.memory = src}, size, stream);
}

ferry_status ferry_device_to_device(ferry_memory *dst, const ferry_memory *src, size_t size,
                                    ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_operand(dst, "dst", size));
    FERRY_TRY(check_operand(src, "src", size));
    return copy((fy_operand){.memory = dst}, (fy_operand){.memory = src}, size, stream);
}

ferry_status ferry_device_memset(ferry_memory *dst, int value, size_t size, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(check_operand(dst, "dst", size));
    if (value < -128 || value > 255)
        return FY_FAIL(FERRY_VALUE_ERROR, "the value %d does not fit in a byte", value);
    const unsigned char byte = (unsigned char)value;
    const int64_t count = (int64_t)size, stride = 1;
    return fy_transfer_fill(&(fy_operand){.memory = dst, .strides = &stride}, &byte, 1, &count, 1,
                            stream);
}
