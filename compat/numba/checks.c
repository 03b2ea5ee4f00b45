#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <ferry/numba_checks.h>
#include <ferry/view.h>

#include "base/error.h"

enum {
    TUPLE_SIZE = FERRY_MAX_NDIM * 22 + 4
};

static const char *format_tuple(char *text, int count, const int64_t *items)
{
    size_t length = 0;
    text[length++] = '(';
    for (int i = 0; i < count; i++)
        length += (size_t)snprintf(text + length, TUPLE_SIZE - length, "%s%" PRId64,
                                   i > 0 ? ", " : "", items[i]);
    snprintf(text + length, TUPLE_SIZE - length, count == 1 ? ",)" : ")");
    return text;
}

#define SHAPE_OF(array) \
    format_tuple((char[TUPLE_SIZE]){0}, ferry_array_ndim(array), ferry_array_shape(array))
#define STRIDES_OF(array) \
    format_tuple((char[TUPLE_SIZE]){0}, ferry_array_ndim(array), ferry_array_strides(array))

ferry_status ferry_array_core(const ferry_array *self, ferry_array **out)
{
    FY_PUBLIC_CALL();
    static const ferry_key first = FERRY_INDEX(0), whole = FERRY_ALL;
    ferry_key keys[FERRY_MAX_NDIM] = {{0}};
    int nkeys = ferry_array_size(self) > 0 ? ferry_array_ndim(self) : 0;
    for (int i = 0; i < nkeys; i++)
        keys[i] = ferry_array_strides(self)[i] == 0 ? first : whole;
    return ferry_array_getitem(self, nkeys, keys, out);
}

ferry_status ferry_sentry_contiguous(const ferry_array *self)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_array *core = NULL;
    FERRY_TRY(ferry_array_core(self, &core));
    if (ferry_array_is_c_contiguous(core) || ferry_array_is_f_contiguous(core))
        return FERRY_OK;
    return FY_FAIL(FERRY_VALUE_ERROR, "shape %s with strides %s is not contiguous", SHAPE_OF(self),
                   STRIDES_OF(self));
}

ferry_status ferry_check_array_compatibility(const ferry_array *first, const ferry_array *second)
{
    FY_PUBLIC_CALL();
    FERRY_AUTO ferry_array *a = NULL;
    FERRY_AUTO ferry_array *b = NULL;
    FERRY_TRY(ferry_array_squeeze(first, 0, NULL, &a));
    FERRY_TRY(ferry_array_squeeze(second, 0, NULL, &b));
    if (!ferry_dtype_equal(ferry_array_dtype(a), ferry_array_dtype(b)))
        return FY_FAIL(FERRY_TYPE_ERROR, "the dtypes differ: %.2000s and %.2000s",
                       ferry_dtype_name(ferry_array_dtype(a)),
                       ferry_dtype_name(ferry_array_dtype(b)));
    size_t bytes = (size_t)ferry_array_ndim(a) * sizeof(int64_t);
    if (ferry_array_ndim(a) != ferry_array_ndim(b) ||
        memcmp(ferry_array_shape(a), ferry_array_shape(b), bytes) != 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "the shapes differ: %s and %s", SHAPE_OF(first),
                       SHAPE_OF(second));
    if (ferry_array_size(a) > 0 &&
        memcmp(ferry_array_strides(a), ferry_array_strides(b), bytes) != 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "the strides differ: %s and %s", STRIDES_OF(first),
                       STRIDES_OF(second));
    return FERRY_OK;
}

bool ferry_is_contiguous(const ferry_array *self)
{
    const int64_t *shape = ferry_array_shape(self), *strides = ferry_array_strides(self);
    int64_t dense = (int64_t)ferry_dtype_itemsize(ferry_array_dtype(self));
    for (int i = ferry_array_ndim(self) - 1; i >= 0; i--) {
        if (shape[i] <= 1 || strides[i] == 0)
            continue;
        if (strides[i] != dense)
            return false;
        dense *= shape[i];
    }
    return dense > 0;
}

size_t ferry_array_alloc_size(const ferry_array *self)
{
    if (ferry_array_size(self) == 0)
        return 0;
    size_t span = ferry_dtype_itemsize(ferry_array_dtype(self));
    for (int i = 0; i < ferry_array_ndim(self); i++)
        span += (size_t)(llabs(ferry_array_strides(self)[i]) * (ferry_array_shape(self)[i] - 1));
    return span;
}

ferry_status ferry_require_cuda_ndarray(const void *object)
{
    FY_PUBLIC_CALL();
    if (!ferry_is_cuda_ndarray(object))
        return FY_FAIL(FERRY_VALUE_ERROR, "the object is not a device array");
    return FERRY_OK;
}
