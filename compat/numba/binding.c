/* This reads arrays in place. Their public accessors would be a quarter of the cost of a call. */
#include "compat/numba/binding.h"

#include <ferry/memory.h>

#include "array/array.h"
#include "base/arithmetic.h"

/* What a conversion costs. Only their order matters: the overload with the least sum wins. */
enum {
    LOOSER_ARRAY_COST = 1,
    REORDERED_ARRAY_COST = 4,
    COPIED_ARRAY_COST = 8,
    OTHER_SIGN_COST = 16,
    NARROWER_COST = 32,
    OTHER_FAMILY_COST = 128
};

enum {
    EITHER_ORDER = FERRY_C_CONTIGUOUS | FERRY_F_CONTIGUOUS
};

/* A number converts to its own family and the later ones. */
typedef enum family {
    NOT_A_NUMBER,
    TRUTHS,
    INTEGERS,
    REALS,
    COMPLEXES
} family;

typedef struct number {
    ferry_kind kind;
    int size;
} number;

static bool refuse(fy_binding *self, fy_objection objection, const fy_type *type,
                   const ferry_kernel_arg *arg)
{
    self->objection = objection;
    self->type = type;
    self->arg = arg;
    self->depth = 0;
    return false;
}

static family family_of(ferry_kind kind)
{
    switch (kind) {
    case FERRY_KIND_BOOL:
        return TRUTHS;
    case FERRY_KIND_INT:
    case FERRY_KIND_UINT:
    case FERRY_KIND_DATETIME:
    case FERRY_KIND_TIMEDELTA:
        return INTEGERS;
    case FERRY_KIND_FLOAT:
    case FERRY_KIND_BFLOAT:
        return REALS;
    case FERRY_KIND_COMPLEX:
        return COMPLEXES;
    default:
        return NOT_A_NUMBER;
    }
}

static number number_of_dtype(const ferry_dtype *dtype)
{
    return (number){ferry_dtype_kind(dtype), (int)ferry_dtype_itemsize(dtype)};
}

static number number_of(const ferry_kernel_arg *arg)
{
    int size = arg->size > 0 && arg->size <= FY_WIDEST_NUMBER ? (int)arg->size : 0;
    switch (arg->tag == FERRY_VALUE_KERNEL_ARG ? arg->as.value.tag : FERRY_ARRAY_VALUE) {
    case FERRY_BOOL_VALUE:
        return (number){FERRY_KIND_BOOL, 1};
    case FERRY_INT_VALUE:
        return (number){FERRY_KIND_INT, size ? size : 8};
    case FERRY_UINT_VALUE:
        return (number){FERRY_KIND_UINT, size ? size : 8};
    case FERRY_FLOAT_VALUE:
        return (number){FERRY_KIND_FLOAT, size ? size : 8};
    case FERRY_COMPLEX_VALUE:
        return (number){FERRY_KIND_COMPLEX, size ? size : FY_WIDEST_NUMBER};
    case FERRY_ITEM_VALUE:
        return number_of_dtype(arg->as.value.as.item.data ? arg->as.value.as.item.dtype : NULL);
    default:
        return (number){FERRY_KIND_NONE, 0};
    }
}

/* Negative if there is no conversion. C's `true` is an int, so a bool takes integers too. */
static int conversion_cost(number from, number to)
{
    family source = family_of(from.kind);
    family target = family_of(to.kind);
    if (source == INTEGERS && target == TRUTHS)
        return OTHER_FAMILY_COST * COMPLEXES;
    if (source == NOT_A_NUMBER || source > target)
        return -1;
    if (source < target)
        return OTHER_FAMILY_COST * (int)(target - source) + FY_WIDEST_NUMBER - to.size;
    return (from.kind == to.kind ? 0 : OTHER_SIGN_COST) +
           (to.size >= from.size ? to.size - from.size : NARROWER_COST + from.size - to.size);
}

static bool bind_scalar(fy_binding *self, const fy_type *type, const ferry_kernel_arg *arg)
{
    number from = number_of(arg);
    number to = {type->kind, (int)type->itemsize};
    int cost = conversion_cost(from, to);
    if (cost < 0)
        return refuse(self, FY_WRONG_TYPE, type, arg);
    self->cost += cost;

    unsigned char bytes[FY_WIDEST_NUMBER] = {0};
    FY_QUIETLY();
    ferry_status status = ferry_value_convert(arg->as.value, type->dtype, bytes);
    if (status != FERRY_OK)
        return refuse(self, status == FERRY_OVERFLOW_ERROR ? FY_OUT_OF_RANGE : FY_WRONG_TYPE, type,
                      arg);

    fy_flatten_scalar(self, type, bytes);
    return true;
}

