/* Host arrays that start with values. */
#include <math.h>

#include <ferry/numpy.h>

#include "array/array.h"
#include "layout/dtype/convert.h"

ferry_status ferry_zeros(int ndim, const int64_t *shape, const ferry_dtype *dtype,
                         ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE(out);
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_TRY(ferry_host_array(ndim, shape, dtype, NULL, 0, &array));
    const int64_t size = (int64_t)ferry_array_nbytes(array), stride = 1;
    const char zero = 0;
    fy_operand bytes = fy_array_operand(array, 0, &stride);
    FERRY_TRY(fy_transfer_fill(&bytes, &zero, 1, &size, sizeof zero, NULL));
    *out = ferry_retain(array);
    return FERRY_OK;
}

ferry_status ferry_arange(double start, double stop, double step, const ferry_dtype *dtype,
                          ferry_array **out)
{
    FY_PUBLIC_CALL();
    FY_REQUIRE_DTYPE(dtype);
    if (!fy_dtype_is_number(dtype))
        return FY_FAIL(FERRY_TYPE_ERROR, "%.2000s is not a number", dtype->name);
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
