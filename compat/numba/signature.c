#include "compat/numba/signature.h"

#include "base/alloc.h"
#include "base/arithmetic.h"
#include "base/error.h"

void fy_signature_free(fy_signature *self)
{
    for (size_t i = 0; i < self->ntypes; i++)
        ferry_release(self->types[i].dtype);
    free(self->types);
    *self = (fy_signature){0};
}

static ferry_status append(fy_signature *self, fy_type type)
{
    if (self->ntypes == FY_MAX_TYPES)
        return FY_FAIL(FERRY_VALUE_ERROR, "a signature may hold at most %d types", FY_MAX_TYPES);
    FERRY_TRY(fy_reserve(&self->types, &self->capacity, self->ntypes + 1, sizeof type));
    ferry_retain(type.dtype);
    self->types[self->ntypes++] = type;
    return FERRY_OK;
}

ferry_status fy_signature_add(fy_signature *self, fy_type type)
{
    if (type.form == FY_ARRAY_FORM && type.count > FERRY_MAX_NDIM)
        return FY_FAIL(FERRY_VALUE_ERROR, "an array may have at most %d axes, not %d",
                       FERRY_MAX_NDIM, type.count);
    /* Below two axes the orders are the same, and only one spelling is kept. */
    if (type.count < 2 && (type.needs & FERRY_F_CONTIGUOUS))
        type.needs ^= FERRY_F_CONTIGUOUS | FERRY_C_CONTIGUOUS;
    type.extent = 1;
    type.kind = ferry_dtype_kind(type.dtype);
    type.itemsize = ferry_dtype_itemsize(type.dtype);
    return append(self, type);
}

ferry_status fy_signature_close_tuple(fy_signature *self, size_t index, int times)
{
    size_t first = index + 1;
    size_t stop = self->ntypes;
    for (int copy = 1; copy < times && stop > first; copy++)
        for (size_t i = first; i < stop; i++)
            FERRY_TRY(append(self, self->types[i]));

    fy_type *tuple = &self->types[index];
    tuple->extent = (int)(self->ntypes - index);
    for (int i = 1; i < tuple->extent; i += tuple[i].extent)
        tuple->count++;
    return FERRY_OK;
}

void fy_signature_set_abi(fy_signature *self, fy_abi abi)
{
    for (size_t i = 0; i < self->ntypes; i++) {
        fy_type *type = &self->types[i];
        type->abi = abi;
        type->element_strides = abi == FY_MLIR_ABI && type->form == FY_ARRAY_FORM &&
                                (type->needs & FERRY_ALIGNED) && type->kind != FERRY_KIND_BYTES &&
                                type->kind != FERRY_KIND_UNICODE;
    }
}

unsigned fy_layout_needs(char layout, bool aligned)
{
    return (layout == 'C' ? FERRY_C_CONTIGUOUS : 0U) | (layout == 'F' ? FERRY_F_CONTIGUOUS : 0U) |
           (aligned ? FERRY_ALIGNED : 0U);
}

const ferry_dtype *fy_number_named(fy_span name)
{
    static const struct {
        const char *names[4];
        const ferry_dtype *const *dtype;
    } numbers[] = {
        {{"bool", "boolean", "bool_", "b1"}, &ferry_bool},
        {{"int8", "i1", "char"}, &ferry_int8},
        {{"int16", "i2", "short"}, &ferry_int16},
        {{"int32", "i4", "intc"}, &ferry_int32},
        {{"int64", "i8", "intp", "int_"}, &ferry_int64},
        {{"uint8", "u1", "byte", "uchar"}, &ferry_uint8},
        {{"uint16", "u2", "ushort"}, &ferry_uint16},
        {{"uint32", "u4", "uintc"}, &ferry_uint32},
        {{"uint64", "u8", "uintp", "uint"}, &ferry_uint64},
        {{"float16", "f2"}, &ferry_float16},
        {{"bfloat16", "__nv_bfloat16", "bf16"}, &ferry_bfloat16},
        {{"float32", "f4"}, &ferry_float32},
        {{"float64", "f8", "double"}, &ferry_float64},
        {{"complex64", "c8"}, &ferry_complex64},
        {{"complex128", "c16"}, &ferry_complex128},
    };
    for (size_t i = 0; i < FY_COUNT(numbers); i++)
        for (size_t j = 0; j < FY_COUNT(numbers[i].names) && numbers[i].names[j]; j++)
            if (fy_span_is(name, numbers[i].names[j]))
                return *numbers[i].dtype;
    return NULL;
}

ferry_status fy_dtype_of_span(fy_span spec, ferry_dtype **out)
{
    FY_AUTO_FREE char *text = fy_strndup(spec.data, spec.size);
    return text ? ferry_dtype_parse(text, out) : FERRY_MEMORY_ERROR;
}