static bool dtype_fits(const fy_type *type, const ferry_dtype *dtype)
{
    if (type->dtype)
        return dtype == type->dtype || ferry_dtype_equal(dtype, type->dtype);
    return type->form == FY_POINTER_FORM ? dtype != NULL
                                         : ferry_dtype_kind(dtype) == FERRY_KIND_RECORD;
}

static bool is_broadcast(const ferry_array *array)
{
    for (int axis = 0; axis < ferry_array_ndim(array); axis++)
        if (ferry_array_strides(array)[axis] == 0 && ferry_array_shape(array)[axis] > 1)
            return ferry_array_nbytes(array) > 0;
    return false;
}

/* What C would give it. A dtype from a .npy header forgets that, but the kernel counts on it. */
static size_t natural_alignment(const ferry_dtype *dtype)
{
    size_t widest = ferry_dtype_alignment(dtype);
    for (int i = 0; i < ferry_dtype_nfields(dtype); i++) {
        const ferry_field *field = ferry_dtype_field(dtype, i);
        size_t alignment = natural_alignment(field->dtype);
        if (field->offset & (alignment - 1))
            return 1;
        widest = FY_MAX(widest, alignment);
    }
    return ferry_dtype_itemsize(dtype) & (widest - 1) ? 1 : widest;
}

static bool records_are_aligned(const ferry_array *array)
{
    size_t bits = fy_memory_address(array->storage.memory) + (size_t)array->storage.offset;
    for (int axis = 0; axis < ferry_array_ndim(array); axis++)
        if (ferry_array_shape(array)[axis] > 1)
            bits |= (size_t)ferry_array_strides(array)[axis];
    return !(bits & (natural_alignment(ferry_array_dtype(array)) - 1)) || !ferry_array_size(array);
}

static bool strides_are_whole_elements(const ferry_array *array)
{
    const fy_axes axes = fy_array_axes(array);
    int64_t itemsize = FY_MAX((int64_t)fy_array_itemsize(array), 1);
    for (int axis = 0; axis < axes.ndim; axis++)
        if (axes.shape[axis] > 1 && axes.strides[axis] % itemsize)
            return !ferry_array_size(array);
    return true;
}

static int array_cost(const fy_type *type, unsigned flags, bool laid_out)
{
    bool could_be_dense =
        type->count > 0 && (flags & EITHER_ORDER) && !(type->needs & EITHER_ORDER);
    int cost = (laid_out ? 0 : REORDERED_ARRAY_COST) + (could_be_dense ? LOOSER_ARRAY_COST : 0);
    if (flags & FERRY_READ_ONLY)
        return cost + (type->read_only ? 0 : COPIED_ARRAY_COST);
    return cost + (type->read_only ? LOOSER_ARRAY_COST : 0);
}

static bool add_stand_in(fy_binding *self, const fy_type *type, const ferry_kernel_arg *arg,
                         bool upload, bool write_back)
{
    if (self->stand_ins)
        self->stand_ins[self->nstand_ins] =
            (fy_stand_in){type, &arg->as.value, upload, write_back, self->next, NULL};
    self->nstand_ins++;
    self->next += fy_count_parameters(type, 1);
    return true;
}

static bool bind_array(fy_binding *self, const fy_type *type, const ferry_kernel_arg *arg)
{
    const ferry_array *array = arg->as.value.as.array;
    bool pointer = type->form == FY_POINTER_FORM;
    if (!fy_object_is(array, &fy_array_class) || !dtype_fits(type, array->storage.dtype) ||
        (!pointer && array->ndim != type->count))
        return refuse(self, FY_WRONG_TYPE, type, arg);

    unsigned flags = fy_array_flags(array);
    bool on_device = fy_array_is_on_device(array);
    bool laid_out = !(type->needs & ~flags & EITHER_ORDER) && (!pointer || (flags & EITHER_ORDER));
    if (on_device && !laid_out)
        return refuse(self, FY_WRONG_TYPE, type, arg);
    bool records = type->kind == FERRY_KIND_RECORD || !type->dtype;
    if (on_device && (type->needs & FERRY_ALIGNED) &&
        !((flags & FERRY_ALIGNED) && (!records || records_are_aligned(array))))
        return refuse(self, FY_MISALIGNED_ARRAY, type, arg);
    if (on_device && type->element_strides && !strides_are_whole_elements(array))
        return refuse(self, FY_FRACTIONAL_STRIDES, type, arg);
    bool read_only = flags & FERRY_READ_ONLY;
    bool written = !type->read_only && arg->tag != FERRY_IN_KERNEL_ARG;
    if (read_only && written)
        return refuse(self, FY_READ_ONLY_ARRAY, type, arg);

    self->cost += array_cost(type, flags, laid_out);
    /* Nothing stops a kernel from writing to an array that its signature calls mutable. */
    if (on_device && (!read_only || type->read_only)) {
        self->next += fy_flatten_array(type, array, self->next);
        return true;
    }
    if (written && is_broadcast(array))
        return refuse(self, FY_BROADCAST_ARRAY, type, arg);
    return add_stand_in(self, type, arg, !written || arg->tag != FERRY_OUT_KERNEL_ARG, written);
}

