/* NumPy's rules for choosing a loop, and for the dtypes of results. */
#include "base/arithmetic.h"
#include "compat/numba/ufunc/application.h"

/* NumPy's order of kinds, along which a "same kind" cast may go. */
typedef enum rank {
    TRUTH,
    UNSIGNED,
    SIGNED,
    REAL,
    COMPLEX,
    NO_NUMBER
} rank;

static rank rank_of(const ferry_dtype *dtype)
{
    fy_scalar scalar = dtype->scalar;
    if (scalar == FY_BOOL || scalar == FY_SCALAR_COUNT)
        return scalar == FY_BOOL ? TRUTH : NO_NUMBER;
    if (dtype->kind == FERRY_KIND_INT || dtype->kind == FERRY_KIND_UINT)
        return dtype->kind == FERRY_KIND_INT ? SIGNED : UNSIGNED;
    return dtype->kind == FERRY_KIND_COMPLEX ? COMPLEX : REAL;
}

static bool is_same(const ferry_dtype *a, const ferry_dtype *b)
{
    return a == b || ferry_dtype_equal(a, b);
}

static bool keeps_kind(const ferry_dtype *from, const ferry_dtype *to)
{
    return is_same(from, to) || (rank_of(from) <= rank_of(to) && rank_of(to) != NO_NUMBER);
}

/* NumPy counts a float64 as safe for any integer. */
static bool is_safe(const ferry_dtype *from, const ferry_dtype *to)
{
    rank source = rank_of(from), target = rank_of(to);
    if (!keeps_kind(from, to) || is_same(from, to) || source == TRUTH)
        return keeps_kind(from, to);
    size_t part = target == COMPLEX && source != COMPLEX ? to->itemsize / 2 : to->itemsize;
    if (source == REAL && target == COMPLEX)
        return part >= from->itemsize;
    return part > from->itemsize || (source < REAL && target >= REAL && part == sizeof(double));
}

/* That of a C number is the one that NumPy gives a Python number. NULL for text. */
static const ferry_dtype *dtype_of(const ferry_value *value)
{
    switch (value->tag) {
    case FERRY_ARRAY_VALUE:
        return value->as.array->storage.dtype;
    case FERRY_ITEM_VALUE:
        return value->as.item.data && fy_object_is(value->as.item.dtype, &fy_dtype_class)
                   ? value->as.item.dtype
                   : NULL;
    case FERRY_BOOL_VALUE:
        return ferry_bool;
    case FERRY_INT_VALUE:
        return ferry_int64;
    case FERRY_UINT_VALUE:
        return value->as.unsigned_integer > INT64_MAX ? ferry_uint64 : ferry_int64;
    case FERRY_FLOAT_VALUE:
        return ferry_float64;
    case FERRY_COMPLEX_VALUE:
        return ferry_complex128;
    default:
        return NULL;
    }
}

/* NumPy calls these weak: their kind counts, but not their width or their sign. */
static bool is_weak(const ferry_value *value)
{
    return value->tag >= FERRY_INT_VALUE && value->tag <= FERRY_COMPLEX_VALUE;
}

static rank family_of(const ferry_dtype *dtype)
{
    return rank_of(dtype) == UNSIGNED || fy_dtype_is_time(dtype) ? SIGNED : rank_of(dtype);
}

typedef struct demand {
    bool exact; /* no array may be cast */
    bool weak;  /* a C number fits any type of its family or a later one */
} demand;

static bool takes(const fy_application *self, const fy_ufunc_loop *loop, demand asked)
{
    for (int i = 0; i < self->ninputs; i++) {
        const ferry_dtype *from = dtype_of(&self->inputs[i]), *to = loop->slots[i].dtype;
        if (asked.weak && is_weak(&self->inputs[i])) {
            if (family_of(from) > family_of(to) || family_of(to) == NO_NUMBER)
                return false;
        } else if (!(asked.exact ? is_same(from, to) : is_safe(from, to))) {
            return false;
        }
    }
    return true;
}

