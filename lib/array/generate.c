/* Arrays that start with values. */
#include <inttypes.h>
#include <math.h>

#include <ferry/numpy.h>

#include "array/array.h"
#include "layout/dtype/convert.h"

/* Zero bytes are the zero of every dtype, strings and the padding of records included. */
static ferry_status clear_bytes(const ferry_array *array)
{
    const int64_t size = (int64_t)ferry_array_nbytes(array), stride = 1;
    const char zero = 0;
    fy_operand bytes = fy_array_operand(array, 0, &stride);
    return fy_transfer_fill(&bytes, &zero, 1, &size, sizeof zero, array->storage.stream);
}

/* A new array that holds `value` throughout, or zeros if that is NULL. */
static ferry_status make_filled(bool on_device, int ndim, const int64_t *shape,
                                const ferry_value *value, const ferry_dtype *dtype,
                                ferry_stream *stream, ferry_array **out)
{
    FY_REQUIRE(out);
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_TRY(on_device ? ferry_device_array(ndim, shape, dtype, NULL, 0, stream, &array)
                        : ferry_host_array(ndim, shape, dtype, NULL, 0, &array));
    FERRY_TRY(value ? ferry_array_fill(array, *value, stream) : clear_bytes(array));
    *out = ferry_retain(array);
    return FERRY_OK;
}

ferry_status ferry_zeros(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                         ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make_filled(false, ndim, shape, NULL, dtype, NULL, out);
}

ferry_status ferry_ones(int ndim, const int64_t *shape, const ferry_dtype *dtype, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return ferry_full(ndim, shape, FERRY_VALUE(1), dtype, out);
}

ferry_status ferry_full(int ndim, const int64_t *shape, ferry_value value, const ferry_dtype *dtype,
                        ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make_filled(false, ndim, shape, &value, dtype, NULL, out);
}

ferry_status ferry_device_zeros(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                                ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make_filled(true, ndim, shape, NULL, dtype, stream, out);
}

ferry_status ferry_device_ones(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                               ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return ferry_device_full(ndim, shape, FERRY_VALUE(1), dtype, stream, out);
}

ferry_status ferry_device_full(int ndim, const int64_t *shape, ferry_value value,
                               const ferry_dtype *dtype, ferry_stream *stream, ferry_array **out)
{
    FY_PUBLIC_CALL();
    return make_filled(true, ndim, shape, &value, dtype, stream, out);
}

static ferry_status require_number(const ferry_dtype *dtype)
{
    FY_REQUIRE_DTYPE(dtype);
    if (!fy_dtype_is_number(dtype))
        return FY_FAIL(FERRY_TYPE_ERROR, "%.2000s is not a number", dtype->name);
    return FERRY_OK;
}

ferry_status ferry_arange(double start, double stop, double step, const ferry_dtype *dtype,
                          ferry_array **out)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(require_number(dtype));
    double steps = step != 0 ? (stop - start) / step : NAN;
    if (!isfinite(steps) || steps >= 0x1p63)
        return FY_FAIL(FERRY_VALUE_ERROR, "cannot count from %g to %g in steps of %g", start, stop,
                       step);
    int64_t length = steps > 0 ? (int64_t)steps : 0;
    length += (double)length < steps;
    FERRY_TRY(ferry_host_array(1, &length, dtype, NULL, 0, out));
    char *items = ferry_array_data(*out);
    for (int64_t i = 0; i < length; i++) {
        double value = start + (double)i * step;
        fy_convert(items + (size_t)i * dtype->itemsize, dtype->scalar, &value, FY_FLOAT64);
    }
    return FERRY_OK;
}

/* How far point `index` is from the start, when `length` is cut into `parts`. The operations are
 * NumPy's, so that the last bits agree. */
static double distance_to(int64_t index, double length, int64_t parts)
{
    if (parts == 0)
        return (double)index * length;
    double step = length / (double)parts;
    return step == 0 ? (double)index / (double)parts * length : (double)index * step;
}

ferry_status ferry_linspace(double start, double stop, int64_t count, const ferry_dtype *dtype,
                            unsigned flags, ferry_array **out)
{
    FY_PUBLIC_CALL();
    FERRY_TRY(require_number(dtype));
    FY_REQUIRE_FLAGS(flags, FERRY_NO_ENDPOINT);
    if (count < 0)
        return FY_FAIL(FERRY_VALUE_ERROR, "cannot take %" PRId64 " samples", count);
    FERRY_TRY(ferry_host_array(1, &count, dtype, NULL, 0, out));
    char *items = ferry_array_data(*out);
    int64_t parts = flags & FERRY_NO_ENDPOINT ? count : count - 1;
    bool whole = dtype->kind == FERRY_KIND_INT || dtype->kind == FERRY_KIND_UINT;
    for (int64_t i = 0; i < count; i++) {
        double value = i > 0 && i == parts ? stop : distance_to(i, stop - start, parts) + start;
        value = whole ? floor(value) : value;
        fy_convert(items + (size_t)i * dtype->itemsize, dtype->scalar, &value, FY_FLOAT64);
    }
    return FERRY_OK;
}
