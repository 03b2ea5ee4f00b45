/* Scenarios of ufuncs and reducers. */
#include "compat/numba/ufunc/application.h"
#include "tests/faults/inject.h"
#include "tests/faults/sweep.h"

static const char *path;

static void prepare(void)
{
    path = test_source_path("tests/ufunc/functions.ferry");
    fy_ufunc_limits.chunk_bytes = 16;
}

/* Several chunks of host memory, and a result that overlaps its input. */
SCENARIO(a_ufunc_in_chunks, .prepare = prepare)
{
    FERRY_AUTO ferry_kernel *least = NULL;
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *middle = NULL;
    /* The next scenario sweeps the loading, which would be most of this one's allocations. */
    const long calls_left = allocations.calls_left;
    allocations.calls_left = 0;
    STEP(ferry_kernel_load(path, "least", NULL, &least));
    allocations.calls_left = calls_left;
    STEP(ferry_linspace(0, 8, 9, ferry_uint8, 0, &array));
    STEP(ferry_array_index(array, "5:6", &middle));
    STEP(ferry_kernel_apply(least, FERRY_VALUES(middle, array), NULL, 1, &array));
    const uint8_t *got = ferry_array_data(array);
    EXPECT(got[4] == 4 && got[8] == 5);
    return FERRY_OK;
}

SCENARIO(a_reducer_in_chunks, .prepare = prepare)
{
    FERRY_AUTO ferry_kernel *total = NULL;
    FERRY_AUTO ferry_array *array = NULL;
    FERRY_AUTO ferry_array *result = NULL;
    int64_t value = 0;
    STEP(ferry_kernel_load(path, "total", "int64", &total));
    STEP(ferry_device_ones(FERRY_SHAPE(3), ferry_int8, NULL, &array));
    STEP(ferry_kernel_reduce(total, FERRY_VALUES(array, 10), NULL, FERRY_INTO(value)));
    STEP(FERRY_REPLACE(array, ferry_ones, FERRY_SHAPE(2), ferry_int64));
    STEP(ferry_kernel_apply(total, FERRY_VALUES(array, value), NULL, 1, &result));
    EXPECT(*(const int64_t *)ferry_array_data(result) == 15);
    return FERRY_OK;
}
