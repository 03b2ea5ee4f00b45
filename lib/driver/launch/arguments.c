#include <string.h>

#include "driver/launch/launch.h"
#include "driver/memory/memory.h"

ferry_arg ferry_arg_integer(uint64_t value, size_t size)
{
    ferry_arg arg = {.tag = FERRY_SCALAR_ARG, .size = size};
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    value <<= (64 - 8 * size) % 64;
#endif
    memcpy(arg.as.scalar, &value, sizeof value);
    return arg;
}

ferry_arg ferry_arg_float32(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return ferry_arg_integer(bits, sizeof bits);
}

ferry_arg ferry_arg_float64(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return ferry_arg_integer(bits, sizeof bits);
}

ferry_arg ferry_arg_bytes(const void *data, size_t size)
{
    return (ferry_arg){.tag = FERRY_BYTES_ARG, .size = size, .as.pointer = data};
}

ferry_arg ferry_arg_memory(const ferry_memory *memory, size_t offset)
{
    return (ferry_arg){.tag = FERRY_MEMORY_ARG, .size = offset, .as.memory = memory};
}

ferry_arg ferry_arg_pointer(const void *pointer)
{
    return (ferry_arg){.tag = FERRY_POINTER_ARG, .as.pointer = pointer};
}

static ferry_status check_memory(const ferry_memory *memory, const ferry_context *context)
{
    if (!fy_object_is(memory, &fy_memory_class))
        return FY_FAIL(FERRY_TYPE_ERROR,
                       "expected device memory, but got a host array or another object");
    const fy_block *block = memory->block;
    if (!fy_memory_is_on_device(memory))
        return FY_FAIL(FERRY_TYPE_ERROR, "expected device memory, but got %s host memory",
                       block->kind == FERRY_MEMORY_PINNED ? "unmapped pinned" : "pageable");
    if (block->context != context && !fy_memory_is_reachable(memory, context))
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "expected memory that device %d can use, but got that of device %d",
                       context->device->id, block->context->device->id);
    return block->host_only ? fy_check_kernel_access(memory) : FERRY_OK;
}

static ferry_status bind_memory(fy_arguments *self, const ferry_arg *arg,
                                const ferry_context *context, fy_address *address)
{
    const ferry_memory *memory = arg->as.memory;
    if (memory)
        FERRY_TRY(check_memory(memory, context));
    size_t size = memory ? memory->size : 0;
    if (arg->size > size)
        return FY_FAIL(FERRY_VALUE_ERROR, "the offset %zu is outside memory of %zu bytes",
                       arg->size, size);
    *address = size > 0 ? fy_memory_address(memory) + arg->size : 0;
    if (memory)
        self->resources[self->resource_count++] = &memory->block->resource;
    return FERRY_OK;
}

static ferry_status keep_block_behind(fy_arguments *self, const void *pointer,
                                      const ferry_context *context)
{
    ferry_memory *block = fy_memory_find_host(pointer, 1);
    if (block)
        self->found[self->found_count++] = block;
    self->resources[self->resource_count++] = block ? fy_memory_resource(block) : context->untraced;
    return fy_check_kernel_access(block);
}

static ferry_status bind(fy_arguments *self, size_t index, const ferry_arg *arg,
                         const ferry_context *context)
{
    switch (arg->tag) {
    case FERRY_SCALAR_ARG:
        self->values[index] = (void *)arg->as.scalar;
        if (arg->size > sizeof arg->as.scalar)
            return FY_FAIL(FERRY_TYPE_ERROR, "a scalar has at most 8 bytes, not %zu", arg->size);
        return FERRY_OK;
    case FERRY_BYTES_ARG:
        self->values[index] = (void *)arg->as.pointer;
        return arg->as.pointer ? FERRY_OK : FY_FAIL(FERRY_TYPE_ERROR, "its bytes are at NULL");
    case FERRY_MEMORY_ARG:
        self->values[index] = &self->addresses[index];
        return bind_memory(self, arg, context, &self->addresses[index]);
    case FERRY_POINTER_ARG:
        self->values[index] = (void *)&arg->as.pointer;
        return arg->as.pointer ? keep_block_behind(self, arg->as.pointer, context) : FERRY_OK;
    }
    return FY_FAIL(FERRY_TYPE_ERROR, "unknown tag %d", (int)arg->tag);
}

static ferry_status check_size(const ferry_arg *arg, size_t expected)
{
    bool is_pointer = arg->tag == FERRY_MEMORY_ARG || arg->tag == FERRY_POINTER_ARG;
    size_t size = is_pointer ? sizeof(fy_address) : arg->size;
    if (size == expected)
        return FERRY_OK;
    return FY_FAIL(FERRY_TYPE_ERROR, "expected %zu bytes, but got a %s of %zu", expected,
                   is_pointer ? "pointer" : "value", size);
}

ferry_status fy_arguments_bind(fy_arguments *self, const ferry_function *function, size_t count,
                               const ferry_arg *args)
{
    const uint32_t *sizes = function->entry->kernel.parameter_sizes;
    self->resources[self->resource_count++] = &function->module->resource;
    for (size_t i = 0; i < count; i++) {
        ferry_status status = bind(self, i, &args[i], function->module->context);
        if (status == FERRY_OK && sizes)
            status = check_size(&args[i], sizes[i]);
        if (status != FERRY_OK)
            return FY_FAIL(status, "argument %zu of %s: %s", i, function->entry->name, fy_cause());
    }
    return FERRY_OK;
}
