/* Each compiler's parameters for a number or an array. docs/export-format.md has the two ABIs. */
#include "array/array.h"
#include "base/arithmetic.h"
#include "compat/numba/binding.h"

void fy_flatten_scalar(fy_binding *self, const fy_type *type, const unsigned char *bytes)
{
    bool in_parts = type->kind == FERRY_KIND_COMPLEX && type->abi == FY_NUMBA_ABI;
    size_t size = in_parts ? type->itemsize / 2 : type->itemsize;
    if (size > sizeof self->next->as.scalar) {
        _Static_assert(sizeof(ferry_arg) >= FY_WIDEST_NUMBER, "a spare slot holds any number");
        *self->next++ = ferry_arg_bytes(memcpy(self->spare++, bytes, size), size);
        return;
    }
    for (size_t start = 0; start < type->itemsize; start += size, self->next++) {
        *self->next = (ferry_arg){.tag = FERRY_SCALAR_ARG, .size = size};
        memcpy(self->next->as.scalar, bytes + start, sizeof self->next->as.scalar);
    }
}

static void put_integer(ferry_arg *parameter, int64_t value)
{
    parameter->tag = FERRY_SCALAR_ARG;
    parameter->size = sizeof value;
    memcpy(parameter->as.scalar, &value, sizeof value);
}

static void put_address(ferry_arg *parameter, const fy_storage *storage, bool empty)
{
    parameter->tag = FERRY_MEMORY_ARG;
    parameter->size = empty ? 0 : (size_t)storage->offset;
    parameter->as.memory = storage->memory;
}

static int flatten_for_numba(const fy_storage *storage, fy_axes axes, ferry_arg *parameters)
{
    ferry_arg *shape = parameters + FY_NUMBA_ARRAY_HEADER;
    uint64_t size = 1; /* unsigned, as the axes before an empty one may overflow */
    for (int i = 0; i < axes.ndim; i++) {
        size *= (uint64_t)axes.shape[i];
        put_integer(&shape[i], axes.shape[i]);
        put_integer(&shape[axes.ndim + i], axes.strides[i]);
    }
    put_integer(&parameters[0], 0); /* meminfo */
    put_integer(&parameters[1], 0); /* parent */
    put_integer(&parameters[2], (int64_t)size);
    put_integer(&parameters[3], (int64_t)storage->dtype->itemsize);
    put_address(&parameters[4], storage, size == 0);
    return FY_NUMBA_ARRAY_HEADER + 2 * axes.ndim;
}

/* An MLIR memref. */
static int flatten_for_mlir(const fy_type *type, const fy_storage *storage, fy_axes axes,
                            ferry_arg *parameters)
{
    int64_t unit = type->element_strides ? FY_MAX((int64_t)storage->dtype->itemsize, 1) : 1;
    ferry_arg *shape = parameters + FY_MLIR_ARRAY_HEADER;
    bool empty = false;
    for (int i = 0; i < axes.ndim; i++) {
        empty |= axes.shape[i] == 0;
        put_integer(&shape[i], axes.shape[i]);
        put_integer(&shape[axes.ndim + i], axes.strides[i] / unit);
    }
    put_address(&parameters[0], storage, empty);
    put_address(&parameters[1], storage, empty);
    put_integer(&parameters[2], 0); /* the offset from that address */
    return FY_MLIR_ARRAY_HEADER + 2 * axes.ndim;
}

int fy_flatten_view(const fy_type *type, const fy_storage *storage, fy_axes axes,
                    ferry_arg *parameters)
{
    return type->abi == FY_MLIR_ABI ? flatten_for_mlir(type, storage, axes, parameters)
                                    : flatten_for_numba(storage, axes, parameters);
}

/* Passing the axes through memory to a call would stall the processor. */
__attribute__((flatten)) int fy_flatten_array(const fy_type *type, const ferry_array *array,
                                              ferry_arg *parameters)
{
    if (type->form != FY_ARRAY_FORM) {
        parameters[0] = ferry_arg_array(array);
        return 1;
    }
    return fy_flatten_view(type, &array->storage, fy_array_axes(array), parameters);
}
