#include "tests/array/support.h"

#include <stdio.h>

#include "layout/shape/shape.h"

static void *kept[1024];
static size_t kept_count;

void *keep(void *object)
{
    if (kept_count == sizeof kept / sizeof *kept)
        ck_abort_msg("too many objects are kept");
    return kept[kept_count++] = object;
}

void release_kept(void)
{
    while (kept_count > 0)
        ferry_clear(&kept[--kept_count]);
}

void require_ok(ferry_status status, const char *call, const char *file, int line)
{
    if (status != FERRY_OK)
        test_fail_call(file, line, call, status, FERRY_OK, "");
}

const ferry_dtype *parsed(const char *spec)
{
    return DTYPE(ferry_dtype_parse, spec);
}

ferry_stream *new_stream(unsigned flags)
{
    ferry_stream *stream;
    CK_OK(ferry_stream_create(NULL, flags, &stream));
    return keep(stream);
}

ferry_array *sliced(const ferry_array *array, const char *expression)
{
    return ARRAY(ferry_array_index, array, expression);
}

ferry_array *transposed(const ferry_array *array)
{
    return ARRAY(ferry_array_transpose, array, 0, NULL);
}

ferry_array *uploaded(const ferry_array *array)
{
    return ARRAY(ferry_to_device, array, NULL);
}

ferry_array *counting(const ferry_dtype *dtype, int ndim, const int64_t *shape)
{
    ferry_array *flat = ARRAY(ferry_arange, 0, (double)fy_shape_size(ndim, shape), 1, dtype);
    return ARRAY(ferry_array_reshape, flat, ndim, shape, 0);
}

static ferry_array *empty_like(const ferry_array *model, int kind)
{
    switch (kind) {
    case FERRY_MEMORY_PAGEABLE:
        return ARRAY(ferry_host_array_like, model);
    case FERRY_MEMORY_PINNED:
        return ARRAY(ferry_pinned_array_like, model);
    case FERRY_MEMORY_MAPPED:
        return ARRAY(ferry_mapped_array_like, model, 0, NULL);
    case FERRY_MEMORY_MANAGED:
        return ARRAY(ferry_managed_array_like, model, 0, NULL);
    default:
        return ARRAY(ferry_device_array_like, model, NULL);
    }
}

ferry_array *placed(const ferry_array *array, int kind)
{
    ferry_array *copy = empty_like(array, kind);
    CK_OK(ferry_array_assign(copy, array, NULL));
    return copy;
}

const char *text_of(const ferry_array *array)
{
    static char text[4096];
    CK_OK(ferry_array_format(array, text, sizeof text, NULL));
    char *end = text;
    for (const char *at = text; *at; at++)
        if (*at != '\n' && (*at != ' ' || end[-1] != ' '))
            *end++ = *at;
    *end = '\0';
    return text;
}

const char *layout_of(const ferry_array *array)
{
    static char text[2048];
    fy_axes axes = {ferry_array_ndim(array), ferry_array_shape(array), ferry_array_strides(array)};
    snprintf(text, sizeof text, "%s %s", FY_SHAPE_OF(axes), FY_STRIDES_OF(axes));
    return text;
}
