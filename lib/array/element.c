#include <string.h>

#include <ferry/element.h>

#include "array/array.h"
#include "layout/dtype/value.h"
#include "layout/shape/index.h"

/* The dense elements that a read fetches. */
typedef struct elements {
    const ferry_dtype *dtype;
    int64_t offset;
    size_t count;
} elements;

/* The caller's variable. */
typedef struct variable {
    const ferry_dtype *dtype;
    size_t size;
    void *address;
} variable;

static ferry_status deliver_text(const ferry_dtype *dtype, const char *item, variable out)
{
    FY_AUTO_TEXT fy_text text = {0};
    fy_text_add(&text, "");
    if (dtype->kind == FERRY_KIND_BYTES)
        fy_text_append(&text, item, fy_string_length(dtype, item));
    else
        for (size_t i = 0, length = fy_string_length(dtype, item); i < length; i++)
            fy_text_add_code_point(&text, fy_string_character(dtype, item, i));
    FERRY_TRY(text.status);
    if (text.length >= out.size)
        return FY_FAIL(FERRY_VALUE_ERROR, "the string and its NUL take %zu bytes, not %zu",
                       text.length + 1, out.size);
    memcpy(out.address, text.data, text.length + 1);
    return FERRY_OK;
}

static ferry_status deliver(elements from, const char *items, variable out)
{
    if (out.dtype == ferry_char && from.count == 1 && fy_dtype_is_string(from.dtype))
        return deliver_text(from.dtype, items, out);
    const ferry_dtype *dtype = out.dtype ? out.dtype : from.dtype;
    if (out.size != (uint64_t)from.count * dtype->itemsize)
        return FY_FAIL(FERRY_VALUE_ERROR, "the variable has %zu bytes, for %zu x %.200s", out.size,
                       from.count, dtype->name);
    /* Through a buffer, so that an element that does not convert leaves the variable alone. */
    FY_AUTO_BUFFER(converted, out.size);
    for (size_t i = 0; i < from.count; i++)
        FERRY_TRY(
            ferry_value_convert(ferry_value_item(from.dtype, items + i * from.dtype->itemsize),
                                dtype, converted + i * dtype->itemsize));
    memcpy(out.address, converted, out.size);
    return FERRY_OK;
}

static ferry_status fetch(const ferry_array *self, elements from, ferry_stream *stream,
                          variable into)
{
    const ferry_dtype *dtype = into.dtype;
    FY_OPTIONAL_STREAM(stream);
    FY_OPTIONAL_OBJECT(dtype, &fy_dtype_class);
    if (!into.address)
        return FY_FAIL(FERRY_TYPE_ERROR, "out is NULL, or FERRY_INTO() was given a pointer in "
                                         "place of the variable that it points to");
    size_t size = from.count * from.dtype->itemsize;
    FY_AUTO_BUFFER(items, size);
    fy_operand target = {.host = items}, source = fy_array_operand(self, from.offset, NULL);
    if (size > 0)
        FERRY_TRY(fy_transfer_copy(&target, &source, 0, NULL, (int64_t)size,
                                   fy_array_stream_or(self, stream)));
    return deliver(from, items, into);
}

ferry_status ferry_array_get(const ferry_array *self, int nindices, const int64_t *indices,
                             ferry_stream *stream, const ferry_dtype *dtype, size_t size, void *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    elements element = {self->storage.dtype, 0, 1};
    FERRY_TRY(fy_element_offset(fy_array_axes(self), nindices, indices, &element.offset));
    return fetch(self, element, stream, (variable){dtype, size, out});
}

ferry_status ferry_array_set(ferry_array *self, int nindices, const int64_t *indices,
                             ferry_value value, ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(self);
    int64_t offset;
    FERRY_TRY(fy_element_offset(fy_array_axes(self), nindices, indices, &offset));
    return fy_array_fill(self, (fy_axes){0}, offset, value, stream);
}

static ferry_status require_record(const ferry_array *self)
{
    FY_REQUIRE_ARRAY(self);
    if (self->ndim != 0 || self->storage.dtype->kind != FERRY_KIND_RECORD)
        return FY_FAIL(FERRY_TYPE_ERROR, "self must be one record, not shape %s of %.2000s",
                       FY_SHAPE_OF(fy_array_axes(self)), self->storage.dtype->name);
    return FERRY_OK;
}

ferry_status ferry_record_get(const ferry_array *self, const char *name, ferry_stream *stream,
                              const ferry_dtype *dtype, size_t size, void *out)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(require_record(self));
    const ferry_field *field;
    FERRY_TRY(fy_array_find_field(self, name, &field));
    elements from = {field->dtype, (int64_t)field->offset, field->size / field->dtype->itemsize};
    return fetch(self, from, stream, (variable){dtype, size, out});
}

ferry_status ferry_record_set(ferry_array *self, const char *name, ferry_value value,
                              ferry_stream *stream)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(require_record(self));
    FERRY_AUTO ferry_array *field = NULL;
    FERRY_TRY(ferry_array_field(self, name, &field));
    return ferry_array_fill(field, value, stream);
}
