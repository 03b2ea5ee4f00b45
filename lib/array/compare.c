#include <math.h>
#include <string.h>

#include <ferry/numpy.h>

#include "array/array.h"
#include "base/arithmetic.h"
#include "layout/dtype/value.h"
#include "layout/shape/rearrange.h"

typedef struct comparison {
    const ferry_dtype *a, *b;
    double rtol, atol;
    bool holds;
} comparison;

static double magnitude(double value)
{
    return value < 0 ? -value : value;
}

/* hypot(), since the library does not link libm. */
static double modulus(double real, double imaginary)
{
    double x = magnitude(real), y = magnitude(imaginary), larger = FY_MAX(x, y);
    if (x == 0 || y == 0 || !isfinite(x + y))
        return x + y;
    double ratio = FY_MIN(x, y) / larger, square = 1 + ratio * ratio, root = (1 + square) / 2;
    for (int i = 0; i < 4; i++) /* Newton's steps, enough for a square between 1 and 2 */
        root = (root + square / root) / 2;
    return larger * root;
}

static bool are_close(ferry_value a, ferry_value b, double rtol, double atol)
{
    double a_real, a_imaginary, b_real, b_imaginary;
    fy_value_parts(a, &a_real, &a_imaginary);
    fy_value_parts(b, &b_real, &b_imaginary);
    if (a_real == b_real && a_imaginary == b_imaginary)
        return true;
    return isfinite(b_real) && isfinite(b_imaginary) &&
           modulus(a_real - b_real, a_imaginary - b_imaginary) <=
               atol + rtol * modulus(b_real, b_imaginary);
}

static bool read_close(void *state, const char *const *pieces, size_t count)
{
    comparison *self = state;
    for (size_t i = 0; i < count && self->holds; i++)
        self->holds = are_close(fy_value_load(self->a, pieces[0] + i * self->a->itemsize),
                                fy_value_load(self->b, pieces[1] + i * self->b->itemsize),
                                self->rtol, self->atol);
    return self->holds;
}

static bool is_integer(ferry_value value)
{
    return value.tag != FERRY_FLOAT_VALUE && value.tag != FERRY_COMPLEX_VALUE;
}

static bool is_negative(ferry_value value)
{
    return value.tag == FERRY_INT_VALUE && value.as.integer < 0;
}

static bool numbers_equal(ferry_value a, ferry_value b)
{
    if (is_integer(a) && is_integer(b))
        return a.as.integer == b.as.integer && is_negative(a) == is_negative(b);
    return are_close(a, b, 0, 0);
}

static bool items_equal(const ferry_dtype *a, const char *x, const ferry_dtype *b, const char *y,
                        size_t count);

static bool item_equal(const ferry_dtype *a, const char *x, const ferry_dtype *b, const char *y)
{
    if (fy_dtype_is_number(a))
        return numbers_equal(fy_value_load(a, x), fy_value_load(b, y));
    if (fy_dtype_is_time(a))
        return memcmp(x, y, a->itemsize) == 0 && fy_value_load(a, x).as.integer != FY_NAT;
    for (int i = 0; i < a->nfields; i++) {
        const ferry_field *field = &a->fields[i];
        if (!items_equal(field->dtype, x + field->offset, field->dtype, y + field->offset,
                         field->size / field->dtype->itemsize))
            return false;
    }
    return true;
}

/* True where two items are equal exactly when their bytes are. */
static bool compares_as_bytes(const ferry_dtype *a, const ferry_dtype *b)
{
    if (a->kind == FERRY_KIND_INT || a->kind == FERRY_KIND_UINT)
        return a == b;
    return fy_dtype_is_string(a) || (a->kind == FERRY_KIND_RECORD && a->nfields == 0);
}

static bool items_equal(const ferry_dtype *a, const char *x, const ferry_dtype *b, const char *y,
                        size_t count)
{
    if (compares_as_bytes(a, b))
        return memcmp(x, y, count * a->itemsize) == 0;
    for (size_t i = 0; i < count; i++)
        if (!item_equal(a, x + i * a->itemsize, b, y + i * b->itemsize))
            return false;
    return true;
}

static bool read_equal(void *state, const char *const *pieces, size_t count)
{
    comparison *self = state;
    self->holds = items_equal(self->a, pieces[0], self->b, pieces[1], count);
    return self->holds;
}

static bool are_numbers(const ferry_array *a, const ferry_array *b)
{
    return fy_dtype_is_number(a->storage.dtype) && fy_dtype_is_number(b->storage.dtype);
}

static ferry_status refuse_dtypes(const ferry_array *a, const ferry_array *b)
{
    return FY_FAIL(FERRY_TYPE_ERROR, "cannot compare %.2000s with %.2000s", a->storage.dtype->name,
                   b->storage.dtype->name);
}

ferry_status ferry_allclose(const ferry_array *a, const ferry_array *b, double rtol, double atol,
                            bool *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(a);
    FY_REQUIRE_ARRAY(b);
    FY_REQUIRE(out);
    if (!are_numbers(a, b))
        return refuse_dtypes(a, b);
    fy_layout common;
    FERRY_TRY(fy_layout_common(fy_array_axes(a), fy_array_axes(b), &common));
    FERRY_AUTO ferry_array *first = NULL;
    FERRY_AUTO ferry_array *second = NULL;
    FERRY_TRY(ferry_array_broadcast_to(a, common.ndim, common.shape, &first));
    FERRY_TRY(ferry_array_broadcast_to(b, common.ndim, common.shape, &second));
    comparison state = {a->storage.dtype, b->storage.dtype, rtol, atol, true};
    FERRY_TRY(fy_array_read_pieces(first, second, read_close, &state));
    *out = state.holds;
    return FERRY_OK;
}

ferry_status ferry_array_equal(const ferry_array *a, const ferry_array *b, bool *out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_ARRAY(a);
    FY_REQUIRE_ARRAY(b);
    FY_REQUIRE(out);
    comparison state = {a->storage.dtype, b->storage.dtype, 0, 0,
                        fy_shapes_equal(fy_array_axes(a), fy_array_axes(b))};
    if (!are_numbers(a, b) && !ferry_dtype_equal(state.a, state.b))
        return refuse_dtypes(a, b);
    if (state.holds)
        FERRY_TRY(fy_array_read_pieces(a, b, read_equal, &state));
    *out = state.holds;
    return FERRY_OK;
}
