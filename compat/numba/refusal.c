/* The messages for arguments that a kernel does not take. */
#include <inttypes.h>

#include <ferry/memory.h>

#include "compat/numba/binding.h"

static void describe_array(const ferry_array *array, fy_text *phrase)
{
    if (!ferry_array_dtype(array)) {
        fy_text_format(phrase, "%s", array ? "an object that is not an array" : "NULL");
        return;
    }
    unsigned flags = ferry_array_flags(array);
    fy_type type = {.form = FY_ARRAY_FORM,
                    .dtype = ferry_array_dtype(array),
                    .count = ferry_array_ndim(array),
                    .needs = flags & FERRY_C_CONTIGUOUS ? flags & ~FERRY_F_CONTIGUOUS : flags,
                    .read_only = flags & FERRY_READ_ONLY};
    fy_text_format(phrase, "a %s array, ", ferry_is_cuda_ndarray(array) ? "device" : "host");
    fy_type_describe(&type, phrase);
    if (flags & (FERRY_C_CONTIGUOUS | FERRY_F_CONTIGUOUS))
        return;
    for (int axis = 0; axis < type.count; axis++)
        fy_text_format(phrase, "%s%" PRId64, axis ? ", " : " with strides (",
                       ferry_array_strides(array)[axis]);
    fy_text_format(phrase, ")");
}

static void describe_value(const ferry_value *value, fy_text *phrase)
{
    switch (value->tag) {
    case FERRY_BOOL_VALUE:
        fy_text_format(phrase, "a bool");
        break;
    case FERRY_INT_VALUE:
        fy_text_format(phrase, "the integer %" PRId64, value->as.integer);
        break;
    case FERRY_UINT_VALUE:
        fy_text_format(phrase, "the integer %" PRIu64, value->as.unsigned_integer);
        break;
    case FERRY_FLOAT_VALUE:
        fy_text_format(phrase, "the real number %g", value->as.real);
        break;
    case FERRY_COMPLEX_VALUE:
        fy_text_format(phrase, "a complex number");
        break;
    case FERRY_TEXT_VALUE:
        fy_text_format(phrase, "a string");
        break;
    case FERRY_ITEM_VALUE: {
        const char *name = value->as.item.data ? ferry_dtype_name(value->as.item.dtype) : NULL;
        fy_text_format(phrase, "one %s", name ? name : "item with no dtype or no data");
        break;
    }
    case FERRY_ARRAY_VALUE:
        describe_array(value->as.array, phrase);
        break;
    default:
        fy_text_format(phrase, "a value with the unknown tag %d", (int)value->tag);
    }
}

static void describe_arg(const ferry_kernel_arg *arg, fy_text *phrase)
{
    switch (arg->tag) {
    case FERRY_VALUE_KERNEL_ARG:
    case FERRY_IN_KERNEL_ARG:
    case FERRY_OUT_KERNEL_ARG:
        describe_value(&arg->as.value, phrase);
        break;
    case FERRY_TUPLE_KERNEL_ARG:
        fy_text_format(phrase, "a tuple of %zu%s", arg->as.tuple.count,
                       arg->as.tuple.count && !arg->as.tuple.members ? " at NULL" : "");
        break;
    case FERRY_MEMORY_KERNEL_ARG:
        fy_text_format(phrase, "%s",
                       ferry_is_device_memory(arg->as.memory) ? "bare device memory"
                                                              : "memory that is not on the device");
        break;
    default:
        fy_text_format(phrase, "an argument with the unknown tag %d", (int)arg->tag);
    }
}

/* "argument 1[0][2] (nested) of f" */
static void describe_place(const ferry_kernel *kernel, const fy_overload *overload,
                           const fy_binding *binding, fy_text *phrase)
{
    size_t position = binding->path[binding->depth - 1];
    fy_text_format(phrase, "argument %zu", position);
    for (int level = binding->depth - 2; level >= 0; level--)
        fy_text_format(phrase, "[%zu]", binding->path[level]);
    fy_span name = fy_overload_argument_name(overload, (int)position);
    if (name.size)
        fy_text_format(phrase, " (%.*s)", FY_SPAN_EXCERPT(name));
    fy_text_format(phrase, " of %s", kernel->name);
}