/* As in NumPy, the numbers are weak only beside an array of their family or a later one. */
static bool arrays_prevail(const fy_application *self)
{
    int highest[2] = {-1, -1};
    for (const ferry_value *each = self->inputs; each < self->inputs + self->ninputs; each++)
        highest[is_weak(each)] = FY_MAX(highest[is_weak(each)], (int)family_of(dtype_of(each)));
    return highest[false] >= highest[true];
}

static ferry_status refuse_types(const fy_application *self)
{
    static const char *const numbers[] = {
        [SIGNED] = "an integer", [REAL] = "a real number", [COMPLEX] = "a complex number"};
    fy_text given = FY_FIXED_TEXT(), known = FY_FIXED_TEXT();
    for (int i = 0; i < self->ninputs; i++) {
        const ferry_dtype *dtype = dtype_of(&self->inputs[i]);
        fy_text_format(&given, "%s%s", i ? ", " : "",
                       is_weak(&self->inputs[i]) ? numbers[family_of(dtype)] : dtype->name);
    }
    for (size_t i = 0; i < self->ufunc->nloops; i++)
        fy_text_format(&known, "%s(%s)", i ? ", " : "", self->ufunc->loops[i].description);
    return FY_FAIL(FERRY_TYPE_ERROR, "no signature of %s takes (%s) by safe casts; it has %s",
                   self->kernel->name, given.data, known.data);
}

/* Its index, or the number of loops. Where NumPy would give up because of a C number's width, Numba
 * narrows the number, and so does this. */
static size_t find_loop(const fy_application *self)
{
    const fy_ufunc *ufunc = self->ufunc;
    bool weak = arrays_prevail(self);
    const demand demands[] = {{true, weak}, {false, weak}, {false, true}};
    for (size_t i = 0; i < FY_COUNT(demands); i++)
        for (size_t index = 0; index < ufunc->nloops; index++)
            if (takes(self, &ufunc->loops[index], demands[i]))
                return index;
    return ufunc->nloops;
}

ferry_status fy_ufunc_choose_loop(fy_application *self)
{
    for (int i = 0; i < self->ninputs; i++)
        if (!dtype_of(&self->inputs[i]))
            return FY_FAIL(FERRY_TYPE_ERROR, "input %d of %s is neither an array nor a number", i,
                           self->kernel->name);
    size_t index = find_loop(self);
    if (index == self->ufunc->nloops)
        return refuse_types(self);
    self->loop = &self->ufunc->loops[index];
    for (int i = 0; i < self->ninputs; i++) {
        const fy_slot *slot = &self->loop->slots[i];
        fy_ufunc_operand *operand = &self->operands[i];
        if (operand->array || slot->dtype->itemsize > sizeof operand->number)
            continue;
        ferry_status status = ferry_value_convert(self->inputs[i], slot->dtype, operand->number);
        if (status != FERRY_OK)
            return FY_FAIL(status, "input %d of %s: %s", i, self->kernel->name, fy_cause());
    }
    return FERRY_OK;
}

ferry_status fy_ufunc_check_result(const fy_application *self, int position,
                                   const ferry_array *array, const ferry_dtype *dtype)
{
    const char *name = self->kernel->name;
    if (!keeps_kind(dtype, array->storage.dtype))
        return FY_FAIL(FERRY_TYPE_ERROR,
                       "cannot cast result %d of %s from %.200s to %.200s by the rule 'same_kind'",
                       position, name, dtype->name, array->storage.dtype->name);
    if (array->storage.read_only)
        return FY_FAIL(FERRY_VALUE_ERROR, "result %d of %s is read-only", position, name);
    fy_axes axes = fy_array_axes(array);
    for (int i = 0; i < axes.ndim; i++)
        if (axes.strides[i] == 0 && axes.shape[i] > 1 && !fy_axes_are_empty(axes))
            return FY_FAIL(FERRY_VALUE_ERROR,
                           "result %d of %s is broadcast: its shape is %s and its strides are %s",
                           position, name, FY_SHAPE_OF(axes), FY_STRIDES_OF(axes));
    return FERRY_OK;
}