int fy_count_parameters(const fy_type *types, size_t count)
{
    int total = 0;
    for (size_t i = 0; i < count; i++) {
        bool mlir = types[i].abi == FY_MLIR_ABI;
        if (types[i].form == FY_ARRAY_FORM)
            total += (mlir ? FY_MLIR_ARRAY_HEADER : FY_NUMBA_ARRAY_HEADER) + 2 * types[i].count;
        else if (types[i].form == FY_SCALAR_FORM)
            total += types[i].kind == FERRY_KIND_COMPLEX && !mlir ? 2 : 1;
        else if (types[i].form != FY_TUPLE_FORM)
            total++;
    }
    return total;
}

int fy_count_wide_scalars(const fy_signature *self)
{
    int total = 0;
    for (size_t i = 0; i < self->ntypes; i++)
        total += self->types[i].form == FY_SCALAR_FORM && self->types[i].abi == FY_MLIR_ABI &&
                 self->types[i].itemsize > sizeof(int64_t);
    return total;
}

bool fy_signature_is_complete(const fy_signature *self)
{
    for (size_t i = 0; i < self->ntypes; i++)
        if (self->types[i].form == FY_UNREADABLE_FORM)
            return false;
    return true;
}

static bool type_refines(const fy_type *given, const fy_type *known)
{
    if (given->form != known->form || given->count != known->count ||
        (known->needs & ~given->needs) || (given->read_only && !known->read_only) ||
        given->element_strides != known->element_strides)
        return false;
    if (known->dtype)
        return ferry_dtype_equal(given->dtype, known->dtype);
    return known->form == FY_POINTER_FORM || !given->dtype ||
           ferry_dtype_kind(given->dtype) == FERRY_KIND_RECORD;
}

bool fy_signature_refines(const fy_signature *given, const fy_signature *known)
{
    if (given->narguments != known->narguments)
        return false;
    /* The lists stay in step, because tuples that agree have equally many members. */
    const fy_type *type = given->types;
    for (size_t i = 0; i < known->ntypes; i++) {
        if (known->types[i].form == FY_UNREADABLE_FORM)
            type += type->extent;
        else if (!type_refines(type++, &known->types[i]))
            return false;
    }
    return true;
}

static void describe_element(const ferry_dtype *dtype, fy_text *phrase)
{
    const char *name = dtype ? ferry_dtype_name(dtype) : "Record";
    if (!dtype || fy_number_named(fy_span_of(name)))
        fy_text_format(phrase, "%s", name);
    else
        fy_text_format(phrase, name[0] == '[' || name[0] == '{' ? "dtype(%s)" : "dtype('%s')",
                       name);
}

static void describe_array(const fy_type *self, fy_text *phrase)
{
    bool c = self->needs & FERRY_C_CONTIGUOUS;
    bool f = self->needs & FERRY_F_CONTIGUOUS;
    bool aligned = self->needs & FERRY_ALIGNED;
    if (self->count == 0 || self->read_only || !aligned) {
        fy_text_format(phrase, "Array(");
        describe_element(self->dtype, phrase);
        fy_text_format(phrase, ", %d, '%s'%s%s)", self->count, c ? "C" : (f ? "F" : "A"),
                       self->read_only ? ", readonly=True" : "", aligned ? "" : ", aligned=False");
        return;
    }
    describe_element(self->dtype, phrase);
    for (int axis = 0; axis < self->count; axis++) {
        bool dense = (c && axis == self->count - 1) || (f && axis == 0);
        fy_text_format(phrase, "%s%s", axis ? ", " : "[", dense ? "::1" : ":");
    }
    fy_text_format(phrase, "]");
}

static void describe_list(const fy_type *type, int count, fy_text *phrase)
{
    for (int i = 0; i < count; i++, type += type->extent) {
        fy_text_format(phrase, "%s", i ? ", " : "");
        fy_type_describe(type, phrase);
    }
}

void fy_type_describe(const fy_type *self, fy_text *phrase)
{
    switch (self->form) {
    case FY_SCALAR_FORM:
    case FY_RECORD_FORM:
        describe_element(self->dtype, phrase);
        break;
    case FY_ARRAY_FORM:
        describe_array(self, phrase);
        break;
    case FY_POINTER_FORM:
        fy_text_format(phrase, "CPointer(%s", self->dtype ? "" : "void");
        if (self->dtype)
            describe_element(self->dtype, phrase);
        fy_text_format(phrase, ")");
        break;
    case FY_TUPLE_FORM:
        fy_text_format(phrase, "Tuple((");
        describe_list(self + 1, self->count, phrase);
        fy_text_format(phrase, "%s))", self->count == 1 ? "," : "");
        break;
    case FY_UNREADABLE_FORM:
        fy_text_format(phrase, "?");
        break;
    }
}

void fy_signature_describe(const fy_signature *self, fy_text *phrase)
{
    describe_list(self->types, self->narguments, phrase);
}