ferry_status fy_explain_objection(const char *place, const fy_binding *binding)
{
    fy_text expected = FY_FIXED_TEXT();
    fy_text got = FY_FIXED_TEXT();
    fy_type_describe(binding->type, &expected);
    describe_arg(binding->arg, &got);
    switch (binding->objection) {
    case FY_OUT_OF_RANGE:
        return FY_FAIL(FERRY_OVERFLOW_ERROR, "%s: %s is out of range for %s", place, got.data,
                       expected.data);
    case FY_MISALIGNED_ARRAY:
        return FY_FAIL(FERRY_TYPE_ERROR, "%s: expected %s, got elements that are not aligned",
                       place, expected.data);
    case FY_FRACTIONAL_STRIDES:
        return FY_FAIL(FERRY_TYPE_ERROR,
                       "%s: numba-cuda-mlir counts the strides of %s in whole elements, and got "
                       "%s: export the kernel for Array(..., aligned=False) too",
                       place, expected.data, got.data);
    case FY_READ_ONLY_ARRAY:
        return FY_FAIL(
            FERRY_VALUE_ERROR,
            "%s: the array is read-only, but %s may be written: pass it with ferry_in(), "
            "or compile the kernel for a readonly array",
            place, expected.data);
    case FY_BROADCAST_ARRAY:
        return FY_FAIL(FERRY_VALUE_ERROR,
                       "%s: a broadcast array cannot be written back: pass it with ferry_in()",
                       place);
    default:
        return FY_FAIL(FERRY_TYPE_ERROR, "%s: expected %s, got %s", place, expected.data, got.data);
    }
}

ferry_status fy_explain_refusal(const ferry_kernel *kernel, const fy_overload *overload,
                                const fy_binding *binding, size_t count)
{
    if (binding->objection == FY_WRONG_COUNT)
        return FY_FAIL(FERRY_TYPE_ERROR, "%s(%s) takes %d argument%s, not %zu", kernel->name,
                       overload->description, overload->signature.narguments,
                       overload->signature.narguments == 1 ? "" : "s", count);
    fy_text place = FY_FIXED_TEXT();
    describe_place(kernel, overload, binding, &place);
    return fy_explain_objection(place.data, binding);
}

ferry_status fy_explain_other_overloads(const ferry_kernel *kernel, ferry_status status)
{
    fy_text signatures = FY_FIXED_TEXT();
    for (size_t i = 0; i < kernel->noverloads; i++)
        fy_text_format(&signatures, "%s(%s)", i ? ", " : "", kernel->overloads[i].description);
    return FY_FAIL(status, "%s; none of its signatures fits: %s", fy_cause(), signatures.data);
}

ferry_status fy_explain_launch(const ferry_kernel *kernel, const fy_overload *overload,
                               ferry_status status)
{
    fy_span before = fy_span_of(fy_cause());
    fy_span after = fy_span_find(before, overload->entry);
    before.size -= after.size;
    /* An entry that is not mangled is the kernel's name, and may be a part of any word. */
    if (strcmp(overload->entry, kernel->name) == 0 || !fy_span_take(&after, overload->entry))
        return status;
    fy_span rest = before;
    int parameter = 0;
    if (!fy_span_take(&rest, "argument ") || !fy_span_take_number(&rest, &parameter))
        return FY_FAIL(status, "%.*s%s%s", (int)before.size, before.data, kernel->name, after.data);
    int position = fy_overload_argument_holding(overload, parameter);
    if (position < overload->signature.narguments)
        return FY_FAIL(status, "argument %d of %s%s", position, kernel->name, after.data);
    fy_span name = fy_overload_argument_name(overload, position);
    return FY_FAIL(status, "the captured array %.*s of %s%s", FY_SPAN_EXCERPT(name), kernel->name,
                   after.data);
}