static bool bind_buffer(fy_binding *self, const fy_type *type, const ferry_kernel_arg *arg)
{
    const ferry_value *value = &arg->as.value;
    bool has_value = arg->tag == FERRY_VALUE_KERNEL_ARG || arg->tag == FERRY_IN_KERNEL_ARG ||
                     arg->tag == FERRY_OUT_KERNEL_ARG;
    if (has_value && value->tag == FERRY_ARRAY_VALUE)
        return bind_array(self, type, arg);
    if (has_value && value->tag == FERRY_ITEM_VALUE && type->form == FY_RECORD_FORM &&
        value->as.item.data && dtype_fits(type, value->as.item.dtype))
        return add_stand_in(self, type, arg, true, false);
    if (arg->tag != FERRY_MEMORY_KERNEL_ARG || type->form != FY_POINTER_FORM ||
        (arg->as.memory && !ferry_is_device_memory(arg->as.memory)))
        return refuse(self, FY_WRONG_TYPE, type, arg);
    *self->next++ = ferry_arg_memory(arg->as.memory, 0);
    return true;
}

static bool bind_list(fy_binding *self, const fy_type *type, size_t count,
                      const ferry_kernel_arg *args);

__attribute__((noinline)) static bool bind_one(fy_binding *self, const fy_type *type,
                                               const ferry_kernel_arg *arg)
{
    if (type->form == FY_SCALAR_FORM)
        return bind_scalar(self, type, arg);
    if (type->form != FY_TUPLE_FORM)
        return bind_buffer(self, type, arg);
    if (arg->tag != FERRY_TUPLE_KERNEL_ARG || arg->as.tuple.count != (size_t)type->count ||
        (type->count > 0 && !arg->as.tuple.members))
        return refuse(self, FY_WRONG_TYPE, type, arg);
    return bind_list(self, type + 1, arg->as.tuple.count, arg->as.tuple.members);
}

/* The usual argument, for which bind_one() would find no fault, cost or temporary. */
static bool is_exact_array(const fy_type *type, const ferry_kernel_arg *arg)
{
    if (type->form != FY_ARRAY_FORM || !(type->needs & EITHER_ORDER) || type->read_only ||
        type->kind == FERRY_KIND_RECORD || arg->tag != FERRY_VALUE_KERNEL_ARG ||
        arg->as.value.tag != FERRY_ARRAY_VALUE)
        return false;
    const ferry_array *array = arg->as.value.as.array;
    return fy_object_is(array, &fy_array_class) && array->storage.dtype == type->dtype &&
           array->ndim == type->count && fy_array_is_on_device(array) &&
           (fy_array_flags(array) & (type->needs | FERRY_READ_ONLY)) == type->needs;
}

static bool bind_list(fy_binding *self, const fy_type *type, size_t count,
                      const ferry_kernel_arg *args)
{
    for (size_t i = 0; i < count; i++, type += type->extent) {
        if (is_exact_array(type, &args[i])) {
            self->next += fy_flatten_array(type, args[i].as.value.as.array, self->next);
        } else if (!bind_one(self, type, &args[i])) {
            self->path[self->depth++] = i;
            return false;
        }
    }
    return true;
}

bool fy_bind(fy_binding *self, const fy_overload *overload, size_t count,
             const ferry_kernel_arg *args, ferry_arg *parameters, fy_stand_in *stand_ins)
{
    const fy_signature *signature = &overload->signature;
    self->next = parameters;
    self->spare = parameters + overload->nparameters;
    self->stand_ins = stand_ins;
    self->nstand_ins = 0;
    self->cost = 0;
    if (count != (size_t)signature->narguments)
        return refuse(self, FY_WRONG_COUNT, NULL, NULL);
    return bind_list(self, signature->types, count, args);
}
